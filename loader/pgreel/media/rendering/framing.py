"""Fitting footage of one shape into a film of another: between bars, or by a crop that follows the action."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from pgreel.media.decoding.frames import fit, resize
from pgreel.media.rendering.clips import Source
from pgreel.media.rendering.style import Size, even
from pgreel_extension.images.bars import inside_bars
from pgreel_extension.images.pictures import Box, Picture
from pgreel_extension.ranking import action

Render = Callable[[int, int], Picture]
"""Gives a whole frame at a width and a height."""

_PREVIEW_PIXELS = 480 * 270
_PLACES = 33
"""How many positions of the crop are tried."""
_PAN_COST = 3.0
"""Moving the crop across the whole picture must gain as much as showing all the action in so many steps."""
_STEADY_STEPS = 3
_CLEAR_ACTION = 0.001  # Mean movement apart from the camera, in picture widths a step.
_AIMED_CAMERA = 0.005  # Picture widths a step.
_CUT = 0.3  # Between frames that correlate less, the crop may jump: there is a cut, or the camera whips round.


def between_bars(render: Render, source: Source, size: Size) -> Picture:
    """The whole picture, between black bars if its shape differs."""
    width, height = size
    scale = min(width / source.width, height / source.height)
    inner_width, inner_height = (
        whole if whole - side * scale < 2 else even(side * scale)
        for whole, side in ((width, source.width), (height, source.height))
    )
    top, left = (height - inner_height) // 4 * 2, (width - inner_width) // 4 * 2
    picture = np.zeros((height, width, 3), np.uint8)
    picture[top : top + inner_height, left : left + inner_width] = render(inner_width, inner_height)
    return picture


def needs_crop(source: Source, size: Size) -> bool:
    """Upright footage in a wide film would lose two thirds of its height, so it gets bars instead."""
    is_upright_in_wide = source.width < source.height and size[0] > size[1]
    return abs(source.width * size[1] / (source.height * size[0]) - 1) > 0.01 and not is_upright_in_wide


@dataclass(frozen=True)
class Crop:
    """A window of the film's shape that moves over a clip. Lengths are in the source's pixels."""

    source: Source
    size: Size
    window: tuple[float, float]
    times: NDArray[np.float64]
    corners: NDArray[np.float64]
    """The window's left and top at each time."""

    def cut(self, render: Render, time_s: float) -> Picture:
        left, top = (np.interp(time_s, self.times, along) for along in self.corners.T)
        zoom = self.size[0] / self.window[0]
        whole = render(*(max(1, round(side * min(1, zoom))) for side in (self.source.width, self.source.height)))
        across, down = whole.shape[1] / self.source.width, whole.shape[0] / self.source.height
        # The window moves by fractions of a pixel, or a slow pan over enlarged footage would judder.
        matrix = np.array(
            [[across / zoom, 0, (left + 0.5 / zoom) * across - 0.5], [0, down / zoom, (top + 0.5 / zoom) * down - 0.5]]
        )
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.asarray(
            cv2.warpAffine(whole, matrix, self.size, flags=flags, borderMode=cv2.BORDER_REPLICATE), np.uint8
        )


def follow_action(frames: Iterable[tuple[float, Render]], source: Source, size: Size) -> Crop:
    """Plan the crop of a clip from its frames and their times. It leaves out the footage's own black bars."""
    preview = fit(source.width, source.height, _PREVIEW_PIXELS)
    brightest = np.zeros((preview[1], preview[0], 3), np.uint8)
    meter, before = action.MovementMeter(), None
    times: list[float] = []
    interest, cuts = [], []
    for time_s, render in frames:
        if times and time_s - times[-1] < action.STEP_S:
            continue
        picture = render(*preview)
        np.maximum(brightest, picture, out=brightest)
        gray = np.asarray(cv2.cvtColor(resize(picture, *action.FRAME_SIZE), cv2.COLOR_RGB2GRAY), np.uint8)
        is_cut = before is not None and _is_cut(before, gray)
        if is_cut:
            cuts.append(len(times))
        interest.append(_interest(gray, None if before is None or is_cut else meter.compare(gray, before)))
        times.append(time_s)
        before = gray

    whole = np.array([source.width, source.height], float)
    area: Box = inside_bars(brightest)
    origin, extent = np.array(area[:2]) * whole / preview, np.array(area[2:]) * whole / preview
    window = np.array(size) * (extent / size).min()
    axis = int(np.argmax(extent - window))
    places = origin[axis] + np.linspace(0, extent[axis] - window[axis], _PLACES)
    profiles = np.array(interest).sum(axis=1 + axis)
    gains = profiles @ _shown(profiles.shape[1], places / whole[axis], window[axis] / whole[axis])
    cost = _PAN_COST * (places[1] - places[0]) / whole[axis]
    corners = np.tile(origin, (len(times), 1))
    corners[:, axis] = np.concatenate([_steadied(places[_best_path(shot, cost)]) for shot in np.split(gains, cuts)])
    return Crop(source, size, (window[0], window[1]), np.array(times), corners)


def _is_cut(before: action.Gray, after: action.Gray) -> bool:
    return bool(cv2.matchTemplate(before, after, cv2.TM_CCOEFF_NORMED).item() < _CUT)


def _interest(gray: action.Gray, movement: action.Movement | None) -> action.Field:
    """Where to look, summing to about 1: at what moves, or without that at detail near the middle."""
    detail = action.detail(gray) ** 2
    rows, columns = (np.hanning(length + 2)[1:-1] for length in detail.shape)
    middle = np.outer(rows, columns)
    resting = (detail + detail.mean() + 1e-6) * middle
    resting *= _CLEAR_ACTION * resting.size / resting.sum()
    both = resting / 4
    if movement is not None:
        # Whoever moves the camera keeps the subject near the middle. What moves at the edges is then background.
        aimed = min(1, float(np.linalg.norm(movement.camera)) / _AIMED_CAMERA)
        both = both + movement.own * middle ** (2 * aimed)
    return np.asarray(both / (both.sum() + 0.75 * resting.sum()), np.float32)


def _shown(cells: int, starts: NDArray[np.float64], length: float) -> NDArray[np.float64]:
    """For each cell and each place of the window, how well it is shown: best in the window's middle."""
    offsets = ((np.arange(cells)[:, None] + 0.5) / cells - starts) / length * 2 - 1
    return np.maximum(1 - (offsets / 1.2) ** 2, 0)


def _best_path(gains: NDArray[np.float64], cost: float) -> NDArray[np.intp]:
    """The place at each step that gains most in all, when each place moved costs `cost` (Viterbi)."""
    places = np.arange(_PLACES)
    moving = cost * np.abs(places[:, None] - places)
    total, origins = gains[0], []
    for gain in gains[1:]:
        options = total - moving
        origins.append(options.argmax(axis=1))
        total = options.max(axis=1) + gain
    path = [total.argmax()]
    for origin in reversed(origins):
        path.append(origin[path[-1]])
    return np.array(path[::-1])


def _steadied(path: NDArray[np.float64]) -> NDArray[np.float64]:
    """Smoothed. A pan keeps its speed at both ends, where it would otherwise fall behind its subject."""
    reach = round(3 * _STEADY_STEPS)
    kernel = cv2.getGaussianKernel(2 * reach + 1, _STEADY_STEPS).ravel()
    padded = np.pad(path, reach, "reflect", reflect_type="odd") if len(path) > 1 else path.repeat(len(kernel))
    return np.asarray(np.convolve(padded, kernel, "valid").clip(path.min(), path.max()))
