"""The rows of a table as issues: the one step that maps other trackers' words to ours."""

from __future__ import annotations

import csv
import json
import re
from collections import Counter
from contextlib import suppress
from functools import cached_property

from gitbeads.errors import InvalidInput
from gitbeads.formats import columns, dates, dialects, tables
from gitbeads.formats.dialects import Incoming
from gitbeads.formats.report import ImportReport
from gitbeads.model import ids, schema, times
from gitbeads.model.schema import FIELDS, PARENT
from gitbeads.model.text import some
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


#: In minutes. Trackers count a day of work as 8 hours, and a week as 5 days.
_WORK_UNITS = {"w": 2400, "d": 480, "h": 60, "m": 1}


#: What a spreadsheet makes of a long number. Many ids then look the same.
_ROUNDED = r"(?a)\d[.,]\d{1,9}[eE]\+[1-9]\d"


#: Databases write the year 0 or 1 for no date.
_DATE = re.compile(r"(?a)[1-9]\d{3}-\d\d-\d\d")
_SHARE = re.compile(r"(?a)(?P<part>\d{1,3}(?:[.,]\d+)?) ?(?:%|(?:/|of) ?(?P<whole>\d{1,3}))?")
#: These take a word such as `Done` back.
_DENIED = re.compile(r"[\u274c\u2610\u2b1c?]|\[ \]|~~")


_ESTIMATES = {"estimated_minutes": 1, "seconds": 1 / 60, "hours": 60, "estimate": 0}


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


class Sheet:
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
        self._is_percent = any("%" in header[place] for place in self._columns.get("done", ()))
        self._is_our_export = "_uid" in header
        self._order: str | None = None
        #: What a cell may call another row -> that row's id.
        self._names: dict[str, str] = {}
        self._odd_statuses: set[str] = set()
        #: The columns of a board that say nothing of the status.
        self._plain_columns: dict[str, None] = {}
        #: The id of the last row so far with each title.
        self._above: dict[str, str] = {}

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
                *(self._one(cells, name) for name in (*_TIMES, "done", "cancelled")),
                *(comment.partition(";")[0] for comment in self._all(cells, "comments")),
            )
        )
        identities = self._identify(prefix)
        objects = [
            (line, self._object(line, cells, identity["id"]) | identity)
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
        self._name_unclear_edges(objects)
        if self._plain_columns:
            self._report.notice(
                None,
                f"unfinished work under {some([*map(repr, self._plain_columns)])} is taken as "
                "open; --map 'NAME=closed', 'NAME=in_progress' or 'NAME=deferred' says otherwise",
            )
        return dialects.read_parts(objects, self._report, self._covers())

    def _name_unclear_edges(self, objects: list[tuple[int, Document]]) -> None:
        """As where the numbers of rows start again in each part of a sheet."""
        rows = Counter(raw["id"] for _, raw in objects)
        for line, raw in objects:
            for name in (edge["depends_on_id"] for edge in raw["dependencies"]):
                if rows[name] > 1:
                    message = f"{rows[name]} rows have the id {name}; this one names the first"
                    self._report.notice(line, message, raw["id"])

    def _covers(self) -> dialects.Coverage:
        """An empty cell clears its field. A column that the table lacks clears nothing."""
        given = self._columns.keys()
        covers = {name for name in given & FIELDS.keys() if FIELDS[name].default is None}
        covers |= {f"dep/{_EDGES[name]}/" for name in given & _EDGES.keys()}
        covers |= {f"extra/{name}" for name in self._others}
        covers |= {"label/"} if "labels" in given else set()
        stateless, stated = frozenset(covers), frozenset({*covers, "closed"})
        has_state = given & {"done", "column"}
        return lambda raw: stated if "status" in raw or has_state else stateless

    def _identify(self, prefix: str) -> list[Document]:
        """The id of each row. A row without one is known by its title."""
        identities: list[Document] = []
        names = [_whole(self._one(cells, "id")) for _, cells in self._rows]
        titles = [
            None
            if name and not re.fullmatch(_ROUNDED, name)
            else dialects.plain(self._one(cells, "title"))
            for name, (_, cells) in zip(names, self._rows, strict=True)
        ]
        by_title = dialects.Identities(prefix, titles)
        owners: dict[str, str] = {}
        rounded = ""
        for name, title, (_, cells) in zip(names, titles, self._rows, strict=True):
            if title is not None:
                rounded = name or rounded
                identities.append(by_title.next(title, (title,), self._one(cells, "description")))
            else:
                # A row that was copied to make a new issue still has the uid of the first.
                uid = self._one(cells, "_uid").lower()
                mine = ids.is_uid(uid) and owners.setdefault(uid, name) == name
                identities.append({"id": name} | ({"_uid": uid} if mine else {}))
        if rounded:
            message = (
                f"a spreadsheet has rounded ids, as in {rounded}; such rows go by their titles"
            )
            self._report.notice(None, message)
        for meaning in ("title", "number", "id"):
            for (_, cells), identity in reversed(list(zip(self._rows, identities, strict=True))):
                self._names[_whole(self._one(cells, meaning)).lower()] = identity["id"]
        self._names |= {identity["id"]: identity["id"] for identity in identities}
        return identities

    def _targets(self, cells: list[str], meaning: str) -> list[str]:
        names = []
        for cell in map(_whole, self._all(cells, meaning)):
            # Many rows may have one title, and a subtask comes after its own parent.
            if meaning == "parent" and cell in self._above and self._names.get(cell) != cell:
                names.append(self._above[cell])
                continue
            words = [cell] if cell.lower() in self._names else map(_whole, _items(cell))
            names += [
                self._names.get(word) or self._names.get(word.lower(), word) for word in words
            ]
        # Jira names a parent twice, by its key and by a number that only its own row explains.
        keys = [name for name in names if meaning != "parent" or not name.isdigit()]
        return list(dict.fromkeys(keys or names))

    def _object(self, line: int, cells: list[str], id: str) -> Document:
        """A row as a line of JSONL would have it."""
        raw: Document = {}
        for name, places in self._others.items():
            if found := [cells[place] for place in places if cells[place]]:
                raw[name] = found if len(found) > 1 else found[0]
        for name in (*FIELDS, "closed_at", "close_reason"):
            if cell := self._one(cells, name):
                raw[name] = dates.to_iso(cell, self._order) if name in _TIMES else cell
        # Trackers write a due day as its midnight, and not always in the user's zone.
        zone = "" if self._is_our_export else r"(Z|[+-][\d:]+)?"
        if day := re.fullmatch(rf"(.{{10}})T00:00:00(\.0+)?{zone}", raw.get("due_at", "")):
            raw["due_at"] = day[1]
        for name, meaning in (("order", "order"), ("section", "column")):
            raw |= {name: cell} if (cell := self._one(cells, meaning)) else {}
        for name in raw.keys() & _FLAGS:
            raw[name] = columns.TRUTHS.get(raw[name].lower(), raw[name])
        if kind := raw.get("issue_type"):
            raw["issue_type"] = self._translate(kind, columns.TYPES) or kind
        if priority := raw.get("priority"):
            ranked = re.match(r"(?i)p?[0-4](?=[-:( ]+[a-z])", priority)  # as in `P1 - High`
            priority = ranked[0] if ranked else _whole(priority)
            raw["priority"] = columns.PRIORITIES.get(columns.word(priority), priority)
        self._estimate(cells, raw)
        self._status(line, cells, raw)
        raw["labels"] = [label for cell in self._all(cells, "labels") for label in _items(cell)]
        raw["comments"] = [self._comment(cell) for cell in self._all(cells, "comments")]
        with suppress(ValueError, TypeError, RecursionError):
            raw["comments"] += [*json.loads(self._one(cells, "thread") or "[]")]
        if "list_id" in self._others:  # Trello writes `Bug (red)`
            raw["labels"] = [re.sub(r"(?<=.) \([a-z_]+\)$", "", label) for label in raw["labels"]]
        raw["dependencies"] = []
        for meaning, kind in _EDGES.items():
            for name in self._targets(cells, meaning):
                raw["dependencies"].append({"depends_on_id": name, "type": kind})
        self._above[self._one(cells, "title")] = id
        return raw

    def _estimate(self, cells: list[str], raw: Document) -> None:
        for meaning, minutes in _ESTIMATES.items():
            if not (cell := _decimal(self._one(cells, meaning))):
                continue
            # Minutes and seconds are whole, so a mark before three digits parts thousands.
            cell = cell if meaning == "hours" else _whole(cell)
            if meaning == "seconds" and re.fullmatch(r"(?a)(\d{1,6}[wdhm] ?){1,4}|0", cell):
                parts = re.findall(r"(\d+)([wdhm])", cell)
                raw["estimated_minutes"] = sum(int(n) * _WORK_UNITS[u] for n, u in parts) or None
            elif not re.fullmatch(r"(?a)\d{1,9}([.,]\d\d?)?", cell):
                raw["estimated_minutes"] = cell.replace(" ", "")
            elif minutes:
                raw["estimated_minutes"] = round(float(cell.replace(",", ".")) * minutes)
            else:
                raw["estimate"] = cell  # hours, days or points: the heading does not say
            return

    def _status(self, line: int, cells: list[str], raw: Document) -> None:
        resolution = columns.RESOLUTIONS.get(columns.word(raw.get("close_reason", "")))
        if resolution == "unresolved":
            del raw["close_reason"]
        elif resolution:
            raw["close_reason"] = f"{resolution}: {raw['close_reason']}"
        if "closed_at" in raw and not _DATE.match(raw["closed_at"]):
            raw["original_closed_at"] = resolved = raw.pop("closed_at")
            if (truth := columns.TRUTHS.get(resolved.lower())) == "true":
                raw["status"] = "closed"
            elif not truth:
                message = f"{resolved[:60]!r} is no date, so it closes nothing"
                self._report.notice(line, f"{message}; kept as original_closed_at")
        if done := self._one(cells, "done"):
            stated = columns.STATUSES.get(columns.word(raw.get("status", "")))
            said = self._done(line, done)
            is_done = said.get("status") == "closed"
            if stated and (stated == "closed") != (is_done or "closed_at" in said):
                message = f"the status {raw['status'][:60]!r} and {done[:60]!r} under Done disagree"
                self._report.notice(line, message)
            raw |= {key: said[key] for key in said if is_done or key not in raw}
        if "status" not in raw and columns.group_status(raw.get("close_reason", "")) == "closed":
            raw["status"] = "closed"
        cancelled = self._one(cells, "cancelled")
        if cancelled and columns.TRUTHS.get(cancelled.lower()) != "false":
            raw.setdefault("close_reason", columns.word(raw.get("status", "")) or "cancelled")
            raw["status"] = "closed"
            if cancelled.lower() not in columns.TRUTHS:
                raw.setdefault("closed_at", dates.to_iso(cancelled, self._order))
        archived = self._one(cells, "archived")
        is_archived = archived and columns.TRUTHS.get(archived.lower()) != "false"
        if (column := self._one(cells, "column")) and not raw.keys() & {"status", "closed_at"}:
            word = columns.group_status(column) or columns.word(column)
            if schema.status_name(word) in schema.STATUSES:
                raw["status"] = word
            elif not is_archived:
                self._plain_columns[column[:60]] = None
        given: str = raw.get("status", "")
        given = columns.BOXES.get(given.lower(), given)
        status = self._translate(given, columns.STATUSES) or columns.word(given)
        if status == "closed" and _DENIED.search(given):
            status = given
        if status == "duplicate" and not self._is_our_export:
            status = "closed"
            raw.setdefault("close_reason", "duplicate")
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
        if is_archived and schema.status_name(status) != "closed":
            status = "closed"
            raw.setdefault("close_reason", "archived")
        if status:
            raw["status"] = status

    def _done(self, line: int, cell: str) -> Document:
        """What a yes or a no, a share of the work or a past date says. Other text is a status."""
        truth = columns.TRUTHS.get(cell.lower())
        if truth and not (cell == "1" and self._counts_past_one):
            return {"status": "closed"} if truth == "true" else {}
        if share := _SHARE.fullmatch(cell):
            part = float(share["part"].replace(",", "."))
            # Without a sign of percent, a number may count hours or pieces.
            whole = int(share["whole"] or (100 if "%" in cell or self._is_percent else 0))
            if 0 < whole <= part:
                return {"status": "closed"}
            if not self._is_percent and re.fullmatch(r"[1-9]\d?[./]\d\d?", cell):
                message = f"{cell} is taken as a share of the work; a date needs its year"
                self._report.notice(line, message)
            return {"status": "in_progress" if part else "open"}
        day = dates.to_iso(cell, self._order)
        # It may be tomorrow already where the file was written.
        is_past = _DATE.match(day) and day[:10] <= str(times.day_of(times.now() + times.DAY))
        return {"closed_at": day} if is_past else {"status": cell}

    @cached_property
    def _counts_past_one(self) -> bool:
        """Whether 1 is a number among others under Done, and no yes."""
        given = (self._one(cells, "done") for _, cells in self._rows)
        return any(re.fullmatch(r"(?a)[2-9]|[1-9]\d\d?", cell) for cell in given)

    def _comment(self, cell: str) -> Document:
        """Jira writes `date;author;text`."""
        with suppress(ValueError, InvalidInput):
            when, author, text = cell.split(";", 2)
            when = times.normalize(dates.to_iso(when, self._order), local=False)
            return {"author": author, "text": text, "created_at": when}
        return {"text": cell}
