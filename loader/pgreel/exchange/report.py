"""The screen time report: the rows of reel.appearances for some topics, summed up and pictured on one page."""

import base64
import os
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Any

from psycopg.errors import Diagnostic

from pgreel.common.messages import printable, say
from pgreel.database.connection import Connection
from pgreel.exchange.pages import render
from pgreel.exchange.pictures import pictures_of
from pgreel.exchange.places import places_of
from pgreel_extension.runtime.errors import InputError

PICTURE_SIZE = (256, 176)
COLUMNS = (
    *("topic", "video_id", "path", "start_s", "end_s", "seconds"),
    *("area_share", "center_x", "center_y", "confidence", "keyframe_id", "box"),
)
_STRETCHES = f"""
    SELECT {", ".join(COLUMNS)}
    FROM (SELECT %(topic)s::text AS topic, round((end_s - start_s)::numeric, 6)::float8 AS seconds, *
          FROM reel.appearances(%(topic)s, collection => %(collection)s, min_confidence => %(confidence)s)) a
    ORDER BY path, video_id, start_s"""
_SIGHTINGS = """
    SELECT video_id, path, start_s, end_s - start_s AS seconds, center_x, center_y
    FROM reel.sightings(%(topic)s, %(confidence)s, %(collection)s) WHERE center_x IS NOT NULL ORDER BY start_s"""
_TOPICS = """
    SELECT name, description, EXISTS (SELECT FROM reel.examples e WHERE e.topic = t.name AND NOT e.negative)
                              OR EXISTS (SELECT FROM reel.topic_words w WHERE w.topic = t.name) AS is_described
    FROM reel.topics t ORDER BY name"""
# A copy counts as one more file, as it does in reel.appearances.
_FILES = """
    SELECT video_id, p.path, coalesce(duration_s, 0) AS duration_s
    FROM (SELECT video_id, path FROM reel.videos UNION ALL SELECT video_id, path FROM reel.copies) p
    JOIN reel.files USING (video_id)
    WHERE status <> 'failed' AND root IS NOT NULL AND collection = coalesce(%s, collection)"""
_THIRDS = (("top left", "top", "top right"), ("left", "center", "right"), ("bottom left", "bottom", "bottom right"))


@dataclass
class Measured:
    topics: dict[str, str | None]
    """With their descriptions."""
    collection: str | None
    min_confidence: float | None
    rows: list[Any] = field(default_factory=list)
    sightings: list[list[Any]] = field(default_factory=list)
    """For each row, its sightings that have a box."""
    warnings: list[str] = field(default_factory=list)

    def summary(self, indexes: Sequence[int]) -> "Summary":
        return Summary([self.rows[i] for i in indexes], [each for i in indexes for each in self.sightings[i]])


@dataclass
class Summary:
    """Of some stretches. Means are weighted by time; among stills alone, each counts the same."""

    rows: Sequence[Any]
    sightings: Sequence[Any]

    @property
    def seconds(self) -> float:
        return sum(row.seconds for row in self.rows)

    def mean(self, column: str) -> float | None:
        weighted = [(getattr(row, column), weight) for row, weight in _weighted(self.rows, column)]
        return sum(value * weight for value, weight in weighted) if weighted else None

    def thirds(self) -> list[list[float]]:
        """The share of the time in each of 3 × 3 parts of the frame, by where the box's center lies.

        A stretch's mean center would not do: what is on the left and then on the right was never in the middle.
        """
        shares = [[0.0] * 3 for _ in range(3)]
        for row, weight in _weighted(self.sightings, "center_x"):
            shares[min(int(3 * row.center_y), 2)][min(int(3 * row.center_x), 2)] += weight
        return shares

    @property
    def position(self) -> str | None:
        """The part of the frame with the most time."""
        share, name = max(zip(chain(*self.thirds()), chain(*_THIRDS), strict=True))
        return name if share else None


def _weighted(rows: Sequence[Any], column: str) -> list[tuple[Any, float]]:
    rows = [row for row in rows if getattr(row, column) is not None]
    total = sum(row.seconds for row in rows)
    return [(row, row.seconds / total if total else 1 / len(rows)) for row in rows]


def measure(
    connection: Connection, topics: Sequence[str], collection: str | None, min_confidence: float | None
) -> Measured:
    """No topics stand for all. The server's warnings are kept, since the page's readers need them too."""
    for topic in topics:  # A misspelled last name should not cost the work on the others.
        connection.execute("SELECT reel._check_topic(%s)", [topic])
    known = {row.name: row for row in connection.execute(_TOPICS)}
    if not (chosen := topics or [name for name, row in known.items() if row.is_described]):
        raise InputError("there is no topic with an example yet; make one with: pgreel topics add")
    measured = Measured({topic: known[topic].description for topic in chosen}, collection, min_confidence)
    if not topics and (left_out := [name for name in known if name not in measured.topics]):
        measured.warnings.append(f"Left out for lack of a positive example: {', '.join(left_out)}")
        say(printable(measured.warnings[0]))

    def note(notice: Diagnostic) -> None:
        if notice.severity_nonlocalized == "WARNING" and notice.message_primary not in measured.warnings:
            measured.warnings.append(notice.message_primary or "")

    connection.add_notice_handler(note)
    try:
        for topic in measured.topics:
            values = {"topic": topic, "collection": collection, "confidence": min_confidence}
            stretches = connection.execute(_STRETCHES, values).fetchall()
            has_boxes = any(row.box for row in stretches)
            measured.rows += stretches
            measured.sightings += _by_stretch(stretches, connection.execute(_SIGHTINGS, values) if has_boxes else [])
    finally:
        connection.remove_notice_handler(note)
    return measured


def _by_stretch(stretches: Sequence[Any], sightings: Iterable[Any]) -> Iterator[list[Any]]:
    """The sightings, which come in time order, of each stretch."""
    by_file, start = defaultdict(list), attrgetter("start_s")
    for each in sightings:
        by_file[each.video_id, each.path].append(each)
    for row in stretches:
        own = by_file[row.video_id, row.path]
        yield own[bisect_left(own, row.start_s, key=start) : bisect_right(own, row.end_s, key=start)]


def format_report(connection: Connection, measured: Measured, csv: str, most_pictures: int) -> str:
    """One HTML file that loads nothing and runs no script. `csv` is offered as a download."""
    files = {(row.video_id, row.path): row.duration_s for row in connection.execute(_FILES, [measured.collection])}
    longest = sorted(range(len(measured.rows)), key=lambda index: -measured.rows[index].seconds)[:most_pictures]
    places = places_of(connection, [measured.rows[index]._asdict() for index in longest])
    pictures = {longest[each.place.number - 1]: each.picture for each in pictures_of(connection, places, PICTURE_SIZE)}

    # Names leave out the folder that all files share.
    folder = os.path.commonpath([Path(path).parent for _, path in files] or [Path("/")]).rstrip("/") + "/"
    grouped: dict[str, dict[tuple[int, str], list[int]]] = {topic: defaultdict(list) for topic in measured.topics}
    for index, row in enumerate(measured.rows):
        grouped[row.topic][row.video_id, row.path].append(index)
    topics = []
    for topic, by_file in grouped.items():
        videos: list[dict[str, Any]] = [
            {
                "name": file[1].removeprefix(folder),
                "duration_s": files.get(file, 0),
                "summary": measured.summary(indexes),
                "stretches": [(index, measured.summary([index]), pictures.get(index)) for index in indexes],
            }
            for file, indexes in by_file.items()
        ]
        videos.sort(key=lambda video: -video["summary"].seconds)
        summary = measured.summary([*chain(*by_file.values())])
        topics.append({"name": topic, "description": measured.topics[topic], "summary": summary, "videos": videos})
    return render(
        "report.html",
        measured=measured,
        topics=topics,
        file_count=len(files),
        footage_s=sum(files.values()),
        picture_count=len(pictures),
        made=datetime.now().astimezone(),
        csv=base64.b64encode(csv.encode("utf-8-sig")).decode(),  # The mark makes Excel read it as UTF-8.
    )
