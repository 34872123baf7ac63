"""Stored descriptors, after a release has changed the network that makes them."""

import psycopg
import pytest

from pgreel.database.connection import scalar
from support.archive import clip
from support.rows import add_video

KEPT = ["shots", "keyframes", "judgments", "examples"]
MAKERS = "SELECT array_agg(n.name) FROM reel.object_descriptors JOIN reel.networks n USING (network_id)"


def test_a_load_describes_footage_again_and_keeps_ids_and_judgments(db, admin, pgreel, tmp_path):
    def kept():
        return [
            db.execute(f"SELECT to_jsonb(t) - 'scene_id' FROM reel.{name} t ORDER BY 1").fetchall() for name in KEPT
        ]

    load = ["load", "--features", "object", "--jobs", 1]
    pgreel(*load, clip(tmp_path / "a.mp4", 1))
    db.execute("SELECT reel.add_example('thing', keyframe_id => 1), reel.judge('thing', 2, false)")
    search = "SELECT shot_id, score FROM reel.search_topic('thing')"
    before, makers, hits = kept(), scalar(db, MAKERS), db.execute(search).fetchall()

    admin.execute("UPDATE reel.networks SET name = name || '-earlier'")
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match=r"(?s)another network.*pgreel load"):
        db.execute(search)
    pgreel(*load)
    assert (kept(), scalar(db, MAKERS), db.execute(search).fetchall()) == (before, makers, hits)


def test_text_search_refuses_the_descriptors_of_another_network(db):
    video = add_video(db, features=["text"])
    db.execute("INSERT INTO reel.networks (name, graph) VALUES ('earlier', '')")
    db.execute(
        """INSERT INTO reel.text_descriptors (keyframe_id, shot_id, video_id, network_id, embedding)
           SELECT keyframe_id, shot_id, video_id, network_id, array_fill(0.1::real, '{768}')
           FROM reel.keyframes, reel.networks WHERE video_id = %s""",
        [video.video_id],
    )
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="'text' was made by another network"):
        db.execute("SELECT * FROM reel.search_text('a dog')")
