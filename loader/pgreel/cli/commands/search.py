from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from pgreel.cli.options import BoxText, Collection, Dsn, Output, parse_box
from pgreel.cli.output import Format, print_rows
from pgreel.common.files import is_same_file, read_image
from pgreel.common.messages import say
from pgreel.database.access import connect
from pgreel.database.connection import scalar
from pgreel.media.suffixes import VIDEO_SUFFIXES
from pgreel_extension.runtime.errors import InputError

app = typer.Typer()

_REST = "collection => %(collection)s, k => %(k)s, shot_ids => {shots}"
IMAGE = f"reel.search_image(%(image)b, %(box)s::int[], %(method)s, {_REST})"
CLIP = f"reel.search_frames(%(frames)b::bytea[], {_REST})"
TOPIC = f"reel.search_topic(%(topic)s, %(method)s, {_REST})"
TEXT = f"reel.search_text(%(text)s, {_REST})"
SHOTS = {
    None: "NULL",
    True: "reel.indoor_shots(true, %(collection)s)",
    False: "reel.indoor_shots(false, %(collection)s)",
}


@app.command()
def search(
    image: Annotated[Path | None, typer.Argument(exists=True, dir_okay=False, help="What to find.")] = None,
    box: BoxText = None,
    topic: Annotated[str | None, typer.Option(metavar="NAME", help="Search for a stored topic.")] = None,
    text: Annotated[str | None, typer.Option(metavar="PHRASE", help="Search by words.")] = None,
    method: Annotated[
        str, typer.Option(metavar="NAME", help="Such as color, layout or frame; see reel.search_methods().")
    ] = "object",
    collection: Collection = None,
    indoor: Annotated[bool | None, typer.Option("--indoor/--outdoor", help="Only such shots, by their sound.")] = None,
    limit: Annotated[int, typer.Option(metavar="N", min=1, max=2**31 - 1, help="How many shots to list.")] = 20,
    sheet: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a contact sheet: .jpg or .png.")] = None,
    clips: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the shots: .mp4, .otio or .edl.")] = None,
    format: Output = Format.table,
    dsn: Dsn = None,
) -> None:
    """Find the shots that show an image, a topic or a phrase."""
    method = method.lower()
    if sum(query is not None for query in (image, topic, text)) != 1:
        raise typer.BadParameter("give one of IMAGE, --topic and --text")
    if box is not None and image is None:
        raise typer.BadParameter("--box goes with IMAGE")
    if text is not None and method != "object":
        raise typer.BadParameter("--method goes with IMAGE or --topic")
    if image and any(output and is_same_file(output, image) for output in (sheet, clips)):
        raise InputError(f"{image} is what you search for; write the result under another name")
    if sheet:
        from pgreel.exchange.sheet import check_sheet, write_sheet

        check_sheet(sheet, limit)
    if clips:
        from pgreel.exchange.clips import check_output, write_clips

        check_output(clips)
    call, data, frames, corners = TEXT if topic is None else TOPIC, None, None, parse_box(box)
    if image and image.suffix.lower() in VIDEO_SUFFIXES:
        from pgreel.media.decoding.excerpts import stills_of

        if method != "frame" or box:
            raise InputError(
                f"{image.name} is a video. Find where it came from with --method frame and no --box, "
                "or make it an example with: pgreel topics add"
            )
        call, frames = CLIP, stills_of(image)
    elif image:
        call, data = IMAGE, read_image(image)
    call = call.format(shots=SHOTS[indoor])
    values = {"image": data, "frames": frames, "box": corners, "topic": topic, "text": text, "method": method}
    with connect(dsn) as connection:
        cursor = connection.execute(f"SELECT * FROM {call}", values | {"collection": collection, "k": limit})
        hits = cursor.fetchall()
        with suppress(BrokenPipeError):  # The files are wanted even if `head` has seen enough.
            print_rows([column.name for column in cursor.description or ()], hits, format)
        if not hits:
            is_empty = scalar(connection, "SELECT NOT EXISTS (SELECT FROM reel.shots)")
            say("No footage is loaded yet; see: pgreel load --help" if is_empty else "Nothing was found.")
            return
        if sheet:
            write_sheet(connection, hits, sheet, data, corners)
            say(f"Wrote {sheet}.")
        if clips:
            write_clips(connection, [(hit.video_id, hit.start_s, hit.end_s) for hit in hits], clips)
            say(f"Wrote {clips}.")
