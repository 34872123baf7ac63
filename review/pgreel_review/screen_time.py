"""Routes for a topic's screen time, and for correcting it."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from psycopg.types.json import Jsonb
from pydantic import BaseModel, Field

from pgreel_review.searching import videos_with
from pgreel_review.site import Here, Id, Seconds
from pgreel_review.topics import Topic

routes = APIRouter()


class Scope(Topic):
    collection: str | None = None


class Range(BaseModel):
    start_s: Seconds
    end_s: Seconds
    relevant: bool


class Ranges(Topic):
    video_id: Id
    ranges: list[Range] = Field(max_length=3)


class Undo(BaseModel):
    range_ids: list[Id] = Field(max_length=3)


@routes.get("/screen-time")
async def screen_time(site: Here, request: Request, scope: Annotated[Scope, Query()]) -> Response:
    features, left_out = await site.left_out(request, ("reel._sighting_features(%s)", scope.topic), scope.collection)
    call = f"reel._screen_time(%s, %s, {videos_with(features) if left_out else 'NULL'}) || %s"
    return await site.slow_json(request, call, scope.topic, scope.collection, Jsonb({"left_out": left_out}))


@routes.get("/videos/{video_id}/sightings")
async def sightings(site: Here, request: Request, video_id: Id, topic: str) -> Response:
    """The boxes to draw on the playing video."""
    rows = """SELECT DISTINCT jsonb_build_object('start_s', start_s, 'end_s', end_s, 'box', box)
              FROM reel.sightings(%s, 0.2, video_ids => ARRAY[%s::bigint]) WHERE box IS NOT NULL"""
    return await site.slow_json(request, f"ARRAY({rows})", topic, video_id)


@routes.post("/ranges")
async def judge(site: Here, new: Ranges) -> Response:
    """Gives the range_id of each."""
    calls = """ARRAY(SELECT reel.judge_range(%s, %s, r.start_s, r.end_s, r.relevant, judged_by => %s)
                     FROM jsonb_to_recordset(%s) r (start_s float8, end_s float8, relevant boolean))"""
    ranges = Jsonb([each.model_dump() for each in new.ranges])
    return await site.json(calls, new.topic, new.video_id, site.searcher, ranges)


@routes.post("/ranges/undo")
async def undo(site: Here, of: Undo) -> Response:
    return await site.json("ARRAY(SELECT reel.unjudge_range(id) FROM unnest(%s::bigint[]) id)", of.range_ids)
