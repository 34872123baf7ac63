"""Several searchers and roles on one topic: no judgment is lost, and none is made or undone for another."""

import psycopg
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pgreel.database.connection import scalar
from support.rows import add_video

VERDICTS = "SELECT shot_id, relevant, judged_by, box FROM reel.judgments ORDER BY shot_id"


@pytest.fixture
def db(module_admin):
    with module_admin.transaction(force_rollback=True):
        module_admin.execute("CREATE ROLE ann IN ROLE reel_analyst; CREATE ROLE bo IN ROLE reel_analyst")
        module_admin.execute("SELECT reel.add_phrase('lamp', 'a lamp')")
        yield module_admin


@pytest.fixture
def video(db):
    return add_video(db, [2, 2, 2])


def run_as(db, role, statement, *values):
    with db.transaction():
        db.execute(f"SET LOCAL ROLE {role}")
        cursor = db.execute(statement, values or None)
        db.execute("RESET ROLE")
    return cursor.fetchone()[0] if cursor.description else None


def test_agreeing_takes_nothing_over_and_undo_restores_the_box(db, video):
    shot, keyframe = video.shot_ids[0], video.keyframe_ids[0]
    run_as(db, "ann", "SELECT reel.judge('lamp', %s, keyframe_id => %s, box => '{1,2,30,40}')", shot, keyframe)
    first = db.execute("TABLE reel.judgments").fetchall()
    run_as(db, "bo", "SELECT reel.judge('lamp', %s)", shot)
    assert db.execute("TABLE reel.judgments").fetchall() == first
    run_as(db, "bo", "SELECT reel.judge('lamp', %s, false)", shot)
    assert db.execute(VERDICTS).fetchall() == [(shot, False, "bo", None)]
    assert [run_as(db, "bo", "SELECT reel.undo_judgment('lamp')") for _ in range(3)] == [shot, shot, None]
    assert db.execute("TABLE reel.judgments").fetchall() == first


@settings(max_examples=25, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(st.sampled_from(["ann", "bo"]), st.integers(0, 1), st.sampled_from([True, False, "undo"]))))
def test_the_verdicts_are_the_latest_that_were_not_undone(db, video, steps):
    kept = []
    with db.transaction(force_rollback=True):
        for role, index, action in steps:
            if action != "undo":
                run_as(db, role, "SELECT reel.judge('lamp', %s, %s)", video.shot_ids[index], action)
                kept.append((role, video.shot_ids[index], action))
                continue
            own = [place for place, step in enumerate(kept) if step[0] == role]
            assert run_as(db, role, "SELECT reel.undo_judgment('lamp')") == (kept.pop(own[-1])[1] if own else None)
        assert {row.shot_id: row.relevant for row in db.execute(VERDICTS)} == {shot: said for _, shot, said in kept}


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT reel.judge('lamp', SHOT, false, 'ann')",
        "SELECT reel.judge('lamp', SHOT, false, 'Ann ')",
        "SELECT reel.judge('lamp', SHOT, false, 'Ann Lee')",
        "SELECT reel.undo_judgment('lamp', 'Ann Lee')",
        "SELECT reel.unjudge('lamp', SHOT)",
        "SELECT reel.unjudge('lamp', SHOT, 'Ann Lee')",
        "DELETE FROM reel.judgments",
        "DELETE FROM reel.judgment_history",
        "UPDATE reel.judgments SET relevant = false",
        "UPDATE reel.judgments SET imported = true",
        "UPDATE reel.judgment_history SET judged_by = 'bo'",
        "INSERT INTO reel.judgments (topic, shot_id, relevant, judged_by) VALUES ('lamp', SHOT + 1, true, 'ann')",
    ],
)
def test_a_role_cannot_act_under_anothers_name(db, video, statement):
    run_as(db, "ann", "SELECT reel.judge('lamp', %s, true, 'Ann Lee')", video.shot_ids[0])
    with pytest.raises(psycopg.errors.InsufficientPrivilege, match="role"):
        run_as(db, "bo", statement.replace("SHOT", str(video.shot_ids[0])))
    assert db.execute(VERDICTS).fetchall() == [(video.shot_ids[0], True, "Ann Lee", None)]


def test_direct_writes_join_the_history(db, video):
    shot = video.shot_ids[0]
    run_as(db, "ann", "INSERT INTO reel.judgments (topic, shot_id, relevant) VALUES ('lamp', %s, true)", shot)
    run_as(db, "ann", "UPDATE reel.judgments SET relevant = false")
    run_as(db, "ann", "SELECT reel.undo_judgment('lamp')")
    assert db.execute(VERDICTS).fetchall() == [(shot, True, "ann", None)]
    run_as(db, "ann", "DELETE FROM reel.judgments")
    assert scalar(db, "SELECT count(*) FROM reel.judgment_history") == 0


def test_a_renamed_topic_keeps_everyones_work(db, video):
    run_as(db, "ann", "SELECT reel.judge('lamp', %s)", video.shot_ids[0])
    run_as(db, "ann", "SELECT reel.create_run('r', 'judged')")
    run_as(
        db,
        "ann",
        "INSERT INTO reel.judgments (topic, shot_id, relevant, imported) VALUES ('lamp', %s, true, true)",
        video.shot_ids[1],
    )
    run_as(db, "bo", "SELECT reel.rename_topic('lamp', 'Lamp')")
    for table in "examples", "judgment_history", "run_results":
        assert scalar(db, f"SELECT array_agg(topic) FROM reel.{table}") == ["Lamp"]
    assert run_as(db, "ann", "SELECT reel.undo_judgment('Lamp')") == video.shot_ids[0]


@pytest.mark.parametrize(
    ("work", "loss"),
    [
        ("SELECT reel.judge('lamp', %s)", "1 judgment"),
        (
            "INSERT INTO reel.judgments (topic, shot_id, relevant, imported) VALUES ('lamp', %s, true, true)",
            "answer key",
        ),
        ("SELECT reel.add_to_run('r', 'lamp', ARRAY(SELECT h FROM reel.as_hits(ARRAY[%s]) h))", "1 run"),
    ],
)
def test_removing_a_topic_with_work_needs_force(db, video, work, loss):
    run_as(db, "ann", work, video.shot_ids[0])
    with pytest.raises(psycopg.errors.RestrictViolation, match=loss):
        run_as(db, "bo", "SELECT reel.remove_topic('lamp')")
    run_as(db, "bo", "SELECT reel.remove_topic('lamp', force => true)")
    assert db.execute("SELECT FROM reel.topics UNION ALL SELECT FROM reel.judgment_history").rowcount == 0


def test_a_loader_removes_judged_footage_by_force(db, video):
    run_as(db, "ann", "SELECT reel.judge('lamp', %s, keyframe_id => %s)", video.shot_ids[0], video.keyframe_ids[0])
    run_as(db, "bo", "SELECT reel.judge('lamp', %s, false)", video.shot_ids[0])
    run_as(db, "reel_loader", "SELECT reel.remove_video(%s, force => true)", video.video_id)
    assert db.execute("SELECT FROM reel.judgments UNION ALL SELECT FROM reel.judgment_history").rowcount == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("add_topic('Lamp')", "mistaken for 'lamp'"),
        ("add_phrase('lamp ', 'a light')", "mistaken for 'lamp'"),
        ("rename_topic('door', 'LAMP')", "already a topic named 'lamp'"),
        ("rename_topic('door', '')", "one line"),
        ("remove_example(min(example_id)) FROM reel.examples", "only negative examples"),
    ],
)
def test_a_topic_stays_usable(db, call, message):
    db.execute("SELECT reel.add_topic('door'), reel.add_phrase('lamp', 'the sun', negative => true)")
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
        db.execute(f"SELECT reel.{call}")


def test_a_201st_picture_is_refused_and_a_topic_that_has_one_is_named(db, video):
    insert = """INSERT INTO reel.examples (topic, keyframe_id, box)
                SELECT 'lamp', %s, ARRAY[x, 0, 50, 50] FROM generate_series(%s::integer, %s) x"""
    db.execute(insert, [video.keyframe_ids[0], 1, 199])
    add = "SELECT reel.add_example('lamp', %s::bigint)"
    assert scalar(db, add, [video.keyframe_ids[1]]) == scalar(db, add, [video.keyframe_ids[1]])
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="'lamp' can have at most 200"), db.transaction():
        db.execute(add, [video.keyframe_ids[2]])
    db.execute(insert, [video.keyframe_ids[0], 200, 200])
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="'lamp' can have at most 200"):
        db.execute("SELECT reel.create_run('r')")
