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
from typing import TYPE_CHECKING, Any

from pgreel.messages import printable

if TYPE_CHECKING:
    from psycopg import Cursor

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


def print_result(cursor: Cursor[Any], format: Format) -> None:
    print_rows([column.name for column in cursor.description or ()], cursor, format)


def print_rows(columns: Sequence[str], rows: Iterable[Sequence[Any]], format: Format) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A file is UTF-8, and a terminal shows what it can.
        sys.stdout.reconfigure(encoding=None if format is Format.table else "utf-8", errors="backslashreplace")
    if format is Format.table:
        rows = ([_shortened(value) for value in row] for row in rows)
    plain = ([_plain(value) for value in row] for row in rows)
    if format is Format.json:
        keys = [name if name not in columns[:i] else f"{name}_{i + 1}" for i, name in enumerate(columns)]
        print("[" + ",\n ".join(json.dumps(dict(zip(keys, row, strict=True))) for row in plain) + "]")
    elif format is Format.csv:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows([_csv_cell(value) for value in row] for row in plain)
    else:
        _print_table(columns, list(plain))


def _shortened(value: Any) -> Any:
    """An image would fill the screen. A SHA-256 shows whole."""
    return f"\\x{value[:8].hex()}... ({len(value):,} bytes)" if isinstance(value, bytes) and len(value) > 32 else value


def _plain(value: Any) -> Any:
    """The nearest value that JSON can hold."""
    match value:
        case None | bool() | int() | str() | dict():
            return value
        case float() | Decimal() if not math.isfinite(value):
            return json.dumps(float(value))  # NaN or Infinity, as text.
        case Decimal() if value == value.to_integral_value():
            return int(value)
        case float() | Decimal():
            return float(value)
        case list() | tuple():
            return [_plain(item) for item in value]
        case bytes():
            return "\\x" + value.hex()
        case date() | time():
            return value.isoformat()
    return str(value)


def _text(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _csv_cell(value: Any) -> str:
    """A spreadsheet would run text that starts like a formula; a leading apostrophe keeps it text."""
    return "'" + value if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else _text(value)


def _print_table(columns: Sequence[str], rows: list[list[Any]]) -> None:
    """Lay out by hand: Rich's tables take a millisecond a row, and cut long paths short."""
    from rich.cells import cell_len

    def shown(value: Any) -> str:
        if isinstance(value, float):
            return f"{value:.3f}" if value == 0 or abs(value) >= 0.01 else f"{value:.3g}"
        return printable(_text(value))

    lines = [list(columns), *([shown(value) for value in row] for row in rows)]
    widths = [max(map(cell_len, cells)) for cells in zip(*lines, strict=True)]
    numeric = [any(type(row[i]) in (int, float) for row in rows) for i in range(len(columns))]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = [gap + cell if right else cell + gap for cell, gap, right in zip(line, gaps, numeric, strict=True)]
        print("  ".join(cells).rstrip())
