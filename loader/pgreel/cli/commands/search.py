from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from pgreel.cli.exports import Clips, Sheet, check_names, check_targets
from pgreel.cli.options import BoxText, Collection, Dsn, Output, parse_box
from pgreel.cli.output import Format, print_rows
from pgreel.cli.overwriting import Force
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
KEYFRAME = f"reel.search_keyframe(%(keyframe)s, %(box)s::int[], %(method)s, {_REST})"
SAID = f"reel.search_speech(%(said)s, {_REST})"
WRITTEN = f"reel.search_screen_text(%(written)s, {_REST})"
PICTURE = "SELECT reel.keyframe_image(keyframe_id), area FROM reel.keyframes WHERE keyframe_id = %s"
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
    text: Annotated[str | None, typer.Option(metavar="PHRASE", help="Search for what a phrase describes.")] = None,
    keyframe: Annotated[
        int | None,
        typer.Option(metavar="ID", min=0, max=2**63 - 1, help="Search for a loaded keyframe, by its keyframe_id."),
    ] = None,
    said: Annotated[str | None, typer.Option(metavar="WORDS", help="Search the subtitles and speech.")] = None,
    written: Annotated[str | None, typer.Option(metavar="WORDS", help="Search the text on screen.")] = None,
    method: Annotated[
        str, typer.Option(metavar="NAME", help="Such as color, layout or frame; see reel.search_methods().")
    ] = "object",
    collection: Collection = None,
    indoor: Annotated[
        bool | None,
        typer.Option(
            "--indoor/--outdoor",
            help="Only such shots, by their picture, or by their sound once that model is trained.",
        ),
    ] = None,
    limit: Annotated[int, typer.Option(metavar="N", min=1, max=2**31 - 1, help="How many shots to list.")] = 20,
    sheet: Sheet = None,
    clips: Clips = None,
    force: Force = False,
    format: Output = Format.table,
    dsn: Dsn = None,
) -> None:
    """Find the shots that show an image, a topic or a phrase, or in which words are said or written."""
    method = method.lower()
    queries = {IMAGE: image, KEYFRAME: keyframe, TOPIC: topic, TEXT: text, SAID: said, WRITTEN: written}
    if len(calls := [call for call, query in queries.items() if query is not None]) != 1:
        raise typer.BadParameter("give one of IMAGE, --topic, --text, --keyframe, --said and --written")
    [call] = calls
    if box is not None and call not in (IMAGE, KEYFRAME):
        raise typer.BadParameter("--box goes with IMAGE or --keyframe")
    if method != "object" and call in (TEXT, SAID, WRITTEN):
        raise typer.BadParameter("--method goes with IMAGE, --topic or --keyframe")
    if image and any(output and is_same_file(output, image) for output in (sheet, clips)):
        raise InputError(f"{image} is what you search for; write the result under another name")
    check_names(sheet, clips, limit)
    data, frames, corners, area = None, None, parse_box(box), None
    if image and image.suffix.lower() in VIDEO_SUFFIXES:
        from pgreel.media.decoding.excerpts import stills_of

        if method != "frame" or box:
            raise InputError(
                f"{image.name} is a video. Find where it came from with --method frame and no --box, "
                "or make it an example with: pgreel topics add"
            )
        call, frames = CLIP, stills_of(image)
    elif image:
        data = read_image(image)
    call = call.format(shots=SHOTS[indoor])
    values: dict[str, object] = {
        "image": data,
        "frames": frames,
        "box": corners,
        "topic": topic,
        "text": text,
        "method": method,
    }
    values |= {"keyframe": keyframe, "said": said, "written": written}
    with connect(dsn) as connection:
        check_targets(connection, sheet, clips, force)
        cursor = connection.execute(f"SELECT * FROM {call}", values | {"collection": collection, "k": limit})
        hits = cursor.fetchall()
        with suppress(BrokenPipeError):  # The files are wanted even if `head` has seen enough.
            print_rows([column.name for column in cursor.description or ()], hits, format)
        if not hits:
            is_empty = scalar(connection, "SELECT NOT EXISTS (SELECT FROM reel.shots)")
            say("No footage is loaded yet; see: pgreel load --help" if is_empty else "Nothing was found.")
            return
        if text is not None and (best := hits[0].score) < 0.5:
            say(f"Probably no shot shows this: the best confidence is {best:.2f}.")
        if sheet:
            from pgreel.exchange.sheet import write_sheet

            if keyframe is not None:
                [(data, area)] = connection.execute(PICTURE, [keyframe])
            write_sheet(connection, hits, sheet, data, corners, force, area)
            say(f"Wrote {sheet}.")
        if clips:
            from pgreel.exchange.clips import clips_of_hits, write_clips
            from pgreel.exchange.quotes import clips_of_quotes

            if said:
                cut = clips_of_quotes(connection, [hit._asdict() for hit in hits], said)
            else:
                cut = clips_of_hits(connection, hits, text)
            write_clips(connection, cut, clips, force=force)
            say(f"Wrote {clips}.")
