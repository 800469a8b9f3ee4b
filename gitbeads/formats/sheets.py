"""CSV, from a spreadsheet, from Jira or from our own export, as issues."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress

from gitbeads.errors import InvalidInput, NotAnExport
from gitbeads.formats import columns, dates, decoding, dialects, tables
from gitbeads.formats.dialects import Incoming
from gitbeads.formats.report import ImportReport
from gitbeads.model import ids, schema, times
from gitbeads.model.schema import FIELDS, PARENT
from gitbeads.model.text import one_line
from gitbeads.model.types import Document

_TIMES = ("created_at", "updated_at", "started_at", "due_at", "defer_until", "closed_at")
_PROSE = ("title", "description", "design", "acceptance_criteria", "notes", "comments")
_FLAGS = ("pinned", "ephemeral", "is_template")
_EDGES = {
    "parent": PARENT,
    "depends_on": "blocks",
    "related": "related",
    "duplicates": "duplicates",
}
_ESTIMATES = {"estimated_minutes": 1, "seconds": 1 / 60, "hours": 60, "estimate": 0}


def read(
    data: bytes,
    report: ImportReport,
    *,
    prefix: str = "bead",
    date_order: str | None = None,
    mapping: Mapping[str, str] | None = None,
) -> list[Incoming]:
    lines = decoding.text_lines(data)
    header = tables.find_header(
        lines, lambda cells, above: columns.score(columns.renamed(cells, mapping or {}), above)
    )
    if header is None:
        first = one_line(next((line for line in lines if line.strip()), ""), 80)
        raise NotAnExport(
            f"no row near the top names a column of titles (the first is {first!r})",
            "Give the table a header, with `title` or `summary` in it, or name that column "
            "with `--map 'COLUMN=title'`. Nothing was changed.",
        )
    rows = list(tables.rows(lines, header, report))
    return read_rows(header.cells, rows, report, prefix, date_order, mapping or {})


def read_rows(
    header: list[str],
    rows: list[tables.Row],
    report: ImportReport,
    prefix: str,
    date_order: str | None,
    mapping: Mapping[str, str],
) -> list[Incoming]:
    """`mapping` renames columns, and words in the columns of status, priority and type."""
    headings = {columns.word(cell) for cell in header}
    words = {columns.word(k): v for k, v in mapping.items() if columns.word(k) not in headings}
    header = columns.renamed(header, mapping)
    for given, meaning in mapping.items():
        if columns.word(given) in headings and not columns.assign([meaning]):
            raise InvalidInput(
                f"{meaning!r} is not a field", f"Use one of: {', '.join(columns.MEANINGS)}."
            )
    known, unused = columns.assign(header), set(words)
    for place in (p for name in ("status", "priority", "issue_type") for p in known.get(name, ())):
        for _, cells in rows if words else ():
            unused.discard(word := columns.word(cells[place]))
            cells[place] = words.get(word, cells[place])
    for word in sorted(unused):
        report.notice(
            None, f"--map names {word!r}, which is no column, status, priority or type here"
        )
    return _Sheet(header, rows, report).read(prefix, date_order)


def _items(cell: str) -> list[str]:
    """The values in one cell. One that holds a comma is in quotes."""
    separator = ";" if ";" in cell and not re.search('[,"]', cell) else ","
    found = csv.reader([cell.replace("\n", separator)], delimiter=separator, skipinitialspace=True)
    return [item.strip() for item in next(found, []) if item.strip()]


def _whole(text: str) -> str:
    """A whole number without what a spreadsheet adds to it. Other text is left as it is."""
    plain = dialects.plain(text)
    if re.fullmatch(r"(?a)[1-9]\d{0,2}([ ,.'\u2019]\d{3})+", plain):
        return re.sub(r"\D", "", plain)
    number = re.fullmatch(r"(?a)(?:#|'|=\")?(\d+)(?:[.,]00?)?\"?", _decimal(text))
    return number[1] if number else text


def _decimal(text: str) -> str:
    plain = dialects.plain(text)
    return f"{float(plain):g}" if re.fullmatch(r"(?a)\d(\.\d{1,5})?[eE][+-]0?\d", plain) else plain


class _Sheet:
    def __init__(self, header: list[str], rows: list[tables.Row], report: ImportReport) -> None:
        self._rows = rows
        self._report = report
        self._columns = columns.assign(header)
        known = {place for places in self._columns.values() for place in places}
        self._others: dict[str, list[int]] = {}
        for place, cell in enumerate(header):
            if place not in known:
                name = columns.heading(cell) or f"column_{place + 1}"
                name = f"original_{name}" if dialects.is_known(name) else name
                self._others.setdefault(name, []).append(place)
        self._is_our_export = "_uid" in header
        self._order: str | None = None
        #: What a cell may call another row -> that row's id.
        self._names: dict[str, str] = {}
        self._odd_statuses: set[str] = set()

    def _all(self, cells: list[str], meaning: str) -> list[str]:
        found = [cells[place] for place in self._columns.get(meaning, ()) if cells[place]]
        if meaning in _PROSE or (self._is_our_export and meaning not in _TIMES):
            return found
        return [cell for cell in found if cell.lower() not in columns.NOTHING]

    def _translate(self, cell: str, words: dict[str, str]) -> str | None:
        """In our own export, `in_review` is the project's word, and stands for no other."""
        if self._is_our_export and cell.islower() and " " not in cell:
            return cell
        return words.get(columns.word(cell))

    def _one(self, cells: list[str], meaning: str) -> str:
        return next(iter(self._all(cells, meaning)), "")

    def read(self, prefix: str, date_order: str | None) -> list[Incoming]:
        if self._rows and self._is_total(self._rows[-1][1]):
            self._report.notice(self._rows.pop()[0], "this row of totals was left out")
        unknown = [
            n
            for n, places in self._others.items()
            if any(cells[p] for _, cells in self._rows for p in places)
        ]
        self._report.unknown += [] if self._is_our_export else unknown
        self._order = date_order or dates.find_order(
            (line, text)
            for line, cells in self._rows
            for text in (
                *(self._one(cells, name) for name in (*_TIMES, "done")),
                *(comment.partition(";")[0] for comment in self._all(cells, "comments")),
            )
        )
        identities = self._identify(prefix)
        objects = [
            (line, self._object(line, cells) | identity)
            for (line, cells), identity in zip(self._rows, identities, strict=True)
        ]
        by_name = {raw["id"]: raw for _, raw in objects}
        for (line, cells), (_, raw) in zip(self._rows, objects, strict=True):
            for name in self._targets(cells, "blocks"):
                if name in by_name:
                    by_name[name]["dependencies"].append({"depends_on_id": raw["id"]})
                else:
                    raw.setdefault("original_blocks", []).append(name)
                    message = f"it blocks {name}, which is not in the file; kept as original_blocks"
                    self._report.notice(line, message, raw["id"])
        return dialects.read_parts(objects, self._report, self._covers())

    def _is_total(self, cells: list[str]) -> bool:
        words = [columns.word(cell) for cell in cells if re.search(r"[^\W\d]", cell)]
        return len(words) == 1 and words[0] in ("total", "totals", "grand_total", "sum")

    def _covers(self) -> dialects.Coverage:
        """An empty cell clears its field. A column that the table lacks clears nothing."""
        given = self._columns.keys()
        covers = {name for name in given & FIELDS.keys() if FIELDS[name].default is None}
        covers |= {f"dep/{_EDGES[name]}/" for name in given & _EDGES.keys()}
        covers |= {f"extra/{name}" for name in self._others}
        covers |= {"label/"} if "labels" in given else set()
        stateless, stated = frozenset(covers), frozenset({*covers, "closed"})
        return lambda raw: stated if "status" in raw or "done" in given else stateless

    def _identify(self, prefix: str) -> list[Document]:
        """The id of each row. A row without one is known by its title."""
        identities: list[Document] = []
        titles: Counter[str] = Counter()
        owners: dict[str, str] = {}
        for _, cells in self._rows:
            title, name = self._one(cells, "title"), _whole(self._one(cells, "id"))
            if not name:
                title = dialects.plain(title)
                identities.append(dialects.identity_of(prefix, title, str(titles[title])))
                titles[title] += 1
            else:
                # A row that was copied to make a new issue still has the uid of the first.
                uid = self._one(cells, "_uid").lower()
                mine = ids.is_uid(uid) and owners.setdefault(uid, name) == name
                identities.append({"id": name} | ({"_uid": uid} if mine else {}))
        for meaning in ("title", "number", "id"):
            for (_, cells), identity in reversed(list(zip(self._rows, identities, strict=True))):
                self._names[_whole(self._one(cells, meaning)).lower()] = identity["id"]
        self._names |= {identity["id"]: identity["id"] for identity in identities}
        return identities

    def _targets(self, cells: list[str], meaning: str) -> list[str]:
        names = []
        for cell in map(_whole, self._all(cells, meaning)):
            words = [cell] if cell.lower() in self._names else map(_whole, _items(cell))
            names += [
                self._names.get(word) or self._names.get(word.lower(), word) for word in words
            ]
        return list(dict.fromkeys(names))

    def _object(self, line: int, cells: list[str]) -> Document:
        """A row as a line of JSONL would have it."""
        raw: Document = {}
        for name, places in self._others.items():
            if found := [cells[place] for place in places if cells[place]]:
                raw[name] = found if len(found) > 1 else found[0]
        for name in (*FIELDS, "closed_at", "close_reason"):
            if cell := self._one(cells, name):
                raw[name] = dates.to_iso(cell, self._order) if name in _TIMES else cell
        for name in raw.keys() & _FLAGS:
            raw[name] = columns.TRUTHS.get(raw[name].lower(), raw[name])
        if kind := raw.get("issue_type"):
            raw["issue_type"] = self._translate(kind, columns.TYPES) or kind
        if priority := raw.get("priority"):
            ranked = re.match(r"(?i)p?[0-4](?=[-:( ]+[a-z])", priority)  # as in `P1 - High`
            priority = ranked[0] if ranked else _whole(priority)
            raw["priority"] = columns.PRIORITIES.get(priority.lower(), priority)
        self._estimate(cells, raw)
        self._status(line, cells, raw)
        raw["labels"] = [label for cell in self._all(cells, "labels") for label in _items(cell)]
        raw["comments"] = [self._comment(cell) for cell in self._all(cells, "comments")]
        raw["dependencies"] = []
        for meaning, kind in _EDGES.items():
            for name in self._targets(cells, meaning):
                raw["dependencies"].append({"depends_on_id": name, "type": kind})
        return raw

    def _estimate(self, cells: list[str], raw: Document) -> None:
        for meaning, minutes in _ESTIMATES.items():
            if not (cell := _decimal(self._one(cells, meaning))):
                continue
            # Minutes and seconds are whole, so a mark before three digits parts thousands.
            cell = cell if meaning == "hours" else _whole(cell)
            if not re.fullmatch(r"(?a)\d{1,9}([.,]\d\d?)?", cell):
                raw["estimated_minutes"] = cell.replace(" ", "")
            elif minutes:
                raw["estimated_minutes"] = round(float(cell.replace(",", ".")) * minutes)
            else:
                raw["estimate"] = cell  # hours, days or points: the heading does not say
            return

    def _status(self, line: int, cells: list[str], raw: Document) -> None:
        if raw.get("close_reason", "").lower() == "unresolved":
            del raw["close_reason"]
        if done := self._one(cells, "done"):
            if truth := columns.TRUTHS.get(done.lower()):
                if truth == "true":
                    raw["status"] = "closed"
            elif re.search(r"\d", done):
                raw.setdefault("closed_at", dates.to_iso(done, self._order))
            else:
                raw.setdefault("status", done)
        given = raw.get("status", "")
        status = self._translate(given, columns.STATUSES) or columns.word(given)
        if schema.status_name(status) not in (*schema.STATUSES, "tombstone"):
            category = columns.STATUSES.get(columns.word(self._one(cells, "category")))
            status = category or ("closed" if raw.get("closed_at") else given.lower())
            if given and status != given.lower():
                raw["original_status"] = given
            elif given and status not in self._odd_statuses and not self._is_our_export:
                self._odd_statuses.add(status)
                message = f"the status {given[:60]!r} is kept as it is: neither ready nor closed"
                message += "; --map 'WORD=closed' or 'WORD=open' says which"
                self._report.notice(line, message)
        archived = self._one(cells, "archived")
        if (
            archived
            and columns.TRUTHS.get(archived.lower()) != "false"
            and schema.status_name(status) != "closed"
        ):
            status = "closed"
            raw.setdefault("close_reason", "archived")
        if status:
            raw["status"] = status

    def _comment(self, cell: str) -> Document:
        """Jira writes `date;author;text`."""
        with suppress(ValueError, InvalidInput):
            when, author, text = cell.split(";", 2)
            when = times.normalize(dates.to_iso(when, self._order), local=False)
            return {"author": author, "text": text, "created_at": when}
        return {"text": cell}
