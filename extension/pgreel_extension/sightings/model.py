"""The fitted constants of the decision. tools/fit_screen_time.py writes both files."""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pgreel_extension.objects.patches import Floats

WEIGHTS, VECTORS = Path(__file__).with_name("weights.json"), Path(__file__).with_name("vectors.npz")
KINDS = ("mark", "person", "animal", "vehicle", "thing")
"""What an example may show. A mark is a logo or lettering."""

Signals = Mapping[str, Any]
"""Named measurements: numbers for one keyframe, or arrays for several."""


class Stage(NamedTuple):
    """A logistic regression."""

    bias: float
    weights: dict[str, float]
    floor: float
    """Below these log odds, a keyframe does not go on to the next stage."""

    def log_odds(self, signals: Signals) -> Any:
        return self.bias + sum(weight * signals[name] for name, weight in self.weights.items())

    def from_setting(self, signals: Signals) -> float:
        """The part of the log odds that comes from a keyframe's setting, and not from the object."""
        return sum(weight * signals[name] for name, weight in self.weights.items() if "setting" in name)


class Vectors(NamedTuple):
    kinds: Floats
    """SigLIP's vector for a description of each kind."""
    token_mean: Floats
    """The mean of DINOv2's class tokens."""
    token_kinds: Floats
    """A linear map from a class token and a one to the kinds' probabilities, for a database without SigLIP."""


@cache
def stages() -> dict[str, Stage]:
    return {name: Stage(**fields) for name, fields in json.loads(WEIGHTS.read_text(encoding="utf-8")).items()}


def stage(name: str, with_siglip: bool) -> Stage:
    return stages()[name if with_siglip else f"{name} without SigLIP"]


@cache
def vectors() -> Vectors:
    with np.load(VECTORS) as fitted:
        return Vectors(*(fitted[name].astype(np.float32) for name in Vectors._fields))


def kind_probabilities(embeddings: Floats, kinds: Floats) -> Floats:
    """SigLIP's zero-shot classification."""
    odds = np.exp(50 * embeddings @ kinds.T)
    return odds / odds.sum(axis=-1, keepdims=True)


def probability(log_odds: Any) -> Any:
    return (1 + np.tanh(log_odds / 2)) / 2
