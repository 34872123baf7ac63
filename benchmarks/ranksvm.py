"""The RankSVM solver beside LIBLINEAR on explicit pair differences."""

import tracemalloc

import numpy as np
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from benchmarks._harness import report, seconds
from pgreel_extension.ranking.solver import PairLoss, solve

WIDTH = 4000
LENGTH, KEPT = 40, 12
"""The moments of a video, and its highlights: 2,000 moments make 16,800 pairs."""


def problem(count, length=LENGTH):
    """Vectors of length 1, as Fisher vectors are, and noisy labels."""
    random = np.random.default_rng(0)
    count = max(1, count // length) * length
    features = random.standard_normal((count, WIDTH), np.float32)
    features /= np.linalg.norm(features, axis=1, keepdims=True)
    merit = (features @ random.normal(size=WIDTH) + random.normal(size=count)).reshape(-1, length)
    highlights = merit.argsort().argsort().ravel() >= length * (1 - KEPT / LENGTH)
    return features, highlights, np.arange(count) // length


def compare(features, highlights, videos, lambda_):
    upper, lower = np.nonzero((videos[:, None] == videos) & highlights[:, None] & ~highlights)
    signs = (-1.0) ** np.arange(len(upper))
    differences = (features[upper] - features[lower]) * signs[:, None]
    peer = LinearSVC(C=lambda_, dual=False, fit_intercept=False, tol=1e-4, max_iter=10_000)

    def ours():
        return solve(features, PairLoss(videos, highlights, np.full(len(videos), lambda_)))

    def objective(weights):
        return weights @ weights / 2 + lambda_ * np.sum(np.maximum(0, 1 - signs * (differences @ weights)) ** 2)

    what = f"{len(features):,} moments, {len(upper):,} pairs, lambda {lambda_:g}"
    report(what, seconds(ours, 5), "s", seconds(lambda: peer.fit(differences, signs)), "LIBLINEAR")
    report(f"{what}: objective over LIBLINEAR's, less 1", objective(ours()) / objective(peer.coef_[0]) - 1)


def run(bench):
    with threadpool_limits(1):
        for lambda_ in 0.01, 1, 10:
            compare(*problem(bench.scaled(2000)), lambda_)
    for count in bench.scaled(2000), bench.scaled(8000):
        features, highlights, videos = problem(count, length=count)
        tracemalloc.start()
        solve(features, PairLoss(videos, highlights, np.full(count, 0.01)))
        report(
            f"memory beyond the features, one video of {count:,} moments",
            tracemalloc.get_traced_memory()[1] / 1e6,
            "MB",
        )
        tracemalloc.stop()
