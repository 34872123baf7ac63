"""Importing a run from TRECVID's XML or trec_eval's format, to evaluate it beside pgreel's own."""

from collections import defaultdict
from pathlib import Path

from pgreel.database.connection import Connection
from pgreel.exchange.references import ANY_SHOT_COLUMN, SHOT_COLUMNS, ShotFinder, TopicFinder
from pgreel.formats.markup import is_xml, read_xml
from pgreel.formats.tables import Row, Table, read_table
from pgreel.formats.topics import TOPIC_ALIASES
from pgreel_extension.runtime.errors import InputError

_COLUMNS = SHOT_COLUMNS | {"topic": TOPIC_ALIASES, "score": ("sim",), "rank": ()}
_TREC = ("topic", "iteration", "shot", "rank", "score", "run")
_STORE = "SELECT reel.add_to_run(%s, %s, ARRAY(SELECT h FROM reel._shot_hits(%s::bigint[], %s::float8[]) h))"


def import_run(connection: Connection, name: str, path: Path, collection: str | None, replace: bool) -> None:
    if is_xml(path):
        table, interactive = _from_xml(path)
    else:
        table, interactive = read_table(path, _COLUMNS, ["topic", ANY_SHOT_COLUMN, ("score", "rank")], _TREC), False
    topics, shots = TopicFinder(connection), ShotFinder(connection, table, collection)
    answers: dict[str, dict[int, float]] = defaultdict(dict)
    for row in table:
        scores = answers[topics.find(row)]
        if is_xml(path) and not row.has("rank"):
            continue
        if (shot_id := shots.find(row)) in scores:
            raise row.error("the topic already has this shot")
        scores[shot_id] = row.number("score") if "score" in table else -row.integer("rank")
    with connection.transaction():
        description = f"Imported from {path.name.encode(errors='replace').decode()}"
        arguments = [name, collection, interactive, description, replace]
        connection.execute("SELECT reel._start_run(%s, NULL, %s, %s, %s, %s)", arguments)
        for topic, scores in answers.items():
            connection.execute(_STORE, [name, topic, list(scores), list(scores.values())])


def _from_xml(path: Path) -> tuple[Table, bool]:
    """A row for each topic and each item, and whether the run is interactive."""
    runs = list(read_xml(path).iter("videosearchrunresult"))
    if len(runs) != 1:
        raise InputError(f"{path} has {len(runs)} videoSearchRunResult elements; expected one")
    table = Table(path, {"topic": 0, "rank": 1, "shot": 2}, [], unit="result")
    for result in runs[0].iter("videosearchtopicresult"):
        topic = result.get("tnum", "")
        items = [[topic, item.get("seqnum") or "?", item.get("shotid", "")] for item in result.iter("item")]
        table.rows += [Row(table, len(table.rows) + n, cells) for n, cells in enumerate(items or [[topic]], 1)]
    if not table.rows:
        raise InputError(f"{path} has no videoSearchTopicResult")
    return table, runs[0].get("ptype") == "I"
