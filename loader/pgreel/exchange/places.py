"""Reading any query's rows as places in videos, by the names of their columns."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pgreel.database.connection import Connection
from pgreel_extension.runtime.errors import InputError

AROUND_S = 2.0
"""A clip of a row that has only one time starts this much before it, and ends this much after it."""

# The columns that name a video, from the most exact to the least, and what each implies.
_LOOKUPS = {
    "keyframe_id": "SELECT keyframe_id AS key, video_id, time_s FROM reel.keyframes WHERE keyframe_id = ANY (%(keys)s)",
    "moment_id": "SELECT moment_id AS key, video_id, start_s, end_s FROM reel.moments WHERE moment_id = ANY (%(keys)s)",
    "shot_id": "SELECT shot_id AS key, video_id, start_s, end_s FROM reel.shots WHERE shot_id = ANY (%(keys)s)",
    "scene_id": "SELECT scene_id AS key, video_id, start_s, end_s FROM reel.scenes WHERE scene_id = ANY (%(keys)s)",
    "video_id": "SELECT video_id AS key, video_id FROM reel.files WHERE video_id = ANY (%(keys)s)",
    "path": """SELECT path AS key, video_id FROM reel.videos WHERE path = ANY (%(keys)s) AND status <> 'failed'
               UNION ALL SELECT path, video_id FROM reel.copies WHERE path = ANY (%(keys)s)""",
}
_VIDEOS = "SELECT video_id, path, coalesce(duration_s, 0) AS duration_s FROM reel.videos WHERE video_id = ANY (%s)"


@dataclass(frozen=True)
class Place:
    number: int
    """The row's `rank`, or else its position from 1."""
    video_id: int
    path: str
    start_s: float
    end_s: float
    has_range: bool
    """False if the row had only one time, or none."""
    time_s: float | None
    keyframe_id: int | None
    box: list[int] | None
    score: float | None
    row: Mapping[str, Any]


def named(columns: Sequence[Any], rows: Iterable[Sequence[Any]]) -> list[dict[str, Any]]:
    """Of columns with the same name, as a join gives them, the first counts."""
    positions = {name: columns.index(name) for name in columns}
    return [{name: row[position] for name, position in positions.items()} for row in rows]


def check_columns(columns: Iterable[str]) -> None:
    if not _LOOKUPS.keys() & (columns := list(columns)):
        raise InputError(
            f"the rows must name a video by one of the columns {', '.join(_LOOKUPS)}, and may have start_s, end_s, "
            f"time_s and box; these have {', '.join(map(str, columns)) or 'no columns'}"
        )


def places_of(connection: Connection, rows: Sequence[Mapping[str, Any]]) -> list[Place]:
    """A row that names no video, as an outer join gives, is left out. One without times stands for the whole video."""
    if rows:
        check_columns(rows[0])
    facts: dict[int, dict[str, Any]] = {}
    for column, query in _LOOKUPS.items():
        keys = {number: key for number, row in enumerate(rows, 1) if (key := _key(row, column, number)) is not None}
        if column == "path":  # Beside an id, a path may have been shortened for display.
            keys = {number: key for number, key in keys.items() if number not in facts}
        found = (
            {row.key: row._asdict() for row in connection.execute(query, {"keys": [*keys.values()]})} if keys else {}
        )
        for number, key in keys.items():
            if key not in found:
                raise InputError(f"row {number}: there is no loaded {column.removesuffix('_id')} {key}")
            if found[key]["video_id"] != facts.get(number, found[key])["video_id"]:
                raise InputError(f"row {number}: its {column} belongs to another video than its other columns")
            facts[number] = found[key] | facts.get(number, {})
    videos = {row.video_id: row for row in connection.execute(_VIDEOS, [[each["video_id"] for each in facts.values()]])}
    return [_place(number, rows[number - 1], each, videos[each["video_id"]]) for number, each in sorted(facts.items())]


def _place(number: int, row: Mapping[str, Any], implied: Mapping[str, Any], video: Any) -> Place:
    start_s, end_s, time_s = (_number(row, column, number) for column in ("start_s", "end_s", "time_s"))
    if start_s is None and end_s is None and time_s is None:
        start_s, end_s = implied.get("start_s"), implied.get("end_s")
    keyframe_id = _key(row, "keyframe_id", number)
    if keyframe_id and start_s is not None and end_s is not None and not start_s <= implied["time_s"] <= end_s:
        # A judged range, or a written word, may take only a part of the time that a keyframe stands for.
        keyframe_id, time_s = None, time_s if time_s and start_s <= time_s <= end_s else None
    elif time_s is None:
        time_s = implied.get("time_s", start_s if end_s is None else end_s if start_s is None else None)
    if start_s is not None and end_s is not None and end_s < start_s:
        raise InputError(f"row {number}: end_s ({end_s:g}) is before start_s ({start_s:g})")
    if has_range := start_s is not None and end_s is not None and start_s < end_s:
        assert start_s is not None and end_s is not None
    elif time_s is None and start_s is None:
        start_s, end_s = 0.0, video.duration_s
    else:
        time_s = (start_s if time_s is None else time_s) or 0.0
        start_s, end_s = time_s - AROUND_S, time_s + AROUND_S
    first_s, last_s = (start_s, end_s) if has_range or time_s is None else (time_s, time_s)
    if video.duration_s and (last_s < 0 or first_s > video.duration_s):
        raise InputError(f"row {number}: {first_s:g} s lies outside {video.path}, which lasts {video.duration_s:.3f} s")
    rank, scores = row.get("rank"), (row.get(name) for name in ("confidence", "score", "h_factor"))
    return Place(
        number=rank if isinstance(rank, int) else number,
        video_id=video.video_id,
        path=row["path"] if isinstance(row.get("path"), str) else video.path,
        start_s=max(0.0, start_s),
        end_s=min(end_s, video.duration_s),
        has_range=has_range,
        time_s=time_s,
        keyframe_id=keyframe_id,
        box=_box(row.get("box"), number),
        score=next((each for each in scores if isinstance(each, float) and not math.isnan(each)), None),
        row=row,
    )


def is_null(value: Any) -> bool:
    """pandas writes NULL as NaN."""
    return value is None or (isinstance(value, float) and math.isnan(value))


def _number(row: Mapping[str, Any], column: str, number: int) -> float | None:
    if is_null(value := row.get(column)):
        return None
    try:
        if math.isfinite(result := float(str(value))):
            return result
    except ValueError:
        pass
    raise InputError(f"row {number}: {column} must be a number; got {str(value)[:40]!r}")


def _key(row: Mapping[str, Any], column: str, number: int) -> Any:
    if column == "path":
        return None if is_null(row.get(column)) else str(row[column])
    if (value := _number(row, column, number)) is not None and not (value.is_integer() and abs(value) < 2**53):
        raise InputError(f"row {number}: {column} must be an id; got {row[column]}")
    return None if value is None else int(value)


def _box(value: Any, number: int) -> list[int] | None:
    if is_null(value):
        return None
    try:
        parts = value.strip("{}[]() ").split(",") if isinstance(value, str) else value
        x, y, width, height = (round(float(part)) for part in parts)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"row {number}: a box is x, y, width, height; got {str(value)[:60]}") from None
    return [x, y, width, height]
