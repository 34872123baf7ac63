"""Displaying rows as pictures in a notebook."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import psycopg
from PIL import Image
from psycopg.rows import namedtuple_row

from pgreel.client import connecting
from pgreel.database.connection import Connection
from pgreel.exchange.pages import render
from pgreel.exchange.pictures import pictures_of
from pgreel.exchange.places import is_null, named, places_of
from pgreel_extension.images.pictures import read_picture
from pgreel_extension.runtime.errors import InputError

SIZE = (320, 240)
_IN_THE_PICTURE = {"rank", "path", "collection", "start_s", "end_s", "time_s", "box"}


@dataclass
class Gallery:
    """What `show` displays. `pictures` are PIL images, with their boxes drawn."""

    pictures: list[Image.Image]
    captions: list[list[str]]
    has_more: bool
    _shown_in: int | None = field(default=None, init=False)

    def __repr__(self) -> str:
        return f"<pgreel: {len(self.pictures)} picture(s), which a notebook displays>"

    def _repr_html_(self) -> str:
        return render("gallery.html", figures=list(zip(self.pictures, self.captions, strict=True)), more=self.has_more)

    def _ipython_display_(self) -> None:
        """Once a cell: `show` displays it, and IPython would do so again if that call is the cell's last line."""
        from IPython import get_ipython
        from IPython.display import display

        if self._shown_in != (cell := get_ipython().execution_count):
            self._shown_in = cell
            display({"text/html": self._repr_html_(), "text/plain": repr(self)}, raw=True)


def show(rows: Any, connection: Any = None, *, limit: int = 48) -> Gallery:
    """Display a picture of each row, with its `box` drawn, and its other columns below it.

    `rows` is a cursor, a SQLAlchemy result, a DataFrame, or named tuples or dictionaries. Each row names a video by
    video_id, path, shot_id or keyframe_id, and may have start_s, end_s or time_s; or else it holds an image.
    `connection` is a connection, an engine or a DSN. The default is the cursor's, or the database last connected to.
    """
    if limit < 1:
        raise InputError(f"limit is a number of pictures; got {limit}")
    records = _records(rows, limit + 1)
    records, has_more = records[:limit], len(records) > limit
    if connection is None and isinstance(rows, psycopg.Cursor) and not rows.connection.closed:
        connection = rows.connection
    if any(map(_image_in, records)):
        figures = [(_thumbnail(image), _details(record)) for record in records if (image := _image_in(record))]
    else:
        figures = _figures(records, connection) if records else []
    gallery = Gallery([picture for picture, _ in figures], [caption for _, caption in figures], has_more)
    if "IPython" in sys.modules and sys.modules["IPython"].get_ipython():
        gallery._ipython_display_()
    return gallery


def _records(rows: Any, count: int) -> list[Mapping[str, Any]]:
    if hasattr(rows, "to_frame"):  # One row of a DataFrame, or one column.
        rows = rows.to_frame() if isinstance(rows.name, str) else rows.to_frame().T
    if hasattr(rows, "itertuples"):
        frame = rows.head(count)
        if any(name and name not in frame.columns for name in frame.index.names):  # As after groupby.
            frame = frame.reset_index(allow_duplicates=True)
        return [*named(list(frame.columns), frame.astype(object).where(frame.notna(), None).itertuples(False, None))]
    if hasattr(rows, "_asdict") or isinstance(rows, Mapping):
        rows = [rows]
    if isinstance(rows, str | bytes) or not isinstance(rows, Iterable):
        raise InputError(
            f"show takes the rows of a query, as in show(connection.execute(query)); got {type(rows).__name__}"
        )
    columns = [column.name for column in rows.description or ()] if isinstance(rows, psycopg.Cursor) else None
    records = []
    for row in islice(rows, count):
        if isinstance(row, Mapping):
            records.append(row)
        elif names := columns or getattr(row, "_fields", None):
            records += named(names, [row])
        else:
            raise InputError("show needs rows with column names: a cursor, a DataFrame, named tuples or dictionaries")
    return records


def _figures(records: list[Mapping[str, Any]], source: Any) -> list[tuple[Image.Image, list[str]]]:
    with _connected(source) as connection:
        row_factory, connection.row_factory = connection.row_factory, namedtuple_row
        try:
            return [
                (picture, [f"{place.number}. {Path(place.path).name}", when, *_details(place.row)])
                for place, picture, when in pictures_of(connection, places_of(connection, records), SIZE)
            ]
        finally:
            connection.row_factory = row_factory


def _connected(source: Any) -> Any:
    if source is None or isinstance(source, str):
        dsn = connecting.latest_dsn if source is None else source
        return connecting.connect() if dsn is None else connecting.open_client(dsn)
    if isinstance(source, psycopg.Connection):
        return nullcontext(source)
    return _borrowed(source.engine)


@contextmanager
def _borrowed(engine: Any) -> Iterator[Connection]:
    with engine.connect() as connection:
        yield connection.connection.driver_connection


def _image_in(record: Mapping[str, Any]) -> bytes | None:
    """The first JPEG or PNG among a row's values, such as reel.crop_box returns."""
    images = (
        each for each in record.values() if isinstance(each, bytes) and each.startswith((b"\xff\xd8\xff", b"\x89PNG"))
    )
    return next(images, None)


def _thumbnail(image: bytes) -> Image.Image:
    picture = Image.fromarray(read_picture(image))
    picture.thumbnail(SIZE)
    return picture


def _details(record: Mapping[str, Any]) -> list[str]:
    """The columns that the picture and its first lines do not show."""
    shown = [
        f"{name} {round(value, 3) if isinstance(value, float) else value}"[:120]
        for name, value in record.items()
        if name not in _IN_THE_PICTURE
        and not is_null(value)
        and not isinstance(value, bytes)
        and (name == "keyframe_id" or not str(name).endswith("_id"))
    ]
    return [" · ".join(shown)] if shown else []
