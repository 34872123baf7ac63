"""Routes for searches, and for the images that are dropped on the page to search with."""

import hashlib
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from psycopg import sql
from psycopg.types.json import Jsonb
from pydantic import BaseModel, Field

from pgreel.common.files import written_whole
from pgreel_extension.runtime.errors import InputError
from pgreel_review.answers import as_file, as_picture
from pgreel_review.scratch import make_room, stored
from pgreel_review.site import Call, Count, Here, Id, Site

routes = APIRouter()

Digest = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]

IMAGE_PLACEHOLDER = "decode('…', 'base64')"
"""Stands for the image in the SQL that is shown. The page fills it in on copying."""

_PLACE_FEATURES = ("ARRAY(SELECT 'text' WHERE NOT EXISTS (SELECT FROM reel.models WHERE name = 'indoor'))",)


class Example(BaseModel):
    """What to look for: a keyframe or a dropped image, either with a box, or a phrase."""

    keyframe: Id | None = None
    image: Digest | None = None
    phrase: str | None = None
    box: Annotated[str, Field(pattern=r"^-?[0-9]{1,9}(,-?[0-9]{1,9}){3}$")] | None = None

    @property
    def box_literal(self) -> str | None:
        return self.box and f"{{{self.box}}}"

    def check_one_of(self, *kinds: str) -> None:
        if sum(getattr(self, kind) is not None for kind in kinds) != 1:
            raise InputError(f"give exactly one of: {', '.join(kinds)}")
        if self.box and self.keyframe is None and self.image is None:
            raise InputError("a box goes with a keyframe or an image")

    def image_bytes(self, site: Site) -> bytes | None:
        return None if self.image is None else _dropped(site, self.image).read_bytes()


class Search(Example):
    topic: str | None = None
    unjudged: bool = False
    method: str = "object"
    within: Literal["text", "speech", "screen_text"] = "text"
    """What a phrase is matched with: the pictures, what is said, or what is written."""
    collection: str | None = None
    place: Literal["indoor", "outdoor"] | None = None
    k: Count

    @property
    def features(self) -> Call:
        if self.phrase is not None:
            return "ARRAY[%s]", self.within
        return "reel._search_features(%s, %s)", self.method, self.topic

    def call(self, features: list[str] | None, lacks_places: bool) -> str:
        """The search as an analyst would write it. With `features`, only of the videos that have them."""
        named: dict[str, Any] = {"method": self.method, "collection": self.collection, "k": self.k}
        function: str
        if self.phrase is not None:
            function, first, named["method"] = self.within, _literal(self.phrase), None
        elif self.topic is not None:
            function, first = "unjudged" if self.unjudged else "topic", _literal(self.topic)
        else:
            function, first = ("image", IMAGE_PLACEHOLDER) if self.image else ("keyframe", _literal(self.keyframe))
            named = {"box": self.box_literal, **named}
        arguments = [first, *(f"{name} => {_literal(value)}" for name, value in named.items() if value is not None)]
        if features:
            arguments.append(f"video_ids => {videos_with(features)}")
        if lacks_places:
            places = f"reel.shot_places({_literal(self.collection)}, {videos_with(['text'])})"
            arguments.append(f"shot_ids => ARRAY(SELECT shot_id FROM {places} WHERE place = {_literal(self.place)})")
        elif self.place:
            indoor = _literal(self.place == "indoor")
            arguments.append(f"shot_ids => reel.indoor_shots({indoor}, {_literal(self.collection)})")
        return f"reel.search_{function}(\n    " + ",\n    ".join(arguments) + "\n)"


def videos_with(features: list[str]) -> str:
    """SQL for the ids of the videos that have these features."""
    return f"ARRAY(SELECT video_id FROM reel.videos WHERE features @> {_literal('{' + ','.join(features) + '}')})"


def _literal(value: Any) -> str:
    return sql.Literal(value).as_string().strip()


@routes.get("/search")
async def search(site: Here, request: Request, query: Annotated[Search, Query()]) -> Response:
    """Run the very SQL that the page shows. Videos that lack a feature are left out, and reported."""
    query.check_one_of("keyframe", "image", "phrase", "topic")
    features, left_out = await site.left_out(request, query.features, query.collection)
    _, placeless = await site.left_out(request, _PLACE_FEATURES, query.collection) if query.place else ([], [])
    # Subtitles are searched without the feature `speech`.
    shown = query.call(features if left_out and features != ["speech"] else None, bool(placeless))
    if "text" not in features:
        left_out += placeless
    call = shown.replace("%", "%%")
    parameters: list[Any] = []
    if query.image:
        call, parameters = call.replace(IMAGE_PLACEHOLDER, "%b", 1), [query.image_bytes(site)]
    cards = f"reel._cards(ARRAY(SELECT h FROM {call} h))"
    if query.phrase is not None and query.within != "text":
        cards, parameters = f"reel._with_lines({cards}, %s, %s)", [query.within, query.phrase]
    answer = f"jsonb_build_object('hits', {cards}, 'sql', %s::text, 'left_out', %s)"
    return await site.slow_json(request, answer, *parameters, f"SELECT * FROM {shown};", Jsonb(left_out))


@routes.post("/images")
async def drop_image(site: Here, request: Request) -> dict[str, Any]:
    return await run_in_threadpool(_store_image, site, await request.body())


def _store_image(site: Site, data: bytes) -> dict[str, Any]:
    from pgreel_extension.images.pictures import read_picture

    height, width = read_picture(data).shape[:2]
    digest = hashlib.sha256(data).hexdigest()
    with written_whole(make_room(site.folder / "images") / digest) as unfinished:
        unfinished.write_bytes(data)
    return {"image": digest, "size": [width, height]}


@routes.get("/images/{digest}")
async def dropped_file(site: Here, digest: Digest) -> Response:
    return as_file(_dropped(site, digest))


@routes.get("/images/{digest}/picture")
def dropped_picture(site: Here, digest: Digest) -> Response:
    return as_picture(_dropped(site, digest).read_bytes())


def _dropped(site: Site, digest: str) -> Path:
    return stored(site.folder / "images" / digest, "image")
