"""Epics and the like whose children are all closed. A run closes them with no agent."""

from __future__ import annotations

from gitbeads.engine.lifecycle import proof
from gitbeads.engine.transaction import Transaction
from gitbeads.engine.workspace import Workspace
from gitbeads.index import documents, graph, queries, statistics
from gitbeads.index.database import Database
from gitbeads.issues import write
from gitbeads.issues.edit import Edit
from gitbeads.issues.read import select
from gitbeads.model import dropping
from gitbeads.model.arguments import Filters
from gitbeads.model.schema import Issue
from gitbeads.model.types import Uid
from gitbeads.planning import ranking
from gitbeads.workplaces import endings


def is_finished(db: Database, issue: Issue) -> bool:
    """Of ready work: whether all that there was to do was in its children."""
    return issue.issue_type in proof.CODELESS and bool(endings.children(db, issue.uid))


def in_the_way(space: Workspace, db: Database, filters: Filters) -> list[Issue]:
    """The finished ones that do not fit the filters, and for which work that does is waiting."""
    if not any(value for name, value in filters.items() if name != "unattended"):
        return []
    fitting = select(db, filters, deep=True).unfinished()
    rows = ranking.offered(space, db, {"issue_type": ["epic", "milestone"]}).rows()
    rows = [n for n in rows if not fitting.among([n]).count()]
    holding = [n for n in rows if fitting.among(graph.waiting_on(db, [n])).count()]
    return [issue for issue in documents.load(db, holding) if is_finished(db, issue)]


def close(uid: Uid, transaction: Transaction) -> None:
    if uid in queries.claimed_by(transaction.db, transaction.context.session):
        endings.release(transaction, uid, keep_assignee=False)
    reason = "All of its children are closed"
    if statistics.has_only_dropped_children(
        transaction.db, queries.row_of(transaction.db, uid) or 0
    ):
        reason = dropping.reason_for(dropping.NOT_PLANNED, "all of its children were dropped")
    write.close(Edit(transaction, uid), reason, no_code=True)
