"""Training a ranker: the latent loss and self-paced selection of Sun et al. (2014), and cross-validation."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from pgreel_extension.ranking.measures import average_precision, pair_accuracy
from pgreel_extension.ranking.solver import Floats, Indices, MarginLoss, Mask, PairLoss, solve

LAMBDAS = tuple(np.logspace(-3, 1, 10).tolist())
PACES = 4
"""The paper's K: videos become loose a quarter at a time."""
MAX_EM_ROUNDS = 20
FOLDS = 5


@dataclass(frozen=True)
class Settings:
    method: str = "ranking"
    latent: bool = True
    selection: str = "cross_validation"
    lambdas: Sequence[float] = LAMBDAS


class Candidate(NamedTuple):
    lambda_: float
    pace: int
    """How many of the PACES sets of videos are loose."""

    def oddness(self) -> float:
        """How many steps of λ and of pace it lies from what cross-validation favors on YouTube's training videos."""
        return round(abs(math.log(self.lambda_ / LAMBDAS[3], LAMBDAS[1] / LAMBDAS[0])), 6) + abs(self.pace - 1)


class Trained(NamedTuple):
    weights: Floats
    bias: float
    chosen: Candidate
    figures: dict[str, Any]


@dataclass(frozen=True)
class Trainer:
    """Labeled moments, video by video. Each video has a highlight and another moment."""

    features: Floats
    highlights: Mask
    videos: Indices
    """The number of each moment's video: 0, 1, 2 and so on."""
    settings: Settings
    tick: Callable[[], Any]

    @cached_property
    def spans(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise(np.searchsorted(self.videos, range(self.videos[-1] + 2)))]

    def each(self, measure: Callable[[Floats, Mask], float], scores: Floats) -> Floats:
        return np.array([measure(scores[span], self.highlights[span]) for span in self.spans])

    def scores(self, weights: Floats) -> Floats:
        return self.features @ weights.astype(self.features.dtype)

    def fit(self, rows: Mask, lambda_: float, start: Floats | None) -> Floats:
        """Equation 6 or 15, on some of the moments."""
        costs = lambda_ * rows
        if self.settings.selection != "paper":  # Every video weighs the same, however long it is.
            good, all_ = (np.bincount(self.videos, kind) for kind in (rows & self.highlights, rows))
            terms = good * (all_ - good) if self.settings.method == "ranking" else all_
            costs = costs / np.maximum(terms, 1)[self.videos]
        if self.settings.method == "ranking":
            return solve(self.features, PairLoss(self.videos, self.highlights, costs), start, self.tick)
        return solve(self.features, MarginLoss(self.highlights, costs), start, self.tick)

    def fit_latent(self, tight: Mask, loose: Mask, lambda_: float, start: Floats) -> Floats:
        """Equation 11 by EM: of a loose video's highlights, only the one that scores best counts."""
        weights = self.fit(tight[self.videos], lambda_, start)
        before = None
        for _ in range(MAX_EM_ROUNDS):
            scores = np.where(self.highlights, self.scores(weights), -np.inf)
            best = [span.start + scores[span].argmax() for span, on in zip(self.spans, loose, strict=True) if on]
            if best == before:
                break
            rows = tight[self.videos] | (loose[self.videos] & ~self.highlights)
            rows[best] = True
            weights, before = self.fit(rows, lambda_, weights), best
        return weights

    def candidates(self, used: Mask) -> Iterator[tuple[Candidate, Floats]]:
        """A model of the used videos for each λ and, with the latent loss, for each self-paced partition."""
        may_be_loose = used & (np.bincount(self.videos, self.highlights) > 2)
        plain = None
        for lambda_ in self.settings.lambdas:
            plain = self.fit(used[self.videos], lambda_, plain)
            yield Candidate(lambda_, 0), plain
            if not self.settings.latent:
                continue
            order = np.argsort(self.each(pair_accuracy, self.scores(plain)), kind="stable")
            order, weights = order[used[order]], plain
            for pace in range(1, PACES):
                loose = may_be_loose & np.isin(np.arange(len(used)), order[: len(order) * pace // PACES])
                weights = self.fit_latent(used & ~loose, loose, lambda_, weights)
                yield Candidate(lambda_, pace), weights

    def only(self, lambda_: float) -> "Trainer":
        return replace(self, settings=replace(self.settings, lambdas=[lambda_]))

    def cross_validate(self, folds: Indices) -> dict[Candidate, Floats]:
        """For each candidate, every moment's score by a model that has not seen its video."""
        held_out: dict[Candidate, Floats] = {}
        for fold in np.unique(folds):
            rows = (folds == fold)[self.videos]
            for candidate, weights in self.candidates(folds != fold):
                held_out.setdefault(candidate, np.zeros(len(rows)))[rows] = self.scores(weights)[rows]
        return held_out

    def select(self) -> tuple[Candidate, Floats, Floats | None]:
        """The best candidate, its weights, and held-out scores unless there is only one video."""
        count = len(self.spans)
        everything, folds = np.ones(count, bool), np.arange(count) % FOLDS
        if self.settings.selection == "paper":
            chosen, weights = max(
                self.candidates(everything), key=lambda model: self.each(pair_accuracy, self.scores(model[1])).mean()
            )
            return chosen, weights, self.only(chosen.lambda_).cross_validate(folds)[chosen] if count > 1 else None
        if count == 1:
            lambda_ = min(self.settings.lambdas, key=lambda each: Candidate(each, 0).oddness())
            return *next(self.only(lambda_).candidates(everything)), None

        held_out = self.cross_validate(folds)
        tried = sorted(held_out, key=Candidate.oddness)
        accuracy = np.array([self.each(pair_accuracy, held_out[candidate]) for candidate in tried])
        chosen = tried[_first_good(accuracy)]
        # The best of many figures flatters. So each fold is reported under the candidate that the other folds favor.
        fair = np.zeros(len(self.videos))
        for fold in np.unique(folds):
            rows = (folds == fold)[self.videos]
            fair[rows] = held_out[tried[_first_good(accuracy[:, folds != fold])]][rows]
        return chosen, dict(self.only(chosen.lambda_).candidates(everything))[chosen], fair


def train(
    features: Floats,
    highlights: Mask,
    videos: Indices,
    settings: Settings,
    motion: Floats | None = None,
    tick: Callable[[], Any] = bool,
) -> Trained:
    """Fit and select a model; see `Trainer` for the arguments. `features` is overwritten, to spare a copy."""
    trainer = Trainer(features, highlights, videos, settings, tick)
    scales = np.ones(features.shape[1]) if settings.selection == "paper" else _scales(features, trainer.spans)
    center = np.zeros_like(features[0])
    # Ranking ignores the origin, and a far one costs precision. The paper's classifier has no bias, and keeps it.
    if (settings.selection, settings.method) != ("paper", "classification"):
        center = features.mean(axis=0, dtype=np.float64).astype(features.dtype)
    features -= center
    features *= scales.astype(features.dtype)
    if features.shape[1] > 2 * len(features):
        from scipy.linalg import solve_triangular

        root = _gram_root(features, tick)
        chosen, short, held_out = replace(trainer, features=root.astype(features.dtype)).select()
        shares = solve_triangular(root, short, trans="T", lower=True)
        weights = np.einsum("n,nd->d", shares, features)
    else:
        chosen, weights, held_out = trainer.select()

    figures: dict[str, Any] = {
        "videos": len(trainer.spans),
        "moments": len(videos),
        "highlights": int(highlights.sum()),
    }
    fitted = trainer.scores(weights)
    for name, scores in ("training", fitted), ("validation", held_out), ("baseline", motion):
        if scores is not None:
            figures[name] = float(trainer.each(pair_accuracy, scores).mean())
            figures[f"{name}_map"] = float(trainer.each(average_precision, scores).mean())
    # Scores are published in standard deviations of the training moments, so that they mean the same at any λ.
    unit = float(fitted.std()) or 1.0
    weights = weights * scales / unit
    return Trained(weights, -float(fitted.mean()) / unit - float(center @ weights), chosen, figures)


def _first_good(accuracy: Floats) -> int:
    """Of candidates by videos, the first within two standard errors of the best, whose lead may be chance."""
    if accuracy.shape[1] < 2:
        return 0
    behind = accuracy[accuracy.mean(axis=1).argmax()] - accuracy
    return int(np.argmax(behind.mean(axis=1) <= 2 * behind.std(axis=1, ddof=1) / np.sqrt(behind.shape[1])))


def _scales(features: Floats, spans: list[slice]) -> Floats:
    """Factors that bring the columns' spreads within videos halfway together, and their sum of squares to 1.

    The same values of λ then suit features in any unit.
    """
    spread = np.sqrt(sum(features[span].var(axis=0, dtype=np.float64) for span in spans) / len(spans))
    varies = spread > 1e-6 * np.abs(features[0])  # Any less is rounding.
    scales = np.zeros(len(spread))
    scales[varies] = spread[varies] ** -0.5
    return scales / (np.linalg.norm(scales * spread) or 1)


def _gram_root(features: Floats, tick: Callable[[], Any]) -> Floats:
    """A square matrix whose rows have the same inner products: with more values than moments, a smaller problem."""
    count, width = features.shape
    gram = np.zeros((count, count))
    for start in range(0, width, 1000):
        tick()
        block = features[:, start : start + 1000].astype(np.float64)
        gram += block @ block.T
    gram[np.diag_indices(count)] += 1e-7 * gram.diagonal().mean() + 1e-30  # Equal moments make it singular.
    return np.linalg.cholesky(gram)
