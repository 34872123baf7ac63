import numpy as np
import pytest

from pgreel_extension.ranking.measures import average_precision, pair_accuracy
from pgreel_extension.ranking.training import LAMBDAS, Settings, Trainer, _first_good, train


def noisy(seed, videos=12, length=20, width=8, signal=1.0):
    random = np.random.default_rng(seed)
    highlights = np.tile(np.arange(length) < 5, videos)
    features = random.normal(size=(videos * length, width)).astype(np.float32)
    features[:, 0] += signal * highlights
    return features, highlights, np.repeat(np.arange(videos), length)


def direction(weights):
    return weights / np.linalg.norm(weights)


def test_measures():
    scores, highlights = np.array([0.9, 0.8, 0.7, 0.1]), np.array([True, False, True, False])
    assert pair_accuracy(scores, highlights) == 0.75
    assert average_precision(scores, highlights) == pytest.approx((1 + 2 / 3) / 2)
    assert pair_accuracy(np.zeros(4), highlights) == 0
    assert average_precision(np.zeros(4), highlights) == pytest.approx((1 / 3 + 2 / 4) / 2)


def test_the_ten_lambdas():
    assert (len(LAMBDAS), LAMBDAS[0], LAMBDAS[-1]) == (10, pytest.approx(0.001), pytest.approx(10))


@pytest.mark.parametrize("method", ["ranking", "classification"])
def test_em_ends_on_the_best_highlight_of_each_loose_video(method):
    features, highlights, videos = noisy(0)
    trainer = Trainer(features, highlights, videos, Settings(method, selection="paper"), bool)
    loose = np.arange(12) < 6
    weights = trainer.fit_latent(~loose, loose, 0.1, np.zeros(8))

    best = (features @ weights).reshape(12, 20)[:6, :5].argmax(axis=1)
    rows = ~loose[videos] | ~highlights
    rows[20 * np.arange(6) + best] = True
    alone = Trainer(features[rows], highlights[rows], videos[rows], trainer.settings, bool)
    assert weights == pytest.approx(alone.fit(np.ones(rows.sum(), bool), 0.1, None), abs=0.02)


def test_self_pacing_loosens_the_worst_videos_first_and_never_short_highlights(monkeypatch):
    features, highlights, videos = noisy(1, videos=8, signal=0)
    features[:, 0] = np.where(highlights, 2 * videos + 5.5, np.arange(160) % 20)
    highlights[2:5] = False
    seen = []
    monkeypatch.setattr(Trainer, "fit_latent", lambda _, tight, loose, __, start: seen.append(loose) or start)
    list(Trainer(features[:, :1], highlights, videos, Settings(lambdas=[1]), bool).candidates(np.ones(8, bool)))
    assert [np.flatnonzero(loose).tolist() for loose in seen] == [[1], [1, 2, 3], [1, 2, 3, 4, 5]]


def test_the_latent_loss_ignores_what_loose_edits_also_kept():
    features, highlights, videos = noisy(2, videos=16, signal=0)
    features *= 0.3
    loose = (videos < 4) & highlights & (np.arange(len(videos)) % 20 > 0)
    features[highlights & ~loose, 0] += 1
    features[loose, 1] += 3
    trainer = Trainer(features, highlights, videos, Settings(lambdas=[1]), bool)
    plain, latent = (direction(weights) for _, weights in list(trainer.candidates(np.ones(16, bool)))[::3])
    assert latent[1] < plain[1] / 2


def test_cross_validation_does_not_flatter_a_model_of_noise():
    data = noisy(3, videos=20, width=300, signal=0)
    figures = train(*data, Settings(latent=False)).figures
    assert figures["training"] > 0.8
    assert figures["validation"] == pytest.approx(0.5, abs=0.08)


def test_the_papers_selection_takes_the_best_training_accuracy():
    features, *rest = noisy(4, width=100)
    figures = {
        lambdas: train(features.copy(), *rest, Settings(latent=False, selection="paper", lambdas=lambdas)).figures
        for lambdas in [LAMBDAS, *zip(LAMBDAS)]
    }
    assert figures.pop(LAMBDAS)["training"] == pytest.approx(max(f["training"] for f in figures.values()), abs=0.003)


def test_a_long_video_does_not_outvote_short_ones():
    random = np.random.default_rng(5)
    videos = np.repeat(np.arange(5), [400, 10, 10, 10, 10])
    highlights = np.arange(440) % 2 == 0
    features = (np.where(videos == 0, -1, 1) * highlights + random.normal(0, 0.1, 440)).astype(np.float32)[:, None]
    assert train(features.copy(), highlights, videos, Settings(latent=False)).weights[0] > 0
    assert train(features.copy(), highlights, videos, Settings(latent=False, selection="paper")).weights[0] < 0


def test_the_unit_of_the_features_does_not_matter():
    features, *rest = noisy(6)
    features[:, 3] = 7.3
    small, large = (train(features * unit, *rest, Settings(latent=False)) for unit in (1e-4, 1e4))
    assert small.weights * 1e-4 == pytest.approx(large.weights * 1e4, abs=0.02)
    assert small.weights[3] == 0
    scores = features * 1e4 @ large.weights + large.bias
    assert (scores.mean(), scores.std()) == pytest.approx((0, 1), abs=1e-3)


@pytest.mark.parametrize("method", ["ranking", "classification"])
@pytest.mark.parametrize("width", [8, 500])
def test_the_origin_of_the_features_does_not_matter(method, width):
    features, *rest = noisy(6, videos=4, width=width)
    scores = []
    for moved in features, features + np.float32(2000):
        trained = train(moved.copy(), *rest, Settings(method, latent=False, lambdas=[1]))
        scores.append(moved @ trained.weights + trained.bias)
    assert scores[1] == pytest.approx(scores[0], abs=0.02)


def test_one_or_two_videos_seldom_show_that_a_candidate_is_better():
    assert _first_good(np.array([[0.5], [0.6]])) == 0
    assert _first_good(np.array([[0.5, 0.5], [0.6, 0.52]])) == 0
    assert _first_good(np.array([[0.5, 0.5], [0.6, 0.58]])) == 1


def test_wide_features_give_the_model_that_they_would_directly():
    features, highlights, videos = noisy(7, videos=4, length=10, width=500)
    features[1] = features[0]
    settings = Settings(latent=False, selection="paper", lambdas=[0.1])
    direct = Trainer(features, highlights, videos, settings, bool).select()[1]
    assert direction(train(features, highlights, videos, settings).weights) @ direction(direct) > 0.9999


def test_cross_validation_leaves_the_usual_lambda_when_another_is_clearly_better():
    features, *rest = noisy(8, videos=20, width=2, signal=0.3)
    assert train(features.copy(), *rest, Settings()).chosen.lambda_ == LAMBDAS[3]
    # The second column is the noise in the first, which only a weakly regularized model learns to subtract.
    features[:, 0] = features[:, 1] + 0.1 * rest[0]
    trained = train(features, *rest, Settings())
    assert (trained.chosen.lambda_ > 0.1, trained.figures["validation"] > 0.95) == (True, True)
