"""Reading a file in any of the formats. Only a BeadsError comes out of here."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from gitbeads.errors import InvalidInput
from gitbeads.formats import (
    columns,
    dates,
    decoding,
    detecting,
    dialects,
    gh,
    jsonl,
    sheets,
    trackers,
)
from gitbeads.formats.detecting import ENDINGS, FORMATS
from gitbeads.formats.dialects import Incoming, Source
from gitbeads.formats.remembered import Memory
from gitbeads.formats.report import ImportReport
from gitbeads.model.types import Document
from gitbeads.spool import Spool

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
    if format and (format := ENDINGS.get(format.lower(), format.lower())) not in FORMATS:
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
    if format in (None, "markdown") and detecting.is_backlog_task(data):
        from gitbeads.formats import backlog

        [task] = backlog.linked([backlog.task(data)], report)
        return sheets.read_records([(1, task)], report, how)
    format = format or detecting.format_of(data, name, how)
    if format == "markdown":
        from gitbeads.formats.plans import records

        return records.read(decoding.text_lines(data), name, report, how.prefix)
    return {"csv": sheets.read, "jsonl": _json}[format](data, report, how)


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
