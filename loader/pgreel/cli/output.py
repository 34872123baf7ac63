"""Printing rows as a table, CSV or JSON."""

from __future__ import annotations

import csv
import io
import json
import math
import sys
from collections.abc import Iterable, Sequence
from datetime import date, time
from decimal import Decimal
from enum import StrEnum
from itertools import chain
from typing import TYPE_CHECKING, Any, TextIO

from pgreel.cli.json_text import Json
from pgreel.common.messages import printable
from pgreel.common.spreadsheets import FORMULA_STARTS

if TYPE_CHECKING:
    from psycopg import Cursor


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


def print_result(cursor: Cursor[Any], format: Format) -> None:
    from pgreel.cli.printed_types import load_for_printing

    load_for_printing(cursor)
    print_rows([column.name for column in cursor.description or ()], cursor, format)


def fetch_for_printing(cursor: Cursor[Any]) -> list[Any]:
    """The rows as `print_result` reads them, for a caller that also needs them afterwards."""
    from pgreel.cli.printed_types import load_for_printing

    load_for_printing(cursor)
    return cursor.fetchall()


def print_rows(columns: Sequence[str], rows: Iterable[Sequence[Any]], format: Format) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A file is UTF-8, and a terminal shows what it can.
        sys.stdout.reconfigure(encoding=None if format is Format.table else "utf-8", errors="backslashreplace")
    if format is Format.json:
        keys = [_json(key) for key in _distinct(columns)]
        objects = (", ".join(f"{key}: {_json(value)}" for key, value in zip(keys, row, strict=True)) for row in rows)
        print("[" + ",\n ".join("{" + each + "}" for each in objects) + "]")
    elif format is Format.csv:
        write_csv(sys.stdout, columns, rows)
    else:
        _print_table(columns, list(rows))


def write_csv(file: TextIO, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    csv.writer(file, lineterminator="\n").writerows(map(_csv_cell, row) for row in chain([columns], rows))


def _distinct(columns: Sequence[str]) -> list[str]:
    """A repeated name gets its position appended."""
    keys: list[str] = []
    for position, key in enumerate(columns, 1):
        while key in keys or (key != columns[position - 1] and key in columns):
            key += f"_{position}"
        keys.append(key)
    return keys


def _is_number(value: Any) -> bool:
    return type(value) in (int, Decimal) or isinstance(value, float)


def _is_finite_number(value: Any) -> bool:
    return value.is_finite() if isinstance(value, Decimal) else _is_number(value) and math.isfinite(value)


def _text(value: Any) -> str:
    match value:
        case None:
            return ""
        case Decimal():
            return f"{value:f}"
        case bool() | float() | dict():
            return json.dumps(value, ensure_ascii=False)
        case list() | tuple():
            return "[" + ", ".join(map(_json, value)) + "]"
        case bytes():
            return "\\x" + value.hex()
        case date() | time():
            return value.isoformat()
    return str(value)


def _json(value: Any) -> str:
    """JSON has no NaN or Infinity, so they are text."""
    if value is None:
        return "null"
    is_json = isinstance(value, Json | bool | dict | list | tuple) or _is_finite_number(value)
    return _text(value) if is_json else json.dumps(_text(value), ensure_ascii=False)


def _csv_cell(value: Any) -> str:
    """A spreadsheet would run text that starts like a formula; a leading apostrophe keeps it text."""
    text = _text(value)
    return "'" + text if text.startswith(FORMULA_STARTS) and not (_is_number(value) or type(value) is Json) else text


def _table_cell(value: Any) -> str:
    if isinstance(value, bytes) and len(value) > 32:  # An image would fill the screen. A SHA-256 shows whole.
        return f"\\x{value[:8].hex()}... ({len(value):,} bytes)"
    text = printable(_text(value))
    if _is_finite_number(value) and (isinstance(value, float) or len(text.partition(".")[2]) > 3):
        return f"{value:.3f}" if value == 0 or abs(value) >= 0.01 else f"{value:.3g}"
    return text


def _print_table(columns: Sequence[str], rows: list[Sequence[Any]]) -> None:
    """Lay out by hand: Rich's tables take a millisecond a row, and cut long paths short."""
    from rich.cells import cell_len

    lines = [[_table_cell(value) for value in row] for row in (columns, *rows)]
    widths = [max(map(cell_len, cells)) for cells in zip(*lines, strict=True)]
    numeric = [any(_is_number(row[i]) for row in rows) for i in range(len(columns))]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = [gap + cell if right else cell + gap for cell, gap, right in zip(line, gaps, numeric, strict=True)]
        print("  ".join(cells).rstrip())
