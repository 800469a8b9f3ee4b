"""Lines of CSV to a header and rows, whatever the separator, and whatever stands above them."""

from __future__ import annotations

import csv
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice

from gitbeads.formats.report import ImportReport
from gitbeads.model import limits
from gitbeads.model.text import to_json
from gitbeads.model.types import Value

#: A tab leads, so that a table of one column is not split at its commas.
_SEPARATORS = "\t,;|"
ROWS_ABOVE_HEADER = 30
_LONG_CELL_LINES = 1000
_FORMULA = re.compile(r"'*\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|'*[\t\n]")

Row = tuple[int, list[str]]


@dataclass
class Header:
    line: int
    cells: list[str]
    separator: str
    #: How many of its cells are known names of columns.
    score: int


def inert(cell: str) -> str:
    """A cell that no spreadsheet will take for a formula."""
    return "'" + cell if _FORMULA.match(cell) else cell


def plain(cell: str) -> str:
    cell = cell.strip()
    return (cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell).strip()


def holds_something(cells: list[str]) -> bool:
    """Whether a row is neither empty nor a drawn line."""
    return any(cell.strip("-=:") for cell in cells)


def find_header(
    lines: list[str], score: Callable[[list[str], list[list[str]]], int]
) -> Header | None:
    """The row near the top that scores best, given the rows above it. Of equals, the first."""
    found = []
    for separator in _SEPARATORS:
        above: list[list[str]] = []
        for line, cells in islice(split(lines, 0, separator, ImportReport()), ROWS_ABOVE_HEADER):
            found.append(Header(line, cells, separator, score(cells, above)))
            above.append(cells)
    best = max(found, key=lambda header: (header.score, -header.line), default=None)
    return best if best and best.score else None


def is_inside_cell(lines: list[str], index: int) -> bool:
    """Whether, with some separator, this line carries on a quoted cell of the line above."""
    for separator in _SEPARATORS:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        with suppress(csv.Error):
            ends = (reader.line_num for _ in reader)
            if index and next(end for end in ends if end >= index) > index:
                return True
    return False


def fitted(rows: list[Row], header: Header, report: ImportReport) -> Iterator[Row]:
    """Each row as wide as the header."""
    width = len(header.cells)
    for line, cells in rows:
        if any(cells[width:]):
            report.unreadable(
                line,
                f"{len(cells)} cells, but the header has {width}; "
                f"put quotes round text that holds {header.separator!r}",
            )
        else:
            yield line, [*cells, *[""] * width][:width]


def split(lines: list[str], start: int, separator: str, report: ImportReport) -> Iterator[Row]:
    """Rows that hold something. A stray quote costs its own row, and swallows no other."""
    csv.field_size_limit(limits.IMPORT_LINE_BYTES)
    # Padding after a closing quote is harmless, but the strict reader refuses it.
    padding = re.compile(rf'" +(?={re.escape(separator)}|$)')
    may_span_lines = True
    while start < len(lines):
        end = len(lines) if may_span_lines else start + 1
        for mend in (str, lambda line: padding.sub('"', line)):
            rest = (mend(lines[index]) + "\n" for index in range(start, end))
            reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
            try:
                cells, taken = next(reader), reader.line_num
                break
            except csv.Error:
                pass
        else:
            # To read that far in vain for each bad row would take quadratic time.
            may_span_lines &= reader.line_num < _LONG_CELL_LINES
            cells, taken = _as_typed(lines[start], separator), 1
            if not cells:
                report.unreadable(
                    start + 1, "a quote opens a cell and is not closed at the end of one"
                )
        cells = [plain(cell) for cell in cells]
        if holds_something(cells):
            yield start + 1, cells
        start += taken


def _as_typed(line: str, separator: str) -> list[str]:
    """A row whose quotes are part of its text, as in `"Save" does nothing`; else nothing."""
    cells = line.split(separator)
    return cells if all(cell.count('"') % 2 == 0 for cell in cells) else []


def as_cell(value: Value) -> str:
    """A value of JSON or of a workbook, as a cell of CSV would spell it."""
    if isinstance(value, list):
        items = filter(None, (to_json(v) if isinstance(v, list) else as_cell(v) for v in value))
        return ", ".join(
            '"' + v.replace('"', '""') + '"' if re.search('[,;"]', v) else v for v in items
        )
    if isinstance(value, dict):
        names = (value.get(key) for key in ("username", "displayName", "name", "title"))
        return str(next(filter(None, names), to_json(value) if value else ""))
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, timedelta):
        return f"{round(value.total_seconds() / 60)}m"
    return "" if value is None else str(value).strip()
