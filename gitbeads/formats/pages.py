"""The tables of a Markdown page as one, without the text round them."""

from __future__ import annotations

import re
from collections.abc import Mapping

from gitbeads.formats import columns, tables
from gitbeads.formats.layout import Layout, Table
from gitbeads.formats.report import ImportReport
from gitbeads.model.text import count

#: The line under a header.
RULE = re.compile(r"(?=.*\|)(?=.*-)[\s|:-]+")
_BAR = re.compile(r"(?<!\\)\|")
_HEADING = re.compile(r"(#+) (.*)|\*\*([^*]+)\*\*:?\s*")


def starts_table(lines: list[str], line: int) -> bool:
    """Whether this line, counted from 1, is a header."""
    return any(map(RULE.fullmatch, lines[line : line + 1])) and "|" in lines[line - 1]


def table(
    lines: list[str], header: tables.Header, mapping: Mapping[str, str], report: ImportReport
) -> Table:
    """The rows of each table that has this header. The headings above them are their groups."""
    layout = Layout(header, mapping, report)
    rows, groups, prose, headings = [], {}, [], dict[int, str]()
    is_wanted, has_border = None, False
    for line, text in enumerate(map(str.strip, lines), 1):
        cells = [tables.plain(cell).replace("\\|", "|") for cell in _BAR.split(text)]
        if found := _HEADING.fullmatch(text if len(cells) == 1 else ""):
            depth, is_wanted = len(found[1] or "#######"), None
            headings = {n: one for n, one in headings.items() if n < depth}
            headings[depth] = found[2] or found[3]
        elif not any(cell.strip("-=:") for cell in cells):
            continue
        elif starts_table(lines, line) and (is_wanted is None or "|" not in lines[line - 2]):
            is_wanted, has_border = layout.is_repeat(line, cells), not cells[0]
            if not is_wanted:
                report.notice(line, "this table has other columns, and was not read")
        elif is_wanted is None or len(cells) == 1 or (has_border and cells[0]):
            prose.append(line)
        elif is_wanted and not layout.is_repeat(line, cells):
            rows.append((line, cells))
            names = [*reversed(headings.values()), ""]
            groups[line] = next(filter(columns.is_status, names), names[0])
    if prose:
        report.notice(prose[0], f"{count(len(prose), 'line')} outside the tables not read")
    return layout.grouped(layout.without_totals(rows), groups)
