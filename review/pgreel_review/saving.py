"""Routes that turn hits, stretches or a reel's clips into a file to take away."""

import csv
import secrets
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from pgreel.common.files import written_whole
from pgreel.common.spreadsheets import FORMULA_STARTS
from pgreel.database.access import connect
from pgreel.database.connection import Connection
from pgreel.exchange.clips import clips_of_hits, write_clips
from pgreel.exchange.quotes import clips_of_quotes
from pgreel.media.rendering.style import Style
from pgreel_extension.runtime.errors import InputError
from pgreel_review.answers import as_file
from pgreel_review.scratch import make_room, stored
from pgreel_review.site import Here, Id, Seconds

routes = APIRouter()

MAX_VIDEO_S = 600
MAX_ROWS = 10_000


Clip = tuple[int, float, float]


class Row(BaseModel):
    """A hit or a stretch. A list has the columns that any of its rows has, in this order."""

    rank: int | None = None
    score: float | None = None
    confidence: float | None = None
    shot_id: Id | None = None
    video_id: Id
    collection: str | None = None
    path: str
    start_s: Seconds
    end_s: Seconds
    keyframe_id: Id | None = None
    time_s: Seconds | None = None
    box: list[int] | None = None
    text: str | None = None
    judged_by: str | None = None


class Saving(BaseModel):
    rows: list[Row] = Field(min_length=1, max_length=MAX_ROWS)
    format: Literal["csv", "mp4", "zip", "otio", "fcpxml", "edl"]
    whole: bool = False
    """Keep each row's full length. Otherwise a long take is cut around its match."""
    level: bool = False
    """Bring the clips of an MP4 to one loudness."""
    phrase: str | None = None
    """What the pictures were searched for. It picks the moment of a long take."""
    said: str | None = None
    """What the speech was searched for. Each clip is then the line that matched."""


@routes.post("/files")
def save(site: Here, saving: Saving) -> dict[str, Any]:
    path = make_room(site.folder / "files") / f"pgreel-{secrets.token_hex(4)}.{saving.format}"
    if saving.format == "csv":
        _write_list(saving.rows, path)
        return {"name": path.name}
    with connect(site.dsn) as connection:
        clips = [(row.video_id, row.start_s, row.end_s) for row in saving.rows]
        if saving.said:
            clips = clips_of_quotes(connection, [row.model_dump() for row in saving.rows], saving.said)
        elif not saving.whole and all(row.time_s is not None for row in saving.rows):
            clips = clips_of_hits(connection, saving.rows, saving.phrase)
        length_s = sum(end_s - start_s for _, start_s, end_s in clips)
        if saving.format in ("mp4", "zip") and length_s > MAX_VIDEO_S + 1:
            raise InputError(
                f"these clips last {length_s:,.0f} s, and the page encodes at most {MAX_VIDEO_S} s; "
                "choose fewer, or save a timeline"
            )
        if saving.format == "zip":
            names = {row.video_id: Path(row.path).stem for row in saving.rows}
            return {"name": path.name, "length_s": _write_archive(connection, clips, names, path)}
        style = Style(level=saving.level and saving.format == "mp4")
        return {"name": path.name, "length_s": write_clips(connection, clips, path, style=style)}


@routes.get("/files/{name}")
async def saved_file(site: Here, name: Annotated[str, Field(pattern=r"^pgreel-\w{8}\.\w{3,6}$")]) -> Response:
    return as_file(stored(site.folder / "files" / name, "file"))


def _write_list(rows: list[Row], path: Path) -> None:
    columns = [name for name in Row.model_fields if any(getattr(row, name) is not None for row in rows)]
    # Without the byte order mark, Excel does not read UTF-8.
    with written_whole(path) as unfinished, unfinished.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([columns, *([_cell(getattr(row, name)) for name in columns] for row in rows)])


def _cell(value: Any) -> Any:
    """A box as PostgreSQL writes it. An apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(value, list):
        return "{" + ",".join(map(str, value)) + "}"
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value


def _write_archive(connection: Connection, clips: list[Clip], names: dict[int, str], path: Path) -> float:
    """One MP4 for each clip, named by its place, its video and its start."""
    length_s = 0.0
    with (
        written_whole(path) as unfinished,
        zipfile.ZipFile(unfinished, "w") as archive,
        TemporaryDirectory(prefix=".", dir=path.parent) as folder,
    ):
        for number, clip in enumerate(clips, 1):
            part = Path(folder, f"{number}.mp4")
            length_s += write_clips(connection, [clip], part)
            archive.write(part, f"{number:03}_{names[clip[0]]}_{clip[1]:.1f}s.mp4")
            part.unlink()
    return length_s
