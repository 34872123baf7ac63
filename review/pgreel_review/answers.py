"""Answers that are pictures or files."""

from pathlib import Path

from fastapi import Response
from fastapi.responses import FileResponse

# Each start has a new token in its addresses, so a browser may keep these for good.
KEEP = {"cache-control": "private, max-age=31536000, immutable"}

PICTURE_SIDE = 1280

# What browsers may play as it is. Nothing is ever served as a type that could hold a script.
_PLAYABLE = dict.fromkeys((".mp4", ".m4v", ".mov", ".3gp"), "video/mp4")
_PLAYABLE |= dict.fromkeys((".webm", ".mkv"), "video/webm")


def may_play(path: Path) -> bool:
    return path.suffix.lower() in _PLAYABLE


def as_file(path: Path, headers: dict[str, str] | None = None) -> Response:
    media_type = _PLAYABLE.get(path.suffix.lower(), "application/octet-stream")
    return FileResponse(path, media_type=media_type, headers=headers)


def as_picture(data: bytes) -> Response:
    """An image file as a search sees it, in a small JPEG. The header `size` gives the size that boxes refer to."""
    import numpy as np
    from PIL import Image

    from pgreel_extension.images.pictures import encode_jpeg, read_picture

    image = Image.fromarray(read_picture(data))
    headers = {**KEEP, "size": f"{image.width},{image.height}"}
    image.thumbnail((PICTURE_SIDE, PICTURE_SIDE))
    return Response(encode_jpeg(np.asarray(image)), media_type="image/jpeg", headers=headers)
