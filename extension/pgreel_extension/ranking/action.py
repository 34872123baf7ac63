"""Telling what moves in a picture from the movement of the camera."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from pgreel_extension.ranking.description import FLOW_GRID

Gray = NDArray[np.uint8]
Field = NDArray[np.float32]

FRAME_SIZE = (128, 72)
STEP_S = 0.11
"""The least time between two frames that are compared: every third at 25 fps."""
NOISE = 1.5
"""Where frames differ by fewer gray levels, nothing is taken to move: flow is arbitrary on a plain wall."""
PARALLAX = 0.15
"""Near things shift by about this share of the camera's movement, without moving themselves."""

_CELL = FRAME_SIZE[0] // FLOW_GRID[0]
_CENTERS = (np.stack(np.meshgrid(*map(np.arange, FLOW_GRID)), axis=-1) * _CELL + (_CELL - 1) / 2).astype(np.float32)
_FEWEST_CELLS = 60
_CLEAR_CHANGE = 6.0  # Gray levels.
_MISALIGNMENT = 0.25  # Pixels.
_DOUBTFUL_MISFIT, _HOPELESS_MISFIT = 0.05, (0.65, 0.9)
_WINDOW = cv2.createHanningWindow(FRAME_SIZE, cv2.CV_32F)


class Movement(NamedTuple):
    """How one frame became another. Distances are in picture widths, and fields lie on FLOW_GRID."""

    flow: Field
    camera: Field
    """The camera's shift at the center, as x and y."""
    own: Field
    """How far each cell moved apart from the camera."""


class MovementMeter:
    """Compares gray frames of FRAME_SIZE. For use by one thread."""

    def __init__(self) -> None:
        self._estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._estimator.setFinestScale(1)
        self._estimator.setPatchStride(6)
        self._estimator.setGradientDescentIterations(8)

    def compare(self, before: Gray, after: Gray) -> Movement:
        flow = self._flow(before, after)
        changed = _cells(cv2.absdiff(before, after)) >= NOISE
        flow[~changed] = 0
        if not changed.any():
            return Movement(flow, np.zeros(2, np.float32), np.zeros(changed.shape, np.float32))
        edges = _edges(before)
        fit = _fit(before, after, edges, flow)
        if fit.misfit > _DOUBTFUL_MISFIT:  # Optical flow loses track of a fast camera, so undo its shift first.
            shift, _ = cv2.phaseCorrelate(before.astype(np.float32), after.astype(np.float32), _WINDOW)
            if np.linalg.norm(shift) > _CELL:
                shifted = _warped(after, np.column_stack([np.eye(2), shift]))
                background = self._flow(before, shifted) + np.array(shift, np.float32)
                # A subject that the camera follows stays in place, where only the first flow can find it.
                is_followed = _error(before, after, flow) < _error(before, after, background) - NOISE
                second = _fit(before, after, edges, np.where(is_followed[..., None], flow, background))
                fit = min(fit, second, key=lambda each: each.misfit)
        # If nearly all of the picture is unexplained, the camera was not found, or the light has changed.
        trust = np.float32(np.interp(fit.misfit, _HOPELESS_MISFIT, (1, 0)))
        return Movement(*(each / np.float32(FRAME_SIZE[0]) for each in (flow, fit.camera, trust * fit.own)))

    def _flow(self, before: Gray, after: Gray) -> Field:
        flow = self._estimator.calc(before, after, None)  # type: ignore[call-overload]
        return np.asarray(cv2.resize(flow, FLOW_GRID), np.float32)


class _Fit(NamedTuple):
    camera: Field
    own: Field
    misfit: float
    """The share of the picture's texture that the camera's movement does not explain."""


def _fit(before: Gray, after: Gray, edges: Field, flow: Field) -> _Fit:
    texture = _cells(edges)
    camera = _camera(flow, texture)
    places = cv2.transform(_CENTERS, camera)
    shifts = places - _CENTERS
    in_view = ((places > 0) & (places < np.subtract(FRAME_SIZE, 1))).all(axis=2)
    unexplained = _unexplained(before, _warped(after, camera), edges) * in_view
    apart = np.maximum(_lengths(flow - shifts) - PARALLAX * _lengths(shifts), 0)
    weights = np.minimum(texture, _CLEAR_CHANGE) * in_view
    misfit = float((((apart > 1) * unexplained * weights).sum() + 1e-3) / (weights.sum() + 1e-3))
    return _Fit(shifts.mean(axis=(0, 1)), apart * unexplained, misfit)


def _camera(flow: Field, texture: Field) -> Field:
    """The affine map that most of the textured cells follow."""
    usable = texture >= min(texture.mean() / 2, np.partition(texture.ravel(), -_FEWEST_CELLS)[-_FEWEST_CELLS])
    points, shifts = _CENTERS[usable][::3].copy(), flow[usable][::3]
    shift = np.median(shifts, axis=0)
    tolerance = 0.3 + 0.1 * float(np.hypot(*shift))
    camera, _ = cv2.estimateAffine2D(points, points + shifts, None, cv2.RANSAC, tolerance, 60, 0.95, 3)
    if camera is None or not np.abs(camera[:, :2] - np.eye(2)).max() < 0.3:
        camera = np.column_stack([np.eye(2), shift])
    return np.asarray(camera, np.float32)


def _error(before: Gray, after: Gray, flow: Field) -> Field:
    """For each cell, by how many gray levels a flow fails to explain the change."""
    places = cv2.resize(flow + _CENTERS, FRAME_SIZE)
    moved_back = cv2.remap(after, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(cv2.blur(_cells(cv2.absdiff(before, moved_back)), (3, 3)), np.float32)


def _warped(picture: Gray, camera: Field) -> Gray:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(
        cv2.warpAffine(picture, camera, FRAME_SIZE, flags=flags, borderMode=cv2.BORDER_REPLICATE), np.uint8
    )


def _unexplained(before: Gray, steadied: Gray, edges: Field) -> Field:
    """For each cell, from 0 to 1: how clearly it still differs once the camera's movement is undone."""
    difference = cv2.blur(np.subtract(steadied, before, dtype=np.float32), (2, 2))
    difference -= np.median(difference[::4, ::4])  # A change of exposure.
    levels = _cells(np.abs(difference) - _MISALIGNMENT * edges) - NOISE
    return np.clip(levels / _CLEAR_CHANGE, 0, 1)


def sharpness(picture: Gray) -> float:
    """The strength of the finest detail beside that of coarser detail. It does not depend on contrast."""
    fine = cv2.GaussianBlur(picture.astype(np.float32), (3, 3), 0)
    coarse = cv2.blur(fine, (5, 5))
    return float(cv2.norm(picture - fine) / (cv2.norm(fine - coarse) + 30))


def detail(picture: Gray) -> Field:
    """For each cell, how much texture it has."""
    return _cells(_edges(picture))


def _edges(picture: Gray) -> Field:
    """Gray levels a pixel."""
    across, down = (cv2.Sobel(picture, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    return np.asarray(cv2.magnitude(across, down), np.float32)


def _cells(picture: NDArray[Any]) -> Field:
    return np.asarray(cv2.resize(picture, FLOW_GRID, interpolation=cv2.INTER_AREA), np.float32)


def _lengths(vectors: Field) -> Field:
    return np.hypot(vectors[..., 0], vectors[..., 1])
