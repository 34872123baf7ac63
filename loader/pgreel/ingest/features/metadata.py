"""A file's date, place, camera, codec and tags."""

from collections.abc import Callable
from datetime import UTC
from pathlib import Path
from typing import Any

from psycopg.types.json import Jsonb

from pgreel.database.connection import Connection
from pgreel.ingest.features import FileFeature


class FileMetadata(FileFeature):
    name = "metadata"
    always = True

    def read(self, path: Path, threads: int, report: Callable[[float | None], None]) -> Any:
        from pgreel.media.decoding.metadata.reading import read_metadata  # Only workers pay for the decoder's imports.

        return read_metadata(path)

    def write(self, connection: Connection, video_id: int, found: Any) -> None:
        """A value that the file lacks leaves the stored one, which someone may have entered."""
        moment = found.recorded_at and found.recorded_at.astimezone(UTC)  # PostgreSQL refuses offsets of 16 hours.
        connection.execute(
            """UPDATE reel.files SET codec = %(codec)s, metadata = %(tags)s,
                   start_timecode = coalesce(%(start_timecode)s, start_timecode),
                   recorded_at = coalesce(%(recorded_at)s, recorded_at), camera = coalesce(%(camera)s, camera),
                   latitude = coalesce(%(latitude)s, latitude), longitude = coalesce(%(longitude)s, longitude)
               WHERE video_id = %(video_id)s""",
            vars(found) | {"tags": Jsonb(found.tags), "recorded_at": moment, "video_id": video_id},
        )


FEATURE = FileMetadata
