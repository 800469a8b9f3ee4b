"""Reading a table, whether it comes as CSV, as cells or as objects."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from gitbeads.errors import InvalidInput, LimitExceeded, NotAnExport
from gitbeads.formats import columns, decoding, pages, tables
from gitbeads.formats.dialects import Incoming
from gitbeads.formats.layout import Layout
from gitbeads.formats.report import ImportReport
from gitbeads.formats.rows import Sheet
from gitbeads.model.text import one_line
from gitbeads.model.types import Document

#: The columns whose words `--map` can give a meaning.
_WORDED = ("status", "column", "priority", "issue_type")
_MOST_KEYS = 500


@dataclass(frozen=True)
class Reading:
    """What a table cannot say for itself."""

    #: Starts the ids of rows that come without one.
    prefix: str = "bead"
    date_order: str | None = None
    #: Renames columns, and words in the columns of status, priority and type.
    mapping: Mapping[str, str] = field(default_factory=dict)

    def score(self, cells: list[str], above: list[list[str]]) -> int:
        return columns.score(columns.renamed(cells, self.mapping), above)


def no_header(first: str) -> NotAnExport:
    return NotAnExport(
        f"no row near the top names a column of titles (the first is {one_line(first, 80)!r})",
        "Give the table a header, with `title` or `summary` in it, or name that column "
        "with `--map 'COLUMN=title'`. Nothing was changed.",
    )


def read(data: bytes, report: ImportReport, how: Reading) -> list[Incoming]:
    """From CSV."""
    lines = decoding.text_lines(data)
    if (header := tables.find_header(lines, how.score)) is None:
        raise no_header(next((line for line in lines if line.strip()), ""))
    if header.separator == "|" and pages.starts_table(lines, header.line):
        return read_table(*pages.table(lines, header, how.mapping, report), report, how)
    above = [*tables.split(lines[: header.line - 1], 0, header.separator, ImportReport())]
    _, *below = tables.split(lines, header.line - 1, header.separator, report)
    after_gap = {line for line, _ in below if not lines[line - 2].strip(f'{header.separator} "')}
    table = Layout(header, how.mapping, report).table(above, below, after_gap, {})
    return read_table(*table, report, how)


def read_table(
    header: list[str], rows: list[tables.Row], report: ImportReport, how: Reading
) -> list[Incoming]:
    report.rows += len(rows)
    return _read_rows(header, rows, report, how)


def read_records(
    records: list[tuple[int, Document]], report: ImportReport, how: Reading
) -> list[Incoming]:
    """From objects that were counted, each with its line. Their keys are the headings."""
    header = list(dict.fromkeys(key for _, record in records for key in record))
    if len(header) > _MOST_KEYS:
        raise LimitExceeded(f"the records have over {_MOST_KEYS} different keys", "Leave some out.")
    if records and "title" not in columns.assign(columns.renamed(header, how.mapping)):
        raise NotAnExport(
            f"the records have no title (their keys are {one_line(', '.join(header), 200)})",
            "Name the key that holds it with `--map 'KEY=title'`. Nothing was changed.",
        )
    rows = [(line, [tables.as_cell(record.get(key)) for key in header]) for line, record in records]
    return _read_rows(header, rows, report, how)


def _read_rows(
    header: list[str], rows: list[tables.Row], report: ImportReport, how: Reading
) -> list[Incoming]:
    mapping = how.mapping
    headings = {columns.word(cell) for cell in header}
    words = {columns.word(k): v for k, v in mapping.items() if columns.word(k) not in headings}
    header = columns.renamed(header, mapping)
    for given, meaning in mapping.items():
        if columns.word(given) in headings and not columns.assign([meaning]):
            raise InvalidInput(
                f"{meaning!r} is not a field", f"Use one of: {', '.join(columns.MEANINGS)}."
            )
    known, unused = columns.assign(header), set(words)
    for place in (p for name in _WORDED for p in known.get(name, ())):
        for _, cells in rows if words else ():
            unused.discard(word := columns.word(cells[place]))
            cells[place] = words.get(word, cells[place])
    for word in sorted(unused):
        report.notice(
            None, f"--map names {word!r}, which is no column, status, priority or type here"
        )
    return Sheet(header, rows, report).read(how.prefix, how.date_order)
