"""The options --sheet and --clips, which `search` and `sql` share."""

from pathlib import Path
from typing import Annotated

import typer

from pgreel.database.connection import Connection
from pgreel.database.outputs import check_replaceable

Sheet = Annotated[Path | None, typer.Option("--sheet", metavar="FILE", help="Write a contact sheet: .jpg or .png.")]
Clips = Annotated[
    Path | None, typer.Option("--clips", metavar="FILE", help="Write clips: .mp4, .otio, .fcpxml or .edl.")
]


def check_names(sheet: Path | None, clips: Path | None, rows: int = 0) -> None:
    """Refuse what cannot be written, before a server is started."""
    if sheet:
        from pgreel.exchange.sheet import check_sheet

        check_sheet(sheet, rows)
    if clips:
        from pgreel.exchange.clips import check_output

        check_output(clips)


def check_targets(connection: Connection, sheet: Path | None, clips: Path | None, force: bool) -> None:
    """Refuse to replace a file that matters, before a slow query."""
    for output in filter(None, (sheet, clips)):
        check_replaceable(connection, output, force)
