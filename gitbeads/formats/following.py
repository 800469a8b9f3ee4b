"""Importing a plan again. Its file has no date, but has the say in all that nobody changed here."""

from __future__ import annotations

from gitbeads.engine.transaction import Transaction
from gitbeads.formats.dialects import Incoming
from gitbeads.index import queries
from gitbeads.model import dropping, times
from gitbeads.model.origins import IMPORT
from gitbeads.model.records import value_of
from gitbeads.model.schema import PARENT
from gitbeads.model.types import Document, Record, Uid
from gitbeads.store.layout import ISSUES

_FOLLOWED = ("title", "description", "acceptance", "issue_type", "spec_id", "dep/", "extra/")


class Following:
    def __init__(self, transaction: Transaction, versions: dict[Uid, list[Incoming]]) -> None:
        """`versions` are in the order of the file, and none of them is stored yet."""
        self._transaction = transaction
        self._tasks = {uid: found[0] for uid, found in versions.items() if found[0].is_followed}
        #: The ids of the epics under which there is a task that is new and open.
        self._grown: set[str] = set()
        for uid, task in reversed(self._tasks.items()):
            is_new = not queries.row_of(transaction.db, uid)
            if "closed" not in task.values and (is_new or task.name in self._grown):
                self._grown.update(name for kind, name, _ in task.edges if kind == PARENT)

    def edits(
        self, task: Incoming, record: Record, wanted: Document, changes: Document
    ) -> Document:
        """Of the `changes` that make a record as `wanted`, those to take; and the stale edges."""
        if not task.is_followed or value_of(record, "deleted"):
            return {}
        imported = {key for key, (_, actor, _) in record.items() if actor == IMPORT}
        edges = (key for key in imported if key.startswith("dep/blocks/") and value_of(record, key))
        found: Document = dict.fromkeys(key for key in edges if key not in wanted)
        found |= {
            key: changes[key] for key in changes.keys() & imported if key.startswith(_FOLLOWED)
        }
        held, closed = value_of(record, "closed"), wanted.get("closed")
        if "closed" not in imported:
            return found
        if closed is None:
            found |= {"closed": None} if held and task.name in self._grown else {}
        elif not held or (not closed and dropping.verdict(held.get("reason"))):
            # It was reopened for new work, or given up, and is now ticked.
            found["closed"] = {"at": times.format_utc(times.now())} | closed
        return found

    def left_out(self) -> list[str]:
        """The unfinished tasks that an earlier import put under the plan, and that it now lacks."""
        db = self._transaction.db
        epic = next((queries.row_of(db, uid) for uid in self._tasks), None)
        below = queries.Selection(db).under(epic or 0, deep=True).unfinished().work()
        return [
            name
            for uid, name, _ in (queries.identity(db, n) for n in below.rows("id"))
            if uid not in self._tasks and self._transaction.record(ISSUES, uid)["id"][1] == IMPORT
        ]
