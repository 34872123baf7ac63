"""Telling flat objects apart by their outlines."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from pgreel_extension.images.marks import Marked
from pgreel_extension.images.pictures import Box
from pgreel_extension.objects.outlines import EdgeTemplate, best_fit
from support.footage import scenery
from support.objects import laid_over, lettering, wordmark

BOX = [150, 90, 130, 39]
CORNERS = np.array([[90 / 252, 150 / 448], [129 / 252, 280 / 448]])


def template(picture, seen=None):
    return EdgeTemplate(Marked(picture, Box(0, 0, picture.shape[1], picture.shape[0]), seen))


def shows(picture, corners, templates):
    return best_fit(templates, picture, corners).correlation >= 0.6


def frame(thing, seed=0, degrees=0):
    picture = laid_over(scenery(seed, 448, 252), thing, BOX)
    return cv2.warpAffine(picture, cv2.getRotationMatrix2D((215, 110), degrees, 1), (448, 252))


@given(st.integers(0, 99), st.floats(-2, 2), st.floats(0.75, 1.4), st.floats(-0.02, 0.02))
def test_a_word_is_found_near_a_rough_box_and_another_word_is_not(seed, degrees, size, shift):
    center = CORNERS.mean(axis=0)
    corners = center + shift + size * (CORNERS - center)
    positives = [template(wordmark("Nordia"))]
    assert shows(frame(wordmark("Nordia"), seed, degrees) // 2, corners, positives)
    for other in "Velmox", "Nordex":
        assert not shows(frame(wordmark(other), seed, degrees), corners, positives)


def test_a_word_is_found_and_boxed_although_the_picture_ends_within_it():
    fit = best_fit([template(wordmark("Nordia"))], frame(wordmark("Nordia"))[:, :255], CORNERS.copy() * [1, 448 / 255])
    assert fit.correlation > 0.6
    assert fit.corners * [252, 255] == pytest.approx(np.array([[90, 150], [129, 255]]), abs=4)


def test_what_lies_outside_a_mask_does_not_count():
    example, seen = wordmark("Nordia"), np.zeros((90, 300), bool)
    seen[:, :235] = True
    example[:, 245:] = np.kron(np.random.default_rng(0).integers(0, 255, (18, 11, 1)), np.ones((5, 5, 3)))
    assert shows(frame(wordmark("Nordia")), CORNERS, [template(example, seen)])
    assert not shows(frame(wordmark("Nordia")), CORNERS, [template(example)])


@pytest.mark.parametrize("level", [10, 90, 240])
def test_colored_lettering_is_found_whether_it_is_lighter_or_darker_than_its_background(level):
    word, other = (lettering(each, (220, 30, 40)) for each in ("Nordia", "Velmox"))
    pixels = np.asarray(word)
    positives = [EdgeTemplate(Marked(pixels[..., :3], Box(0, 0, *word.size), pixels[..., 3] > 128), by_ink=True)]
    for thing in word, other:
        backed = Image.new("RGB", (300, 90), (level,) * 3)
        backed.paste(thing, (20, 15), thing)
        assert shows(frame(np.asarray(backed)), CORNERS, positives) == (thing is word)


def test_plain_shapes_are_not_distinctive():
    blank = np.zeros((120, 120, 3), np.uint8)
    disc = cv2.circle(blank.copy(), (60, 60), 50, (255, 255, 255), -1, cv2.LINE_AA)
    pole = cv2.line(blank.copy(), (50, 0), (70, 120), (255, 255, 255), 9, cv2.LINE_AA)
    assert [template(each).is_distinctive for each in (blank, disc, pole)] == [False] * 3
    assert template(wordmark("Nordia")).is_distinctive


@pytest.mark.parametrize("size", [(1, 1), (1, 4000), (3000, 2), (7, 9)])
@pytest.mark.parametrize("corners", [[[0, 0], [1, 1]], [[1, 1], [1, 1]], [[0, 0], [0, 1]]])
def test_odd_sizes_fit_nothing(size, corners):
    random = np.random.default_rng(0)
    odd, usual = template(random.integers(0, 255, (*size, 3), np.uint8)), template(wordmark("Nordia"))
    assert not shows(np.zeros((252, 448, 3), np.uint8), np.array(corners, float), [odd])
    assert not shows(random.integers(0, 255, (*size, 3), np.uint8), np.array(corners, float), [usual])
