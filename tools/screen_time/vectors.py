"""Fitting the whitening of SigLIP's vectors, and the vectors that tell an example's kind."""

import numpy as np

from pgreel_extension.images.marks import read_example
from pgreel_extension.objects import second_opinion
from pgreel_extension.objects.patches import unit
from pgreel_extension.sightings import model
from pgreel_extension.sightings.crops import Window, in_shares
from pgreel_extension.text.siglip import embed_phrase, open_tokenizer, tokenize

_DIRECTIONS, _RIDGE = 64, 0.005
_BRAND_SHARE = 0.6
"""How much of each brand's own mean is left out of the covariance, so that what tells brands apart is not shrunk."""
_KINDS = {
    "mark": ["a logo", "a brand name", "lettering", "a sign with text", "an emblem"],
    "person": ["a person", "a face", "a man", "a woman"],
    "animal": ["an animal", "a dog", "a cat", "a bird", "a horse"],
    "vehicle": ["a car", "a vehicle", "a bicycle", "a boat"],
    "thing": ["a toy", "a shoe", "a piece of furniture", "a household object", "a bag", "a product"],
}


def fit_whitening(collections, topics, crops):
    """Half of the weight goes to photographs of the topics' brands, and half to videos, with less for long ones."""
    brands = {each.task.name: each.labels > 0 for each in topics if each.group == "logos"}
    photos = np.array([item.keyframe.embedding for item in collections["logos"]])
    photos = [photos[shown] for shown in brands.values()]
    frames = [item.keyframe for item in collections["films"] + collections["takes"]]
    video_ids = np.array([each.video_id for each in frames])
    by_video, videos = np.bincount(video_ids)[video_ids] ** -0.5, np.array([each.embedding for each in frames])
    count = sum(map(len, photos))
    weights = np.r_[np.full(count, 1 / count), by_video / by_video.sum()] / 2
    mean = weights @ np.concatenate([*photos, videos])
    rows = np.concatenate(
        [*(each - mean - _BRAND_SHARE * (each - mean).mean(axis=0) for each in photos), videos - mean]
    )
    variances, directions = np.linalg.eigh((rows * weights[:, None]).T @ rows)
    losses = 1 - 1 / np.sqrt(1 + variances[-_DIRECTIONS:] / _RIDGE)
    crops = np.mean([embedding for _, embedding in crops], axis=0)
    fitted = second_opinion.Whitening(mean, (mean + crops) / 2, (directions[:, -_DIRECTIONS:] * np.sqrt(losses)).T)
    _save(second_opinion.CONSTANTS, fitted)
    second_opinion.whitening.cache_clear()


def fit_kinds(collections, crops, phrases, tokenizer, vocabulary):
    """The kinds come from SigLIP's text tower. A ridge regression copies its verdicts from DINOv2's class token.

    `crops` are further pairs of a class token and a SigLIP vector, of examples.
    """

    def embed(words):
        tokens = tokenize(opened, f"a photo of {words}")
        return embed_phrase(phrases, tokens, lambda start, size: vocabulary[start : start + size])

    opened = open_tokenizer(tokenizer)
    kinds = np.array([unit(np.mean([embed(each) for each in _KINDS[kind]], axis=0)) for kind in model.KINDS])
    pairs = [(item.keyframe.class_token, item.keyframe.embedding) for items in collections.values() for item in items]
    mean = np.mean([token for token, _ in pairs], axis=0)
    tokens = np.array([np.append(token, 1) for token, _ in pairs + 3 * crops])
    verdicts = model.kind_probabilities(np.array([embedding for _, embedding in pairs + 3 * crops]), kinds)
    copied = np.linalg.solve(tokens.T @ tokens + 2 * np.eye(tokens.shape[1]), tokens.T @ verdicts)
    _save(model.VECTORS, model.Vectors(kinds, mean, copied))
    model.vectors.cache_clear()


def _save(path, arrays):
    np.savez_compressed(path, **{name: value.astype(np.float16) for name, value in arrays._asdict().items()})


def crop_vectors(topics, dinov2, siglip):
    """For each example, DINOv2's class token of its window and SigLIP's vector of its crop."""
    for topic in topics:
        marked = read_example(topic.task.image, None, topic.task.box, None)
        window = Window.around(dinov2, marked.picture, in_shares(marked.box, [0, 0, *marked.picture.shape[1::-1]]))
        yield window.class_token, second_opinion.embed_crop(siglip, marked.picture, marked.box)
