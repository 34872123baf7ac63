import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import norm
from sklearn.mixture import GaussianMixture

from pgreel_extension.trajectories.fisher import Codebook


def clusters(seed, count):
    """Points around 12 centers in 6 of 30 dimensions."""
    random = np.random.default_rng(seed)
    centers = np.random.default_rng(0).normal(0, 3, (12, 6))
    points = random.normal(0, 0.01, (count, 30))
    points[:, 10:16] = random.normal(centers[random.integers(12, size=count)])
    return points.astype(np.float32)


@pytest.fixture(scope="module")
def codebook():
    return Codebook.from_bytes(Codebook.fit(clusters(0, 5000), components=20, reduced=6).to_bytes())


def posteriors(codebook, descriptors):
    points = (descriptors - codebook.center) @ codebook.axes
    z = (points[:, None] - codebook.means) / np.sqrt(codebook.variances)
    return z, np.log(codebook.weights) + (norm.logpdf(z) - np.log(codebook.variances) / 2).sum(2)


def test_the_axes_are_the_principal_ones(codebook):
    assert np.abs(np.delete(codebook.axes, range(10, 16), 0)).max() < 0.001
    assert np.cov(clusters(0, 5000) @ codebook.axes, rowvar=False) == pytest.approx(np.eye(6), abs=0.01)


def test_the_mixture_fits_new_points_about_as_well_as_that_of_scikit_learn(codebook):
    training, new = ((clusters(seed, 5000) - codebook.center) @ codebook.axes for seed in (0, 1))
    peer = GaussianMixture(20, covariance_type="diag", random_state=0).fit(training)
    ours = np.logaddexp.reduce(posteriors(codebook, clusters(1, 5000))[1], axis=1).mean()
    assert ours > peer.score(new) - 0.15


@given(st.integers(1, 999), st.integers(1, 3000))
def test_fisher_vectors_follow_their_definition_however_descriptors_are_batched(codebook, seed, count):
    descriptors = clusters(seed, count)
    z, logs = posteriors(codebook, descriptors)
    shares, weights = softmax(logs, axis=1)[..., None], codebook.weights[:, None]
    by_mean = (shares * z).mean(0) / np.sqrt(weights)
    by_deviation = (shares * (z**2 - 1)).mean(0) / np.sqrt(2 * weights)
    parts = [part / np.abs(part).sum() / 3 for part in (shares.mean(0), by_mean, by_deviation[:, 1:])]
    vector = codebook.fisher_vector(sum(map(codebook.statistics, np.array_split(descriptors, 3))))
    assert vector * np.abs(vector) == pytest.approx(np.concatenate(parts, axis=None), abs=1e-5)


def test_moments_are_alike_if_they_show_what_the_codebook_fits_well(codebook):
    def vector(seed, side):
        points = clusters(seed, 2000)
        return codebook.fisher_vector(codebook.statistics(points[side * points[:, 10] > 2]))

    assert vector(1, 1) @ vector(2, 1) > 0.3 + vector(1, 1) @ vector(3, -1)


def test_no_descriptors_give_zeros(codebook):
    assert not codebook.fisher_vector(codebook.statistics(clusters(0, 0))).any()


def test_identical_descriptors_still_give_a_usable_codebook():
    codebook = Codebook.fit(np.ones((200, 426), np.float32))
    vector = codebook.fisher_vector(codebook.statistics(np.zeros((5, 426), np.float32)))
    assert vector.shape == (26_000,)
    assert np.linalg.norm(vector) == pytest.approx(1, abs=1e-4)
