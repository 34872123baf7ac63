"""L2-loss linear SVMs, for ranking and for classifying, solved in the primal by L-BFGS.

A loss is a function of the scores `X @ w` alone, so pairs are never listed (Lee and Lin, 2014).
"""

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

GAP = 5e-5
"""How far above its minimum the objective may end, as a share of it."""
MAX_STEPS = 10_000
MEMORY = 10


class Expansion(NamedTuple):
    """A loss around given scores."""

    value: float
    gradient: Floats
    curvature: Callable[[Floats], Floats]
    """The product of the generalized Hessian with a vector."""


Loss = Callable[[Floats], Expansion]


class _Change(NamedTuple):
    """What one step did to the weights and the gradient, and the inner product of the two."""

    weights: Floats
    gradient: Floats
    product: float


class PairLoss:
    """The sum of cost * max(0, 1 - (z[i] - z[j]))² over each highlight i and other moment j of one video.

    `videos` rises. `costs` has one value for each moment, the same within a video, or 0 for a moment left out.
    """

    def __init__(self, videos: Indices, highlights: Mask, costs: Floats) -> None:
        self.rows = np.flatnonzero(costs)
        self.videos, self.highlights, self.costs = videos[self.rows], highlights[self.rows], costs[self.rows]
        self.first = np.searchsorted(self.videos, self.videos, "left")
        self.last = np.searchsorted(self.videos, self.videos, "right")

    def __call__(self, scores: Floats) -> Expansion:
        # With 1 added to the other moments, a pair has a loss just if its highlight sorts first.
        shifted = scores[self.rows] + ~self.highlights
        order = np.lexsort((shifted, self.videos))
        rows, upper, shifted = self.rows[order], self.highlights[order], shifted[order]
        size = len(rows)
        # Running sums over highlights, then over the others, laid end to end: partners are a stretch of them.
        slots = np.arange(1, size + 1) + size * ~upper
        begin = np.where(upper, size + np.arange(size), self.first)
        end = np.where(upper, size + self.last, np.arange(size))

        def over_partners(values: Floats) -> Floats:
            running = np.zeros(2 * size + 1)
            running[slots] = values
            np.cumsum(running, out=running)
            return running[end] - running[begin]

        partners = over_partners(np.ones(size))

        def spread(values: Floats) -> Floats:
            result = np.zeros(len(scores))
            result[rows] = 2 * self.costs * (partners * values - over_partners(values))
            return result

        gradient = spread(shifted)
        return Expansion(float(gradient[rows] @ shifted) / 2, gradient, lambda vector: spread(vector[rows]))


class MarginLoss:
    """The sum of cost * max(0, 1 - y * z)², where y is 1 for a highlight and otherwise -1."""

    def __init__(self, highlights: Mask, costs: Floats) -> None:
        self.signs, self.costs = np.where(highlights, 1.0, -1.0), costs

    def __call__(self, scores: Floats) -> Expansion:
        misses = scores - self.signs
        active = 2 * self.costs * (self.signs * misses < 0)
        return Expansion(float(active @ misses**2) / 2, active * misses, lambda vector: active * vector)


def solve(features: Floats, loss: Loss, start: Floats | None = None, tick: Callable[[], Any] = bool) -> Floats:
    """The w that minimizes |w|² / 2 + loss(features @ w). `tick` is called often, and may raise to cancel."""

    def forward(vector: Floats) -> Floats:
        tick()
        return (features @ vector.astype(features.dtype)).astype(np.float64)

    def backward(vector: Floats) -> Floats:
        return (vector.astype(features.dtype) @ features).astype(np.float64)

    weights = np.zeros(features.shape[1]) if start is None else start.copy()
    scores = np.zeros(len(features)) if start is None else forward(weights)
    here = loss(scores)
    gradient = weights + backward(here.gradient)
    history: deque[_Change] = deque(maxlen=MEMORY)
    for _ in range(MAX_STEPS):
        objective = weights @ weights / 2 + here.value
        # The curvature is at least 1, so no w is more than |gradient|² / 2 better.
        if gradient @ gradient / 2 <= GAP * objective:
            break
        step = _direction(gradient, history)
        moved = forward(step)
        length, here = _line_search(loss, here, weights, step, scores, moved)
        weights += length * step
        scores += length * moved
        gradient, before = weights + backward(here.gradient), gradient
        change = _Change(length * step, gradient - before, length * float(step @ (gradient - before)))
        if change.product <= 0 or objective - (weights @ weights / 2 + here.value) < 1e-12 * objective:
            break  # Only rounding is left.
        history.append(change)
    return weights


def _direction(gradient: Floats, history: deque[_Change]) -> Floats:
    """The two-loop recursion of L-BFGS."""
    direction, shares = -gradient, []
    for change in reversed(history):
        shares.append(change.weights @ direction / change.product)
        direction -= shares[-1] * change.gradient
    if history:
        direction *= history[-1].product / (history[-1].gradient @ history[-1].gradient)
    for change in history:
        direction += (shares.pop() - change.gradient @ direction / change.product) * change.weights
    return direction


def _line_search(
    loss: Loss, here: Expansion, weights: Floats, step: Floats, scores: Floats, moved: Floats
) -> tuple[float, Expansion]:
    """A good length for a step, by Newton's method within a bracket. It needs no product with the features."""
    length, low, high = 0.0, 0.0, np.inf
    slope = first_slope = weights @ step + here.gradient @ moved
    for _ in range(40):
        length -= float(slope / (step @ step + moved @ here.curvature(moved)))
        length = length if low < length < high or high == np.inf else (low + high) / 2
        here = loss(scores + length * moved)
        slope = (weights + length * step) @ step + here.gradient @ moved
        if abs(slope) <= 0.3 * abs(first_slope):
            break
        low, high = (low, length) if slope > 0 else (length, high)
    return length, here
