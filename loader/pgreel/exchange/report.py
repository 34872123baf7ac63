"""The screen time report: the rows of reel.appearances for some topics, summed up and pictured on one page."""

import base64
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any

from psycopg.errors import Diagnostic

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
    FROM (SELECT %(topic)s::text AS topic, end_s - start_s AS seconds, *
          FROM reel.appearances(%(topic)s, collection => %(collection)s, min_confidence => %(confidence)s)) a
    ORDER BY path, video_id, start_s"""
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
    rows: list[Any]
    warnings: list[str]


@dataclass
class Summary:
    """Of some stretches. Means are weighted by time; among stills alone, each counts the same."""

    rows: Sequence[Any]

    @property
    def seconds(self) -> float:
        return sum(row.seconds for row in self.rows)

    def mean(self, column: str) -> float | None:
        weighted = [(getattr(row, column), weight) for row, weight in self._weighted(column)]
        return sum(value * weight for value, weight in weighted) if weighted else None

    def thirds(self) -> list[list[float]]:
        """The share of the time in each of 3 × 3 parts of the frame, by where each stretch's center lies."""
        shares = [[0.0] * 3 for _ in range(3)]
        for row, weight in self._weighted("center_x"):
            shares[min(int(3 * row.center_y), 2)][min(int(3 * row.center_x), 2)] += weight
        return shares

    @property
    def position(self) -> str | None:
        """The part of the frame with the most time."""
        share, name = max(zip(chain(*self.thirds()), chain(*_THIRDS), strict=True))
        return name if share else None

    def _weighted(self, column: str) -> list[tuple[Any, float]]:
        rows = [row for row in self.rows if getattr(row, column) is not None]
        total = sum(row.seconds for row in rows)
        return [(row, row.seconds / total if total else 1 / len(rows)) for row in rows]


def measure(
    connection: Connection, topics: Sequence[str], collection: str | None, min_confidence: float | None
) -> Measured:
    """No topics stand for all. The server's warnings are kept, since the page's readers need them too."""
    for topic in topics:  # A misspelled last name should not cost the work on the others.
        connection.execute("SELECT reel._check_topic(%s)", [topic])
    known = dict(connection.execute("SELECT name, description FROM reel.topics ORDER BY name").fetchall())
    if not known:
        raise InputError("there is no topic yet; make one with: pgreel topics add")
    measured = Measured({topic: known[topic] for topic in topics or known}, collection, min_confidence, [], [])

    def note(notice: Diagnostic) -> None:
        if notice.severity_nonlocalized == "WARNING" and notice.message_primary not in measured.warnings:
            measured.warnings.append(notice.message_primary or "")

    connection.add_notice_handler(note)
    try:
        for topic in measured.topics:
            values = {"topic": topic, "collection": collection, "confidence": min_confidence}
            measured.rows += connection.execute(_STRETCHES, values)
    finally:
        connection.remove_notice_handler(note)
    return measured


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
                "summary": Summary([measured.rows[index] for index in indexes]),
                "stretches": [(index, Summary([measured.rows[index]]), pictures.get(index)) for index in indexes],
            }
            for file, indexes in by_file.items()
        ]
        videos.sort(key=lambda video: -video["summary"].seconds)
        summary = Summary([row for video in videos for row in video["summary"].rows])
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
