"""Importing answer keys: trec_eval's qrels, or a table."""

from pathlib import Path
from typing import NamedTuple

from pgreel.database.connection import Connection
from pgreel.exchange.references import (
    ANY_SHOT_COLUMN,
    SHOT_COLUMNS,
    ShotFinder,
    TopicFinder,
    UnknownError,
)
from pgreel.formats.tables import YES_NO, Row, read_table
from pgreel.formats.topics import TOPIC_ALIASES
from pgreel_extension.runtime.errors import InputError

_COLUMNS = SHOT_COLUMNS | {
    "topic": TOPIC_ALIASES,
    "relevant": ("relevance", "rel", "is relevant", "judgment", "judgement", "label", "grade"),
}
_QRELS = ("topic", "iteration", "shot", "relevant")
_SAMPLED_QRELS = ("topic", "iteration", "shot", "stratum", "relevant")
"""TRECVID's, for a pool of which only a sample was judged. The other shots have the grade -1."""
_WORDS = YES_NO | {"relevant": True} | dict.fromkeys(("not relevant", "non-relevant", "irrelevant"), False)
_STORE = """
    INSERT INTO reel.judgments (topic, shot_id, relevant, imported)
    SELECT *, true FROM unnest(%s::text[], %s::bigint[], %s::boolean[])
    ON CONFLICT (topic, shot_id, imported) DO UPDATE
    SET (relevant, judged_by, judged_at) = (excluded.relevant, excluded.judged_by, excluded.judged_at)"""


class Imported(NamedTuple):
    judgments: int
    relevant: int
    topics: int
    skipped: int


def import_judgments(
    connection: Connection, path: Path, collection: str | None, skip_unknown: bool, replace: bool
) -> Imported:
    """Store all of a file's judgments, or none."""
    table = read_table(path, _COLUMNS, ["topic", ANY_SHOT_COLUMN], _QRELS, _SAMPLED_QRELS)
    if "relevant" not in table:
        # Without the column every row is relevant, which is wrong if another column holds the judgments.
        for column in table.others:
            if {_WORDS.get(row.prose(column).casefold()) for row in table} >= {True, False}:
                raise InputError(f"{path}: if column {column!r} holds the judgments, name it relevant; if not, drop it")
    topics, shots = TopicFinder(connection), ShotFinder(connection, table, collection)
    judged: dict[tuple[str, int], tuple[bool, int]] = {}
    skipped = 0
    for row in table:
        if "stratum" in table and row.has("relevant") and row.text("relevant") == "-1":
            continue
        try:
            key = topics.find(row), shots.find(row)
        except UnknownError as error:
            if not skip_unknown:
                raise InputError(f"{error}; --skip-unknown passes over such rows") from None
            skipped += 1
            continue
        relevant = "relevant" not in table or _relevant(row)
        first, line = judged.setdefault(key, (relevant, row.line))
        if first != relevant:
            raise row.error(f"it contradicts line {line}, which judges the same shot")
    if not judged:
        raise InputError(f"no row of {path} names a known topic and a loaded shot")

    names, verdicts = [topic for topic, _ in judged], [relevant for relevant, _ in judged.values()]
    with connection.transaction():
        if replace:
            connection.execute("DELETE FROM reel.judgments WHERE imported AND topic = ANY (%s)", [list(set(names))])
        connection.execute(_STORE, [names, [shot_id for _, shot_id in judged], verdicts])
    return Imported(len(judged), sum(verdicts), len(set(names)), skipped)


def _relevant(row: Row) -> bool:
    """As in trec_eval, any grade from 1 is relevant."""
    is_grade = row.text("relevant").lstrip("+-−")[:1].isdigit()
    return row.integer("relevant") >= 1 if is_grade else row.choice("relevant", _WORDS)
