"""Finding the shots and topics that the rows of a user's table refer to."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from pgreel.database.connection import Connection
from pgreel.exchange.sources import fetch_sources, finder_of
from pgreel.formats.tables import Row, Table
from pgreel.formats.times import read_seconds
from pgreel.formats.topics import topic_key
from pgreel.media.rendering.clips import Source
from pgreel_extension.runtime.errors import InputError

SHOT_COLUMNS = {
    "shot": ("shot name", "shot number", "docno", "doc id"),
    "shot_id": (),
    "video": ("image", "file", "file name", "path", "picture"),
    "time_s": ("time", "timecode", "seconds"),
}
"""The columns that name a shot, for `read_table`. A table needs one of `ANY_SHOT_COLUMN`."""
ANY_SHOT_COLUMN = ("shot", "shot_id", "video")


class UnknownError(InputError):
    """A row names something that is not in the database."""


def _unknown(row: Row, problem: str) -> UnknownError:
    return UnknownError(str(row.error(problem)))


class TopicFinder:
    """Finds a topic by its name, or by another spelling if that fits only one."""

    def __init__(self, connection: Connection) -> None:
        self._alike = defaultdict(list)
        for (name,) in connection.execute("SELECT name FROM reel.topics"):
            self._alike[topic_key(name)].append(name)

    def find(self, row: Row) -> str:
        name = row.text("topic")
        alike = self._alike.get(topic_key(name), [])
        if name in alike:
            return name
        if len(alike) > 1:
            raise row.error(f"topic {name!r} may be {alike[0]!r} or {alike[1]!r}")
        if not alike:
            raise _unknown(row, f"there is no topic named {name!r}")
        return alike[0]


class ShotFinder:
    """Finds a row's shot by its name or shot_id, or by a video with a shot's number or a time in it."""

    def __init__(self, connection: Connection, table: Table, collection: str | None) -> None:
        connection.execute("SELECT reel._check_collection(%s)", [collection])
        self._connection = connection
        self._where = "loaded" if collection is None else f"in collection {collection!r}"
        sources = fetch_sources(connection, collection=collection) if "video" in table else []
        self._videos = finder_of(connection, sources)
        self._shots_of: dict[int, list[Any]] = {}
        names = {row.text(column) for row in table for column in ("shot", "shot_id") if row.has(column)}
        query = "SELECT name, reel._shots_named(name, %s) FROM unnest(%s::text[]) name"
        self._named: dict[str, list[int]] = dict(connection.execute(query, [collection, list(names)]).fetchall())
        query = """SELECT shot_id FROM reel.shots JOIN reel.files USING (video_id)
                   WHERE shot_id = ANY (%s::bigint[]) AND collection = coalesce(%s, collection)"""
        ids = [row.integer("shot_id") for row in table if _is_number(row, "shot_id")]
        self._ids = {shot_id for (shot_id,) in connection.execute(query, [ids, collection])}

    def find(self, row: Row) -> int:
        source = self._video(row) if row.has("video") else None
        shots = [] if source is None else self._shots(source)
        if _is_number(row, "shot_id"):
            return self._only(row, "shot_id", self._ids & {row.integer("shot_id")}, shots)
        if source and _is_number(row, "shot"):
            return self._only(row, "shot", [shot.shot_id for shot in shots if shot.number == row.integer("shot")], [])
        for column in ("shot", "shot_id"):
            if row.has(column):
                if _is_number(row, column) and not self._named[row.text(column)]:
                    raise row.error(f"shot {row.text(column)} needs its video; or name the column shot_id")
                return self._only(row, column, self._named[row.text(column)], shots)
        if source is None:
            raise row.error("it names no shot")
        if row.has("time_s"):
            return self._at(row, source, shots)
        if len(shots) != 1:
            raise row.error(f"{row.text('video')} has {len(shots)} shots; say which in a column shot or time_s")
        return shots[0].shot_id

    def _video(self, row: Row) -> Source:
        name = row.text("video")
        try:
            source = self._videos.find(name)
        except InputError as error:
            raise row.error(f"{error}, or give --collection") from None
        if source is None:
            raise _unknown(row, f"no video named {name!r} is {self._where}")
        return source

    def _shots(self, source: Source) -> list[Any]:
        if source.video_id not in self._shots_of:
            query = "SELECT shot_id, number, start_s, end_s FROM reel.shots WHERE video_id = %s ORDER BY number"
            self._shots_of[source.video_id] = self._connection.execute(query, [source.video_id]).fetchall()
        return self._shots_of[source.video_id]

    def _only(self, row: Row, column: str, shot_ids: Iterable[int], among: list[Any]) -> int:
        found = [each for each in shot_ids if not among or any(shot.shot_id == each for shot in among)]
        if len(found) > 1:
            raise row.error(f"{len(found)} shots are named {row.text(column)!r}; give --collection or a video column")
        if not found:
            where = f"in {row.text('video')}" if row.has("video") else self._where
            raise _unknown(row, f"no shot {row.text(column)!r} is {where}")
        return found[0]

    def _at(self, row: Row, source: Source, shots: list[Any]) -> int:
        time_s = read_seconds(row, "time_s", lambda: source)
        # A time printed to milliseconds may fall just short of its shot's start.
        before = bisect_right(shots, time_s + 1e-3, key=lambda shot: shot.start_s)
        if not before or time_s > shots[before - 1].end_s:
            raise row.error(f"{row.text('video')} has no shot at {row.text('time_s')}")
        return shots[before - 1].shot_id


def _is_number(row: Row, column: str) -> bool:
    return row.has(column) and row.text(column).removesuffix(".0").isdecimal()
