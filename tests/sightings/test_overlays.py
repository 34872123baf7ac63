"""Finding what stays in place while the picture changes."""

import cv2
import numpy as np
import pytest

from pgreel_extension.images.pictures import encode_jpeg
from pgreel_extension.objects.overlays import stored_overlays
from support.footage import scenery
from support.objects import badge, laid_over, overlap

BOX = [360, 20, 72, 44]


def overlays(pictures):
    return list(stored_overlays(enumerate(encode_jpeg(each, 60) for each in pictures), [100, 0, 896, 504]))


@pytest.mark.parametrize("seed", range(6))
def test_a_translucent_logo_is_found_for_as_long_as_it_is_up(seed):
    random = np.random.default_rng(seed)
    shown, opacity = range(random.integers(10), random.integers(26, 36)), random.uniform(0.4, 1)
    plain = (scenery(100 * seed + number, 448, 252) for number in range(36))
    laid = (
        cv2.addWeighted(laid_over(each, badge(), BOX), opacity, each, 1 - opacity, 0) if number in shown else each
        for number, each in enumerate(plain)
    )
    logo = max(overlays(laid), key=lambda each: overlap(each.box, [820, 40, 144, 88]))
    assert overlap(logo.box, [820, 40, 144, 88]) > 0.5
    assert len(set(logo.keyframe_ids) ^ set(shown)) <= 1


def test_changing_pictures_have_none():
    assert not overlays(scenery(number, 448, 252) for number in range(20))
