"""Routes for the best moments, a video's score curve and the clips of a reel."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from psycopg.types.json import Jsonb
from pydantic import BaseModel, Field

from pgreel_review.saving import MAX_VIDEO_S
from pgreel_review.searching import videos_with
from pgreel_review.site import Count, Here, Id, Site

routes = APIRouter()


class Ranking(BaseModel):
    model: str | None = None
    collection: str | None = None
    video: Id | None = None
    phrase: str | None = None
    topic: str | None = None

    async def answer(self, site: Site, request: Request, function: str, **more: Any) -> Response:
        """The rows of a function that ranks moments, with their pictures, and the videos that were left out."""
        needed = "reel._ranking_features(%s, %s, %s)", self.model, self.phrase, self.topic
        features, left_out = ([], []) if self.video else await site.left_out(request, needed, self.collection)
        named = {"model": self.model, "collection": self.collection, "phrase": self.phrase, "topic": self.topic, **more}
        videos = videos_with(features) if left_out else "NULL" if self.video is None else f"'{{{self.video}}}'"
        call = f"{function}({', '.join(f'{name} => %s' for name in named)}, video_ids => {videos})"
        rows = f"ARRAY(SELECT reel._with_picture(to_jsonb(r)) FROM {call} r)"
        answer = f"jsonb_build_object('rows', {rows}, 'left_out', %s)"
        return await site.slow_json(request, answer, *named.values(), Jsonb(left_out))


class Top(Ranking):
    k: Count


class Reel(Ranking):
    length_s: float = Field(gt=0, le=MAX_VIDEO_S)
    include: list[Id] = []
    exclude: list[Id] = []


@routes.get("/highlights")
async def highlights(site: Here, request: Request, top: Annotated[Top, Query()]) -> Response:
    return await top.answer(site, request, "reel.highlights", k=top.k)


@routes.get("/reel")
async def reel_clips(site: Here, request: Request, reel: Annotated[Reel, Query()]) -> Response:
    choices = {"include_moments": reel.include, "exclude_moments": reel.exclude}
    return await reel.answer(site, request, "reel.rough_cut", length_s=reel.length_s, **choices)


@routes.get("/videos/{video_id}/curve")
async def curve(
    site: Here, request: Request, video_id: Id, model: str | None = None, phrase: str | None = None
) -> Response:
    return await site.slow_json(request, "reel._score_curve(%s, %s, %s)", model, video_id, phrase)
