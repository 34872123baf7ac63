from pathlib import Path
from typing import Annotated

import typer

from pgreel.cli.commands.highlights._choosing import Model, Phrase, Topic, Videos, advise, find_videos, why_none
from pgreel.cli.options import Collection, Dsn, Output
from pgreel.cli.output import Format, print_rows
from pgreel.cli.overwriting import Force
from pgreel.common.messages import say
from pgreel.database.access import connect
from pgreel.database.connection import Connection
from pgreel.database.outputs import check_replaceable
from pgreel_extension.runtime.errors import InputError, PgreelError

app = typer.Typer()

_CLIPS = "SELECT * FROM reel.rough_cut(%s, %s, %s, %s::bigint[], %s, %s, %s::bigint[], %s::bigint[], %s)"
_MOMENT_AT = """
    SELECT moment_id FROM reel.moments WHERE video_id = %(video)s AND start_s <= %(time)s AND %(time)s < end_s
    ORDER BY abs((start_s + end_s) / 2 - %(time)s) LIMIT 1"""
_WHICH = "as a moment_id or as FILE@TIME. May be repeated."


@app.command()
def cut(
    output: Annotated[Path, typer.Option(metavar="FILE", help="What to write: .mp4, .otio, .fcpxml or .edl.")],
    model: Model = None,
    collection: Collection = None,
    video: Videos = None,
    text: Phrase = None,
    topic: Topic = None,
    include: Annotated[list[str] | None, typer.Option(metavar="MOMENT", help=f"Force a moment in, {_WHICH}")] = None,
    exclude: Annotated[list[str] | None, typer.Option(metavar="MOMENT", help=f"Leave a moment out, {_WHICH}")] = None,
    length: Annotated[str, typer.Option(metavar="SECONDS", help="The length without handles, as 90 or 1:30.")] = "60",
    handles: Annotated[str, typer.Option(metavar="SECONDS", help="Extra time at both ends of a clip.")] = "0",
    fps: Annotated[
        str | None, typer.Option(metavar="RATE", help="The frame rate.  [default: that of most of the clips]")
    ] = None,
    size: Annotated[
        str | None, typer.Option(metavar="WxH", help="Or wide, upright, square, 720p, 4k. The crop follows the action.")
    ] = None,
    crossfade: Annotated[str, typer.Option(metavar="SECONDS", help="Dissolve between clips, for up to 1.5 s.")] = "0",
    music: Annotated[
        Path | None, typer.Option(metavar="FILE", exists=True, dir_okay=False, help="Play this under the film.")
    ] = None,
    level: Annotated[bool, typer.Option(help="Bring all clips to one loudness.")] = True,
    force: Force = False,
    format: Output = Format.table,
    dsn: Dsn = None,
) -> None:
    """Write the best moments, in time order, as a film or as a timeline for an editing program."""
    from pgreel.exchange.clips import check_output, write_clips
    from pgreel.formats.timecode import parse_rate, parse_time
    from pgreel.media.rendering.style import Style, parse_size

    rate = None if fps is None else parse_rate(fps)
    length_s, handles_s, crossfade_s = (parse_time(each, rate) for each in (length, handles, crossfade))
    style = Style(None if size is None else parse_size(size), crossfade_s, music, level)
    check_output(output, style)
    with connect(dsn) as connection:
        check_replaceable(connection, output, force)
        video_ids = find_videos(connection, video, collection) if video else None
        named = [[_find_moment(connection, name, collection) for name in names or ()] for names in (include, exclude)]
        cursor = connection.execute(_CLIPS, [model, collection, length_s, video_ids, text, topic, *named, crossfade_s])
        if not (clips := cursor.fetchall()):
            raise PgreelError(f"nothing to cut: {'every moment is excluded' if exclude else why_none(topic)}")
        stretches = [(clip.video_id, clip.start_s, clip.end_s) for clip in clips]
        seconds = write_clips(connection, stretches, output, handles_s=handles_s, rate=rate, force=force, style=style)
        print_rows([column.name for column in cursor.description or ()], clips, format)
        advise(connection, model, [moment_id for clip in clips for moment_id in clip.moment_ids])
    is_short = seconds < length_s - 1.5
    say(f"Wrote {output}: {seconds:.2f} s." + (" The footage has no more moments that fit." if is_short else ""))


def _find_moment(connection: Connection, name: str, collection: str | None) -> int:
    from pgreel.formats.timecode import parse_time

    if name.isascii() and name.isdigit() and len(name) < 19:
        return int(name)
    file, _, time = name.rpartition("@")
    if not file:
        raise InputError(f"{name!r} is not a moment; give a moment_id, or a video and a time such as jump.mp4@1:05")
    [video_id] = find_videos(connection, [file], collection)
    if not (row := connection.execute(_MOMENT_AT, {"video": video_id, "time": parse_time(time, None)}).fetchone()):
        raise InputError(f"{file} has no moment at {time}")
    return int(row.moment_id)
