"""A sheet of an Excel or OpenDocument workbook as a header and rows."""

from __future__ import annotations

import io
import json
import subprocess
import sys
import zipfile
from contextlib import suppress
from itertools import pairwise

from gitbeads.errors import InvalidInput, LimitExceeded, NotAnExport
from gitbeads.formats import columns, sheets, tables
from gitbeads.formats.layout import Layout, Table
from gitbeads.formats.report import ImportReport
from gitbeads.model import limits

_MOST_UNPACKED_BYTES = 512 * limits.MIB
#: What a sheet may take whatever its size. A larger file may take more, in proportion.
_BYTES, _CELLS = 400 * limits.MIB, 5_000_000

#: Of each merged cell: its first line, its last line and its column.
_Merged = list[tuple[int, int, int]]


def table(data: bytes, report: ImportReport, how: sheets.Reading, wanted: str | None) -> Table:
    """Of the sheet that is `wanted`; else of the one whose header names most fields."""
    read, merged = _sheets(data, wanted)
    found = {name: [(n, cells) for n, cells in rows if cells] for name, rows in read.items()}
    headers = {name: _header(rows, how) for name, rows in found.items()}
    usable = [name for name in found if headers[name][0]]
    if not usable:
        raise sheets.no_header(next((" ".join(rows[0][1]) for rows in found.values() if rows), ""))
    best = max(usable, key=lambda name: headers[name][0])
    for other in (name for name in usable if name != best):
        report.notice(
            None, f"the sheet {best!r} was read; for {other!r}, import again with --sheet"
        )
    for line in (line for line, cells in read[best] if not cells):
        report.unreadable(line, "a cell holds a time that is out of range")
    rows, (score, top) = found[best], headers[best]
    _fill_down(rows[top + 1 :], merged[best], columns.names(rows[top][1], how.mapping))
    after_gap = {line for (before, _), (line, _) in pairwise(read[best]) if line > before + 1}
    layout = Layout(tables.Header(*rows[top], ",", score), how.mapping, report)
    return layout.table(rows[:top], rows[top + 1 :], after_gap, {})


def _fill_down(rows: list[tables.Row], merged: _Merged, names: dict[int, str]) -> None:
    """A cell that is merged over several rows counts for each, unless it says which issue it is."""
    ends = {(first, place): last for first, last, place in merged}
    for place in {place for _, place in ends if names.get(place) not in ("title", "id")}:
        text, last = "", 0
        for line, cells in rows:
            if (line, place) in ends:
                text, last = cells[place], ends[line, place]
            elif line <= last:
                cells[place] = text


def _header(rows: list[tables.Row], how: sheets.Reading) -> tuple[int, int]:
    """The score and the place of the row that looks most like one."""
    top = [cells for _, cells in rows[: tables.ROWS_ABOVE_HEADER]]
    scores = [(how.score(cells, top[:place]), place) for place, cells in enumerate(top)]
    return max(scores, key=lambda scored: scored[0], default=(0, 0))


def _sheets(
    data: bytes, wanted: str | None
) -> tuple[dict[str, list[tables.Row]], dict[str, _Merged]]:
    size = len(data)
    with suppress(zipfile.BadZipFile):
        size = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
    if size > _MOST_UNPACKED_BYTES:
        raise LimitExceeded("the workbook unpacks to more than 512 MiB", "Split it.")
    command = [sys.executable, "-P", "-m", "gitbeads.formats.cells"]
    command += [str(_BYTES + 30 * size), str(_CELLS + size)]
    command += [] if wanted is None else [wanted.strip().casefold().replace("\0", "")]
    done = subprocess.run(command, input=data, capture_output=True)
    if b"memory" in done.stderr.lower() or done.stdout.startswith(b'{"error": "Cell limit'):
        raise LimitExceeded(
            "a sheet spans millions of empty cells, so one cell lies far from the rest",
            "Ctrl+End goes to it. Delete it, or name another sheet with --sheet, or save as CSV.",
        )
    answer = json.loads('{"error": "it is damaged"}' if done.returncode else done.stdout)
    if "error" in answer:
        raise NotAnExport(
            f"the file is an archive, or a workbook that cannot be read ({answer['error']})",
            "Unpack it, take its password off, or save the sheet as CSV. Nothing was changed.",
        )
    if wanted is not None and not answer["sheets"]:
        names = ", ".join(answer["names"])
        raise InvalidInput(f"there is no sheet {wanted!r}", f"Use one of: {names}.")
    return answer["sheets"], answer["merged"]
