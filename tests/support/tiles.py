"""Dominant colors and pictures for videos that exist only as rows."""

import io

import numpy as np
from PIL import Image

from pgreel.database.copy import copy_rows
from pgreel.ingest.features.color import PACK_COLUMNS
from pgreel_extension.color.descriptors import Descriptors
from pgreel_extension.color.packs import KeyframeTiles, pack_all


def png(picture):
    buffer = io.BytesIO()
    Image.fromarray(picture).save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


def literal(descriptor):
    """The text of a reel.dominant_colors, from a dictionary of its fields."""
    arrays = (
        str(descriptor[name]).translate({91: "{", 93: "}", 32: ""}) for name in ("percentages", "colors", "variances")
    )
    fields = (f'"{array}"' if "," in array else array for array in arrays)
    return f"({','.join(fields)},{descriptor['spatial_coherency']})"


def random_descriptors(random, count, levels=32):
    """Fewer `levels` make colors that lie close together, and ties."""
    used = np.arange(8) < random.integers(1, 9, (count, 1))
    percentages = np.maximum(31 // used.sum(axis=1, keepdims=True) - random.integers(0, 4, (count, 8)), 1) * used
    colors, variances = (random.integers(0, end, (count, 8, 3)) * used[..., None] for end in (levels, 2))
    return Descriptors.of(percentages, colors, variances, random.integers(1, 32, count))


def add_tiles(db, video_id, keyframes):
    """Store (keyframe id, shot id, descriptors) as a load does."""
    packs = pack_all(KeyframeTiles(*keyframe) for keyframe in keyframes)
    copy_rows(db, "tile_packs", PACK_COLUMNS, ((video_id, *pack) for pack in packs))
