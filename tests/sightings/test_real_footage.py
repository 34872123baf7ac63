"""Screen time in the demo's concert, which has a lamp, a caption and a translucent logo. Times are model-labelled."""

import av
import iscc_samples
import numpy as np
import pytest

from pgreel.database.access import connect
from pgreel.database.connection import scalar
from support.footage import take, write_video
from support.rows import add_video
from support.tiles import png

CONCERT = next(path for path in iscc_samples.videos() if path.suffix == ".3gp")
TOPICS = {
    "lamp": (32, [148, 73, 52, 44], 42.5),
    "logo": (3, [130, 72, 84, 78], 56),
    "name": (13, [20, 185, 130, 24], 4.7),
}
SECONDS = "SELECT coalesce(sum(end_s - start_s), 0) FROM reel.appearances(%s)"
VERSIONS = "SELECT video_id, xmin::text, examined FROM reel.topic_checks WHERE topic = %s ORDER BY 1"


@pytest.fixture(scope="module")
def db(module_db, module_pgreel):
    module_pgreel("load", CONCERT, "--features", "object,text")
    for topic, (time_s, box, _) in TOPICS.items():
        with av.open(CONCERT) as container:
            frame = next(each for each in container.decode(video=0) if each.time >= time_s)
        module_db.execute(
            "SELECT reel.add_example(%s, %s, box => %s::int[])", [topic, png(frame.to_ndarray(format="rgb24")), box]
        )
    return module_db


@pytest.mark.parametrize("topic", TOPICS)
def test_the_seconds_are_right(db, topic):
    assert scalar(db, SECONDS, [topic]) == pytest.approx(TOPICS[topic][2], rel=0.15)


def test_the_translucent_logo_is_placed_in_its_corner(db):
    late = db.execute("SELECT center_x, area_share FROM reel.sightings('logo') WHERE time_s > 16").fetchall()
    assert len(late) > 30 and all(center_x > 0.85 and 0.01 < share < 0.04 for center_x, share in late)


def test_a_repeated_call_examines_only_new_footage_and_changed_topics(db, module_pgreel, tmp_path):
    before = scalar(db, SECONDS, ["name"])
    [kept] = db.execute(VERSIONS, ["name"])
    module_pgreel("load", write_video(tmp_path / "other.mp4", take(1, 50)), "--features", "object,text")
    assert scalar(db, SECONDS, ["name"]) == before
    assert [each == kept for each in db.execute(VERSIONS, ["name"])] == [True, False]
    with db.transaction(force_rollback=True):
        db.execute("SELECT reel.judge_range('name', %s, 0, 1, false)", [kept.video_id])
        assert scalar(db, SECONDS, ["name"]) == before
        assert db.execute(VERSIONS, ["name"]).fetchone().examined == kept.examined
        db.execute("SELECT reel.add_example('name', %s, box => '{10,10,90,90}')", [png(take(1, 1)[0])])
        assert scalar(db, SECONDS, ["name"]) == pytest.approx(before + 2)


def test_sessions_that_cannot_store_get_the_same_answer(db, module_dsn):
    expected = db.execute("SELECT * FROM reel.sightings('name')").fetchall()
    db.execute("DELETE FROM reel.topic_checks WHERE topic = 'name'")
    with db.transaction():
        db.execute("SET TRANSACTION READ ONLY")
        assert db.execute("SELECT * FROM reel.sightings('name')").fetchall() == expected
    assert not db.execute(VERSIONS, ["name"]).fetchall()
    with db.transaction(), connect(module_dsn) as other:
        db.execute("SELECT FROM reel.sightings('name')")
        assert other.execute("SELECT * FROM reel.sightings('name')").fetchall() == expected


def test_a_judgment_teaches_the_matches_that_look_like_it(db):
    query = "SELECT * FROM reel.sightings('lamp', 0.01) ORDER BY abs(confidence - 0.5)"
    doubtful, *rest = db.execute(query).fetchall()
    changes = []
    for relevant in True, False:
        with db.transaction(force_rollback=True):
            db.execute("SELECT reel.judge('lamp', %s, %s)", [doubtful.shot_id, relevant])
            after = {row.keyframe_id: row.confidence for row in db.execute(query)}
        changes.append(
            np.array(
                [after.get(row.keyframe_id, 0) - row.confidence for row in rest if row.shot_id != doubtful.shot_id]
            )
        )
    assert changes[0].min() >= 0 >= changes[1].max() and (changes[0] - changes[1]).max() > 0.01


def test_a_topic_of_phrases_has_screen_time(db):
    db.execute(
        "SELECT reel.add_phrase('guitars', 'a man playing a guitar'); SELECT reel.add_phrase('bears', 'a polar bear')"
    )
    assert scalar(db, SECONDS, ["guitars"]) > 15 and scalar(db, SECONDS, ["bears"]) == 0


def test_siglip_raises_the_score_of_what_is_there(db):
    query = "SELECT score, time_s FROM reel.search_topic('name', k => 1)"
    with_siglip = db.execute(query).fetchone()
    with db.transaction(force_rollback=True):
        db.execute("DELETE FROM reel.text_descriptors")
        without = db.execute(query).fetchone()
    assert without.score < with_siglip.score < 1 and 10 < without.time_s < 16 and 10 < with_siglip.time_s < 16


def test_judgments_are_applied_again_when_the_judged_video_is_examined_again(db):
    taught = "SELECT taught FROM reel.topic_checks WHERE topic = 'name' AND video_id = 1"
    with db.transaction(force_rollback=True):
        other = add_video(db, [2], name="judged.mp4").video_id
        db.execute("SELECT reel.judge_range('name', %s, 0, 2, false)", [other])
        db.execute("SELECT FROM reel.sightings('name', video_ids => '{1}')")
        before = scalar(db, taught)
        db.execute("UPDATE reel.files SET features = '{object}', loaded_at = now() WHERE video_id = %s", [other])
        db.execute("SELECT FROM reel.sightings('name', video_ids => '{1}')")
        assert scalar(db, taught) != before
