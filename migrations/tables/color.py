"""The dominant colors of each keyframe's tiles."""

from sqlalchemy import BigInteger, Column, LargeBinary, Table

from .base import metadata, part_of, set_storage

_packs = Table(
    "tile_packs",
    metadata,
    part_of("files.video_id", primary_key=True),
    Column("last_keyframe_id", BigInteger, primary_key=True),
    Column("tiles", LargeBinary, nullable=False),
    comment="The rows behind reel.tiles: the tiles of consecutive keyframes, as many as fit a page.",
)

# Packs stay in the heap, where a scan reads ahead and bypasses the shared buffers. In TOAST it would do neither.
set_storage(_packs, "tiles", "PLAIN")
