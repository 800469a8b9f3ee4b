"""Telling which format a file has, and reading it. Only a BeadsError comes out of here."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping

from gitbeads.errors import InvalidInput, NotAnExport
from gitbeads.formats import (
    checklist,
    columns,
    dates,
    decoding,
    dialects,
    gh,
    jsonl,
    sheets,
    tables,
    trackers,
)
from gitbeads.formats.dialects import Incoming, Memory
from gitbeads.formats.report import ImportReport
from gitbeads.model.types import Document

FORMATS = ("jsonl", "csv", "markdown")
_ENDINGS = {"json": "jsonl", "ndjson": "jsonl", "tsv": "csv", "md": "markdown"}
_JSON = re.compile(rb"\s*(\[\s*)*(\{|\Z)|\s*\[\s*\]\s*\Z")
_JSON_LINE = re.compile(rb'(?m)^\{\s*"')
#: How much of a file is looked at to tell its format.
_SAMPLE_BYTES = 256 * 1024
_FRONT_MATTER = re.compile(rb"---\r?\nid: .*\n(?:(?!---).*\n){0,50}?title: ")
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read(
    data: bytes,
    report: ImportReport,
    *,
    name: str = "",
    format: str | None = None,
    prefix: str = "bead",
    date_order: str | None = None,
    encoding: str | None = None,
    mapping: Mapping[str, str] | None = None,
) -> list[Incoming | Memory]:
    """The records of a file. `prefix` starts the ids of those that come without one."""
    if format and (format := _ENDINGS.get(format.lower(), format.lower())) not in FORMATS:
        raise InvalidInput(
            f"there is no format called {format!r}", f"Use one of: {', '.join(FORMATS)}."
        )
    if date_order and (date_order := date_order.lower()) not in dates.ORDERS:
        raise InvalidInput(
            f"{date_order!r} is not an order of dates", f"Use one of: {', '.join(dates.ORDERS)}."
        )
    if data.startswith(_WORKBOOKS):
        raise NotAnExport(
            f"{name or 'the input'} is a workbook or an archive",
            "Save the sheet as CSV, and import that. Nothing was changed.",
        )
    data = decoding.unfenced(decoding.as_utf8(data, report, encoding))
    format = format or ("csv" if mapping and not _JSON.match(data) else None)
    format = format or _detect(data[:_SAMPLE_BYTES], name)
    if format == "csv":
        return [*sheets.read(data, report, prefix=prefix, date_order=date_order, mapping=mapping)]
    if _FRONT_MATTER.match(data):
        raise NotAnExport(
            f"{name or 'the input'} describes one task, as the files of Backlog.md do",
            "That format is not read; its boxes are criteria, and no issues. Nothing was changed.",
        )
    if format == "markdown":
        return [*checklist.read(data, report, prefix=prefix)]
    from_github: list[tuple[int, Document]] = []
    foreign: list[tuple[int, Document]] = []

    def others() -> Iterator[tuple[int, Document]]:
        for line, raw in jsonl.objects_in(data, report):
            if gh.is_issue(raw):
                from_github.append((line, raw))
            elif trackers.is_foreign(raw):
                foreign.append((line, raw))
            else:
                yield line, raw

    found = [*dialects.read_all(others(), report), *gh.read(from_github, report)]
    if foreign:
        found += sheets.read_rows(
            *trackers.table(foreign), report, prefix, date_order, mapping or {}
        )
    elif mapping:
        report.notice(None, "--map is for tables, and was not used")
    return found


def _detect(sample: bytes, name: str) -> str:
    """By the content where it is plain, and else by the name."""
    ending = os.path.splitext(name)[1].lower().removeprefix(".")
    named = _ENDINGS.get(ending, ending)
    if _JSON.match(sample) or (named == "jsonl" and _JSON_LINE.search(sample)):
        return "jsonl"
    lines = decoding.text_lines(sample)
    boxes = any(map(checklist.has_box, lines))
    if boxes and named == "markdown":
        return named
    header = tables.find_header(lines, columns.score)
    # A cell may hold a checklist or JSON, but only below the header.
    if header and header.score > 1 and not any(map(checklist.has_box, lines[: header.line])):
        return "csv"
    if named in FORMATS:
        return named
    if boxes and not _JSON_LINE.search(sample):
        return "markdown"
    return "csv" if header and not _JSON_LINE.search(sample) else "jsonl"
