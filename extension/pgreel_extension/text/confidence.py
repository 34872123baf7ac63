"""Linear classifiers over a keyframe's SigLIP vector: whether it shows a phrase, and whether it is indoor.

A raw cosine has two biases. Dark or blurred keyframes score high for every phrase, and some phrases score high for
every picture. Both are measured against fixed reference vectors, so a result does not depend on what else is loaded.
docs/internals/text.md says how the numbers here were fitted.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pgreel_extension.text.siglip import Vector

PROMPT = "a photo of"
"""Put before each phrase, since the model was trained on captions."""

_SLOPE, _INTERCEPT = 89.0, -7.75
KEYFRAME_BIAS = 0.6  # The share of a keyframe's mean cosine with everyday phrases that is subtracted.
_PHRASE_BIAS = 0.46  # The share of a phrase's mean cosine with ordinary pictures that is subtracted.
_PLACE_SLOPE = 250.0
_GRAPHIC_MARGIN = 0.01  # How much nearer than to either place a graphic is to the phrases for graphics.


class Classifier(NamedTuple):
    """The log-odds for a keyframe's vector are `weights @ vector + bias`."""

    weights: Vector
    bias: float


@cache
def reference() -> dict[str, Vector]:
    """From tools/fit_text_reference.py: the mean vectors of pictures and of lists of phrases, and main directions."""
    with np.load(Path(__file__).with_name("reference.npz")) as arrays:
        return dict(arrays)


def phrase_classifier(phrase: Vector) -> Classifier:
    """Whether a keyframe shows the phrase that has this vector."""
    weights = _SLOPE * (phrase - KEYFRAME_BIAS * reference()["everyday"])
    return Classifier(
        weights.astype(np.float32), _INTERCEPT - _SLOPE * _PHRASE_BIAS * float(phrase @ reference()["picture"])
    )


def place_classifiers() -> dict[str, Classifier]:
    """The log-odds of `indoor`, `outdoor` and `graphic`, up to a term that the three share."""
    return {
        place: Classifier((_PLACE_SLOPE * reference()[place]).astype(np.float32), -_PLACE_SLOPE * margin)
        for place, margin in {"indoor": 0, "outdoor": 0, "graphic": _GRAPHIC_MARGIN}.items()
    }
