"""Reading results for printing. Python's types would refuse or alter many of PostgreSQL's values."""

from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.pq import Format
from psycopg.types.string import TextLoader

from pgreel.cli.json_text import Json

_EXACT = {"bool", "int2", "int4", "int8", "oid", "float4", "float8", "numeric", "bytea"}
_TIMES = {"date", "time", "timetz", "timestamp", "timestamptz"}


class _JsonLoader(TextLoader):
    def load(self, data: Buffer) -> Json:
        return Json(str(super().load(data)).strip())


class _TimeLoader(Loader):
    """Python has no infinite dates, none before year 1 or after 9999, and no 24:00."""

    def __init__(self, oid: int, context: Any = None) -> None:
        super().__init__(oid, context)
        usual: Any = psycopg.adapters.get_loader(oid, Format.TEXT)
        self._usual = usual(oid, context)

    def load(self, data: Buffer) -> Any:
        try:
            return self._usual.load(data)
        except (psycopg.DataError, NotImplementedError):
            return bytes(data).decode()


def load_for_printing(cursor: psycopg.Cursor[Any]) -> None:
    """Keep numbers, truth values, bytes, arrays and the usual times. All else comes as the server writes it."""
    special: dict[str, type[Loader]] = {"json": _JsonLoader, "jsonb": _JsonLoader} | dict.fromkeys(_TIMES, _TimeLoader)
    for kind in psycopg.adapters.types:
        if kind.name not in _EXACT:
            cursor.adapters.register_loader(kind.oid, special.get(kind.name, TextLoader))
