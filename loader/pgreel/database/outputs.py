"""Keeping a command's output from overwriting a file that matters."""

from pathlib import Path

from pgreel.common.files import is_same_file
from pgreel.common.messages import printable
from pgreel.database.connection import Connection
from pgreel_extension.runtime.errors import InputError


def spare_footage(connection: Connection, output: Path) -> None:
    """Refuse to write over a loaded video or still, or a copy of one, under whichever of its names."""
    if not output.exists():
        return
    query = """SELECT path FROM (SELECT path, size_bytes FROM reel.videos UNION ALL
                                 SELECT path, size_bytes FROM reel.copies JOIN reel.files USING (video_id)) f
               WHERE size_bytes = %s OR path = %s"""
    rows = connection.execute(query, [output.stat().st_size, printable(str(output.resolve()))])
    if any(is_same_file(output, Path(row.path)) for row in rows):
        raise InputError(f"{output} is loaded footage, which pgreel never writes over; choose another name")
