"""Frames of a clip as image files, for a search by frame."""

from pathlib import Path

from pgreel.media.decoding.frames import fit
from pgreel.media.decoding.reader import open_video
from pgreel_extension.images.pictures import encode_jpeg
from pgreel_extension.runtime.errors import InputError

MOST_STILLS = 240
_CLOSEST_S = 0.4


def stills_of(path: Path) -> list[bytes]:
    """Evenly spaced frames, as small JPEGs."""
    try:
        with open_video(path) as video:
            step_s, size = max(_CLOSEST_S, video.duration_s / MOST_STILLS), fit(video.width, video.height, 512 * 288)
            stills: list[bytes] = []
            due_s = 0.0
            for frame in video.frames():
                if frame.time_s >= due_s:
                    stills.append(encode_jpeg(frame.rgb(*size), 90))
                    due_s = frame.time_s + step_s
                if len(stills) > MOST_STILLS:  # The header understated the length.
                    stills, step_s = stills[::2], 2 * step_s
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return stills
