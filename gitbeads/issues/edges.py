"""A new edge: what it leads to, whether it is there already, and whether it closes a cycle."""

from __future__ import annotations

from gitbeads.engine.transaction import Transaction
from gitbeads.errors import DependencyCycle, NotFound
from gitbeads.index import documents, graph, names, queries
from gitbeads.index.database import Database
from gitbeads.issues import vocabulary
from gitbeads.issues.naming import identify
from gitbeads.model import dropping, ids, schema
from gitbeads.model.schema import ORDERING_EDGES
from gitbeads.model.types import Document, Uid

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.model.shapes import Dependency


class Target:
    """The type of an edge, and the issue at its far end, whose `row` is 0 if it is not here."""

    def __init__(self, kind: str, row: int, uid: Uid, name: str) -> None:
        self.kind = kind
        self.row = row
        self.uid = uid
        self.name = name
        self.key = schema.edge_key(kind, uid)

    def detail(self, now: str, actor: str) -> Document:
        return {"id": self.name, "created_at": now, "created_by": actor}

    def dependency(self, source: str) -> Dependency:
        return {"issue_id": source, "depends_on_id": self.name, "type": self.kind}


def find(
    transaction: Transaction,
    source: Uid,
    own_name: str,
    word: str,
    typed: str,
    may_be_missing: bool,
) -> Target:
    kind, warn = vocabulary.edge_type(transaction.db, word), transaction.notices.append
    try:
        if typed == own_name:
            raise DependencyCycle(f"{typed} cannot depend on itself", "Name another issue.")
        n = names.resolve(transaction.db, typed)
        uid, name, status = identify(transaction, typed, n)
    except NotFound:
        if not may_be_missing and not typed.startswith("external:"):
            raise
        n, uid, name, status = 0, ids.uid_for_name(typed), ids.check_name(typed), ""
        if typed.startswith("external:"):
            transaction.external += [typed] if kind in schema.BLOCKERS else []
        else:
            effect = "blocks" if kind in ORDERING_EDGES else "counts"
            warn(f"{typed} does not exist yet; the edge is kept, and {effect} once it does")
    if uid == source:
        raise DependencyCycle(f"{name} cannot depend on itself", "Name another issue.")
    if status == "tombstone":
        warn(f"{name} is deleted; the edge counts only if it is restored")
    if status == "closed" and kind in schema.BLOCKERS:
        [target] = documents.load(transaction.db, [n])
        if verdict := dropping.verdict(target.close_reason):
            warn(f"{name} was closed without being done ({verdict}), so it blocks nothing")
    return Target(kind, n, uid, name)


def keys(db: Database, source: Uid, target: Target) -> list[str]:
    """The keys under which the index has this edge. One made before its target has another."""
    row = queries.row_of(db, source)
    found = graph.target_uids(db, row, target.kind, target.row, target.uid, target.name)
    return [schema.edge_key(target.kind, uid) for uid in found]


def refuse_cycle(db: Database, source: int, target: Target) -> None:
    is_ordering = target.row and target.kind in ORDERING_EDGES
    if cycle := graph.cycle_through(db, source, target.row) if is_ordering else []:
        raise DependencyCycle(
            f"that would make a cycle: {graph.describe(db, cycle)}",
            "Each waits for the next. Remove one edge with `git beads dep remove`.",
        )
