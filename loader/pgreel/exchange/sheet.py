"""A contact sheet: the hits of a search as pictures, each with its matching box."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from pgreel.common.files import check_writable, written_whole
from pgreel.database.connection import Connection
from pgreel.database.outputs import spare_footage
from pgreel.formats.timecode import format_clock
from pgreel_extension.images.pictures import Box, read_picture
from pgreel_extension.runtime.errors import InputError

CELL = (384, 216)
CAPTION_HEIGHT = 24
GAP = 8
MAX_HITS = 1000
BACKGROUND, TEXT, HIT, QUERY = "#16181d", "#e6e6e6", "#ffd400", "#35d0ff"


def check_sheet(path: Path, hits: int) -> None:
    if path.suffix.lower() not in (".jpg", ".jpeg", ".png"):
        raise InputError(f"a contact sheet is a .jpg or a .png file; got {path.name}")
    check_writable(path)
    if hits > MAX_HITS:
        raise InputError(f"a contact sheet holds at most {MAX_HITS:,} hits")


def write_sheet(
    connection: Connection, hits: Sequence[Any], path: Path, image: bytes | None = None, box: list[int] | None = None
) -> None:
    """`hits` are rows of reel.hit. The query's image, if given, comes first."""
    spare_footage(connection, path)
    cells = []
    if image is not None:
        picture = Image.fromarray(read_picture(image))
        cells.append(_cell(picture, Box(0, 0, *picture.size), box, QUERY, "query", ""))
    query = "SELECT * FROM reel.keyframes JOIN reel.keyframe_pictures USING (keyframe_id) WHERE keyframe_id = ANY (%s)"
    found = connection.execute(query, [[hit.keyframe_id for hit in hits]], binary=True)
    keyframes = {row.keyframe_id: row for row in found}
    for hit in hits:
        keyframe = keyframes.get(hit.keyframe_id)
        picture = Image.open(io.BytesIO(keyframe.jpeg)) if keyframe else Image.new("RGB", CELL)
        area = Box(*keyframe.area) if keyframe else Box(0, 0, *CELL)
        left, right = f"{hit.rank}. {Path(hit.path).name[:28]}", f"{format_clock(hit.time_s)}   {hit.score:.3f}"
        cells.append(_cell(picture, area, hit.box, HIT, left, right))
    columns = min(max(len(cells), 1), 4 if len(cells) <= 24 else 8)
    step_x, step_y = CELL[0] + GAP, CELL[1] + CAPTION_HEIGHT + GAP
    sheet = Image.new("RGB", (columns * step_x + GAP, -(-len(cells) // columns) * step_y + GAP), BACKGROUND)
    for number, cell in enumerate(cells):
        sheet.paste(cell, (GAP + number % columns * step_x, GAP + number // columns * step_y))
    with written_whole(path) as unfinished:
        sheet.save(unfinished, quality=88)


def _cell(picture: Image.Image, area: Box, box: list[int] | None, color: str, left: str, right: str) -> Image.Image:
    """`picture` shows `area` of a frame, and `box` is in that frame's pixels."""
    scale = min(CELL[0] / picture.width, CELL[1] / picture.height)
    picture = picture.resize((max(1, round(picture.width * scale)), max(1, round(picture.height * scale))))
    if box:
        x, y = picture.width / area.width, picture.height / area.height
        corner = (box[0] - area.x) * x, (box[1] - area.y) * y
        far = corner[0] + box[2] * x, corner[1] + box[3] * y
        ImageDraw.Draw(picture).rectangle([corner, far], outline=color, width=3)
    cell = Image.new("RGB", (CELL[0], CELL[1] + CAPTION_HEIGHT), BACKGROUND)
    cell.paste(picture, ((CELL[0] - picture.width) // 2, (CELL[1] - picture.height) // 2))
    draw, font = ImageDraw.Draw(cell), ImageFont.load_default(14)
    draw.text((2, CELL[1] + 4), " ".join(left.split()), TEXT, font)
    draw.text((CELL[0] - 2, CELL[1] + 4), right, TEXT, font, anchor="ra")
    return cell
