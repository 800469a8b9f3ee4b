"""The issues that earlier imports of a plan made, and so the issue of each of its rows."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import count, takewhile

from gitbeads.engine.transaction import Transaction
from gitbeads.formats.dialects import Incoming, Source
from gitbeads.formats.plans.pairing import Pairing, Side, likeness
from gitbeads.formats.plans.tasks import (
    FILE,
    LEFT,
    OUTSIDE,
    TITLE,
    bare,
    follow_counts,
    is_made,
    is_open,
    is_top,
    row_sides,
    stored_sides,
    text_of,
)
from gitbeads.index import listings, queries
from gitbeads.model import ids
from gitbeads.model.records import value_of, values
from gitbeads.model.schema import is_undone
from gitbeads.model.types import Record, Uid
from gitbeads.store.layout import ISSUES


@dataclass
class Earlier:
    #: None for a checklist.
    epic: Uid | None
    #: What is stored as a part of the plan, also what was filed under it here.
    records: dict[Uid, Record] = field(default_factory=dict)
    #: The stored issue of each task that has one, by the task's place.
    pairs: dict[int, Uid] = field(default_factory=dict)
    #: How many of those have the very title that is stored.
    exact: int = 0
    #: Those of the places whose tasks may as well be new.
    doubts: list[int] = field(default_factory=list)
    #: Whether it may as well be a new plan.
    is_unsure: bool = False
    #: The issues that the file has made.
    made: list[Uid] = field(default_factory=list)
    #: For each row, in the order of the file: its stored issue, or a uid that is free.
    uids: list[Uid] = field(default_factory=list)
    #: If this plan is new: the issues of the last one that its file held.
    replaced: list[Uid] = field(default_factory=list)
    #: Where the file was, if it has moved.
    old_path: str | None = None
    #: If this plan is new, but half of its tasks have the titles of stored issues: their ids.
    namesakes: list[str] = field(default_factory=list)
    #: For a checklist: the epics that it had, when its file had other text.
    emptied: list[Uid] = field(default_factory=list)


def _line(first: Uid) -> Iterator[Uid]:
    """The uids of the issues that one identity stands for in turn, the same in every clone."""
    yield first
    yield from (ids.derive_uid("again", first, str(number)) for number in count(1))


class Finder:
    def __init__(
        self, transaction: Transaction, plan: Source, rows: list[Incoming], *, doubts_are_new: bool
    ) -> None:
        self._transaction, self._db, self._plan = transaction, transaction.db, plan
        self._doubts_are_new = doubts_are_new
        self._file: str = rows[0].values.get(f"metadata/{FILE}", "")
        self._owners = cache(self._find_owners)
        self._epic = rows[0] if rows[0].name == plan.epic else None
        self._has_own_id = rows[0].uid is None
        #: Piped in, and with no title but one that all of a tool's plans have.
        self._is_nameless = bool(self._epic and rows[0].values["title"] != plan.title)
        self._is_nameless &= not (self._file or self._has_own_id)
        self._rows = rows[1:] if self._epic else rows
        self._titles = [bare(row.values["title"]) for row in self._rows]
        #: The epics of the plans with this file and title, the oldest first; and a uid for another.
        self._epics, self._unused = self._own_epics()
        found = listings.with_metadata(self._db, FILE, self._file, TITLE) if self._file else []
        #: The epics and the items that came from this file, each with its plan's title.
        self._tops = {uid: str(title) for uid, _, title in found}
        self._items = dict.fromkeys(uid for uid, kind, _ in found if kind != "epic")
        #: "" for a plan that came through a pipe.
        self._old_path, moved = self._moved_from()
        for uid, kind in moved:
            self._tops[uid] = plan.title
            self._items |= {} if kind == "epic" else {uid: None}

    def find(self) -> Earlier:
        """Of the plans that it may be, the one with the most of its tasks; or else a new one."""
        found = [*filter(None, self._as_plans() if self._epic else self._as_checklists())]
        best = max(reversed(found), key=lambda one: one.exact, default=Earlier(self._unused))
        if best.epic == self._unused and not best.pairs:
            best.replaced = [uid for uid in self._last_plan() if uid not in best.records]
            best.namesakes = [] if best.made else self._namesakes()
        elif self._file:
            best.old_path = self._old_path
        if best.pairs and not best.epic:
            best.emptied = [uid for uid in self._tops if uid not in self._items]
        firsts = self._firsts(best.epic)
        lines = {first: _line(first) for first in firsts}
        best.uids = [best.epic] if best.epic else []
        for place, first in enumerate(firsts):
            free = (uid for uid in lines[first] if self._is_free(uid))
            best.uids.append(best.pairs.get(place) or next(free))
        return best

    def _last_plan(self) -> list[Uid]:
        """The issues of the newest epic from this file, or of its newest checklist."""
        last = [*self._tops][-1:] if self._file else self._epics[-1:]
        if last and last[0] in self._items:
            last = [uid for uid, title in self._tops.items() if title == self._tops[last[0]]]
        return self._with_below(last)

    def _as_plans(self) -> Iterator[Earlier | None]:
        known = {*self._epics, *self._items}
        others = {uid: title for uid, title in self._tops.items() if uid not in known}
        below = {epic: self._below(epic) for epic in (*others, *self._epics)}
        claimed = {uid for uids in below.values() for uid in uids}
        # Its tasks may have come in as a checklist, before the file had other text.
        own, lists = self._lists(uid for uid in self._items if uid not in claimed)
        if not self._epics:
            for title, items in lists.items():
                yield self._as(self._unused, items + own, claimed, title)
            yield self._as(self._unused, own, claimed)
        for epic in (epic for epic in below if not self._is_of_another_file(epic)):
            yield self._as(epic, below[epic] + own, claimed, others.get(epic))

    def _as_checklists(self) -> Iterator[Earlier | None]:
        own, lists = self._lists(self._tops)
        for title, items in lists.items():
            yield self._as(None, items + own, set(), title)
        yield self._as(None, own, set())

    def _lists(self, tops: Iterable[Uid]) -> tuple[list[Uid], dict[str, list[Uid]]]:
        """The tasks in and under these: those that came under this title, and the others."""
        lists: dict[str, list[Uid]] = {}
        for uid in tops:
            tasks = self._with_below([uid]) if uid in self._items else self._below(uid)
            lists.setdefault(self._tops[uid], []).extend(tasks)
        return lists.pop(self._plan.title, []), lists

    def _as(
        self, epic: Uid | None, uids: list[Uid], claimed: set[Uid], old_title: str | None = None
    ) -> Earlier | None:
        """The file as a later copy of those tasks, unless it holds other work."""
        owners = self._owners(epic)
        known = claimed.union(uids, self._with_below([*filter(self._is_of_another_file, owners)]))
        uids = [*uids, *self._with_below([uid for uid in owners if uid not in known])]
        records = {uid: self._transaction.record(ISSUES, uid) for uid in uids}
        tops = (uid for uid, one in records.items() if is_top(one) and uid not in self._tops)
        guests = {*self._with_below([uid for uid in tops if uid not in owners])}
        made = {uid: one for uid, one in records.items() if is_made(one) and uid not in guests}
        stored = stored_sides(made, owners, old_title or self._plan.title)
        rows = self._row_sides if stored else []
        follow_counts(rows, [*stored])
        pairing = Pairing(rows, [*stored])
        verdicts = set()
        if old_title is not None and old_title != self._plan.title:
            verdicts.add(pairing.by_title(self._plan.title, old_title))
        if self._epic and epic and (held := values(self._transaction.record(ISSUES, epic))):
            texts = text_of(self._epic.values), text_of(held)
            verdicts.add(pairing.by_text(*texts, is_over=not is_open(held)))
        if self._old_path is not None and self._file:
            verdicts |= {pairing.by_tasks(), pairing.by_boxes()}
        elif self._is_nameless:
            verdicts.add(pairing.by_tasks())
        if "other" in verdicts or ("unsure" in verdicts and self._doubts_are_new):
            return None
        found = Earlier(epic, records, is_unsure="unsure" in verdicts, made=[*made])
        for place, row in enumerate(rows):
            is_doubt = row in pairing.doubts
            if (side := pairing.pairs.get(row)) and not (is_doubt and self._doubts_are_new):
                found.pairs[place] = stored[side]
                found.exact += row.title == side.title
                found.doubts += [place] if is_doubt else []
        return found

    def _is_of_another_file(self, uid: Uid) -> bool:
        """A plan that has an id of its own goes by that, wherever its file is."""
        path = value_of(self._transaction.record(ISSUES, uid), f"metadata/{FILE}")
        is_own = path in (None, self._file, self._old_path)
        return bool(self._file) and not (is_own or self._has_own_id)

    def _namesakes(self) -> list[str]:
        titles = {row.values["title"] for row in self._rows}
        found = listings.ids_by_title(self._db, titles)
        return sorted(found.values()) if 2 * len(found) >= len(titles) else []

    def _moved_from(self) -> tuple[str | None, list[tuple[Uid, str]]]:
        """For a file with no issues of its own: one that is gone, and had its title and tasks.

        Returns the likeliest path, and the uids and the types of its topmost issues.
        """
        titles, own = {*self._titles}, [*self._tops] if self._file else self._epics
        if not (self._file or self._epic) or titles & self._titles_in(own):
            return None, []
        tops: dict[str, list[tuple[Uid, str]]] = {}
        for uid, kind, path in listings.with_metadata(self._db, TITLE, self._plan.title, FILE):
            tops.setdefault(str(path or ""), []).append((uid, kind))
        fits = {}
        for path in filter(self._is_gone, sorted(tops)):
            held = self._titles_in([uid for uid, _ in tops[path]])
            if 2 * (shared := len(titles & held)) >= max(1, min(len(titles), len(held))):
                fits[path] = shared, likeness(path, self._file)
        best = max(fits, key=fits.__getitem__, default=None)
        return best, [] if best is None else tops[best]

    def _is_gone(self, path: str) -> bool:
        """A plan from outside the working tree may be a copy of any file in it."""
        is_there = os.path.isfile(f"{self._transaction.context.repo.worktree}/{path}")
        return not (is_there and self._file) or self._file.startswith(OUTSIDE)

    def _titles_in(self, tops: list[Uid]) -> set[str]:
        records = (self._transaction.record(ISSUES, uid) for uid in self._with_below(tops))
        held = (one for one in records if not (value_of(one, LEFT) or is_undone(one)))
        return {bare(value_of(one, "title")) for one in held}

    def _exists(self, uid: Uid) -> bool:
        return queries.row_of(self._db, uid) is not None

    def _is_free(self, uid: Uid) -> bool:
        return not self._exists(uid) or is_undone(self._transaction.record(ISSUES, uid))

    def _own_epics(self) -> tuple[list[Uid], Uid | None]:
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

    def _with_below(self, uids: list[Uid]) -> list[Uid]:
        return [one for uid in uids for one in (uid, *self._below(uid))]

    def _is_first(self, epic: Uid | None) -> bool:
        """Whether the uids that the rows came with are those of that plan's tasks."""
        return epic == (self._epics[0] if self._epics else self._unused)

    def _firsts(self, epic: Uid | None) -> list[Uid]:
        """By its title, as an id such as `T004` goes to another task when one is put in."""
        return [
            row.uid
            if row.uid and self._is_first(epic)
            else ids.derive_uid("planned", epic or "", row.uid or title)
            for row, title in zip(self._rows, self._titles, strict=True)
        ]

    def _find_owners(self, epic: Uid | None) -> dict[Uid, str]:
        """The issues that rows have made, wherever they are now, each with its row's title."""
        found: dict[Uid, str] = {}
        for row, first, title in zip(self._rows, self._firsts(epic), self._titles, strict=True):
            if first not in found:
                found |= dict.fromkeys(takewhile(self._exists, _line(first)), title)
            former = (*row.former, *row.twins) if self._is_first(epic) else ()
            found |= {uid: title for uid in former if uid not in found and self._exists(uid)}
        return found

    @cached_property
    def _row_sides(self) -> list[Side]:
        return row_sides(self._rows, self._titles, self._plan.title)
