"""Dropped work leaves no gap in an order: what waited for it goes on waiting for what it did."""

from __future__ import annotations

from gitbeads.engine.transaction import Transaction
from gitbeads.index import database, queries, troubles
from gitbeads.index.database import Database
from gitbeads.model import times
from gitbeads.model.origins import OUTSIDE, PLAN
from gitbeads.model.records import Draft
from gitbeads.model.schema import edge_key
from gitbeads.model.text import some
from gitbeads.model.types import Uid
from gitbeads.store.layout import ISSUES

#: In the index's state: the uids of open work, and of dropped work that a merge put before it.
_STATE = "after_drops"


def close_gaps(db: Database, n: int, draft: Draft, ending: int = 0) -> list[str]:
    """Link an issue to the blockers of the row that is `ending`, and return their ids.

    Without that, to those of the work before it that is dropped already. An edge that somebody has
    taken away since then stays away.
    """
    added = []
    for uid, name, is_planned in troubles.passed_over(db, n, ending):
        if (key := edge_key("blocks", uid)) not in draft.record or ending:
            # An edge in place of a plan's is the plan's too, and so goes when its order changes.
            by = PLAN if is_planned else draft.actor
            draft.set(
                key, {"id": name, "created_at": times.format_utc(draft.time), "created_by": by}
            )
            added.append(name)
    return added


def note(db: Database, merged_rows: set[int]) -> None:
    if found := [" ".join(uids) for uids in troubles.after_drops(db, merged_rows)]:
        database.set_state(db, _STATE, "\n".join([*pending(db), *found]))


def pending(db: Database) -> list[str]:
    return database.get_state(db, _STATE).splitlines()


def mend(transaction: Transaction) -> None:
    """After a merge, for what the clone that dropped an issue could not see."""
    for line in pending(db := transaction.db):
        waiting, dropped = map(Uid, line.split())
        closer = transaction.record(ISSUES, dropped).get("closed", (0, ""))[1]
        draft, n = transaction.draft(ISSUES, waiting), queries.row_of(db, waiting)
        if n and closer not in OUTSIDE and (added := close_gaps(db, n, draft)):
            draft.set("updated_at", times.format_utc(draft.time))
            said = (
                f"{draft.get('id')} now waits for {some(added)}, as work between them was dropped"
            )
            transaction.automatic = True
            transaction.save(
                ISSUES, waiting, draft, said, to_main=transaction.has_ended_on_main(dropped)
            )
            transaction.context.notify(said)
    database.set_state(db, _STATE, "")
