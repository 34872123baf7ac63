"""Reading topics from a table or from TRECVID's XML."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from pgreel.common.messages import say
from pgreel.formats.markup import is_xml, read_xml
from pgreel.formats.tables import YES_NO, Row, read_table
from pgreel_extension.runtime.errors import InputError

TOPIC_ALIASES = ("topic name", "topic id", "query", "query id", "qid", "tnum")
_COLUMNS = {
    "topic": (*TOPIC_ALIASES, "name"),
    "image": ("file", "file name", "path", "picture", "example", "clip", "src"),
    "phrase": ("text",),
    "x": ("left", "x1", "xmin", "x px"),
    "y": ("top", "y1", "ymin", "y px"),
    "width": ("w", "width px"),
    "height": ("h", "height px"),
    "right": ("x2", "xmax"),
    "bottom": ("y2", "ymax"),
    "box": ("bbox",),
    "mask": ("mask file",),
    "negative": ("is negative",),
    "description": (),
}


@dataclass(frozen=True)
class Example:
    """A file, a phrase or both; with neither it only makes the topic."""

    topic: str
    file: Path | None = None
    phrase: str | None = None
    box: list[int] | None = None
    mask: Path | None = None
    negative: bool = False
    description: str | None = None
    source_shot: str | None = None
    origin: str | None = None
    """The place in a file that asked for it, for messages."""


def topic_key(name: str) -> str:
    """What the spellings of a name share: case aside, trec_eval's files have `red_car` and spreadsheets `9099.0`."""
    name = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
    return re.sub(r"\s", "_", re.sub(r"^(\d+)[.,]0$", r"\1", name))


def read_topics(path: Path, folder: Path) -> list[Example]:
    """The examples that a file lists. The files that it names lie under `folder`."""
    return _from_xml(path, folder) if is_xml(path) else _from_table(path, folder)


def _from_table(path: Path, folder: Path) -> list[Example]:
    examples = []
    spellings: dict[str, Row] = {}
    table = read_table(path, _COLUMNS, ["topic", ("image", "phrase")])
    if table.others and "image" in table and not any(column in table for column in ("x", "box", "mask")):
        say(f"{path} has no columns x, y, width and height, so whole images count. Ignored: {', '.join(table.others)}")
    for row in table:
        topic = row.text("topic")
        first = spellings.setdefault(topic_key(topic), row)
        if first.text("topic") != topic:
            raise row.error(f"topic {topic!r} is {first.text('topic')!r} in line {first.line}; spell both alike")
        if not (row.has("image") or row.has("phrase")):
            raise row.error("it has neither an image nor a phrase")
        example = Example(
            topic,
            _file(folder, row.text("image")) if row.has("image") else None,
            row.text("phrase") if row.has("phrase") else None,
            _box(row),
            _file(folder, row.text("mask")) if row.has("mask") else None,
            row.has("negative") and row.choice("negative", YES_NO),
            row.prose("description") or None,
            origin=f"{path}, line {row.line}",
        )
        examples.append(example)
    return examples


def _box(row: Row) -> list[int] | None:
    if row.has("box"):
        try:
            x, y, width, height = map(float, row.text("box").translate(str.maketrans(",;[](){}", " " * 8)).split())
        except ValueError:
            raise row.error(f"box is {row.text('box')!r}; expected x, y, width, height") from None
    elif any(row.has(column) for column in ("x", "y", "right", "bottom", "width", "height")):
        x, y = row.number("x"), row.number("y")
        # Beside two corners, labeling tools give the width and height of the picture.
        width = row.number("right") - x if "right" in row.table else row.number("width")
        height = row.number("bottom") - y if "bottom" in row.table else row.number("height")
    else:
        return None
    if not all(abs(value) < 1e6 for value in (x, y, width, height)) or min(width, height) <= 1:
        raise row.error(f"the box {x:g},{y:g},{width:g},{height:g} is not x, y, width and height in pixels")
    return [round(x), round(y), round(width), round(height)]


def _from_xml(path: Path, folder: Path) -> list[Example]:
    examples = []
    for element in read_xml(path).iter("videoinstancetopic"):
        if not (topic := element.get("num")):
            raise InputError(f"{path}: a videoInstanceTopic has no num")
        description = element.get("text") or " at ".join(filter(None, map(element.get, ("person", "location"))))
        origin = f"{path}, topic {topic}"
        examples.append(Example(topic, description=description or None, origin=origin))
        for child in (child for child in element if child.tag in ("imageexample", "videoexample")):
            if not (name := child.get("src")):
                raise InputError(f"{origin}: an example has no src")
            mask = _file(folder, child.attrib["mask"]) if child.get("mask") else None
            shot = child.get("shotid") or None
            examples.append(Example(topic, _file(folder, name), mask=mask, source_shot=shot, origin=origin))
    if not examples:
        raise InputError(f"{path} has no videoInstanceTopic")
    return examples


def _file(folder: Path, name: str) -> Path:
    """The file of a name that may have been written on Windows or macOS."""
    names = (name, name.replace("\\", "/"))
    paths = [folder / unicodedata.normalize(form, each) for each in names for form in ("NFC", "NFD")]
    return next((path for path in paths if path.exists()), paths[0])
