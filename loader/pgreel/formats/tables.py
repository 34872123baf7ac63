"""The reader for every table that users hand in, as people and spreadsheets save them."""

from __future__ import annotations

import csv
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pgreel_extension.runtime.errors import InputError

if TYPE_CHECKING:
    from _csv import Reader

T = TypeVar("T")

MAX_BYTES = 256 * 2**20
MAX_TITLE_LINES = 30
YES_NO = dict.fromkeys(("1", "yes", "y", "true", "t", "x"), True) | dict.fromkeys(("0", "no", "n", "false", "f"), False)

_SEPARATORS = (",", ";", "\t", "|", " ")
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_INVISIBLE = " \t\r\n\0\xa0\u200b\u202f\u3000\ufeff"
_GUARDED_FORMULA = re.compile(r"^'(?=[=+@-])")  # As pgreel's own CSV writes it.
_NUMBER = {
    point: re.compile(rf"[+-]?(\d*|[1-9]\d{{0,2}}([{group} '’]\d{{3}})+)([{point}]\d*)?(e[+-]?\d+)?", re.I | re.A)
    for point, group in (".,", ",.")
}


def simplified(name: str) -> str:
    """A header or keyword without case, spaces and punctuation: `Start (s)` and `start_s` are the same."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def read_bytes(path: Path) -> bytes:
    """A file that a user hands in."""
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes")
    return data


def read_text(path: Path) -> str:
    """A text file that a user hands in, with all line ends as \\n."""
    try:
        return re.sub(r"\r\n?", "\n", read_bytes(path).decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError(f'{path} is not UTF-8 text (byte {error.start}); save a spreadsheet as "CSV UTF-8"') from None


@dataclass
class Table:
    path: Path
    positions: dict[str, int]
    """The columns that are present: the asked ones by their own names, any other by its header."""
    others: list[str]
    """The headers that were not asked for."""
    rows: list[Row] = field(default_factory=list)
    unit: str = "line"
    """What messages count."""

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __contains__(self, column: str) -> bool:
        return column in self.positions

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The marks that some cell can only have used as its decimal point."""
        readings = (_readings(cell) for row in self.rows for cell in row.cells if "," in cell or "." in cell)
        return {mark for reading in readings if len(reading) == 1 for mark in reading}


@dataclass(slots=True)
class Row:
    """One line of data. Reading a value that is empty or malformed raises an error that names the line and value."""

    table: Table = field(repr=False)
    line: int
    cells: list[str]

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.table.path}, {self.table.unit} {self.line}: {problem}")

    def has(self, column: str) -> bool:
        """Whether an optional column is there and filled in; `n/a`, `null` and the like count as empty."""
        return self._cell(column).casefold() not in _MISSING

    def text(self, column: str) -> str:
        if not (value := self._cell(column)):
            raise self.error(f"{column} is empty")
        if _CONTROL.search(value):
            raise self.error(f"{column} is {value!r}, which holds a control character")
        return _GUARDED_FORMULA.sub("", value)

    def prose(self, column: str) -> str:
        """Free text on one line, which may be empty."""
        return " ".join(_CONTROL.sub(" ", self._cell(column)).split())

    def number(self, column: str) -> float:
        return self._number(column, whole=False)

    def integer(self, column: str) -> int:
        value = self._number(column, whole=True)
        if not value.is_integer() or abs(value) > 2**53:
            raise self.error(f"{column} is {self.text(column)!r}; expected a whole number")
        return int(value)

    def choice(self, column: str, meanings: Mapping[str, T]) -> T:
        """The meaning of a keyword, in any letter case. Keys are lower case; `1.0` is the keyword `1`."""
        word = unicodedata.normalize("NFKC", self.text(column)).casefold().replace("−", "-")
        word = re.sub(r"(?<=\d)[.,]0+$|\.$", "", word)
        if word not in meanings:
            raise self.error(f"{column} is {self.text(column)!r}; expected one of {', '.join(meanings)}")
        return meanings[word]

    def _cell(self, column: str) -> str:
        position = self.table.positions.get(column)
        return "" if position is None or position >= len(self.cells) else self.cells[position]

    def _number(self, column: str, whole: bool) -> float:
        text = self.text(column)
        if text.isascii() and text.isdigit() and len(text) < 300:
            return float(text)
        readings = _readings(text)
        if not readings:
            raise self.error(f"{column} is {text!r}; expected a number")
        if len(set(readings.values())) == 1:
            return next(iter(readings.values()))
        marks = self.table.decimal_marks or ({"."} if "." in text and not whole else set())
        if len(marks) != 1:
            low, high = sorted(readings.values())
            raise self.error(f"{column} is {text!r}, which may be {low:g} or {high:g}; write {low:.4f} or {high:g}")
        return readings[next(iter(marks))]


def read_table(
    path: Path,
    columns: Mapping[str, Sequence[str]],
    required: Sequence[str | tuple[str, ...]],
    headerless: Sequence[str] = (),
    also_headerless: Sequence[str] = (),
) -> Table:
    """Read a table with at least one row.

    `columns` maps each name to the other headers that mean it. A tuple in `required` asks for any one of its columns.
    `headerless` names the columns, in order, of a format that has no header; it applies if no header is found.
    `also_headerless` is a variant of that format with another number of columns.
    """
    lines = read_text(path).split("\n")
    names = {simplified(alias): name for name, aliases in columns.items() for alias in (name, *aliases)}
    groups = [(group,) if isinstance(group, str) else group for group in required]
    start, separator, header = _find_header(lines, names)
    found = [names.get(simplified(cell)) for cell in header]
    if lacking := [group for group in groups if not set(group) & set(found)]:
        if not (layout := _find_data(lines, [each for each in (headerless, also_headerless) if each])):
            raise InputError(_no_header(path, lines, start, lacking))
        start, separator, header = layout
        found = list(header)
    else:
        start += 1

    table = Table(path, {}, [cell for cell, name in zip(header, found, strict=True) if cell and name is None])
    for position, (cell, name) in enumerate(zip(header, found, strict=True)):
        first = table.positions.setdefault(name or cell, position)
        if name and first != position:
            if (simplified(cell) == simplified(name)) == (simplified(header[first]) == simplified(name)):
                raise InputError(f"{path}, line {start}: both {header[first]!r} and {cell!r} give {name}; keep one")
            if simplified(cell) == simplified(name):  # The column's own name outranks another word for it.
                table.positions[name] = position

    reader = _reader(lines[start:], separator)
    line = start + 1
    try:
        for raw in reader:
            row = Row(table, line, _cleaned(raw))
            line = start + reader.line_num + 1
            if not row.cells or row.cells == header or _is_remark(row.cells):
                continue
            if len(row.cells) > len(header):
                raise row.error(f"{len(row.cells)} values, but {len(header)} columns; quote any with {separator!r}")
            if line > row.line + 1 and raw[-1].endswith("\n") and line > len(lines):
                raise row.error("a quotation mark is left open")
            table.rows.append(row)
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}; is a quotation mark left open?") from None
    if not table.rows:
        raise InputError(f"{path} has a header but no rows")
    return table


def _find_header(lines: list[str], names: Mapping[str, str]) -> tuple[int, str, list[str]]:
    """The first line and separator that give the most known columns."""
    splits = (
        (index, separator, _split(line, separator))
        for index, line in enumerate(lines[:MAX_TITLE_LINES])
        for separator in _SEPARATORS
    )

    def known(split: tuple[int, str, list[str]]) -> int:
        found = [names[key] for key in map(simplified, split[2]) if key in names]
        is_prose = split[1] == " " and len(found) < len(split[2])
        return 0 if is_prose else len(set(found))

    return max(splits, key=known)


def _find_data(lines: list[str], layouts: list[Sequence[str]]) -> tuple[int, str, list[str]] | None:
    """Where the rows start, their separator, and the layout that most lines have. A row has a digit somewhere."""
    starts: dict[tuple[str, int], list[int]] = defaultdict(list)
    by_width = {len(layout): list(layout) for layout in layouts}
    for index, line in enumerate(lines[:MAX_TITLE_LINES]):
        for separator in _SEPARATORS:
            cells = _split(line, separator)
            if len(cells) in by_width and not _is_remark(cells) and re.search(r"\d", line):
                starts[separator, len(cells)].append(index)
    if not starts:
        return None
    # Among equals, the later one wins, since a title above the rows may have as many words.
    separator, width = max(starts, key=lambda each: (len(starts[each]), starts[each][0]))
    return starts[separator, width][0], separator, by_width[width]


def _no_header(path: Path, lines: list[str], start: int, lacking: list[tuple[str, ...]]) -> str:
    if not any(line.strip() for line in lines):
        return f"{path} is empty"
    wanted = ", ".join(" or ".join(group) for group in lacking)
    return f"{path} has no column for {wanted}; line {start + 1} is {lines[start][:200]!r}"


def _reader(lines: list[str], separator: str) -> Reader:
    if separator == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    return csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)


def _split(line: str, separator: str) -> list[str]:
    try:
        return _cleaned(next(_reader([line], separator), []))
    except csv.Error:
        return []


def _cleaned(raw: list[str]) -> list[str]:
    cells = [unicodedata.normalize("NFC", cell).strip(_INVISIBLE) for cell in raw]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _is_remark(cells: list[str]) -> bool:
    """A comment, or a code fence. A value such as `#1` in a full row is data."""
    return cells[0] == "#" or cells[0].startswith(("# ", "```")) or (len(cells) == 1 and cells[0].startswith("#"))


def _readings(text: str) -> dict[str, float]:
    """The value of a number under each decimal mark that can explain it."""
    text = unicodedata.normalize("NFKC", text).replace("−", "-")
    readings = {}
    for point, pattern in _NUMBER.items():
        if pattern.fullmatch(text) and re.match(r"[^eE]*\d", text):
            value = float(re.sub(rf"[^\deE+{point}-]", "", text).replace(",", "."))
            if math.isfinite(value):
                readings[point] = value
    return readings
