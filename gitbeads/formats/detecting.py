"""Telling which format a text has. A plan may quote a table, and a cell may hold a checklist."""

from __future__ import annotations

import os
import re

from gitbeads.errors import BeadsError, InvalidInput
from gitbeads.formats import columns, decoding, pages, sheets, tables
from gitbeads.formats.plans import outline
from gitbeads.formats.report import ImportReport

FORMATS = ("jsonl", "csv", "markdown")
ENDINGS = {"json": "jsonl", "ndjson": "jsonl", "tsv": "csv", "md": "markdown"}
_JSON = re.compile(rb"\s*(\[\s*)*(\{|\Z)|\s*\[\s*\]\s*\Z")
_JSON_LINE = re.compile(rb'(?m)^\{\s*"')
#: A line that starts with one `#` may as well be a comment.
_MARKUP = re.compile(rf"{outline.PLAIN_ITEM.pattern}|##+ |\*\*|```")
#: How much of a file is looked at.
_SAMPLE_BYTES = 256 * 1024


def format_of(data: bytes, name: str, how: sheets.Reading) -> str:
    """By the content where it is plain, and else by the name."""
    ending = os.path.splitext(name)[1].lower().removeprefix(".")
    named, sample = ENDINGS.get(ending, ending), data[:_SAMPLE_BYTES]
    if _JSON.match(sample) or (named == "jsonl" and _JSON_LINE.search(sample)):
        return "jsonl"
    lines = decoding.text_lines(sample)
    header = tables.find_header(lines, how.score)
    if header and _is_prose(header):
        header = None
    is_work = header is not None and columns.lists_work(header.cells, how.mapping)
    if named == "markdown" and any(map(outline.starts_task, lines)):
        if header and is_work and pages.starts_table(lines, header.line) and not _has_tasks(lines):
            return "csv"
        _require_few_records(*_records_and_rest(lines, header if is_work else None))
        return named
    if outline.has_list_in_cell(lines):
        return "csv"
    if named not in ("csv", "jsonl"):
        if _is_page(lines, header):
            return "markdown"
        if header and _may_be_quoted(lines, header, is_work):
            raise InvalidInput(
                f"cannot tell whether line {header.line} of this page starts a table of issues",
                "If it does, add `--format csv`. A plan needs tasks, such as `- [ ] Title`. "
                "Nothing was changed.",
            )
    if header and header.score > 1:
        return "csv"
    if named in FORMATS:
        return named
    if _JSON_LINE.search(sample):
        return "jsonl"
    if not header and re.search(rb"(?m)^(#+|1\.) ", sample):
        return "markdown"
    return "csv" if header or how.mapping else "jsonl"


def is_backlog_task(data: bytes) -> bool:
    """Whether it is a file of Backlog.md, whose boxes are no issues. A plan may have an id too."""
    top = re.match(rb"(?s)\s*---\s*\n(.{0,20000}?)\n---", data)
    if not top or len({*re.findall(rb"(?m)^(id|title) *:", top[1].lower())}) < 2:
        return False
    is_its_own = re.search(rb"(?im)^(created.?date *:|id *: *\W?task-\d)", top[1])
    return bool(is_its_own) or not _has_tasks(decoding.text_lines(data[:_SAMPLE_BYTES]))


def _is_prose(header: tables.Header) -> bool:
    """`## Summary` is no header, and nor is a step that lists fields."""
    first, *others = header.cells
    return bool(
        outline.PLAIN_ITEM.match(first) or re.match("##+ " if others else r"#+ |\*\*", first)
    )


def _is_page(lines: list[str], header: tables.Header | None) -> bool:
    """Whether it is Markdown. Beside the rows of a table or lines of JSON, that takes tasks."""
    records, rest = _records_and_rest(lines, header)
    top = min(records, default=0)
    if not any(
        _MARKUP.match(line) or outline.has_box(line) or (n > top and outline.starts_task(line))
        for n, line in rest
    ):
        return False
    if not _has_tasks(lines):
        return not records
    _require_few_records(records, rest)
    return True


def _may_be_quoted(lines: list[str], header: tables.Header, is_work: bool) -> bool:
    """Whether a page may only explain something with this table, or with a line of commas."""
    if pages.starts_table(lines, header.line):
        return not is_work and sum("|" not in line for line in lines if line.strip()) > 1
    records, rest = _records_and_rest(lines, header)
    markup = [n for n, line in rest if _MARKUP.match(line)]
    return bool(markup) and (markup[-1] > header.line or len(rest) > len(records))


def _records_and_rest(
    lines: list[str], header: tables.Header | None
) -> tuple[set[int], list[tuple[int, str]]]:
    """The numbers of the lines that are rows or JSON, and the other lines that say something."""
    records = {n for n, line in enumerate(lines, 1) if line.startswith('{"')}
    records |= _lines_of_table(lines, header) if header else set()
    rest = [(n, line) for n, line in enumerate(lines, 1) if n not in records]
    return records, [
        (n, line) for n, line in rest if line.strip() and not pages.RULE.fullmatch(line)
    ]


def _require_few_records(records: set[int], rest: list[tuple[int, str]]) -> None:
    if len(records) > len(rest):
        raise InvalidInput(
            "cannot tell whether this is a plan, "
            f"or a list of issues that starts on line {min(records)}",
            "Add `--format markdown` for a plan, and else `--format csv` or `--format jsonl`. "
            "Nothing was changed.",
        )


def _lines_of_table(lines: list[str], header: tables.Header) -> set[int]:
    """Those of its header and of the rows that are as wide. In one column, markup is no row."""
    width, found = len(header.cells), set[int]()
    for line, cells in tables.split(lines, header.line, header.separator, ImportReport()):
        if len(cells) == width and (width > 1 or not _MARKUP.match(cells[0])):
            found.update(range(line, line + 1 + sum(cell.count("\n") for cell in cells)))
    return {header.line, *found} if found else set()


def _has_tasks(lines: list[str]) -> bool:
    """What the reader of plans refuses counts too, so that the user hears why."""
    from gitbeads.formats.plans import markdown

    try:
        return bool(markdown.read(lines, "", ImportReport(), bullets=False).nodes)
    except BeadsError:
        return True
