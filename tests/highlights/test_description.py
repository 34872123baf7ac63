from dataclasses import dataclass

import cv2
import numpy as np
import pytest

from pgreel.ingest.features.highlights import Observer
from pgreel.media.footage import Shot
from pgreel_extension.ranking import description
from pgreel_extension.ranking.description import Series
from support.footage import take


@dataclass
class Frame:
    time_s: float
    picture: np.ndarray

    def gray(self, width, height):
        return cv2.resize(cv2.cvtColor(self.picture, cv2.COLOR_RGB2GRAY), (width, height), interpolation=cv2.INTER_AREA)


def observed(frames, rate=25):
    observer = Observer()
    for number, picture in enumerate(frames):
        observer.see(Frame(number / rate, picture))
    return observer


def speed(frames, rate=25, cuts=()):
    shots = [Shot(start, 0, start / rate, 0) for start in (0, *cuts)]
    return observed(frames, rate).flows(shots).mean(0, len(frames) / rate)[0]


@pytest.mark.parametrize("rate", [10, 25, 60])
def test_motion_is_a_speed_at_any_frame_rate(rate):
    slow, fast = (speed(take(0, 2 * rate, speed=widths * 320 / rate), rate) for widths in (0.1, 0.4))
    assert (slow, fast) == pytest.approx((0.1, 0.4), rel=0.5)
    assert fast > 3 * slow


def test_neither_a_cut_nor_noise_is_motion():
    assert speed(take(0, 20, speed=0) + take(1, 20, speed=0), cuts=[20]) == 0
    wall = np.random.default_rng(0).normal(120, 2, (25, 360, 640, 3)).astype(np.uint8)
    assert speed(wall) < 0.002


def test_a_series_is_averaged_by_time():
    series = Series(np.array([0.0, 1, 5]), np.array([1.0, 4, 6]), np.array([[1], [2], [9]], np.float32))
    assert [series.mean(*span)[0] for span in [(0, 4), (3, 5.5), (4, 5)]] == pytest.approx([7 / 4, 6.5 / 1.5, 0])
    assert series.inside(0.5, 6).tolist() == [[2], [9]]


def test_a_moment_without_keyframe_flow_or_sound_is_described():
    observer = observed(take(0, 2))
    looks = Series(np.zeros(0), np.zeros(0), np.zeros((0, description.APPEARANCE), np.float32))
    features = description.describe([(0, 0.08)], looks, observer.flows([]), observer.energies())
    assert features.tolist() == [[0] * description.DIMENSIONS]
