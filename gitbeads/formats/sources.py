"""Telling which format a file has, and reading it. Only a BeadsError comes out of here."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence

from gitbeads.errors import InvalidInput
from gitbeads.formats import columns, dates, decoding, dialects, gh, jsonl, sheets, tables, trackers
from gitbeads.formats.dialects import Incoming, Memory, Source
from gitbeads.formats.plans import outline
from gitbeads.formats.report import ImportReport
from gitbeads.model.types import Document
from gitbeads.spool import Spool

FORMATS = ("jsonl", "csv", "markdown")
_ENDINGS = {"json": "jsonl", "ndjson": "jsonl", "tsv": "csv", "md": "markdown"}
_JSON = re.compile(rb"\s*(\[\s*)*(\{|\Z)|\s*\[\s*\]\s*\Z")
_JSON_LINE = re.compile(rb'(?m)^\{\s*"')
#: How much of a file is looked at to tell its format.
_SAMPLE_BYTES = 256 * 1024
#: Parsed records take twice the room of their file, so those of a larger one wait on disk.
_LARGE_BYTES = 16 * 2**20
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read(
    data: bytes | None,
    report: ImportReport,
    *,
    name: str = "",
    format: str | None = None,
    prefix: str = "bead",
    date_order: str | None = None,
    encoding: str | None = None,
    mapping: Mapping[str, str] | None = None,
    sheet: str | None = None,
) -> Sequence[Incoming | Memory]:
    """The records of a file, or with None of the folder `name`. The rest is as in `Reading`."""
    if format and (format := _ENDINGS.get(format.lower(), format.lower())) not in FORMATS:
        raise InvalidInput(
            f"there is no format called {format!r}", f"Use one of: {', '.join(FORMATS)}."
        )
    if date_order and (date_order := date_order.lower()) not in dates.ORDERS:
        raise InvalidInput(
            f"{date_order!r} is not an order of dates", f"Use one of: {', '.join(dates.ORDERS)}."
        )
    how = sheets.Reading(prefix, date_order, mapping or {})
    if data is None:
        from gitbeads.formats import backlog

        tasks = backlog.in_folder(name, report, encoding)
        return sheets.read_records([(0, task) for task in tasks], report, how)
    if data.startswith(_WORKBOOKS):
        from gitbeads.formats import workbooks

        return sheets.read_table(*workbooks.table(data, report, how, sheet), report, how)
    if sheet is not None:
        raise InvalidInput(f"{name or 'the input'} is no workbook", "Leave out --sheet.")
    data = decoding.unfenced(decoding.as_utf8(data, report, encoding))
    if format in (None, "markdown") and _is_one_task(data):
        from gitbeads.formats import backlog

        [task] = backlog.linked([backlog.task(data)], report)
        return sheets.read_records([(1, task)], report, how)
    format = format or _detect(data[:_SAMPLE_BYTES], name, how)
    if format == "markdown":
        from gitbeads.formats.plans import records

        return records.read(decoding.text_lines(data), name, report, how.prefix)
    return {"csv": sheets.read, "jsonl": _json}[format](data, report, how)


def _is_one_task(data: bytes) -> bool:
    """Whether it starts as a file of Backlog.md does. Its boxes are then no issues."""
    top = re.match(rb"(?s)\s*---\s*\n(.{0,20000}?)\n---", data)
    return top is not None and len({*re.findall(rb"(?im)^(id|title) *:", top[1])}) > 1


def _json(data: bytes, report: ImportReport, how: sheets.Reading) -> Sequence[Incoming | Memory]:
    from_github: list[tuple[int, Document]] = []
    foreign: list[tuple[int, Document]] = []
    unknown: dict[str, None] = {}
    plans: set[int] = set()
    has_priorities = b'"priority"' in data

    def from_bd() -> Iterator[tuple[int, Document]]:
        for line, raw in jsonl.objects_in(data, report):
            if gh.is_issue(raw):
                report.rows += 1
                from_github.append((line, raw))
            elif trackers.is_foreign(raw) or (
                how.mapping and "_type" not in raw and "issue_type" not in raw
            ):
                plans.update([line] if "user_stories" in map(columns.word, raw) else [])
                foreign.extend(
                    (line, record) for record in trackers.Reader(line, report).records(raw)
                )
            else:
                if "issue_type" not in raw and "_type" not in raw:  # bd's own fields are many
                    unknown.update(dict.fromkeys(dialects.unknown_keys(raw)))
                report.rows += 1
                yield line, raw if has_priorities and _is_dated(raw) else _with_priority(raw)

    spool = Spool() if len(data) > _LARGE_BYTES else None
    found = [*dialects.read_all(from_bd(), report, spool), *gh.read(from_github, report)]
    report.unknown += unknown
    if foreign:
        read = sheets.read_records(foreign, report, how)
        epics: dict[int, Source] = {}
        for issue in (issue for issue in read if issue.line in plans):
            issue.plan = epics.setdefault(issue.line, Source(issue.name, issue.values["title"]))
        found += read
    elif how.mapping:
        report.notice(None, "--map is not for the JSON of bd or GitHub, and was not used")
    return found


def _is_dated(raw: Document) -> bool:
    """As bd writes every line. Only there does a missing priority mean 0."""
    return "created_at" in raw and "updated_at" in raw and "status" in raw


def _with_priority(raw: Document) -> Document:
    is_given = any(key.strip().lower() == "priority" and raw[key] is not None for key in raw)
    return raw if is_given else raw | {"priority": dialects.DEFAULTS["priority"]}


def _starts_as_page(lines: list[str], header: tables.Header | None) -> bool:
    """A line that starts with one `#` may also be a comment over a table."""
    above = lines[: header.line if header else tables.ROWS_ABOVE_HEADER]
    heading = "#+ " if not header or header.separator == "|" else "##+ "
    return any(re.match(heading, line) for line in above)


def _detect(sample: bytes, name: str, how: sheets.Reading) -> str:
    """By the content where it is plain, and else by the name."""
    ending = os.path.splitext(name)[1].lower().removeprefix(".")
    named = _ENDINGS.get(ending, ending)
    if _JSON.match(sample) or (named == "jsonl" and _JSON_LINE.search(sample)):
        return "jsonl"
    lines = decoding.text_lines(sample)
    first_task = next((n for n, line in enumerate(lines) if outline.starts_task(line)), None)
    has_tasks = first_task is not None
    if has_tasks and named == "markdown":
        return named
    if first_task is not None and tables.is_inside_cell(lines, first_task):
        return "csv"
    header = tables.find_header(lines, how.score)
    if has_tasks and named not in FORMATS and _starts_as_page(lines, header):
        return "markdown"  # with a table or some JSON in it
    # A cell may hold a checklist or JSON, but only below the header.
    if header and header.score > 1 and not any(map(outline.starts_task, lines[: header.line])):
        return "csv"
    if named in FORMATS:
        return named
    if _JSON_LINE.search(sample):
        return "jsonl"
    if has_tasks or (not header and re.search(rb"(?m)^(#+|1\.) ", sample)):
        return "markdown"
    return "csv" if header or how.mapping else "jsonl"
