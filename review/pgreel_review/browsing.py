"""Routes for collections, videos, scenes, shots and keyframes."""

from fastapi import APIRouter, Response

from pgreel_review.answers import KEEP
from pgreel_review.site import Count, Here, Id, Seconds

routes = APIRouter()


@routes.get("/overview")
async def overview(site: Here) -> Response:
    return await site.json("reel._overview() || jsonb_build_object('searcher', %s::text)", site.searcher)


@routes.get("/collections")
async def collections(site: Here, k: Count, after: str = "") -> Response:
    return await site.json("reel._browse_collections(%s, %s)", after, k)


@routes.get("/totals")
async def totals(site: Here) -> Response:
    """Counting takes longer the more there is, so the page draws first and adds these when they come."""
    return await site.json("ARRAY(SELECT c FROM reel.collection_contents c)")


@routes.get("/videos")
async def videos(
    site: Here, k: Count, collection: str | None = None, problems: bool = False, containing: str = "", after: Id = 0
) -> Response:
    return await site.json("reel._browse_videos(%s, %s, %s, %s, %s)", collection, problems, containing, after, k)


@routes.get("/videos/{video_id}")
async def video(site: Here, video_id: Id) -> Response:
    return await site.json("reel._video_card(%s)", video_id)


@routes.get("/videos/{video_id}/scenes")
async def scenes(site: Here, video_id: Id, k: Count, after: Id = 0) -> Response:
    return await site.json("reel._browse_scenes(%s, %s::integer, %s)", video_id, after, k)


@routes.get("/videos/{video_id}/shots")
async def shots(site: Here, video_id: Id, k: Count, after: Id = 0) -> Response:
    return await site.json("reel._browse_shots(%s, %s::integer, %s)", video_id, after, k)


@routes.get("/videos/{video_id}/shot")
async def shot_at(site: Here, video_id: Id, time_s: Seconds) -> Response:
    return await site.json("reel._shot_details(reel._shot_near(%s, %s))", video_id, time_s)


@routes.get("/videos/{video_id}/transcript")
async def transcript(site: Here, video_id: Id) -> Response:
    return await site.json("ARRAY(SELECT line FROM reel._lines(%s) line)", video_id)


@routes.get("/shots/{shot_id}")
async def shot(site: Here, shot_id: Id) -> Response:
    return await site.json("reel._shot_details(%s)", shot_id)


@routes.get("/keyframes/{keyframe_id}")
async def keyframe(site: Here, keyframe_id: Id) -> Response:
    return await site.json("reel._picture(%s)", keyframe_id)


@routes.get("/keyframes/{keyframe_id}/picture")
async def keyframe_picture(site: Here, keyframe_id: Id) -> Response:
    jpeg = await site.value("SELECT reel.keyframe_image(%s)", keyframe_id)
    return Response(jpeg, media_type="image/jpeg", headers=KEEP)
