"""Routes that play footage, and those for highlights. Files are named by video_id, never by path."""

import secrets
import threading
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from pgreel.database.access import connect
from pgreel.database.connection import Connection
from pgreel.exchange.clips import write_clips
from pgreel.exchange.sources import fetch_sources
from pgreel.formats.sources import check_unchanged
from pgreel.media.rendering.clips import Source
from pgreel_extension.runtime.errors import InputError, PgreelError
from pgreel_review.answers import KEEP, as_file, as_picture, may_play
from pgreel_review.scratch import make_room, stored
from pgreel_review.site import Count, Here, Id

routes = APIRouter()

MAX_PREVIEW_S = 6
PREVIEW_HEIGHT = 480
MAX_REEL_S = 600

_encoders = threading.Semaphore(2)


class Part(BaseModel):
    start_s: float = Field(ge=0, le=1e9)
    length_s: float = Field(MAX_PREVIEW_S, gt=0, le=MAX_PREVIEW_S)


class Ranking(BaseModel):
    model: str
    collection: str | None = None
    video: Id | None = None

    @property
    def video_ids(self) -> list[int] | None:
        return None if self.video is None else [self.video]


class Top(Ranking):
    k: Count


class Reel(Ranking):
    length_s: float = Field(gt=0, le=MAX_REEL_S)
    format: Literal["mp4", "otio", "edl"] = "mp4"


@routes.get("/videos/{video_id}/playback")
def playback(site: Here, video_id: Id) -> dict[str, bool]:
    """How to play a video. A moved file is reported here, since a failed <video> gives no reason."""
    with connect(site.dsn) as connection:
        return {"direct": may_play(_source(connection, video_id).path)}


@routes.get("/videos/{video_id}/file")
def file(site: Here, video_id: Id) -> Response:
    with connect(site.dsn) as connection:
        return as_file(_source(connection, video_id).path)


@routes.get("/videos/{video_id}/preview")
def preview(site: Here, video_id: Id, part: Annotated[Part, Query()]) -> Response:
    """A few seconds as H.264, for footage that the browser cannot play."""
    path = site.folder / "previews" / f"{video_id}-{part.start_s:.4f}-{part.length_s:.4f}.mp4"
    if not path.exists():
        with _encoders, connect(site.dsn) as connection:
            _source(connection, video_id)
            make_room(path.parent)
            clip = video_id, part.start_s, part.start_s + part.length_s
            write_clips(connection, [clip], path, max_height=PREVIEW_HEIGHT)
    return as_file(path, KEEP)


@routes.get("/videos/{video_id}/still")
def still(site: Here, video_id: Id) -> Response:
    with connect(site.dsn) as connection:
        source = _source(connection, video_id)
    if not source.is_still:
        raise InputError(f"{source.path} is not a still image")
    return as_picture(source.path.read_bytes())


@routes.get("/highlights")
async def highlights(site: Here, request: Request, top: Annotated[Top, Query()]) -> Response:
    call = "reel._top_moments(%s, %s, %s, %s::bigint[])"
    return await site.slow_json(request, call, top.model, top.collection, top.k, top.video_ids)


@routes.get("/videos/{video_id}/curve")
async def curve(site: Here, video_id: Id, model: str) -> Response:
    return await site.json("reel._score_curve(%s, %s)", model, video_id)


@routes.post("/reels")
def make_reel(site: Here, reel: Reel) -> dict[str, str | float]:
    path = make_room(site.folder / "reels") / f"highlights-{secrets.token_hex(4)}.{reel.format}"
    query = "SELECT video_id, start_s, end_s FROM reel.rough_cut(%s, %s, %s, %s::bigint[])"
    with connect(site.dsn) as connection:
        clips = connection.execute(query, [reel.model, reel.collection, reel.length_s, reel.video_ids]).fetchall()
        if reel.format == "mp4":
            for video_id in {clip.video_id for clip in clips}:
                _source(connection, video_id)
        return {"name": path.name, "length_s": write_clips(connection, clips, path), "clips": len(clips)}


@routes.get("/reels/{name}")
async def reel_file(site: Here, name: Annotated[str, Field(pattern=r"^highlights-\w{8}\.\w{3,4}$")]) -> Response:
    return as_file(stored(site.folder / "reels" / name, "reel"))


def _source(connection: Connection, video_id: int) -> Source:
    if not (sources := fetch_sources(connection, [video_id])):
        raise InputError(f"there is no loaded video {video_id}")
    if sources[0].root is None:
        raise PgreelError(f"{sources[0].path} was imported as features and has no file to play")
    check_unchanged(sources[0])
    return sources[0]
