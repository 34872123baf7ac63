"""A contact sheet: the rows of a search or a query as pictures, each with its box."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from pgreel.common.files import check_writable
from pgreel.database.connection import Connection
from pgreel.database.outputs import written_output
from pgreel.exchange.captions import caption
from pgreel.exchange.pictures import fitted, pictures_of
from pgreel.exchange.places import Place, places_of
from pgreel_extension.images.drawing import YELLOW
from pgreel_extension.images.pictures import Box, read_picture
from pgreel_extension.runtime.errors import InputError

CELL = (384, 216)
CAPTION_HEIGHT = 24
GAP = 8
MAX_HITS = 1000
BACKGROUND, TEXT, HIT, QUERY = "#16181d", "#e6e6e6", YELLOW, "#35d0ff"


def check_sheet(path: Path, rows: int) -> None:
    if path.suffix.lower() not in (".jpg", ".jpeg", ".png"):
        raise InputError(f"a contact sheet is a .jpg or a .png file; got {path.name}")
    check_writable(path)
    if rows > MAX_HITS:
        raise InputError(f"a contact sheet holds at most {MAX_HITS:,} pictures, not {rows:,}")


def write_sheet(
    connection: Connection,
    rows: Sequence[Any],
    path: Path,
    image: bytes | None = None,
    box: list[int] | None = None,
    force: bool = False,
    area: list[int] | None = None,
) -> None:
    """`rows` are places or named tuples. The query's image, if given, comes first; it shows `area` of its frame."""
    places = rows if all(isinstance(row, Place) for row in rows) else places_of(connection, [r._asdict() for r in rows])
    cells = []
    if image is not None:
        picture = Image.fromarray(read_picture(image))
        cells.append(_cell(fitted(picture, Box(*area or (0, 0, *picture.size)), box, CELL, QUERY), "query", ""))
    for place, picture, when in pictures_of(connection, places, CELL):
        score = "" if place.score is None else f" · {place.score:.3f}"
        cells.append(_cell(picture, f"{place.number}. {Path(place.path).name}", when + score))
    columns = min(max(len(cells), 1), 4 if len(cells) <= 24 else 8)
    step_x, step_y = CELL[0] + GAP, CELL[1] + CAPTION_HEIGHT + GAP
    sheet = Image.new("RGB", (columns * step_x + GAP, -(-len(cells) // columns) * step_y + GAP), BACKGROUND)
    for number, cell in enumerate(cells):
        sheet.paste(cell, (GAP + number % columns * step_x, GAP + number // columns * step_y))
    with written_output(connection, path, force) as unfinished:
        sheet.save(unfinished, quality=88)


def _cell(picture: Image.Image, left: str, right: str) -> Image.Image:
    cell = Image.new("RGB", (CELL[0], CELL[1] + CAPTION_HEIGHT), BACKGROUND)
    cell.paste(picture, ((CELL[0] - picture.width) // 2, (CELL[1] - picture.height) // 2))
    times = caption(right, CELL[0])
    cell.paste(TEXT, (CELL[0] - 2 - times.width, CELL[1] + 4), times)
    cell.paste(TEXT, (2, CELL[1] + 4), caption(left, CELL[0] - 2 * GAP - times.width))
    return cell
