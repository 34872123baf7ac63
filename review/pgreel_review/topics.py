"""Routes for topics and their examples."""

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from pgreel_extension.runtime.errors import InputError
from pgreel_review.answers import as_picture
from pgreel_review.searching import Example
from pgreel_review.site import Call, Count, Here, Id

routes = APIRouter()


class Topic(BaseModel):
    topic: str


class NewExample(Example, Topic):
    negative: bool = False


class NewName(Topic):
    name: str


class Removal(Topic):
    force: bool = False


@routes.get("/topics")
async def topics(site: Here, k: Count, after: str = "") -> Response:
    page = "ARRAY(SELECT reel._topic_card(name) FROM reel.topics WHERE name > %s ORDER BY name LIMIT %s)"
    return await site.json(page, after, k)


@routes.post("/topic/rename")
async def rename(site: Here, new: NewName) -> None:
    await site.value("SELECT reel.rename_topic(%s, %s)::text", new.topic, new.name)


@routes.post("/topic/remove")
async def remove(site: Here, removal: Removal) -> None:
    await site.value("SELECT reel.remove_topic(%s, %s)::text", removal.topic, removal.force)


@routes.post("/examples")
async def add_example(site: Here, new: NewExample) -> Response:
    """Gives the topic's name, which keeps its own spelling if it exists."""
    new.check_one_of("keyframe", "image", "phrase")
    topic = await site.value("SELECT reel._topic_like(%s)", new.topic) or new.topic
    adding: Call = "reel.add_phrase(%s, %s, %s)", topic, new.phrase, new.negative
    if new.phrase is None:
        call = f"reel.add_example(%s, %s::{'bytea' if new.image else 'bigint'}, %s::integer[], %s)"
        adding = call, topic, new.image_bytes(site) or new.keyframe, new.box_literal, new.negative
    return await site.json_after([adding, ("reel._check_positive(%s)", topic)], "%s::text", topic)


@routes.delete("/examples/{example_id}")
async def remove_example(site: Here, example_id: Id) -> None:
    await site.value("SELECT reel.remove_example(%s)::text", example_id)


@routes.get("/examples/{example_id}/picture")
async def example_picture(site: Here, example_id: Id) -> Response:
    data = await site.value("SELECT image FROM reel.examples WHERE example_id = %s", example_id)
    if data is None:
        raise InputError(f"there is no example {example_id} with an image")
    return await run_in_threadpool(as_picture, data)
