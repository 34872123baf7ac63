"""Result sets for the SQL functions that take them."""


def hits(*shot_ids):
    """SQL for an array of these shots as hits, best first."""
    return f"ARRAY(SELECT h FROM reel.as_hits(ARRAY{list(shot_ids)}::bigint[]) h)"


def shots_of(db, call, parameters=None):
    """The shots that a call returns, in its own order."""
    return [row.shot_id for row in db.execute(f"SELECT shot_id FROM {call}", parameters)]
