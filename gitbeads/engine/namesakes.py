"""Children that were given one number in two clones, as `PARENT.1` is."""

from __future__ import annotations

from gitbeads.engine.transaction import Transaction
from gitbeads.index import database, documents, names, queries
from gitbeads.index.database import Database
from gitbeads.model import times
from gitbeads.model.schema import Issue
from gitbeads.store import layout, trees

#: In the index's state: the ids that a merge has left to more than one issue.
_STATE = "namesakes"


def is_numbered(name: str) -> bool:
    parent, _, number = name.rpartition(".")
    return bool(parent) and number.isdecimal()


def note(db: Database, shared: list[str]) -> None:
    if found := [*filter(is_numbered, shared)]:
        database.set_state(db, _STATE, "\n".join([*pending(db), *found]))


def pending(db: Database) -> list[str]:
    return database.get_state(db, _STATE).splitlines()


def renumber(transaction: Transaction) -> None:
    """The issue that others may know keeps the id. Each other one gets the next free number."""
    db, objects = transaction.db, transaction.objects
    mains = {ref: objects.root(tip) for ref, tip in transaction.tips.items() if _is_main(ref)}

    def holders(issue: Issue) -> set[str]:
        path = layout.record_path(layout.ISSUES, issue.uid)
        return {ref for ref, tree in mains.items() if trees.find(objects, tree, path)}

    for name in dict.fromkeys(pending(db)):
        rows = queries.Selection(db).with_id(name).live().rows("oldest")
        for issue in sorted(documents.load(db, rows), key=lambda one: -len(holders(one)))[1:]:
            draft = transaction.draft(layout.ISSUES, issue.uid)
            if holders(issue) <= {layout.MAIN}:
                from gitbeads.engine.lifecycle.linking import before_renumbering

                before_renumbering(transaction, draft, name)
            draft.set("id", new := names.next_child(db, name.rpartition(".")[0]))
            draft.set("extra/former_id", name)
            draft.set("updated_at", times.format_utc(draft.time))
            said = f"{name} was also made elsewhere, so {issue.title[:80]!r} is now {new}"
            transaction.automatic = True
            transaction.save(layout.ISSUES, issue.uid, draft, said, to_main=bool(holders(issue)))
            transaction.context.notify(said)
    database.set_state(db, _STATE, "")


def _is_main(ref: str) -> bool:
    return (layout.split_tracking(ref) or ("", ref))[1] == layout.MAIN
