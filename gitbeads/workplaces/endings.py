"""What the end of a try does to its issue, inside a transaction of the try's session."""

from __future__ import annotations

from collections.abc import Collection

from gitbeads.engine.lifecycle import proof
from gitbeads.engine.lifecycle.work import is_verdict
from gitbeads.engine.transaction import Transaction
from gitbeads.git.repo import Repo
from gitbeads.index import documents, graph, queries, requests
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.issues.edit import Edit
from gitbeads.issues.read import explain
from gitbeads.landing.report import NOT_LANDED
from gitbeads.model import times, tries
from gitbeads.model.moves import DONE
from gitbeads.model.schema import EXEMPT_LABEL, PARENT, Issue, label_key
from gitbeads.model.types import Document, Uid
from gitbeads.steering import asking, review
from gitbeads.workplaces import marks

#: How an issue stands with the try that claimed it.
OURS, ASKED, WAITS, PUT_BACK, GONE = "ours", "asked", "waits", "put back", "gone"


def standing(db: Database, uid: Uid, session: str, branch: str, known: Collection[str]) -> str:
    """`known` are the sessions of the tries that were on record when this one began."""
    if (n := queries.row_of(db, uid)) is None:
        return GONE
    [issue] = documents.load(db, [n])
    asked = [one for one in requests.about(db, n) if one["open"]]
    is_held = bool(issue.claim and issue.claim["session"] == session)
    if issue.status in ("closed", "tombstone") or (issue.claim and not is_held):
        return GONE
    recorded = {str(facts.get("session")) for facts in map(tries.of, issue.attempts) if facts}
    if not is_held and recorded - {session, *known}:  # another run has had it meanwhile
        return GONE
    questions = [one["id"] for one in asked if one["kind"] == "question"]
    explain(db, n, issue, times.now())
    if "human" in issue.labels or set(questions) & set(issue.blocked_by):
        return ASKED
    verdicts = [one for one in asked if is_verdict(one)]
    if verdicts:  # which its agent has asked for
        return OURS if verdicts[-1]["details"].get("branch") == branch else GONE
    if not is_held:
        return PUT_BACK
    return WAITS if issue.blocked_by or times.is_ahead(issue.defer_until) else OURS


def unrecorded(repo: Repo, session: str, db: Database) -> Issue | None:
    """The issue whose worktree that session had, unless its try is on record already."""
    rows = [queries.row_of(db, mark.uid) for mark in marks.every(repo) if mark.session == session]
    for issue in documents.load(db, [*filter(None, rows)]):
        if all(tries.of(one).get("session") != session for one in issue.attempts):
            return issue
    return None


def record(transaction: Transaction, uid: Uid, text: str, facts: Document) -> None:
    edit, has_failed = Edit(transaction, uid), facts["outcome"] in tries.FAILURES
    edit.to_main = True
    edit.add_entry("attempt", text, failed=has_failed, **{"try": facts})
    edit.save(f"Try of {edit.name}: {facts['outcome']}")


def release(transaction: Transaction, uid: Uid, *, keep_assignee: bool) -> None:
    edit = asking.share(Edit(transaction, uid))
    edit.move("release", force=True)
    if keep_assignee:
        edit.draft.set("assignee", edit.draft.actor)
    edit.save(f"Release {edit.name}")


def release_all(transaction: Transaction, uid: Uid | None, was_assigned: bool) -> None:
    """Its issue, also from a review that its agent asked for; and any other that it claimed."""
    held = queries.claimed_by(transaction.db, transaction.context.session)
    if uid and uid not in held and Edit(transaction, uid).state in DONE:
        held.append(uid)
    for one in held:
        release(transaction, one, keep_assignee=was_assigned and one == uid)


def hand_in(transaction: Transaction, uid: Uid, *, approve: bool) -> str:
    """Ask for a review. Returns the issue's state."""
    edit, context = Edit(transaction, uid), transaction.context
    own = [one["text"] for one in asking.pending(edit, "review")]
    for other in set(queries.claimed_by(transaction.db, context.session)) - {uid}:
        release(transaction, other, keep_assignee=False)
    review.request(transaction, uid, next(iter(own), None), None, is_whole=True)
    if approve and not (_needs_review(edit) or _was_rejected(edit)):
        review.approve(transaction, uid, "the run lands what passes")
    return Edit(transaction, uid).state


def _needs_review(edit: Edit) -> bool:
    """It has code, whatever its type. And only a person can exempt it."""
    _, by, is_exempt = edit.draft.record.get(label_key(EXEMPT_LABEL), (0, "", None))
    is_let_off = is_exempt and by != edit.draft.actor
    return "review" in proof.required(edit.db) and not is_let_off


def _was_rejected(edit: Edit) -> bool:
    """Whether a person has rejected the very change that is in review, in any earlier round."""
    patch = edit.handed_in().get("patch")
    rejected = (one for one in edit.requests() if one["details"].get("approved") is False)
    by_people = (one for one in rejected if NOT_LANDED not in one["outcome"])
    return bool(patch) and any(one["details"].get("patch") == patch for one in by_people)


def excuse(transaction: Transaction, uid: Uid, sessions: set[str]) -> None:
    """Those tries failed for a cause that was not the issue's."""
    edit = asking.share(Edit(transaction, uid))
    for key, attempt in list(edit.draft.members("attempt/")):
        if (facts := tries.of(attempt)).get("session") in sessions:
            excused = facts | {"outcome": tries.STOPPED, "last": False, "excused": True}
            edit.draft.set(key, attempt | {"failed": False, "try": excused})
    edit.save(f"Excuse the tries of {edit.name}")


def block(transaction: Transaction, uid: Uid, questions: Collection[str]) -> None:
    edit = asking.share(Edit(transaction, uid))
    for question in questions:
        edit.add_edge("blocks", question)
    edit.save(f"Have {edit.name} wait for its answers")


def children(db: Database, uid: Uid) -> list[Issue]:
    below = graph.neighbours(db, queries.row_of(db, uid) or 0, incoming=True)
    return documents.load(db, [n for n, kind in below if kind == PARENT])


def unfinished(names: Collection[str], db: Database) -> list[str]:
    """Those of the names that are ids of unfinished issues."""
    rows = [queries.row_of(db, uid) or 0 for name in names for uid in queries.named(db, name)]
    return [queries.identity(db, n)[1] for n in Selection(db).among(rows).unfinished().rows()]
