"""The cues of the default model, from generated frames."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pgreel.ingest.features.highlights import Observer
from pgreel.media.footage import SOUND_RATE, Shot
from pgreel_extension.ranking.action import FRAME_SIZE
from pgreel_extension.ranking.cues import cues
from pgreel_extension.ranking.description import Series
from support.footage import scenery

RATE = 8


def filmed(seed, offsets, ball=False):
    """Gray frames of a still scenery from a moving camera. The ball moves within the frame."""
    gray = cv2.cvtColor(
        np.vstack([np.hstack([scenery(seed + 2 * y + x, 160, 72) for x in (0, 1)]) for y in (0, 1)]), cv2.COLOR_RGB2GRAY
    )
    frames = [cv2.getRectSubPix(gray, FRAME_SIZE, (159.5 + x, 71.5 + y)) for x, y in offsets]
    for number, frame in enumerate(frames if ball else ()):
        cv2.circle(frame, (round(64 + 14 * np.sin(number / 3)), round(36 + 14 * np.cos(number / 3))), 6, 255, -1)
    return frames


def cues_of(frames, sound=None, looks=None):
    observer, length_s = Observer(), len(frames) / RATE
    for number, picture in enumerate(frames):
        observer.see(SimpleNamespace(time_s=number / RATE, gray=lambda *_, picture=picture: picture))
    if sound is not None:
        observer.hear(0, sound.astype(np.float32))
    starts = np.arange(0, length_s, 4)
    looks = Series(starts, starts + 4, np.ones((len(starts), 3), np.float32) if looks is None else looks)
    return cues(
        np.column_stack([starts, starts + 4]), looks, observer.pairs([Shot(0, 0, 0, length_s)]), observer.energies()
    )


STEADY, PAN = np.zeros((32, 2)), np.linspace((-80, 0), (80, 0), 32)


@settings(max_examples=8)
@given(st.integers(0, 1000))
def test_a_moving_ball_is_action_and_a_moving_camera_is_not(seed):
    shaking = np.random.default_rng(seed).normal(0, 4, (32, 2))
    pieces = [(STEADY, True), (PAN, True), (STEADY, False), (PAN, False), (shaking, False)]
    found = [cues_of(filmed(seed, offsets, ball)) for offsets, ball in pieces]
    action, shake = [each.action[0] for each in found], [each.shake[0] for each in found]
    assert min(action[:2]) > 0.5 > max(action[2:])
    assert shake[4] > 0.7 > max(shake[:4])


def test_blur_and_darkness_are_told_apart():
    sharp = filmed(1, STEADY)
    found = cues_of(sharp + [cv2.GaussianBlur(frame, (0, 0), 2) for frame in sharp] + [frame // 12 for frame in sharp])
    assert found.blur[0] < 0.1 < 0.7 < found.blur[1]
    assert found.darkness.tolist() == pytest.approx([0, 0, 1], abs=0.05)


@pytest.mark.parametrize("gain", [1, 0.1])
def test_a_peak_of_sound_counts_against_the_videos_own_level(gain):
    sound = np.random.default_rng(0).normal(0, 0.05 * gain, 20 * SOUND_RATE)
    sound[round(5.5 * SOUND_RATE) : round(6.5 * SOUND_RATE)] *= 10**0.5
    sound[16 * SOUND_RATE :] = 0
    assert cues_of(filmed(1, STEADY) * 5, sound).sound_peak == pytest.approx([0, 1, 0, 0, 0], abs=0.05)


def test_a_look_is_rare_only_beside_the_rest_of_its_video():
    looks = np.eye(3, dtype=np.float32)[[0] * 7 + [1]]
    assert cues_of(filmed(1, STEADY) * 8, looks=looks).rarity == pytest.approx([0] * 7 + [1])


def test_a_moment_without_a_pair_of_frames_has_no_cues():
    assert not np.any(cues_of(filmed(1, STEADY[:1])))
