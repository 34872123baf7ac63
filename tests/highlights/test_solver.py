import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import LinearSVC

from pgreel_extension.ranking.solver import MarginLoss, PairLoss, solve


def problem(seed, count=120, width=30):
    random = np.random.default_rng(seed)
    features = random.normal(size=(count, width)).astype(np.float32)
    highlights = features[:, 0] + random.normal(size=count) > 0.8
    return features, highlights, np.sort(random.integers(0, 6, count))


def pairs(videos, highlights):
    return np.nonzero((videos[:, None] == videos) & highlights[:, None] & ~highlights)


@given(st.integers(0, 10_000), st.booleans())
def test_the_loss_equals_the_sum_over_listed_pairs(seed, tied):
    random = np.random.default_rng(seed)
    _, highlights, videos = problem(seed, 40)
    costs = random.random(6)[videos] * (random.random(40) < 0.9)
    scores, vector = random.normal(size=(2, 40))
    scores = scores.round(1) / 3 if tied else scores
    upper, lower = pairs(np.where(costs > 0, videos, -1 - np.arange(40)), highlights)
    differences = np.eye(40)[upper] - np.eye(40)[lower]
    misses = np.maximum(0, 1 - differences @ scores)

    found = PairLoss(videos, highlights, costs)(scores)
    assert found.value == pytest.approx(costs[upper] @ misses**2, abs=1e-9)
    assert found.gradient == pytest.approx(-2 * (costs[upper] * misses) @ differences, abs=1e-9)
    if not tied:
        active = 2 * costs[upper] * (misses > 0)
        assert found.curvature(vector) == pytest.approx((active * (differences @ vector)) @ differences, abs=1e-9)


@pytest.mark.parametrize("width", [5, 150])
@pytest.mark.parametrize("lambda_", [0.001, 0.1, 10])
@pytest.mark.parametrize("method", ["ranking", "classification"])
def test_the_objective_agrees_with_liblinear(method, lambda_, width):
    features, highlights, videos = problem(1, width=width)
    costs = np.full(len(videos), lambda_)
    if method == "ranking":
        upper, lower = pairs(videos, highlights)
        rows, loss = (features[upper] - features[lower]).astype(float), PairLoss(videos, highlights, costs)
    else:
        rows, loss = features * np.where(highlights, 1.0, -1.0)[:, None], MarginLoss(highlights, costs)
    signs = (-1) ** np.arange(len(rows))
    peer = LinearSVC(C=lambda_, dual=False, fit_intercept=False, tol=1e-8, max_iter=10_000)

    def objective(weights):
        return weights @ weights / 2 + lambda_ * np.sum(np.maximum(0, 1 - rows @ weights) ** 2)

    expected = objective(peer.fit(rows * signs[:, None], signs).coef_[0])
    assert objective(solve(features, loss)) == pytest.approx(expected, rel=1e-4)


def test_a_video_with_billions_of_pairs_is_solved():
    random = np.random.default_rng(0)
    features = random.normal(size=(100_000, 3)).astype(np.float32)
    highlights = features[:, 1] + random.normal(size=100_000) > 0
    weights = solve(features, PairLoss(np.zeros(100_000, int), highlights, np.full(100_000, 1e-6)))
    assert weights / np.linalg.norm(weights) == pytest.approx([0, 1, 0], abs=0.02)
