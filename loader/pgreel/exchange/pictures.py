"""A picture of each place in a video, with its box outlined."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from pgreel.database.connection import Connection
from pgreel.exchange.places import Place
from pgreel.formats.timecode import format_clock
from pgreel_extension.images.drawing import YELLOW, outlined
from pgreel_extension.images.pictures import Box
from pgreel_extension.runtime.errors import PgreelError

_SAME_S = 0.02
_BATCH = 100
_KEYFRAMES = """
    SELECT f.time_s, f.area, p.jpeg, v.path, v.size_bytes, v.duration_s, v.frame_rate
    FROM unnest(%s::bigint[], %s::bigint[], %s::float8[]) WITH ORDINALITY
        AS wanted (keyframe_id, video_id, time_s, number)
    JOIN reel.videos v USING (video_id)
    LEFT JOIN reel.keyframes f ON f.keyframe_id = coalesce(wanted.keyframe_id, (
        SELECT keyframe_id FROM reel.keyframes WHERE video_id = v.video_id
        ORDER BY abs(time_s - wanted.time_s), 1 LIMIT 1))
    LEFT JOIN reel.keyframe_pictures p ON p.keyframe_id = f.keyframe_id
    ORDER BY number"""


class Pictured(NamedTuple):
    place: Place
    picture: Image.Image
    when: str
    """The place's time or range, and the picture's time if it had to be taken from elsewhere."""


def pictures_of(connection: Connection, places: Sequence[Place], size: tuple[int, int]) -> Iterator[Pictured]:
    """A stored keyframe if one shows the place, else a frame from the file, else the nearest keyframe."""
    for first in range(0, len(places), _BATCH):
        batch = places[first : first + _BATCH]
        wanted = [[each.keyframe_id for each in batch], [each.video_id for each in batch], [*map(_time_s, batch)]]
        for place, nearest in zip(batch, connection.execute(_KEYFRAMES, wanted, binary=True), strict=True):
            yield _pictured(place, nearest, size)


def fitted(picture: Image.Image, area: Box, box: list[int] | None, size: tuple[int, int], color: str) -> Image.Image:
    """Scale a picture of a frame's `area` to fit a size, and outline a box of that frame."""
    scale = min(size[0] / picture.width, size[1] / picture.height)
    picture = picture.resize((max(1, round(picture.width * scale)), max(1, round(picture.height * scale))))
    return outlined(picture, area, Box(*box) if box else None, color)


def _time_s(place: Place) -> float:
    return (place.start_s + place.end_s) / 2 if place.time_s is None else place.time_s


def _pictured(place: Place, nearest: Any, size: tuple[int, int]) -> Pictured:
    when, box = format_clock(_time_s(place)), place.box
    if place.has_range and "rank" not in place.row:  # A hit's range is only that of its shot.
        when = f"{format_clock(place.start_s)}-{format_clock(place.end_s)}"
    if not _shows(nearest, place):
        if decoded := _decoded(nearest, _time_s(place)):
            return Pictured(place, fitted(*decoded, box, size, YELLOW), when)
        if nearest.jpeg is None:
            return Pictured(place, Image.new("RGB", size), f"{when} (no picture)")
        when, box = f"{when} (shows {format_clock(nearest.time_s)})", None
    return Pictured(place, fitted(Image.open(io.BytesIO(nearest.jpeg)), Box(*nearest.area), box, size, YELLOW), when)


def _shows(keyframe: Any, place: Place) -> bool:
    if keyframe.jpeg is None:
        return False
    if place.keyframe_id is not None or not keyframe.duration_s:
        return True
    if place.time_s is not None:
        return abs(keyframe.time_s - place.time_s) < _SAME_S
    return place.start_s <= keyframe.time_s < place.end_s


def _decoded(video: Any, time_s: float) -> tuple[Image.Image, Box] | None:
    """The frame that a player shows at a time, and its area. None if the file is not here or has changed."""
    from pgreel.media.decoding.frames import fit
    from pgreel.media.decoding.reader import open_video

    try:
        if not video.frame_rate or Path(video.path).stat().st_size != video.size_bytes:
            return None
        with open_video(Path(video.path)) as opened:
            for frame in opened.frames(max(0, min(time_s, video.duration_s - 1e-3) - 0.99 / video.frame_rate)):
                area = frame.screen.area
                return Image.fromarray(frame.rgb(*fit(area.width, area.height, 640 * 360))), area
    except (OSError, PgreelError):
        pass
    return None
