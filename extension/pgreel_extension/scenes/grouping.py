"""Grouping a video's shots into scenes, from its stored descriptors."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from pgreel_extension.color.descriptors import Descriptors
from pgreel_extension.color.layout import layout_distances
from pgreel_extension.color.packs import unpack
from pgreel_extension.color.pyramid import HALVES
from pgreel_extension.runtime.errors import PgreelError
from pgreel_extension.runtime.vectors import read_halfvecs
from pgreel_extension.scenes.links import Evidence, Floats, Rows, linked_scenes

Row = Mapping[str, Any]


def group_shots(keyframes: Sequence[Row], packs: Iterable[bytes] | None, method: str) -> list[tuple[int, int]]:
    """Shot ids with scene numbers, from values of the type reel._scene_keyframe in time order."""
    if not keyframes:
        return []
    shots = {row["shot_id"]: (row["start_s"], row["end_s"]) for row in keyframes}
    places = {shot_id: place for place, shot_id in enumerate(shots)}
    shot_of = np.array([places[row["shot_id"]] for row in keyframes])
    if method == "advanced_color":
        from pgreel_extension.scenes.advanced_color import runs_of_color

        colors: list[list[list[int]]] = [[] for _ in shots]
        for place, row in zip(shot_of, keyframes, strict=True):
            colors[place].append(row["advanced_color"])
        return list(zip(shots, runs_of_color(colors), strict=True))
    starts_s, ends_s = np.array(list(shots.values())).T
    return list(zip(shots, linked_scenes(shot_of, starts_s, ends_s, _evidence(keyframes, packs, method)), strict=True))


def _evidence(keyframes: Sequence[Row], packs: Iterable[bytes] | None, method: str) -> Evidence:
    """The method's measure of whether two keyframes are from one scene.

    The weights and thresholds were chosen on episodes spliced from the development sources of the benchmark.
    """
    by_color = _color_similarity(keyframes, packs) if packs else None
    if method == "object":
        vectors = read_halfvecs(row["embedding"] for row in keyframes)
        if by_color is None:
            return lambda one, other: np.vecdot(vectors[one], vectors[other]) - 0.27
        return lambda one, other: np.vecdot(vectors[one], vectors[other]) + 0.2 * by_color(one, other) - 0.39
    layouts = np.array([row["color_layout"] for row in keyframes])
    if by_color is None:
        return lambda one, other: 0.42 - layout_distances(layouts[one], layouts[other]) / 100
    return lambda one, other: by_color(one, other) - layout_distances(layouts[one], layouts[other]) / 400 - 0.47


def _color_similarity(keyframes: Sequence[Row], packs: Iterable[bytes]) -> Evidence:
    """The cosine of two keyframes' dominant colors, under the kernel of their distance."""
    halves = {each.keyframe_id: each.tiles.take(HALVES) for pack in packs for each in unpack(pack)}
    if lacking := [row["keyframe_id"] for row in keyframes if row["keyframe_id"] not in halves]:
        raise PgreelError(f"keyframe {lacking[0]} has no tiles")
    joined = Descriptors.joined([halves[row["keyframe_id"]] for row in keyframes])
    wholes = Descriptors(*(field.reshape(len(keyframes), -1) for field in joined))
    lengths = np.sqrt(wholes.overlaps(wholes))

    def similarity(one: Rows, other: Rows) -> Floats:
        return wholes.take(one).overlaps(wholes.take(other)) / (lengths[one] * lengths[other])

    return similarity
