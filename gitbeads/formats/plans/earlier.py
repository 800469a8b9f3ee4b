"""The issues that earlier imports of a plan made, and so the issue of each of its rows."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, takewhile

from gitbeads.engine.transaction import Transaction
from gitbeads.formats import columns, dialects
from gitbeads.formats.dialects import Incoming
from gitbeads.formats.plans import marks
from gitbeads.formats.plans.pairing import Pairing, Side
from gitbeads.index import queries
from gitbeads.model import ids
from gitbeads.model.origins import IMPORT
from gitbeads.model.records import value_of, values
from gitbeads.model.schema import PARENT
from gitbeads.model.types import Document, Record, Uid
from gitbeads.store.layout import ISSUES


@dataclass
class Earlier:
    #: For each row, in the order of the file: its stored issue, or a uid that is free.
    uids: list[Uid]
    #: What is stored as a part of the plan, also what was filed under it here.
    records: dict[Uid, Record] = field(default_factory=dict)
    #: If this plan is new: the epic of the last one that its file held.
    replaced: Uid | None = None


def find(transaction: Transaction, rows: list[Incoming]) -> Earlier:
    """The plan's epic, if it has one, is its first row."""
    return _Finder(transaction, rows).find()


def is_imported(record: Record, key: str = "created_at") -> bool:
    return key in record and record[key][1] == IMPORT


def targets(record: Record, kind: str) -> list[Uid]:
    """Where the edges of a type lead that the file gave it, also if they were removed here."""
    start = f"dep/{kind}/"
    return [
        Uid(key.removeprefix(start))
        for key, (_, actor, value) in record.items()
        if key.startswith(start) and (actor == IMPORT) == (value is not None)
    ]


def text_of(task: Document) -> str:
    return f"{task.get('description') or ''}\n{task.get('acceptance_criteria') or ''}"


def _line(first: Uid) -> Iterator[Uid]:
    """The uids of the issues that one identity stands for in turn, the same in every clone."""
    yield first
    yield from (ids.derive_uid("again", first, str(number)) for number in count(1))


def _bare(title: object) -> str:
    """An earlier release kept the number in the title."""
    return dialects.plain(marks.read(str(title or ""), is_heading=False).title).casefold()


def _side(task: Document, title: str, parent: str, needs: set[str], *, is_ticked: bool) -> Side:
    section = _bare(task.get("extra/section"))
    return Side(
        title=title,
        text=dialects.plain(re.sub(r"\[[xX ]\]", "", text_of(task))),
        number=str(task.get("spec_id") or task.get("extra/order") or ""),
        place=parent or ("" if columns.is_status(section) else section),
        needs=frozenset(needs),
        is_closed="closed" in task or "deleted" in task,
        is_ticked=is_ticked and "closed" in task,
    )


class _Finder:
    def __init__(self, transaction: Transaction, rows: list[Incoming]) -> None:
        self._transaction, self._db = transaction, transaction.db
        self._epic = rows[0] if rows[0].name == rows[0].plan else None
        self._rows = rows[1:] if self._epic else rows
        self._titles = [_bare(row.values["title"]) for row in self._rows]

    def find(self) -> Earlier:
        epics, unused = self._epics()
        below = {epic: self._below(epic) for epic in epics}
        elsewhere = {uid for uids in below.values() for uid in uids}
        best: tuple[Uid | None, dict[int, Uid], dict[Uid, Record]] | None = None
        tried: list[Uid | None] = [*epics] or [unused]
        for epic in tried:
            owners = self._owners(epic, is_first=epic == tried[0])
            strays = [uid for uid in owners if uid not in elsewhere]
            under = below.get(epic, []) if epic else []
            uids = [*under, *strays, *(uid for one in strays for uid in self._below(one))]
            records = {uid: self._transaction.record(ISSUES, uid) for uid in uids}
            pairs = self._pairs(epic, records, owners)
            if pairs is not None and (not best or len(pairs) >= len(best[1])):
                best = epic, pairs, records
        epic, pairs, records = best or (unused, {}, {})
        firsts = self._firsts(epic, is_first=epic == tried[0])
        lines = {first: _line(first) for first in firsts}
        uids = [
            pairs.get(place) or next(uid for uid in lines[first] if not self._exists(uid))
            for place, first in enumerate(firsts)
        ]
        return Earlier([epic, *uids] if epic else uids, records, None if best else epics[-1])

    def _exists(self, uid: Uid) -> bool:
        return queries.row_of(self._db, uid) is not None

    def _epics(self) -> tuple[list[Uid], Uid | None]:
        """Those of the plans that the file has held, the oldest first; and a uid for another."""
        if not (row := self._epic):
            return [], None
        first = row.uid or ids.uid_for_name(row.name)
        # It has another uid if it came through bd, or from an earlier release.
        known = filter(self._exists, (first, *queries.named(self._db, row.name), *row.former))
        found = []
        for uid in _line(next(known, first)):
            if not self._exists(uid):
                break
            found.append(uid)
        return found, uid

    def _below(self, uid: Uid) -> list[Uid]:
        below = queries.Selection(self._db).under(queries.row_of(self._db, uid) or 0, deep=True)
        return [queries.identity(self._db, n)[0] for n in below.work().rows("oldest")]

    def _firsts(self, epic: Uid | None, *, is_first: bool) -> list[Uid]:
        """By its title, as an id such as `T004` goes to another task when one is put in."""
        return [
            row.uid
            if row.uid and is_first
            else ids.derive_uid("planned", epic or "", row.uid or title)
            for row, title in zip(self._rows, self._titles, strict=True)
        ]

    def _owners(self, epic: Uid | None, *, is_first: bool) -> dict[Uid, str]:
        """The issues that rows have made, wherever they are now, each with its row's title."""
        found: dict[Uid, str] = {}
        firsts = self._firsts(epic, is_first=is_first)
        for row, first, title in zip(self._rows, firsts, self._titles, strict=True):
            if first not in found:
                found |= dict.fromkeys(takewhile(self._exists, _line(first)), title)
            former = (*row.former, *row.twins) if is_first else ()
            found |= {uid: title for uid in former if uid not in found and self._exists(uid)}
        return found

    def _pairs(
        self, epic: Uid | None, records: dict[Uid, Record], owners: dict[Uid, str]
    ) -> dict[int, Uid] | None:
        """The stored issue of each row that has one, by its place. None for another plan."""
        if not (records := {uid: one for uid, one in records.items() if is_imported(one)}):
            return {}
        rows, stored = self._row_sides(), _stored_sides(records, owners)
        pairing = Pairing(rows, [*stored])
        if self._epic and epic and (held := values(self._transaction.record(ISSUES, epic))):
            is_over = "closed" in held or "deleted" in held
            if pairing.is_another_plan(text_of(self._epic.values), text_of(held), is_over=is_over):
                return None
        pairs = pairing.pairs
        return {place: stored[pairs[row]] for place, row in enumerate(rows) if row in pairs}

    def _row_sides(self) -> list[Side]:
        named = {row.name: title for row, title in zip(self._rows, self._titles, strict=True)}
        sides = []
        for row, title in zip(self._rows, self._titles, strict=True):
            edges = [(kind, named[name]) for kind, name, _ in row.edges if name in named]
            parent = next((other for kind, other in edges if kind == PARENT), "")
            needs = {other for kind, other in edges if kind == "blocks"}
            sides.append(_side(row.values, title, parent, needs, is_ticked=True))
        return sides


def _stored_sides(records: dict[Uid, Record], owners: dict[Uid, str]) -> dict[Side, Uid]:
    """As the file last had them, as far as that can be told."""
    titles = {
        uid: _bare(value_of(record, "title"))
        if is_imported(record, "title") or uid not in owners
        else owners[uid]
        for uid, record in records.items()
    }
    sides = {}
    for uid, record in records.items():
        parent = next((titles[one] for one in targets(record, PARENT) if one in titles), "")
        needs = {titles[one] for one in targets(record, "blocks") if one in titles}
        is_ticked = is_imported(record, "closed")
        sides[_side(values(record), titles[uid], parent, needs, is_ticked=is_ticked)] = uid
    return sides
