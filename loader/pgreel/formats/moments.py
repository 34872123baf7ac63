"""Reading moments whose features or labels were computed elsewhere, from a table or from NumPy arrays."""

import re
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pgreel.formats.tables import YES_NO, Row, Table, read_table, simplified
from pgreel.formats.times import read_seconds
from pgreel.media.rendering.clips import Source
from pgreel_extension.ranking.context import unit_rows
from pgreel_extension.runtime.errors import InputError

MAX_BYTES = 4 * 2**30
MAX_VALUE = 1e12
COLUMNS = {
    "video": ("file", "file name", "path", "video name"),
    "start_s": ("start", "start time", "in"),
    "end_s": ("end", "end time", "out"),
    "label": ("highlight", "match", "keep"),
}
_NOT_FEATURES = re.compile(r"(moment|video)?id|unnamed\d*|index|kept")
"""Columns of numbers that exports add."""
_NUMERIC = re.compile(r"[-+−]?[.,]?\d[-+\d.,\seE]*")
_LABELS = {word: float(yes) for word, yes in YES_NO.items()} | {"-1": -1.0, "+1": 1.0}
_Find = Callable[[str], Source | None]


@dataclass(frozen=True)
class GivenMoments:
    videos: list[str]
    ranges: NDArray[np.float64]
    """The start and end of each moment."""
    labels: list[bool | None] | None
    features: NDArray[np.float32] | None
    feature_names: list[str]


def read_moments(path: Path, normalize: bool = False, find: _Find = lambda name: None) -> GivenMoments:
    """`find` gives the loaded video of a name, whose frame rate a timecode needs.

    Features come in the order of their names, so files agree however their columns are arranged.
    """
    videos, ranges, labels, blocks = _read_arrays(path) if path.suffix.lower() == ".npz" else _read_rows(path, find)
    if labels is None and not blocks:
        raise InputError(
            f"{path} has neither a column `label` nor features; kept ranges go to: pgreel highlights match --timeline"
        )
    names, features = sorted(blocks, key=simplified), None
    if blocks:
        for name in names:
            if len(wrong := np.flatnonzero(~(np.abs(blocks[name]) <= np.float32(MAX_VALUE)).all(axis=1))):
                place = _place(videos, ranges, wrong[0])
                raise InputError(f"{path}: {name} of {place} is missing, or is not within ±{MAX_VALUE:g}")
        # Arrays are normalized one by one, and the columns of a table together.
        apart = normalize and all(block.shape[1] > 1 for block in blocks.values())
        features = np.hstack([unit_rows(blocks[name]) if apart else blocks[name] for name in names])
        features = unit_rows(features) if normalize and not apart else features

    seen = set()
    for number, (video, (start_s, end_s)) in enumerate(zip(videos, ranges.tolist(), strict=True)):
        if not 0 <= start_s < end_s < 1e9:
            raise InputError(f"{path}: {_place(videos, ranges, number)} must start at 0 or later, and before its end")
        if (video, start_s, end_s) in seen:
            raise InputError(f"{path}: {_place(videos, ranges, number)} is given twice")
        seen.add((video, start_s, end_s))
    return GivenMoments(videos, ranges, None if labels is None else _meanings(labels), features, names)


def _place(videos: list[str], ranges: NDArray[np.float64], number: int) -> str:
    return f"the moment from {ranges[number, 0]:g} to {ranges[number, 1]:g} s of {videos[number]!r}"


def _meanings(labels: NDArray[np.float64]) -> list[bool | None]:
    """1 is a highlight and 0 is not. In a file that has -1, that is not a highlight, and 0 is undecided."""
    left_out = -1 if (labels == -1).any() else 0
    return [{1: True, left_out: False}.get(label) for label in labels.tolist()]


_Read = tuple[list[str], NDArray[np.float64], NDArray[np.float64] | None, dict[str, NDArray[np.float32]]]


def _read_rows(path: Path, find: _Find) -> _Read:
    table = read_table(path, COLUMNS, required=["video", "start_s", "end_s"])
    names = [name for name in table.others if _is_feature(table, name)]
    if len(set(names)) < len(names):
        raise InputError(f"{path} has two columns named {max(names, key=names.count)!r}")
    ranges = np.array([(_time(row, "start_s", find), _time(row, "end_s", find)) for row in table])
    labels = None
    if "label" in table:
        labels = np.array([row.choice("label", _LABELS) if row.has("label") else np.nan for row in table])
    values = _single(_numbers(table, names))
    return [row.text("video") for row in table], ranges, labels, {name: values[:, [n]] for n, name in enumerate(names)}


def _is_feature(table: Table, name: str) -> bool:
    holds_numbers = any(row.has(name) and _NUMERIC.fullmatch(row.text(name)) for row in table)
    return holds_numbers and not _NOT_FEATURES.fullmatch(simplified(name))


def _time(row: Row, column: str, find: _Find) -> float:
    return read_seconds(row, column, lambda: find(row.text("video")))


def _numbers(table: Table, names: list[str]) -> NDArray[np.float64]:
    positions = [table.positions[name] for name in names]
    try:  # Plain numbers, as programs write them, are read some 30 times faster this way.
        return np.array([[row.cells[position] for position in positions] for row in table], np.float64)
    except (ValueError, IndexError):
        return np.array([[row.number(name) for name in names] for row in table])


def _single(values: NDArray[Any]) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):  # What overflows is reported with its moment.
        return values.astype(np.float32, copy=False)


def _read_arrays(path: Path) -> _Read:
    try:
        with zipfile.ZipFile(path) as archive:
            if (size := sum(member.file_size for member in archive.infolist())) > MAX_BYTES:
                raise InputError(f"{path} holds {size:,} bytes; the limit is {MAX_BYTES:,}. Import it in parts")
        with np.load(path) as stored:
            arrays = {name: np.asarray(stored[name]) for name in stored.files}
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, MemoryError) as error:
        raise InputError(f"{path} is not an .npz file of numbers and strings: {error}") from None
    if lacking := [name for name in ("video", "start_s", "end_s") if name not in arrays]:
        raise InputError(f"{path} has no array {', '.join(lacking)}; it has {', '.join(arrays) or 'none'}")

    count = arrays["video"].size
    for name, array in arrays.items():
        if not array.size or array.shape[:1] != (count,) or array.ndim > (1 if name in COLUMNS else 2):
            raise InputError(f"{path}: {name} has the shape {array.shape}; expected a row for each of {count} moments")
        if array.dtype.kind not in ("iuU" if name == "video" else "biuf"):
            raise InputError(
                f"{path}: {name} holds {array.dtype}; expected {'strings' if name == 'video' else 'numbers'}"
            )
    videos = [str(video) for video in arrays.pop("video").tolist()]
    if wrong := [video for video in videos if not video or not video.isprintable()]:
        raise InputError(f"{path}: {wrong[0]!r} cannot be the name of a video")
    ranges = np.column_stack([arrays.pop("start_s"), arrays.pop("end_s")]).astype(np.float64)
    labels = arrays.pop("label").astype(np.float64) if "label" in arrays else None
    if labels is not None and len(odd := labels[~np.isin(labels, (-1, 0, 1)) & ~np.isnan(labels)]):
        raise InputError(f"{path}: a label is {odd[0]:g}; expected 1, 0, -1 or NaN")
    return videos, ranges, labels, {name: _single(array).reshape(count, -1) for name, array in arrays.items()}
