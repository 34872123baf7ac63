from pathlib import Path
from typing import Annotated

import typer

from pgreel.cli.options import Collection, Dsn
from pgreel.cli.overwriting import Force
from pgreel.common.messages import printable, say
from pgreel.database.access import connect
from pgreel.database.connection import scalar
from pgreel.database.outputs import written_output
from pgreel_extension.runtime.errors import InputError

app = typer.Typer()


@app.command()
def transcript(
    video: Annotated[str, typer.Argument(help="The name or path of a loaded video.")],
    file: Annotated[Path | None, typer.Argument(help="Write this .srt or .vtt file instead of printing SRT.")] = None,
    language: Annotated[str | None, typer.Option(metavar="CODE", help="Such as en, if it has several.")] = None,
    track: Annotated[str | None, typer.Option(metavar="NAME", help="One of reel.speech_tracks.")] = None,
    force: Force = False,
    collection: Collection = None,
    dsn: Dsn = None,
) -> None:
    """Export what is said in a video as subtitles."""
    from pgreel.exchange.sources import fetch_sources, finder_of

    format = file.suffix.lower().removeprefix(".") if file else "srt"
    if format not in ("srt", "vtt"):
        raise InputError(f"{file} must end in .srt or .vtt")
    with connect(dsn) as connection:
        connection.execute("SELECT reel._check_collection(%s)", [collection])
        source = finder_of(connection, fetch_sources(connection, collection=collection)).find(video)
        if source is None:
            raise InputError(f"no video named {video!r} is loaded")
        text = scalar(connection, "SELECT reel.transcript(%s, %s, %s, %s)", [source.video_id, format, language, track])
        if file is None:
            print(text, end="")
            return
        with written_output(connection, file, force) as unfinished:
            unfinished.write_text(text, encoding="utf-8")
    say(printable(f"Wrote {file}."))
