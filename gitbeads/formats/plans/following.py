"""Importing a plan again. Its file has no date, but has the say in all that nobody changed here."""

from __future__ import annotations

from collections import defaultdict

from gitbeads.engine.transaction import Transaction
from gitbeads.formats.dialects import Incoming
from gitbeads.formats.matching import Matcher
from gitbeads.formats.plans import earlier
from gitbeads.formats.plans.earlier import Earlier, is_imported, text_of
from gitbeads.formats.report import ImportReport
from gitbeads.index import queries
from gitbeads.model import boxes, dropping, times
from gitbeads.model.records import value_of, values
from gitbeads.model.schema import GIVING_WAY, PARENT, edge_key
from gitbeads.model.text import some
from gitbeads.model.types import Document, Record, Uid
from gitbeads.store.layout import ISSUES

_FOLLOWED = ("title", "description", "acceptance", "issue_type", "spec_id", "dep/", "extra/")


class Following:
    def __init__(
        self, transaction: Transaction, matcher: Matcher, report: ImportReport, overwrite: bool
    ) -> None:
        self._transaction, self._matcher, self._report = transaction, matcher, report
        self._overwrite = overwrite
        #: What becomes of `closed`, for the stored issues in which it changes.
        self._states: dict[Uid, Document | None] = {}
        #: The issue that has the work of each stored task: itself, unless it was a duplicate.
        self._heirs: dict[Uid, Uid] = {}

    def place(self, rows: list[Incoming]) -> list[Incoming]:
        """Decide which issue each row of one plan is. Returns them under the ids of those."""
        found = earlier.find(self._transaction, rows)
        placed = [self._matcher.place_as(*pair) for pair in zip(rows, found.uids, strict=True)]
        names = {row.name: one.name for row, one in zip(rows, placed, strict=True)}
        self._report.waves = [[names.get(id, id) for id in wave] for wave in self._report.waves]
        if found.replaced:
            self._tell_of_new_plan(placed[0], found.replaced)
        self._heirs |= {uid: self._heir_of(uid) for uid in found.records}
        self._settle(placed, found)
        return placed

    def edits(self, uid: Uid, record: Record, wanted: Document, changes: Document) -> Document:
        """Of the `changes` that make a record as `wanted`, those to take; and the stale edges."""
        if value_of(record, "deleted"):
            return {}
        imported = {key for key in record if is_imported(record, key)}
        edges = (key for key in imported if key.startswith("dep/blocks/") and value_of(record, key))
        found: Document = dict.fromkeys(key for key in edges if key not in wanted)
        found |= {
            key: changes[key] for key in changes.keys() & imported if key.startswith(_FOLLOWED)
        }
        return found | ({"closed": self._states[uid]} if uid in self._states else {})

    def in_place_of(self, target: Uid, kind: str, source: Record) -> Uid:
        """Where an edge of the file leads: past a duplicate, to the issue that has its work."""
        heir = self._heirs.get(target, target)
        # One of the plan's own may come later, and an edge to it would then close a circle.
        is_safe = heir not in self._matcher.versions or edge_key(kind, heir) in source
        return heir if is_safe else target

    def _heir_of(self, uid: Uid) -> Uid:
        line = [uid]
        for one in line:
            task = values(self._transaction.record(ISSUES, one))
            if _is_dropped(task):
                kept = (other for kind in GIVING_WAY for other in _ends(task, kind))
                line += [other for other in kept if other not in line][:1]
        return line[-1]

    def _tell_of_new_plan(self, epic: Incoming, replaced: Uid) -> None:
        db = self._transaction.db
        row = queries.row_of(db, replaced) or 0
        message = f"it has little in common with {queries.identity(db, row)[1]}, so is a new plan"
        if left := queries.Selection(db).under(row, deep=True).unfinished().work().rows("id"):
            message += f". These stay open: {some([queries.identity(db, n)[1] for n in left])}"
        self._report.notice(None, message, epic.name)

    def _settle(self, rows: list[Incoming], found: Earlier) -> None:
        """Work out which issues to close and to reopen, each after those under it."""
        #: Under each issue: the unfinished work that the file does not show as such.
        unseen: dict[Uid, list[str]] = defaultdict(list)
        left, planned = [], set(found.uids)
        for uid, record in found.records.items():
            task = values(record)
            if uid not in planned and not task.keys() & {"closed", "deleted"}:
                left += [task["id"]] if is_imported(record) else []
                for parent in _ends(task, PARENT):
                    unseen[parent].append(task["id"])
        if left:
            message = f"these are no longer in the plan, and were left open: {some(sorted(left))}"
            self._report.notice(None, f"{message}. `close --not-planned` drops them")
        #: The issues with open rows under them, and whether any of those is new there, or reopened.
        grown: dict[Uid, bool] = {}
        for row, uid in reversed([*zip(rows, found.uids, strict=True)]):
            record = self._transaction.record(ISSUES, uid)
            if record and not self._overwrite and not value_of(record, "deleted"):
                if said := self._decide(row, uid, record, unseen[uid], grown.get(uid)):
                    self._report.notice(row.line, said, row.name)
                is_open = self._states.get(uid, value_of(record, "closed")) is None
            else:
                is_open = "closed" not in row.values and not value_of(record, "deleted")
            names = (name for kind, name, _ in row.edges if kind == PARENT and is_open)
            for parent in (one for name in names for one in self._matcher.meant(name)[:1]):
                is_new = "closed" in record or parent not in earlier.targets(record, PARENT)
                grown[parent] = grown.get(parent, False) or is_new
                unseen[parent] += [row.name] if "closed" in row.values else []

    def _decide(
        self, row: Incoming, uid: Uid, record: Record, unseen: list[str], has_grown: bool | None
    ) -> str:
        """Note any change of its state. Returns what to say if it stays unlike the file's."""
        task, name = values(record), row.name
        held, ticked = task.get("closed"), row.values.get("closed")
        is_epic = row.values.get("issue_type") == "epic"
        if "closed" in record and not is_imported(record, "closed"):
            if held is None and ticked is not None and not is_epic:
                return f"it is ticked, but was reopened here; `close {name}` closes it"
            if held is not None and ticked is None and _steps(row.values) > _steps(task):
                return f"it has new steps, but was closed here; `reopen {name}` takes them up"
        elif ticked is not None:
            if held is None and unseen:
                return f"it stays open, for the unfinished work under it: {some(unseen)}"
            if held is None or (not ticked and _is_dropped(task)):
                self._states[uid] = {"at": times.format_utc(times.now())} | ticked
        elif held is not None:
            if has_grown if is_epic else _lines(row.values) > _lines(task):
                self._states[uid] = None
            elif not is_epic or has_grown is not None:
                fix = f"`reopen {name}` or --overwrite opens it"
                return f"it is not ticked, but stays closed, as the file is not newer; {fix}"
        return ""


def _is_dropped(task: Document) -> bool:
    closed = task.get("closed")
    return isinstance(closed, dict) and bool(dropping.verdict(closed.get("reason")))


def _ends(task: Document, kind: str) -> list[Uid]:
    return [Uid(key.rpartition("/")[2]) for key in sorted(task) if key.startswith(f"dep/{kind}/")]


def _lines(task: Document) -> int:
    """An old copy of a file unticks a task too, but does not add to its text."""
    return sum(bool(line.strip()) for line in text_of(task).split("\n"))


def _steps(task: Document) -> int:
    return len(boxes.find(text_of(task)))
