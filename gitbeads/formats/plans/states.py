"""Which issues an import of a plan closes or reopens. It says why, where it does not do as told."""

from __future__ import annotations

from collections import defaultdict

from gitbeads.engine.lifecycle import proof
from gitbeads.engine.transaction import Transaction
from gitbeads.formats.dialects import Incoming
from gitbeads.formats.plans.tasks import is_deleted, is_dropped, targets, text_of, unticked
from gitbeads.formats.report import ImportReport
from gitbeads.index import queries, requests
from gitbeads.model import dropping, times
from gitbeads.model.origins import is_planned
from gitbeads.model.records import value_of, values
from gitbeads.model.schema import PARENT
from gitbeads.model.text import some
from gitbeads.model.types import Document, Record, Uid
from gitbeads.store.layout import ISSUES


class States:
    def __init__(self, transaction: Transaction, report: ImportReport, overwrite: bool) -> None:
        self._transaction, self._report, self._overwrite = transaction, report, overwrite
        #: What becomes of `closed`, for the stored issues in which it changes.
        self.changes: dict[Uid, Document | None] = {}
        #: The rows' issues that are unfinished afterwards.
        self.open: set[Uid] = set()
        #: Under each issue: the ids of the unfinished work that the file does not show as such.
        self.unseen: dict[Uid, list[str]] = defaultdict(list)
        #: The issues with open rows under them, and whether any of those is new there, or reopened.
        self._grown: dict[Uid, bool] = {}

    def settle(self, row: Incoming, uid: Uid, parent: Uid | None) -> None:
        """For each row, after those under it."""
        record = self._transaction.record(ISSUES, uid)
        if is_deleted(record):
            return
        if record and (said := self._decide(row, uid, record)):
            self._report.notice(row.line, said, row.name)
        held = value_of(record, "closed") if record else row.values.get("closed")
        if self.changes.get(uid, held) is not None:
            return
        self.open.add(uid)
        if parent:
            is_new = "closed" in record or parent not in targets(record, PARENT)
            self._grown[parent] = self._grown.get(parent, False) or is_new
            self.unseen[parent] += [row.name] if "closed" in row.values else []

    def _decide(self, row: Incoming, uid: Uid, record: Record) -> str:
        """Note any change. Returns what there is to say."""
        task, is_ours = values(record), "closed" in record and not is_planned(record, "closed")
        if "closed" not in row.values:
            return self._unticked(row, uid, task, is_ours) if "closed" in task else ""
        if "closed" not in task:
            if said := self._hindrance(row, uid, task, is_ours):
                return said
        elif is_dropped(row.values) == is_dropped(task):
            return ""
        elif is_ours:
            verdict = dropping.verdict(task["closed"].get("reason"))
            is_unplanned = verdict and not verdict.startswith(
                (dropping.DUPLICATE, dropping.SUPERSEDED)
            )
            said = f"it is ticked, but was dropped here; if it is done, reopen and close {row.name}"
            return said if is_unplanned and row.values.get("issue_type") != "epic" else ""
        elif is_dropped(task) and (said := self._hindrance(row, uid, task, is_ours)):
            self.changes[uid] = None
            return said
        self.changes[uid] = {"at": times.format_utc(times.now())} | row.values["closed"]
        return ""

    def _hindrance(self, row: Incoming, uid: Uid, task: Document, is_ours: bool) -> str:
        """A tick is often an agent's own, so it is no way round a review or a check."""
        db = self._transaction.db
        asked = [one for one in requests.about(db, queries.row_of(db, uid) or 0) if one["open"]]
        labels = [key.removeprefix("label/") for key in task if key.startswith("label/")]
        needs = [] if is_dropped(row.values) else proof.required(db, task.get("issue_type"), labels)
        if self.unseen[uid]:
            return f"it stays open, for the unfinished work under it: {some(self.unseen[uid])}"
        if asked:
            return "it is over in the file, but stays open for its {kind} {id}".format(**asked[0])
        if needs:
            return f"it is ticked, but stays open, as `close` asks for a {' and a '.join(needs)}"
        if is_ours and not self._overwrite:
            return f"it is over in the file, but was reopened here; `close {row.name}` closes it"
        return ""

    def _unticked(self, row: Incoming, uid: Uid, task: Document, is_ours: bool) -> str:
        """An old copy of the file unticks a task too, but seldom adds to it."""
        is_epic, fix = row.values.get("issue_type") == "epic", f"`reopen {row.name}`"
        now, before = (
            unticked(text_of(side, *row.values.keys() & {"notes"})) for side in (row.values, task)
        )
        is_longer = not is_epic and len(now) > len(before)
        if is_ours:  # and nobody keeps the plan up
            has_more = self._grown.get(uid) or is_longer
            return f"it may have new work, but was closed here; {fix} opens it" if has_more else ""
        if self._overwrite or self._grown.get(uid):
            self.changes[uid] = None
        elif is_longer:
            self.changes[uid] = None
            return "it is reopened, as it is no longer ticked and has more text"
        elif not is_epic or uid in self._grown:
            state = "has unfinished tasks" if uid in self._grown else "is not ticked"
            cause = f"it {state}, but stays closed, as the file is not newer"
            return f"{cause}; {fix} or --overwrite opens it"
        return ""
