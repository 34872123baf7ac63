"""Routes that play footage. Files are named by video_id, never by path."""

import threading
from contextlib import closing
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from pgreel.database.access import connect
from pgreel.database.connection import Connection
from pgreel.exchange.clips import write_clips
from pgreel.exchange.sources import fetch_sources
from pgreel.formats.sources import check_unchanged
from pgreel.media.rendering.clips import Source
from pgreel_extension.runtime.errors import InputError, PgreelError
from pgreel_review.answers import KEEP, as_file, as_picture, may_play
from pgreel_review.scratch import make_room
from pgreel_review.site import Here, Id, Seconds

routes = APIRouter()

MAX_PREVIEW_S = 6
PREVIEW_HEIGHT = 480

# A browser that lacks the sound's codec plays the picture silently, and reports no error.
_BROWSER_SOUND = {"aac", "flac", "mp3", "opus", "vorbis"}

_encoders = threading.Semaphore(2)


class Part(BaseModel):
    start_s: Seconds
    length_s: float = Field(MAX_PREVIEW_S, gt=0, le=MAX_PREVIEW_S)


@routes.get("/videos/{video_id}/playback")
def playback(site: Here, video_id: Id) -> dict[str, bool]:
    """How to play a video. A moved file is reported here, since a failed <video> gives no reason."""
    with connect(site.dsn) as connection:
        source = _source(connection, video_id)
    return {"direct": may_play(source.path) and (not source.has_sound or _has_browser_sound(source.path))}


def _has_browser_sound(path: Path) -> bool:
    from pgreel.media.decoding.container import Container

    with closing(Container(path)) as container:
        return all(sound.codec_context.codec.canonical_name in _BROWSER_SOUND for sound in container.sounds[:1])


@routes.get("/videos/{video_id}/file")
def file(site: Here, video_id: Id) -> Response:
    with connect(site.dsn) as connection:
        return as_file(_source(connection, video_id).path)


@routes.get("/videos/{video_id}/preview")
def preview(site: Here, video_id: Id, part: Annotated[Part, Query()]) -> Response:
    """A few seconds as H.264, for footage that the browser cannot play."""
    path = site.folder / "previews" / f"{video_id}-{part.start_s:.4f}-{part.length_s:.4f}.mp4"
    with connect(site.dsn) as connection:
        _source(connection, video_id)  # Also for a kept preview: the video may have been hidden or removed since.
        if not path.exists():
            with _encoders:
                make_room(path.parent)
                clip = video_id, part.start_s, part.start_s + part.length_s
                write_clips(connection, [clip], path, max_height=PREVIEW_HEIGHT, force=True)
    return as_file(path, KEEP)


@routes.get("/videos/{video_id}/still")
def still(site: Here, video_id: Id) -> Response:
    with connect(site.dsn) as connection:
        source = _source(connection, video_id)
    if not source.is_still:
        raise InputError(f"{source.path} is not a still image")
    return as_picture(source.path.read_bytes())


def _source(connection: Connection, video_id: int) -> Source:
    if not (sources := fetch_sources(connection, [video_id])):
        raise InputError(f"there is no loaded video {video_id}")
    if sources[0].root is None:
        raise PgreelError(f"{sources[0].path} was imported as features and has no file to play")
    check_unchanged(sources[0])
    return sources[0]
