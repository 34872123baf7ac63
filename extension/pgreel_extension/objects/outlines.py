"""Matching the outlines of a flat object. They tell apart words and logos that look alike to the network."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from pgreel_extension.images.marks import Marked, Mask
from pgreel_extension.images.pictures import Picture
from pgreel_extension.objects.views import coverage

Gray = NDArray[Any]
Corners = NDArray[np.float64]
"""The top left and bottom right of a box, as shares of a picture's height and width."""

_PIXELS = 2500
_STRIPS = 5
_LEAST_VISIBLE = 0.65
_LEAST_INTRICACY = 0.025

_SIZES, _REACH = (0.5, 2), 1.3
"""How large the object may be against the box that the network gives, and how far from its center it may extend."""
_ROUGH, _LEAST_ROUGH_FIT = 0.55, 0.3
"""The scale at which a template is first looked for, and the correlation that makes it worth aligning."""
_OVERHANG = 7
"""How many pixels of the rough template may lie outside the picture."""
_STEPS = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 25, 1e-3)
_MOST_STRETCH = 1.5


class Fit(NamedTuple):
    correlation: float
    """Of the template's worst strip."""
    corners: Corners | None


class EdgeTemplate:
    """The edges of an example, in lightness or else in the distance from its own colors (`by_ink`).

    Red lettering is lighter than one background and darker than the next, but on each it is what is reddest.
    """

    def __init__(self, example: Marked, by_ink: bool = False) -> None:
        thing = example.box.cut(example.picture)
        self._inks = _inks(thing, example.seen) if by_ink and example.seen is not None else []
        gray = self._levels(thing)
        if self._inks and example.seen is not None:
            gray[~example.seen] = 255
        edges = _edges(_scaled(gray, math.sqrt(_PIXELS / gray.size)))
        self._weights = cv2.dilate(np.asarray(coverage(example, *edges.shape)), np.ones((3, 3))) / np.float32(255)
        self._edges = edges * self._weights
        self._energies = _by_strip(self._edges**2)
        self._marked = self._energies > 0.2 * self._energies.mean()
        count = np.clip(max(edges.shape) // 7, 13, 40)  # The ends of a long one miss sooner.
        self._rough = [_scaled(self._edges, _ROUGH * size) for size in np.geomspace(*_SIZES, count)]

    @property
    def is_distinctive(self) -> bool:
        """Whether it has corners all over. A few plain lines or curves recur in any footage."""
        strengths = cv2.cornerEigenValsAndVecs(self._edges, 5, 3)[..., :2].clip(1e-6)
        corners = strengths.min(axis=2)
        spread = corners.mean() ** 2 / (corners**2).mean()
        return self._marked.sum() >= _STRIPS - 1 and spread * corners.sum() / strengths.sum() >= _LEAST_INTRICACY

    def fit(self, picture: Picture, corners: Corners) -> Fit:
        """Align the template with what lies in or near a box. A part of it may lie outside the picture."""
        size = np.maximum((corners[1] - corners[0]) * picture.shape[:2], 10)
        scale = math.sqrt(_PIXELS / size.prod())
        center = corners.mean(axis=0) * picture.shape[:2]
        reach = _REACH * np.maximum(size, np.divide(self._edges.shape, scale)) + 8
        start, end = np.maximum(center - reach, 0).astype(int), (center + reach).astype(int)
        part = self._levels(picture[start[0] : end[0], start[1] : end[1]])
        if (place := self._find(part, scale)) is None or (warp := self._align(*place)) is None:
            return Fit(0.0, None)
        edges, flags = place[0], cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
        seen, visible = (
            cv2.warpAffine(each, warp, self._edges.shape[::-1], flags=flags) for each in (edges, np.ones_like(edges))
        )
        seen, energies = seen * self._weights, _by_strip(visible * self._edges**2)
        if energies.sum() <= _LEAST_VISIBLE * self._energies.sum():
            return Fit(0.0, None)
        fits = _by_strip(seen * self._edges) / np.sqrt(energies * _by_strip(seen**2) + 1)
        height, width = self._edges.shape
        points = (np.array([[0, 0, 1], [width, 0, 1], [0, height, 1], [width, height, 1]]) @ warp.T)[:, ::-1]
        points = (start + points / edges.shape * part.shape) / picture.shape[:2]
        counted = self._marked & (energies > self._energies / 2)
        return Fit(float(min(fits[counted], default=0)), np.array([points.min(axis=0), points.max(axis=0)]).clip(0, 1))

    def _levels(self, picture: Picture) -> Gray:
        if not self._inks:
            return cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        return reduce(np.minimum, (cv2.transform(cv2.absdiff(picture, ink), np.ones((1, 3))) for ink in self._inks))

    def _find(self, part: Gray, scale: float) -> tuple[Gray, Gray] | None:
        """The part's edges at the template's own size, and the likeliest center of the object in them."""
        rough, places = _edges(_scaled(part, _ROUGH * scale), _ROUGH), []
        padded = np.pad(rough, _OVERHANG)
        for each in self._rough:
            if each.shape[0] <= padded.shape[0] and each.shape[1] <= padded.shape[1]:
                _, fit, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(padded, each, cv2.TM_CCORR_NORMED))
                places.append((fit * each.size**0.3, fit, (y, x), each.shape))  # A small one fits by chance more often.
        if not places or max(places)[1] < _LEAST_ROUGH_FIT:
            return None
        *_, corner, shape = max(places)
        edges = _edges(_scaled(part, _ROUGH * scale * max(self._edges.shape) / max(shape)))
        return edges, (np.subtract(corner, _OVERHANG) + np.divide(shape, 2)) / rough.shape * edges.shape

    def _align(self, edges: Gray, center: Gray) -> Gray | None:
        """The slight turn, slant and stretch that best take the template to the edges."""
        top, left = center - np.divide(self._edges.shape, 2)
        warp: Gray = np.array([[1, 0, left], [0, 1, top]], np.float32)
        try:
            _, warp = cv2.findTransformECC(self._edges, edges, warp, cv2.MOTION_AFFINE, _STEPS, None, 1)  # type: ignore[call-overload]
        except cv2.error:  # It does not converge.
            return None
        stretches = np.linalg.svd(warp[:, :2], compute_uv=False)
        return warp if all(1 / _MOST_STRETCH < each < _MOST_STRETCH for each in stretches) else None


def best_fit(templates: Sequence[EdgeTemplate], picture: Picture, corners: Corners) -> Fit:
    return max((each.fit(picture, corners) for each in templates), key=lambda fit: fit.correlation)


def _inks(thing: Picture, seen: Mask) -> list[Any]:
    """The one or two colors that most of a cutout's outline has."""
    depth = cv2.distanceTransform(np.pad(seen, 1).view(np.uint8), cv2.DIST_L1, 3)[1:-1, 1:-1]
    rim = thing[depth == min(depth.max(), 2)].astype(np.int16)  # The outermost pixels are blended.
    first = np.median(rim, axis=0)
    others = rim[abs(rim - first).sum(axis=1) > 128]
    inks = [first, np.median(others, axis=0)] if len(others) > len(rim) / 10 else [first]
    return [tuple(ink.tolist()) for ink in inks]


def _scaled(picture: Gray, scale: float) -> Gray:
    size = [max(1, round(scale * side)) for side in picture.shape[::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)


def _edges(picture: Gray, scale: float = 1) -> Gray:
    levels = picture.astype(np.float32)
    return cv2.GaussianBlur(levels, (0, 0), 0.9 * scale) - cv2.GaussianBlur(levels, (0, 0), 2.5 * scale)


def _by_strip(values: Gray) -> Gray:
    """Sums over strips across the longer side, so that a word with one other letter does not fit."""
    line = values.sum(axis=int(np.argmin(values.shape)))
    return np.add.reduceat(line, np.arange(_STRIPS) * len(line) // _STRIPS)
