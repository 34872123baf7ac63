from pathlib import Path
from typing import Annotated

import typer

from pgreel.cli.options import Dsn, Output
from pgreel.cli.output import Format, print_result
from pgreel.database.access import connect

app = typer.Typer()

_KEPT = """
    SELECT v.video_id, v.path, v.duration_s, sum(k.end_s - k.start_s) AS kept_s, count(*) AS stretches
    FROM reel.videos v JOIN reel._kept k USING (video_id)
    WHERE v.collection = %s AND v.video_id IN (SELECT video_id FROM reel.kept_ranges WHERE source = ANY (%s))
    GROUP BY 1, 2, 3 ORDER BY 2"""


@app.command()
def match(
    raw: Annotated[str, typer.Option(metavar="COLLECTION", help="The raw footage.")],
    edited: Annotated[str | None, typer.Option(metavar="COLLECTION", help="The films that were cut from it.")] = None,
    timeline: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE",
            exists=True,
            help="What was kept: .fcpxml, .xml, .otio, .edl, .kdenlive, .mlt or .csv. May be repeated.",
        ),
    ] = None,
    fps: Annotated[
        str | None, typer.Option(metavar="RATE", help="The frame rate of an EDL's project.  [default: worked out]")
    ] = None,
    format: Output = Format.table,
    dsn: Dsn = None,
) -> None:
    """Find what the editor kept of raw footage, from the edited films or from their timelines."""
    from pgreel.formats.timecode import parse_rate

    if (edited is None) == (not timeline):
        raise typer.BadParameter("give either --edited or --timeline")
    if fps is not None and not timeline:
        raise typer.BadParameter("--fps goes with --timeline")
    rate = None if fps is None else parse_rate(fps)
    with connect(dsn) as connection:
        if not timeline:
            print_result(connection.execute("SELECT * FROM reel.match_edits(%s, %s)", [raw, edited]), format)
            return
        from pgreel.exchange.kept import import_kept

        with connection.transaction():
            sources = [import_kept(connection, path, raw, rate) for path in timeline]
        print_result(connection.execute(_KEPT, [raw, sources]), format)
