"""Overlays, such as a channel's logo, from the stored pictures. They come with the feature `object`."""

from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from pgreel.database.connection import Connection
from pgreel.ingest.features import FileFeature

_KEYFRAMES = "SELECT keyframe_id, area FROM reel.keyframes WHERE video_id = %s ORDER BY area, time_s"
_PICTURES = """SELECT keyframe_id, jpeg FROM unnest(%s::bigint[]) WITH ORDINALITY u (keyframe_id, place)
               JOIN reel.keyframe_pictures USING (keyframe_id) ORDER BY place"""
_INSERT = "INSERT INTO reel.overlays (video_id, png, area, box, keyframe_ids) VALUES (%s, %s, %s, %s, %s)"
_BATCH = 256


class Overlays(FileFeature):
    name = "overlays"

    def read(self, path: Path, threads: int, report: Callable[[float | None], None]) -> None:
        """The file is not needed."""

    def clear(self, connection: Connection, video_id: int) -> None:
        connection.execute("DELETE FROM reel.overlays WHERE video_id = %s", [video_id])

    def write(self, connection: Connection, video_id: int, found: Any) -> None:
        from pgreel_extension.objects.overlays import FEWEST_KEYFRAMES, stored_overlays

        for area, rows in groupby(connection.execute(_KEYFRAMES, [video_id]).fetchall(), lambda row: row.area):
            if len(keyframe_ids := [row.keyframe_id for row in rows]) < FEWEST_KEYFRAMES:
                continue
            for overlay in stored_overlays(_pictures(connection, keyframe_ids), area):
                connection.execute(_INSERT, [video_id, *overlay])


def _pictures(connection: Connection, keyframe_ids: list[int]) -> Iterator[tuple[int, bytes]]:
    for start in range(0, len(keyframe_ids), _BATCH):
        yield from connection.execute(_PICTURES, [keyframe_ids[start : start + _BATCH]], binary=True)


FEATURE = Overlays
