"""L2-loss linear SVMs, for ranking and for classifying, solved in the primal by a truncated Newton method.

A loss is a function of the scores `X @ w` alone, so pairs are never listed (Lee and Lin, 2014).
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

GAP = 5e-5
"""How far above its minimum the objective may end, as a share of it."""
MAX_NEWTON_STEPS = 200
MAX_CG_STEPS = 500


class Expansion(NamedTuple):
    """A loss around given scores."""

    value: float
    gradient: Floats
    curvature: Callable[[Floats], Floats]
    """The product of the generalized Hessian with a vector."""


class Loss(Protocol):
    def __call__(self, scores: Floats, /) -> Expansion: ...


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
    for _ in range(MAX_NEWTON_STEPS):
        objective = weights @ weights / 2 + here.value
        # The curvature is at least 1, so no w is more than |gradient|² / 2 better.
        enough = 2 * GAP * objective
        if gradient @ gradient <= enough:
            break

        step, moved = np.zeros_like(weights), np.zeros_like(scores)
        residual = direction = -gradient
        size = residual @ residual
        goal = max(0.02 * size, enough / 2)
        for _ in range(MAX_CG_STEPS):
            projected = forward(direction)
            curved = direction + backward(here.curvature(projected))
            length = size / (direction @ curved)
            step += length * direction
            moved += length * projected
            residual = residual - length * curved
            size, before = residual @ residual, size
            if size <= goal:
                break
            direction = residual + size / before * direction

        length, here = _line_search(loss, weights, step, scores, moved)
        weights += length * step
        scores += length * moved
        if objective - (weights @ weights / 2 + here.value) < 1e-9 * objective:  # Rounding has the last word.
            break
        gradient = weights + backward(here.gradient)
    return weights


def _line_search(loss: Loss, weights: Floats, step: Floats, scores: Floats, moved: Floats) -> tuple[float, Expansion]:
    """The best length of a step, by Newton's method within a bracket. It needs no product with the features."""
    low, high, following = 0.0, np.inf, 1.0
    for _ in range(30):
        length = following
        there = loss(scores + length * moved)
        slope = (weights + length * step) @ step + there.gradient @ moved
        change = slope / (step @ step + moved @ there.curvature(moved))
        if abs(change) < 0.02 * length:
            break
        low, high = (low, length) if slope > 0 else (length, high)
        following = length - change if low < length - change < high else (low + high) / 2
    return length, there
