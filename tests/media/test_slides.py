"""Lectures and screen recordings are cut at each slide, and nowhere else."""

import cv2
import numpy as np
import pytest

from support.encoding import encode, follow
from support.footage import take

WORDS = ["river", "mountain", "data", "flow", "change", "plan", "summer", "water", "result", "measure", "and", "the"]


def write(picture, text, place, size, color):
    return cv2.putText(picture, text, place, cv2.FONT_HERSHEY_SIMPLEX, size, color, 1, cv2.LINE_AA)


def slide(seed, lines=3, dark=False):
    random = np.random.default_rng(seed)
    picture = np.full((216, 384, 3), 25 if dark else 250, np.uint8)
    picture[:40] = (30, 60, 130)
    write(picture, " ".join(random.choice(WORDS, 2)), (16, 28), 0.7, (255, 255, 255))
    for line in range(lines):
        text = " ".join(random.choice(WORDS, 4))
        write(picture, text, (30, 70 + 28 * line), 0.45, (230,) * 3 if dark else (20,) * 3)
    return picture


def with_presenter(frames):
    frames = np.array(frames)
    frames[:, -64:-4, -84:-4] = take(9, len(frames), 80, 60, speed=2)
    return frames


@pytest.mark.parametrize(("dark", "presenter"), [(False, False), (False, True), (True, True)])
def test_each_slide_is_a_shot_with_a_keyframe(tmp_path, dark, presenter):
    frames = [picture for seed in range(4) for picture in [slide(seed, dark=dark)] * 13]
    found = follow(encode(tmp_path / "a.mp4", with_presenter(frames) if presenter else frames, rate=10))
    assert found.cuts == [13, 26, 39]
    assert [keyframe.frame // 13 for keyframe in found.keyframes] == [0, 1, 2, 3]


def test_slides_that_fade_into_each_other(tmp_path):
    old, new = slide(1), slide(2)
    fade = [cv2.addWeighted(old, 1 - share, new, share, 0) for share in np.linspace(0, 1, 9)]
    found = follow(encode(tmp_path / "a.mp4", with_presenter([old] * 15 + fade + [new] * 15), rate=10))
    assert found.cuts == [pytest.approx(19, abs=1)]


def test_a_recording_with_one_frame_a_slide(tmp_path):
    frames = [slide(seed) for seed in (0, 1, 2, 3, 3)]
    assert follow(encode(tmp_path / "a.mkv", frames, times=[0, 40, 43, 300, 305])).cuts == [1, 2, 3]


def test_added_lines_a_pointer_and_subtitles_are_no_cuts(tmp_path):
    frames = []
    for lines in range(1, 5):
        picture = cv2.circle(slide(1, lines), (300 - 20 * lines, 60), 3, (255, 0, 0), -1)
        for first in lines - 1, lines:
            frames += [write(picture.copy(), " ".join(WORDS[first : first + 4]), (110, 206), 0.45, (0, 0, 0))] * 18
    assert follow(encode(tmp_path / "a.mp4", with_presenter(frames), rate=10)).cuts == []
