"""Bars as files really have them: uneven, thin, or with subtitles."""

import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pgreel_extension.images.bars import inside_bars, inside_faint_bars, inside_graded_bars
from support.footage import scenery

PICTURE = scenery(1, 480, 270) | 64


@given(st.integers(2, 70), st.integers(0, 9), st.booleans(), st.booleans())
def test_bars_may_differ_in_width_and_hold_a_subtitle(top, more, has_subtitle, is_turned):
    frame = np.pad(PICTURE, ((top, top + more), (0, 0), (0, 0)))
    if has_subtitle and top > 30:
        cv2.putText(frame, "Where are you going?", (110, len(frame) - top // 3), 0, 0.7, (255, 255, 255), 2)
    if is_turned:
        assert inside_bars(frame.swapaxes(0, 1).copy()) == (top, 0, 270, 480)
    else:
        assert inside_bars(frame) == (0, top, 480, 270)


@given(st.integers(1, 12), st.integers(1, 12), st.integers(0, 99))
def test_a_tiny_picture_keeps_an_area(width, height, seed):
    gray = np.pad(np.random.default_rng(seed).choice(np.uint8([0, 255]), (height, width)), 1)
    for box in inside_bars(np.dstack([gray] * 3)), inside_graded_bars(gray):
        assert box.cut(gray).shape == (box.height, box.width) and min(box[2:]) > 0


def test_the_bars_of_a_dark_picture_are_guessed_from_usual_shapes():
    gray = np.zeros((360, 480), np.uint8)
    gray[150:200, 200:260] = 200
    assert (0, 45, 480, 270) in inside_faint_bars(gray)
