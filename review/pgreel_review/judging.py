"""Routes for topics, their examples, judgments and the export of a run."""

from typing import Literal

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool
from psycopg.types.json import Jsonb
from pydantic import BaseModel, Field

from pgreel_extension.runtime.errors import InputError
from pgreel_review.answers import as_picture
from pgreel_review.searching import Example
from pgreel_review.site import Count, Here, Id

routes = APIRouter()


class Topic(BaseModel):
    topic: str


class NewExample(Example, Topic):
    negative: bool = False


class Verdict(BaseModel):
    shot_id: Id
    relevant: bool | None
    was: bool | None = None
    keyframe_id: Id | None = None
    box: list[int] | None = None


class Judgments(Topic):
    verdicts: list[Verdict] = Field(max_length=100)
    elapsed_s: float


class Export(BaseModel):
    run: str
    topics: list[str] | None = None
    collection: str | None = None
    format: Literal["xml", "trec"] = "xml"


@routes.get("/topics")
async def topics(site: Here, k: Count, after: str = "") -> Response:
    page = "ARRAY(SELECT reel._topic_card(name) FROM reel.topics WHERE name > %s ORDER BY name LIMIT %s)"
    return await site.json(page, after, k)


@routes.get("/topic")
async def topic(site: Here, topic: str, k: Count) -> Response:
    card = "reel._topic_card(%s) || jsonb_build_object('latest', reel._accepted_cards(%s, %s))"
    return await site.json(card, topic, topic, k)


@routes.post("/examples")
async def add_example(site: Here, new: NewExample) -> Response:
    new.check_one_of("keyframe", "image", "phrase")
    if new.phrase is not None:
        return await site.json("reel.add_phrase(%s, %s, %s)", new.topic, new.phrase, new.negative)
    picture = new.image_bytes(site) or new.keyframe
    call = f"reel.add_example(%s, %s::{'bytea' if new.image else 'bigint'}, %s::integer[], %s)"
    return await site.json(call, new.topic, picture, new.box_literal, new.negative)


@routes.delete("/examples/{example_id}")
async def remove_example(site: Here, example_id: Id) -> None:
    await site.value("SELECT reel.remove_example(%s)::text", example_id)


@routes.get("/examples/{example_id}/picture")
async def example_picture(site: Here, example_id: Id) -> Response:
    data = await site.value("SELECT image FROM reel.examples WHERE example_id = %s", example_id)
    if data is None:
        raise InputError(f"there is no example {example_id} with an image")
    return await run_in_threadpool(as_picture, data)


@routes.post("/judgments")
async def judge(site: Here, new: Judgments) -> Response:
    verdicts = Jsonb([verdict.model_dump() for verdict in new.verdicts])
    return await site.json("reel._record_judgments(%s, %s, %s, %s)", new.topic, verdicts, site.searcher, new.elapsed_s)


@routes.post("/undo")
async def undo(site: Here, of: Topic) -> Response:
    shots = "reel._shot_cards(array_remove(ARRAY[reel.undo_judgment(%s, %s)], NULL))"
    return await site.json(shots, of.topic, site.searcher)


@routes.post("/runs")
async def export(site: Here, new: Export) -> Response:
    call = "reel._export_judged(%s, %s::text[], %s, %s)"
    return await site.json(call, new.run, new.topics, new.collection, new.format == "xml")
