"""SigLIP's opinion on whether a keyframe shows an object: the cosine of the object's crop and the whole keyframe.

Raw vectors mostly tell what kind of picture they come from. Whitening removes that, and leaves what is particular to
the picture. Its constants are fixed (see tools/fit_screen_time.py), so a score does not depend on other footage.
"""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pgreel_extension.images.pictures import Box, Picture
from pgreel_extension.objects.patches import Floats, unit
from pgreel_extension.runtime.errors import InputError
from pgreel_extension.text.siglip import WIDTH, embed_picture

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

CONSTANTS = Path(__file__).with_name("second_opinion.npz")
WEIGHT = 0.7
_MARGIN = 0.1


class Whitening(NamedTuple):
    picture_mean: Floats
    crop_mean: Floats
    directions: Floats
    """Orthogonal rows, along which a vector loses as much as their squared length."""

    def of_picture(self, vectors: Floats) -> Floats:
        return self.shrunk(vectors - self.picture_mean)

    def of_crop(self, vectors: Floats) -> Floats:
        return self.shrunk(vectors - self.crop_mean)

    def shrunk(self, vectors: Floats) -> Floats:
        return unit(vectors - vectors @ self.directions.T @ self.directions)


@cache
def whitening() -> Whitening:
    with np.load(CONSTANTS) as fitted:
        return Whitening(*(fitted[name].astype(np.float32) for name in Whitening._fields))


def embed_crop(network: InferenceSession, picture: Picture, box: Box) -> Floats:
    """SigLIP's vector of a box with a small margin."""
    across, down = round(_MARGIN * box.width), round(_MARGIN * box.height)
    top, left = max(box.y - down, 0), max(box.x - across, 0)
    return embed_picture(network, picture[top : box.y + box.height + down, left : box.x + box.width + across])


def read_embedding(sent: bytes) -> Floats:
    """A stored SigLIP vector, from the bytes that pgvector's halfvec_send gives."""
    if len(sent) != 4 + 2 * WIDTH:
        raise InputError(f"{len(sent)} bytes are not a keyframe's vector of {WIDTH} values")
    return np.frombuffer(sent, ">f2", offset=4).astype(np.float32)


def combined(patch_score: float, cosine: float) -> float:
    """The search score, which stays between 0 and 1."""
    return max(patch_score + WEIGHT * cosine * (1 - patch_score), 0.0)
