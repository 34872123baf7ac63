"""A stored run stays as it was when footage is removed."""

import pytest

from pgreel.database.connection import scalar
from support.rows import add_video

STATE = "SELECT reel.mean_average_precision('mine'), reel.run_trec('mine'), reel.run_xml('mine')"


@pytest.mark.parametrize(
    "removal",
    [
        "SELECT reel.remove_collection('old')",
        "SELECT reel.remove_video(min(video_id)) FROM reel.videos",
        "DELETE FROM reel.files WHERE collection = 'old'",
    ],
)
def test_removed_shots_keep_their_ranks(db, removal):
    old, kept = add_video(db, [2, 2, 2], "old"), add_video(db, [2, 2, 2])
    db.execute("SELECT reel.add_topic('thing')")
    db.execute("SELECT reel.judge('thing', %s)", [kept.shot_ids[-1]])
    hits = "ARRAY(SELECT h FROM reel.as_hits(%s::bigint[]) h)"
    db.execute(f"SELECT reel.add_to_run('mine', 'thing', {hits})", [old.shot_ids + kept.shot_ids])
    before = db.execute(STATE).fetchone()
    assert before[0] == pytest.approx(1 / 6)

    db.execute(removal)
    assert db.execute(STATE).fetchone() == before
    assert scalar(db, "SELECT array_agg(rank) FROM reel.run_hits('mine', 'thing')") == [4, 5, 6]
    db.execute("SELECT reel.remove_run('mine')")
    assert scalar(db, "SELECT count(*) FROM reel.removed_results") == 0
