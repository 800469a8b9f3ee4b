"""Which rows of a sheet are issues. People add captions, groups, totals and further tables."""

from __future__ import annotations

import re
from collections.abc import Mapping

from gitbeads.errors import InvalidInput
from gitbeads.formats import columns, tables
from gitbeads.formats.report import ImportReport
from gitbeads.formats.tables import Header, Row
from gitbeads.model.text import one_line, some

#: More rows than this above a header may be data.
_MOST_CAPTIONS = 3
_TOTALS = ("total", "totals", "grand_total", "subtotal", "sub_total", "sum")
_NAMED_TOTAL = r"^(sub)?totals?_|_(sub)?totals?$"
_SPLIT = "import each from a file of its own. Nothing was changed."

Table = tuple[list[str], list[Row]]


class Layout:
    def __init__(self, header: Header, mapping: Mapping[str, str], report: ImportReport) -> None:
        self._header = header
        self._mapping = mapping
        self._mapped = {columns.word(given): meaning for given, meaning in mapping.items()}
        self._report = report
        self._is_header = columns.header_test(header.cells, mapping)
        self._names = columns.names(header.cells, mapping)
        self._title = next(place for place, name in self._names.items() if name == "title")
        beyond = header.cells[self._title :]
        if "" in beyond and beyond[0] in beyond[beyond.index("") :]:
            raise InvalidInput(
                f"line {header.line} starts two tables side by side",
                f"Put one below the other, or {_SPLIT}",
            )

    def is_repeat(self, line: int, cells: list[str]) -> bool:
        """Whether it is the header again. One of other columns would misfile its rows."""
        if not self._is_header(cells):
            return False
        if columns.names(cells, self._mapping) != self._names:
            raise self._other_table(line)
        return True

    def table(
        self, above: list[Row], below: list[Row], after_gap: set[int], headings: Mapping[int, str]
    ) -> Table:
        """The issues in the rows round the header.

        The rows of `after_gap` follow an empty one, and those of `headings` start a group.
        """
        self._check_above(above)
        below = self._without_totals(below)
        repeats = {line for line, cells in below if self.is_repeat(line, cells)}
        group = self._caption(above[-1][1]) if above else ""
        is_grouped = any(self._status(self._caption(row)) for _, row in below[:1])
        rows, groups, is_apart = [], {}, False
        for place, (line, cells) in enumerate(below):
            caption, is_apart = self._caption(cells), is_apart or line in after_gap
            group = headings.get(line, group)
            is_on_top = any(following in repeats for following, _ in below[place + 1 : place + 2])
            if line in repeats:
                is_apart = False
            elif caption and (is_grouped or is_on_top) and (is_apart or self._is_no_issue(cells)):
                self._leave_out(line, f"{caption[:60]!r} is taken as the name of a group of rows")
                group = caption
            elif is_apart and columns.is_strange_header(cells, self._header.cells):
                raise self._other_table(line)
            else:
                rows.append((line, cells))
                groups[line], is_apart = group, is_apart and bool(caption)
        self._name_doubts(rows, groups if is_grouped else {}, {*after_gap, *dict(below[:1])})
        return self._grouped([*tables.fitted(rows, self._header, self._report)], groups)

    def _status(self, group: str) -> str | None:
        return self._mapped.get(columns.word(group)) or columns.group_status(group)

    def _is_no_issue(self, cells: list[str]) -> bool:
        """Of a row with one text: whether that is a status, or stands outside the titles."""
        title = self._title_of(cells)
        return not title or bool(self._status(title))

    def _title_of(self, cells: list[str]) -> str:
        return cells[self._title] if self._title < len(cells) else ""

    def _without_totals(self, rows: list[Row]) -> list[Row]:
        totals = {
            line
            for line, cells in rows
            if _label(cells) in _TOTALS and (line == rows[-1][0] or not self._caption(cells))
        }
        for line in totals:
            self._leave_out(line, "this row of totals was left out")
        return [row for row in rows if row[0] not in totals]

    def _grouped(self, rows: list[Row], groups: Mapping[int, str]) -> Table:
        """Groups such as `To do` and `Done` become one more column, as a board's export has."""
        header, states = self._header.cells, [*map(self._status, {*groups.values()})]
        # One caption over all the rows, such as `Draft`, is about the sheet.
        is_board = any(states) and (len(states) > 1 or states == ["closed"])
        if "column" in self._names.values() or not is_board:
            return header, rows
        return [*header, "Section/Column"], [(n, [*cells, groups[n]]) for n, cells in rows]

    def _check_above(self, above: list[Row]) -> None:
        # What stands right above the header has no rows of its own.
        for line, cells in above[:-1]:
            if self._is_header(cells):
                raise self._other_table(line)
        if len(above) > _MOST_CAPTIONS or any(columns.score(row, []) for _, row in above[:-1]):
            message = f"this is the header, so the {len(above)} rows above it were not read"
            self._report.notice(self._header.line, message)

    def _caption(self, cells: list[str]) -> str:
        """The text of a row that has only one, where a table has room for more."""
        filled = [cell for cell in cells if cell]
        return filled[0] if len(filled) == 1 < len(self._names) else ""

    def _name_doubts(self, rows: list[Row], groups: Mapping[int, str], tops: set[int]) -> None:
        """Nothing tells a heading, a footer or `Backend total` from an issue of that title."""
        titled = [row for row in rows if self._title_of(row[1])]
        bare = {line: text for line, cells in titled if (text := self._caption(cells))}
        if hiding := [line for line in bare if self._status(groups.get(line, "")) == "closed"]:
            self._report.notice(
                hiding[0],
                f"{bare[hiding[0]][:60]!r} and the rows below it are taken as finished; "
                "if it names another group, put an empty row above it",
            )
        if not (bare.keys() & tops and 4 * len(bare) <= 3 * len(rows)):
            bare = {}
        sums = (row for row in titled if re.search(_NAMED_TOTAL, _label(row[1])))
        if doubts := bare | {line: cells[self._title] for line, cells in sums}:
            listed = some([repr(one_line(text, 50)) for text in doubts.values()])
            message = f"these rows may be captions or totals, and are taken as issues: {listed}"
            self._report.notice(min(doubts), message)

    def _leave_out(self, line: int, message: str) -> None:
        self._report.rows += 1
        self._report.leave_out(line, message)

    def _other_table(self, line: int) -> InvalidInput:
        first, second = sorted((line, self._header.line))
        return InvalidInput(
            f"lines {first} and {second} start tables whose columns differ",
            f"Delete one, give them one header, or {_SPLIT}",
        )


def _label(cells: list[str]) -> str:
    """The words of a row whose other cells are numbers; else nothing."""
    words = (cell for cell in cells if re.search(r"[^\W\d]", cell))
    first = next(words, "")
    return "" if any(words) else columns.word(first)
