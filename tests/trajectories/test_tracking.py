import tracemalloc

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgreel_extension.trajectories import histograms
from pgreel_extension.trajectories.flow import polynomials, refine
from pgreel_extension.trajectories.tracking import DIMENSIONS, STEPS, Tracker, describe


def texture(width, height):
    noise = cv2.GaussianBlur(np.random.default_rng(0).random((height, width)), (0, 0), 2)
    return cv2.normalize(noise, None, 0, 255, cv2.NORM_MINMAX).astype(np.uint8)


def sliding(frames, right, down, width=96, height=72):
    picture = texture(width, height)
    return [np.roll(picture, (n * down, n * right), (0, 1)) for n in range(frames)]


def trajectories(frames):
    tracker = Tracker()
    return np.concatenate([tracker.see(frame) for frame in frames])


def defined_histograms(gray, flow, x, y):
    """The definition, pixel by pixel."""

    def gradient(image):
        padded = np.pad(image.astype(float), 1, "reflect")
        return padded[1:-1, 2:] - padded[1:-1, :-2], padded[2:, 1:-1] - padded[:-2, 1:-1]

    left, top = np.clip(x - 16, 0, gray.shape[1] - 32), np.clip(y - 16, 0, gray.shape[0] - 32)
    flow_x, flow_y = flow
    values = []
    for (dx, dy), bins in (gradient(gray), 8), ((flow_x, flow_y), 9), (gradient(flow_x), 8), (gradient(flow_y), 8):
        cells = np.full((2, 2, bins), 0.05)
        lengths, positions = np.hypot(dx, dy), np.arctan2(dy, dx) / (np.pi / 4)
        for row, column in np.ndindex(32, 32):
            cell, at = cells[row // 16, column // 16], (top + row, left + column)
            if bins == 9 and lengths[at] <= 0.4:
                cell[8] += 1
            else:
                lower, share = divmod(positions[at], 1)
                cell[int(lower) % 8] += lengths[at] * (1 - share)
                cell[int(lower + 1) % 8] += lengths[at] * share
        values.append(np.sqrt(cells / cells.sum()))
    return np.concatenate(values, axis=None)


@given(st.floats(-2, 2), st.floats(-2, 2), st.floats(-1.5, 1.5))
def test_the_flow_is_as_accurate_as_that_of_opencv(right, down, degrees):
    world = texture(160, 120)
    motion = cv2.getRotationMatrix2D((80, 60), degrees, 1) + np.array([[0, 0, right], [0, 0, down]])
    before, after = (each[10:-10, 10:-10].copy() for each in (world, cv2.warpAffine(world, motion, (160, 120))))
    y, x = np.mgrid[10:110, 10:150]
    truth = np.tensordot(motion, [x, y, np.ones_like(x)], 1) - [x, y]
    flow = np.zeros(truth.shape, np.float32)
    refine(polynomials(before), polynomials(after), flow)
    peer = cv2.calcOpticalFlowFarneback(before, after, None, 0.5, 0, 10, 2, 7, 1.5, 0).transpose(2, 0, 1)
    assert np.abs(flow - truth).mean() < np.abs(peer - truth).mean() + 0.02


@given(st.integers(0, 99), st.integers(0, 319), st.integers(0, 239))
def test_histograms_follow_their_definition(seed, x, y):
    random = np.random.default_rng(seed)
    gray = random.integers(0, 256, (240, 320), np.uint8)  # Enough contrast for the integral to wrap around.
    flow = random.normal(random.normal(size=(2, 1, 1)), 0.5, (2, 240, 320)).astype(np.float32)
    integral = np.zeros((241, 321, histograms.BINS), np.uint32)
    histograms.integrate(gray, flow, integral)
    sums = np.zeros((1, histograms.VALUES), np.float32)
    histograms.add_histograms(integral, np.array([[x, y]]), sums)
    assert sums[0] == pytest.approx(defined_histograms(gray, flow, x, y), abs=2e-3)


@pytest.mark.parametrize(("right", "down", "direction"), [(1, 0, 0), (0, 2, 2), (-3, 0, 4), (1, -1, 7), (0, -3, 6)])
def test_shape_and_hof_show_the_motion(right, down, direction):
    found = trajectories(sliding(STEPS + 1, right, down))
    assert found.shape[0] > 100 and found.shape[1] == DIMENSIONS == 426
    steps = np.median(found[:, :30], axis=0).reshape(STEPS, 2)
    assert steps == pytest.approx(np.tile([right, down] / np.hypot(right, down) / STEPS, (STEPS, 1)), abs=0.005)
    periods = found[:, 30:].reshape(len(found), 3, -1)
    hof = periods[..., 32:68].reshape(-1, 9)
    assert np.mean(hof.argmax(1) == direction) > 0.98
    assert np.median(np.linalg.norm(periods[..., :32], axis=2)) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize(
    "frames",
    [sliding(20, 0, 0), sliding(STEPS, 1, 0), sliding(20, 1, 0, height=31), [np.zeros((72, 96), np.uint8)] * 20],
    ids=["still", "short", "small", "blank"],
)
def test_some_footage_has_no_trajectories(frames):
    assert trajectories(frames).shape == (0, DIMENSIONS)


@pytest.mark.parametrize(
    ("steps", "kept"),
    [
        ([1] * 15, 1),
        ([0.3] * 15, 0),
        ([12] * 15, 0),
        ([0] * 14 + [25], 0),
        ([2] * 14 + [25], 1),
        ([1] * 14 + [np.nan], 0),
    ],
    ids=["steady", "still", "wild", "jump", "stumble", "gone"],
)
def test_which_tracks_are_kept(steps, kept):
    points = np.zeros((STEPS + 1, 1, 2), np.float32)
    points[1:, 0, 1] = np.cumsum(steps) / 2
    assert len(describe(points, np.ones((3, 1, histograms.VALUES), np.float32), factor=2)) == kept


def test_straight_edges_and_noise_give_finite_descriptors():
    y, x = np.mgrid[:72, :96]
    stripes = [((x + y + 2 * n) // 8 % 2 * 255).astype(np.uint8) for n in range(20)]
    found = trajectories([*stripes, *np.random.default_rng(0).integers(0, 256, (20, 72, 96), np.uint8)])
    assert len(found) and np.abs(found).max() <= 1


def test_memory_does_not_grow_with_the_shot():
    tracker, held = Tracker(), []
    trajectories(sliding(2, 1, 0))  # Compile first.
    tracemalloc.start()
    try:
        for frame in sliding(240, 1, 0):
            tracker.see(frame)
            held.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert max(held[180:]) < 1.1 * max(held[:60])
