"""A sheet of an Excel or OpenDocument workbook as a header and rows."""

from __future__ import annotations

import io
import zipfile
from contextlib import suppress

from python_calamine import CalamineError, CalamineWorkbook

from gitbeads.errors import InvalidInput, LimitExceeded, NotAnExport
from gitbeads.formats import sheets, tables
from gitbeads.formats.report import ImportReport
from gitbeads.model import limits

_MOST_UNPACKED_BYTES = 512 * limits.MIB


def table(
    data: bytes, report: ImportReport, how: sheets.Reading, wanted: str | None
) -> tuple[list[str], list[tables.Row]]:
    """Of the sheet that is `wanted`; else of the one whose header names most fields."""
    found = _sheets(data)
    if wanted is not None:
        names = [name for name in found if name.strip().casefold() == wanted.strip().casefold()]
        if not names:
            raise InvalidInput(f"there is no sheet {wanted!r}", f"Use one of: {', '.join(found)}.")
        found = {names[0]: found[names[0]]}
    headers = {name: _header(rows, how) for name, rows in found.items()}
    usable = [name for name in found if headers[name][0]]
    if not usable:
        raise sheets.no_header(next((" ".join(rows[0][1]) for rows in found.values() if rows), ""))
    best = max(usable, key=lambda name: headers[name][0])
    for other in (name for name in usable if name != best):
        report.notice(
            None, f"the sheet {best!r} was read; for {other!r}, import again with --sheet"
        )
    (_, header), *rows = found[best][headers[best][1] :]
    return header, [row for row in rows if row[1] != header]


def _header(rows: list[tables.Row], how: sheets.Reading) -> tuple[int, int]:
    """The score and the place of the row that looks most like one."""
    top = [cells for _, cells in rows[: tables.ROWS_ABOVE_HEADER]]
    scores = [(how.score(cells, top[:place]), place) for place, cells in enumerate(top)]
    return max(scores, key=lambda scored: scored[0], default=(0, 0))


def _sheets(data: bytes) -> dict[str, list[tables.Row]]:
    with suppress(zipfile.BadZipFile):
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
        if sum(part.file_size for part in parts) > _MOST_UNPACKED_BYTES:
            raise LimitExceeded("the workbook unpacks to more than 512 MiB", "Split it.")
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            return {
                name: [
                    (number, cells)
                    for number, row in enumerate(book.get_sheet_by_name(name).iter_rows(), 1)
                    if any(cells := [*map(tables.as_cell, row)])
                ]
                for name in book.sheet_names
            }
    except (CalamineError, OSError) as error:
        raise NotAnExport(
            f"the file is an archive, or a workbook that cannot be read ({error})",
            "Unpack it, take its password off, or save the sheet as CSV. Nothing was changed.",
        ) from None
