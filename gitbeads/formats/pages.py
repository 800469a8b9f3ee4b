"""The tables of a Markdown page as one, without the text round them."""

from __future__ import annotations

import re
from collections.abc import Mapping

from gitbeads.formats import columns, tables
from gitbeads.formats.layout import Layout, Table
from gitbeads.formats.plans.marks import without_status
from gitbeads.formats.report import ImportReport
from gitbeads.model.text import count

#: The line under a header.
RULE = re.compile(r"(?=.*\|)(?=.*-)[\s|:-]+")
_BAR = re.compile(r"(?<!\\)\|")
_HEADING = re.compile(r"(#+) (.*)|\*\*([^*]+)\*\*:?\s*|(\w.{0,40}):")


def starts_table(lines: list[str], line: int) -> bool:
    """Whether this line, counted from 1, is a header."""
    return any(map(RULE.fullmatch, lines[line : line + 1])) and "|" in lines[line - 1]


def table(
    lines: list[str], header: tables.Header, mapping: Mapping[str, str], report: ImportReport
) -> Table:
    """The rows of each table that has this header. The headings above them are their groups."""
    layout = Layout(header, mapping, report)
    rows, groups, prose, headings = [], dict[int, str](), [], dict[int, str]()
    is_wanted, has_border, group, own = None, False, None, ""
    # The title of a page is no group for what stands under its other headings.
    first_level = 2 if sum(line.startswith("# ") for line in lines) == 1 else 1
    for line, text in enumerate(map(str.strip, lines), 1):
        cells = [_plain(cell) for cell in _BAR.split(text)]
        if found := _HEADING.fullmatch(text if len(cells) == 1 else ""):
            depth, is_wanted = len(found[1] or "#######"), None
            headings = {n: one for n, one in headings.items() if first_level <= n < depth}
            headings[depth] = own = found[2] or found[3] or found[4]
            group = next(filter(columns.group_status, reversed(headings.values())), own)
        elif not tables.holds_something(cells):
            continue
        elif starts_table(lines, line) and (is_wanted is None or "|" not in lines[line - 2]):
            is_wanted, has_border = layout.is_repeat(line, cells), not cells[0]
            if not is_wanted:
                report.notice(line, "this table has other columns, and was not read")
        elif is_wanted is None or len(cells) == 1 or (has_border and cells[0]):
            prose.append(line)
        elif is_wanted:
            rows.append((line, cells))
            groups |= {line: group} if group else {}
            if group and group != own and columns.group_status(group) == "closed":
                report.notice(line, f"{own[:60]!r} is taken as a part of {group[:60]!r}")
            group = None
    if prose:
        report.notice(prose[0], f"{count(len(prose), 'line')} outside the tables not read")
    return _without_marks(*layout.table([], rows, set(), groups), mapping, report)


def _plain(cell: str) -> str:
    cell = re.sub(r"^<(del|s)>(.*)</\1>$", r"~~\2~~", tables.plain(cell))
    return _unbolded(cell.replace("\\|", "|"))


def _unbolded(cell: str) -> str:
    return bold[1] if (bold := re.fullmatch(r"\*\*([^*]+)\*\*", cell)) else cell


def _without_marks(
    header: list[str], rows: list[tables.Row], mapping: Mapping[str, str], report: ImportReport
) -> Table:
    """A title that is ticked or struck out ends its row, unless that has a status of its own."""
    places = {name: place for place, name in columns.names(header, mapping).items()}
    title, status = places["title"], places.get("status", len(header))
    if status == len(header):
        header, rows = [*header, "status"], [(line, [*cells, ""]) for line, cells in rows]
    for line, cells in rows:
        bare, said = without_status(cells[title])
        cells[title] = _unbolded(bare)
        for place in (places[name] for name in places.keys() & {"id", "priority"}):
            cells[place] = _unbolded(cells[place].removeprefix("~~").removesuffix("~~"))
        if said and columns.group_status(cells[status]) in ("open", "in_progress"):
            message = (
                f"the title is marked as ended, but the status {cells[status][:60]!r} is taken"
            )
            report.notice(line, message)
        cells[status] = cells[status] or said
    return header, rows
