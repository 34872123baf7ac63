"""Routes for judgments and the export of a run."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID, uuid4

from fastapi import APIRouter, Query, Response
from psycopg.types.json import Jsonb
from pydantic import BaseModel, Field

from pgreel_review.site import Count, Here, Id
from pgreel_review.topics import Topic

routes = APIRouter()

_STATE = "reel._judging_state(%s, %s::bigint[], %s)"


class State(Topic):
    """Asks for a topic with its `k` last accepted shots, and the verdicts on the `shown` ones."""

    shown: list[Id] = Field([], max_length=100)
    k: Count = 0


class Verdict(BaseModel):
    shot_id: Id
    relevant: bool | None
    was: bool | None = None
    keyframe_id: Id | None = None
    box: list[int] | None = None


class Judgments(State):
    verdicts: list[Verdict] = Field(max_length=100)
    elapsed_s: float | None = None
    step: UUID = Field(default_factory=uuid4)


class Undo(State):
    step: UUID


class Export(BaseModel):
    run: str
    topics: list[str] | None = None
    collection: str | None = None
    format: Literal["xml", "trec"] = "xml"
    replace: bool = False


@routes.get("/topic")
async def topic(site: Here, state: Annotated[State, Query()]) -> Response:
    return await site.json(_STATE, state.topic, state.shown, state.k)


@routes.get("/judged")
async def judged(
    site: Here, topic: str, relevant: bool, k: Count, before: datetime | None = None, before_shot: Id = 0
) -> Response:
    return await site.json("reel._judged_cards(%s, %s, %s, %s, %s)", topic, relevant, before, before_shot, k)


@routes.post("/judgments")
async def judge(site: Here, new: Judgments) -> Response:
    verdicts = Jsonb([verdict.model_dump() for verdict in new.verdicts])
    record = "SELECT reel._record_judgments(%s, %s, %s, %s, %s)"
    kept = await site.value(record, new.topic, verdicts, site.searcher, new.elapsed_s, new.step)
    return await site.json(f"{_STATE} || %s", new.topic, new.shown, new.k, Jsonb({"kept": kept}))


@routes.post("/undo")
async def undo(site: Here, of: Undo) -> Response:
    undoing = "reel._undo_step(%s, %s, %s)", of.topic, site.searcher, of.step
    return await site.json_after([undoing], _STATE, of.topic, of.shown, of.k)


@routes.get("/runs")
async def export_choices(site: Here) -> Response:
    return await site.json("reel._export_choices()")


@routes.post("/runs")
async def export(site: Here, new: Export) -> Response:
    call = "reel._export_judged(%s, %s::text[], %s, %s, %s)"
    return await site.json(call, new.run, new.topics, new.collection, new.format == "xml", new.replace)
