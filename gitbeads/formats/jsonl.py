"""Bytes to JSON objects with their line numbers, however the file was saved."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import NoReturn

from gitbeads.formats.decoding import as_utf8
from gitbeads.formats.report import ImportReport
from gitbeads.model import limits
from gitbeads.model.types import Document, Value

_MARKER = re.compile(r"(<{7}|={7}|>{7}|\|{7})( .*)?")
#: What may stand between records, in a file of lines or in an array.
_BETWEEN = re.compile(r"(?:[\s,\[\]\ufeff\x1a\x1e]+|(?<![^\n ])(?:#|//).*)*")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
#: With this many bad lines before the first good one, the file is something else.
_HOPELESS = 200
#: In JSON that spans lines, each syntax error costs a pass over all that stands before it.
_MOST_FAULTS = 1000


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON number")


# Not strict, so that a raw tab inside a string is read as a tab.
_DECODER = json.JSONDecoder(parse_constant=_refuse_constant, strict=False)


def read_objects(data: bytes, report: ImportReport) -> Iterator[tuple[int, Document]]:
    return objects_in(as_utf8(data, report), report)


def objects_in(data: bytes, report: ImportReport) -> Iterator[tuple[int, Document]]:
    """The objects, with their lines, of a file that went through `as_utf8`."""
    found = False
    for number, value in _values(data, report):
        wrapped = value.get("issues") if isinstance(value, dict) and "id" not in value else None
        for item in wrapped if isinstance(wrapped, list) else [value]:
            if isinstance(item, dict):
                found = True
                yield number, item
            elif item is not _UNREADABLE:
                report.unreadable(number, "not a JSON object")
        if not found and len(report.problems) > _HOPELESS:
            return


_UNREADABLE = object()


def _values(data: bytes, report: ImportReport) -> Iterator[tuple[int, Value]]:
    if _spans_lines(data):
        yield from _scan(data.decode(), 1, report)
        return
    markers = []
    for number, raw in enumerate(io.BytesIO(data), 1):
        if len(raw) > limits.IMPORT_LINE_BYTES:
            report.unreadable(
                number, f"{len(raw):,} bytes; the limit is {limits.IMPORT_LINE_BYTES:,}"
            )
            continue
        line = raw.decode().strip()
        if _MARKER.fullmatch(line):
            markers.append(number)
        elif not line.startswith(("#", "//")):
            yield from _scan(line, number, report)
    if markers:
        where = ", ".join(map(str, markers[:9])) + (" and more" if len(markers) > 9 else "")
        report.notice(
            markers[0], f"conflict markers at lines {where}; both sides were read and merged"
        )


def _spans_lines(data: bytes) -> bool:
    """Whether this is an array or indented JSON, rather than one record to a line."""
    lines = (line for line in io.BytesIO(data) if re.match(rb"\s*[^\s#/]", line))
    first, second, *_ = [*islice(lines, 2), b"", b""]
    if first.lstrip().startswith(b"["):
        return not (first.rstrip().endswith(b"]") and second)
    return first.lstrip().startswith(b"{") and (
        second.lstrip().startswith(b'"') or first.rstrip().endswith(b"[")
    )


def _scan(text: str, number: int, report: ImportReport) -> Iterator[tuple[int, Value]]:
    """Each value in the text. After a bad one, goes on at the next line that starts like it."""
    position = counted = faults = 0
    while (gap := _BETWEEN.match(text, position)) and (start := gap.end()) < len(text):
        number += text.count("\n", counted, start)
        counted = start
        try:
            value, position = _DECODER.raw_decode(text, start)
            if _SURROGATE.search(text, start, position):
                value = _mend(value, number, report)
        except (ValueError, RecursionError) as error:
            report.unreadable(number, _cause(error))
            yield number, _UNREADABLE
            indent = re.match(r"[ \t]*", text[text.rfind("\n", 0, start) + 1 : start])
            position = text.find(f"\n{indent[0] if indent else ''}{{", start)
            if position < 0:
                return
            if (faults := faults + isinstance(error, json.JSONDecodeError)) > _MOST_FAULTS:
                report.unreadable(
                    number, f"over {_MOST_FAULTS:,} syntax errors; the rest was not read"
                )
                return
        else:
            yield number, value
    if text.lstrip().startswith("[") and not text.rstrip(" \t\r\n\x1a").endswith("]"):
        report.unreadable(number, "the array is never closed; the file may be cut short")


def _cause(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return f"nested more than {limits.NESTING} deep"
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error.msg.removesuffix(' at').lower()} at column {error.colno})"
    return f"not valid JSON ({error})"


def _mend(value: Value, number: int, report: ImportReport) -> Value:
    """Replace half a surrogate pair, as a text cut in the middle of an emoji leaves."""
    mended, count = re.subn("[\ud800-\udfff]", "\ufffd", json.dumps(value, ensure_ascii=False))
    if count:
        report.notice(number, "half of a UTF-16 pair was replaced with U+FFFD")
    return json.loads(mended) if count else value
