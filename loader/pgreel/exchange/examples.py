"""Storing the examples that files and clips give."""

from pathlib import Path

import psycopg

from pgreel.common.files import read_image
from pgreel.common.messages import explain
from pgreel.database.connection import Connection, scalar
from pgreel.formats.topics import Example
from pgreel.media.suffixes import VIDEO_SUFFIXES
from pgreel_extension.runtime.errors import InputError

MAX_CLIP_S = 300
CLIP_FRAMES = 4
_DESCRIBE = """
    UPDATE reel.examples SET (source, source_shot, from_clip, sound) = (%s, coalesce(%s, source_shot), %s, %s::real[])
    WHERE example_id = %s"""


def store_examples(connection: Connection, examples: list[Example]) -> int:
    """Store all examples or none. Returns how many are new."""
    count = "SELECT count(*) FROM reel.examples"
    with connection.transaction():
        before = scalar(connection, count)
        for example in examples:
            try:
                _store(connection, example)
            except (InputError, OSError, psycopg.errors.InvalidParameterValue) as error:
                file = None if isinstance(error, OSError) or example.file is None else example.file.name
                raise InputError(": ".join(filter(None, [example.origin, file, explain(error)]))) from None
        return scalar(connection, count) - before


def _store(connection: Connection, example: Example) -> None:
    connection.execute("SELECT reel.add_topic(%s, %s)", [example.topic, example.description])
    if example.phrase is not None:
        connection.execute("SELECT reel.add_phrase(%s, %s, %s)", [example.topic, example.phrase, example.negative])
    if example.file is None:
        if example.box or example.mask:
            raise InputError("a box or a mask needs an image")
        return
    is_clip = example.file.suffix.lower() in VIDEO_SUFFIXES
    images, sound = _read_clip(example.file) if is_clip else ([read_image(example.file)], None)
    box, mask = example.box, example.mask and read_image(example.mask)
    source = example.file.name.encode(errors="replace").decode()
    for image in images:
        arguments = [example.topic, image, box, example.negative, mask]
        example_id = scalar(connection, "SELECT reel.add_example(%s, %b::bytea, %s::int[], %s, %b::bytea)", arguments)
        connection.execute(_DESCRIBE, [source, example.source_shot, is_clip, sound, example_id])
        if example.negative and (box or mask):
            break  # The rest of the clip's frames would rule out more than what was marked.
        box = mask = None


def _read_clip(path: Path) -> tuple[list[bytes], list[float] | None]:
    """The first frame and a few more, evenly spaced, and the figures of the clip's sound."""
    from pgreel.media.decoding.reader import open_video
    from pgreel_extension.images.pictures import encode_jpeg
    from pgreel_extension.sound.energy import log_energy_figures

    path.stat()
    images: list[bytes] = []
    with open_video(path) as video:
        for frame in video.frames():
            if max(frame.time_s, video.duration_s) > MAX_CLIP_S:
                raise InputError(f"an example clip lasts at most {MAX_CLIP_S} s; load it and add a keyframe instead")
            if len(images) < CLIP_FRAMES and frame.time_s >= len(images) * video.duration_s / CLIP_FRAMES:
                images.append(encode_jpeg(frame.rgb(video.width, video.height), 92))
            end_s = frame.time_s + frame.duration_s
        if not images:
            raise InputError("no frame can be decoded")
        return images, log_energy_figures(video.sound(0, end_s)[0])
