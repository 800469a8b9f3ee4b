"""Prints the rows of the workbook on standard input as JSON. `workbooks.py` runs it as a program.

The library lays a sheet out whole, so one far cell can take gigabytes, and ends the process if it
cannot have them. The arguments are the most bytes and cells to allow, and any sheet to read alone.
"""

import io
import json
import resource
import sys
from collections.abc import Iterator
from contextlib import suppress

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
)

from gitbeads.formats.tables import as_cell
from gitbeads.model.types import Value


def _rows(sheet: CalamineSheet, most: int) -> list[tuple[int, list[str] | None]]:
    """Each that holds something, with its number; None for one that cannot be read."""
    last, width = sheet.end or (-1, 0)
    if (last + 1) * width > most:
        raise MemoryError
    found: list[tuple[int, list[str] | None]] = []
    rows: Iterator[list[Value]] = sheet.iter_rows(preserve_errors=True)
    for number in range(1, last + 2):
        try:
            row = next(rows)
        except (OverflowError, ValueError):
            found.append((number, None))
            continue
        if row.count("") < len(row) and any(
            cells := [as_cell(c.value if isinstance(c, CellError) else c) for c in row]
        ):
            found.append((number, cells))
    return found


def _read(book: CalamineWorkbook, name: str, most: int) -> tuple[Value, Value]:
    """The rows of a sheet, and its cells that span rows of one column."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        ranges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # OpenDocument
        sheet, ranges = book.get_sheet_by_name(name, load_merged_cells=False), []
    # A row starts at the first column that is used.
    used = range((sheet.start or (0, 0))[1], (sheet.end or (0, -1))[1] + 1)
    return _rows(sheet, most), [
        (top + 1, end + 1, used.index(left))
        for (top, left), (end, right) in ranges
        if left == right and left in used
    ]


if __name__ == "__main__":
    most_bytes, most_cells, *wanted = sys.argv[1:]
    for limit, value in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_DATA, int(most_bytes))):
        with suppress(ValueError, OSError):  # it is lower already
            resource.setrlimit(limit, (value, value))
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
        names = [name for name in book.sheet_names if name.strip().casefold() in wanted]
        chosen = names[:1] if wanted else book.sheet_names
        sheets, merged = {}, {}
        for name in chosen:
            sheets[name], merged[name] = _read(book, name, int(most_cells))
        json.dump({"names": book.sheet_names, "sheets": sheets, "merged": merged}, sys.stdout)
    except (CalamineError, OSError) as error:
        json.dump({"error": str(error)}, sys.stdout)
