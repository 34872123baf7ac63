"""The shot detector's fitted classifiers. `python -m benchmarks._fit_shots` writes their weights."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

WEIGHTS = Path(__file__).with_name("weights")
_WORTH_A_LOOK = -2.5


def two_stage_odds(name: str, quick: list[float] | None, slow: Callable[[], list[float]]) -> float:
    """The log odds. The slow features are computed only if a first classifier finds the quick ones promising."""
    if quick is None or log_odds(f"{name}_quick", quick) < _WORTH_A_LOOK:
        return -np.inf
    return log_odds(name, quick + slow())


def log_odds(name: str, features: Sequence[float]) -> float:
    """Run a network with one hidden layer. A result above 0 means yes."""
    weights = _weights(name)
    inputs = np.clip(features, weights["lowest"], weights["highest"])  # Nothing is known beyond the fitted range.
    hidden = np.maximum(inputs @ weights["hidden"] + weights["hidden_bias"], 0)
    return float(hidden @ weights["output"] + weights["output_bias"])


@cache
def _weights(name: str) -> dict[str, NDArray[Any]]:
    with np.load(WEIGHTS / f"{name}.npz") as file:
        return dict(file)
