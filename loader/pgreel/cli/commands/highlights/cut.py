from pathlib import Path
from typing import Annotated

import typer

from pgreel.cli.commands.highlights.models import mention_trained
from pgreel.cli.options import Collection, Dsn, Output
from pgreel.cli.output import Format, print_rows
from pgreel.cli.overwriting import Force
from pgreel.common.messages import say
from pgreel.database.access import connect
from pgreel_extension.runtime.errors import PgreelError

app = typer.Typer()


@app.command()
def cut(
    output: Annotated[Path, typer.Option(metavar="FILE", help="What to write: .mp4, .otio or .edl.")],
    model: Annotated[str, typer.Option(metavar="NAME", help="The model that ranks the moments.")] = "motion",
    collection: Collection = None,
    length: Annotated[str, typer.Option(metavar="SECONDS", help="The length without handles, as 90 or 1:30.")] = "60",
    handles: Annotated[str, typer.Option(metavar="SECONDS", help="Extra time at both ends of a clip.")] = "0",
    fps: Annotated[
        str | None, typer.Option(metavar="RATE", help="The frame rate.  [default: that of most of the clips]")
    ] = None,
    force: Force = False,
    format: Output = Format.table,
    dsn: Dsn = None,
) -> None:
    """Write the best moments, in time order, as a film or as a timeline for an editing program."""
    from pgreel.exchange.clips import check_output, write_clips
    from pgreel.formats.timecode import parse_rate, parse_time

    check_output(output)
    rate = None if fps is None else parse_rate(fps)
    length_s, handles_s = parse_time(length, rate), parse_time(handles, rate)
    with connect(dsn) as connection:
        cursor = connection.execute("SELECT * FROM reel.rough_cut(%s, %s, %s)", [model, collection, length_s])
        clips = cursor.fetchall()
        if not clips:
            raise PgreelError("there are no moments to cut here. Videos get them from: pgreel load")
        stretches = [(clip.video_id, clip.start_s, clip.end_s) for clip in clips]
        seconds = write_clips(connection, stretches, output, handles_s=handles_s, rate=rate, force=force)
        print_rows([column.name for column in cursor.description or ()], clips, format)
        mention_trained(connection, model)
    say(f"Wrote {output}: {seconds:.2f} s." + (" The footage has no more moments." if seconds < length_s - 1 else ""))
