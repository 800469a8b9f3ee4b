"""What has happened since a change, and stops its undo or calls for a warning."""

from __future__ import annotations

from collections.abc import Iterable

from gitbeads.engine.lifecycle.work import is_verdict
from gitbeads.engine.transaction import Transaction
from gitbeads.errors import LostRace
from gitbeads.git import log as git_log
from gitbeads.history.log import NOISE
from gitbeads.index import documents, graph, queries, requests
from gitbeads.index.queries import Selection
from gitbeads.index.stages import in_stage
from gitbeads.issues.edit import Edit
from gitbeads.model import attention
from gitbeads.model.claims import holder
from gitbeads.model.moves import DONE
from gitbeads.model.records import latest, same, value_of
from gitbeads.model.schema import BOARD
from gitbeads.model.text import one_line
from gitbeads.model.types import Record, Uid
from gitbeads.store import layout, trees

#: The starts of the keys that decide whether work is on offer, and to whom.
_OFFERING = (
    "status",
    "closed",
    "assignee",
    "claim/",
    "handoff",
    "defer_until",
    attention.HUMAN_KEY,
)


def require_in_history(transaction: Transaction, commit: str) -> None:
    """Git keeps a purged commit for a while, and undoing it could bring the secret back."""
    tips = transaction.tips

    def has_it(ref: str) -> bool:
        return git_log.is_ancestor(transaction.objects.repo, commit, tips[ref])

    if any(map(has_it, transaction.context.layers(tips))):
        return
    if ref := next((ref for ref in tips if ref.startswith(layout.BRANCHES) and has_it(ref)), ""):
        raise LostRace(
            f"that change is on the isolated branch {layout.branch_of(ref)}; nothing was undone",
            "Check that out, or name it with --branch.",
        )
    raise LostRace(
        "that change is no longer in the history, as after a purge; nothing was undone",
        "Change the issue as it now is.",
    )


def require_not_taken(transaction: Transaction, uid: Uid, before: Record, after: Record) -> None:
    """What put work on offer stands, once another has taken that work."""
    if "id" not in before and "id" in after:  # `builders` has the say
        return
    is_open = value_of(after, "status") in (None, "open") and not value_of(after, "closed")
    is_moved = any(key.startswith(_OFFERING) and after[key] != before.get(key) for key in after)
    if is_open and not holder(after) and (is_moved or attention.failures(before)):
        _require_no_taker(Edit(transaction, uid), latest(after))


def require_as_left(transaction: Transaction, uid: Uid, after: Record, commit: str) -> None:
    """A verdict is taken back whole or not at all: a request that it wrote has not ended since."""
    request = Edit(transaction, uid)
    ending = request.draft.get("closed")
    if not (request.is_request and ending):
        return
    work = Edit(transaction, requests.subject(transaction.db, uid) or uid)
    if same(ending, value_of(after, "closed")):
        if "approved" in request.draft.get("metadata/request"):
            _reckon_with_other_verdict(work, uid, commit)
        return
    is_landed = work.status == "closed" and (work.draft.get("code") or {}).get("merged")
    how = "has landed" if is_landed else "has moved on"
    why = "" if is_landed else f" ({one_line(request.close_reason or 'it was settled', 100)})"
    raise _refusal(f"{work.name} {how} since{why}", work)


def _reckon_with_other_verdict(work: Edit, review: Uid, commit: str) -> None:
    """Of two verdicts that were given at once, a record keeps one. The history has the other."""
    transaction, path = work.transaction, layout.record_path(layout.ISSUES, review)
    objects = transaction.objects
    span = ("--no-merges", "--full-history", f"{commit}..{transaction.tips[layout.MAIN]}")
    written = git_log.commits(objects.repo, *span, paths=[path])
    for other in [one for one in written if one.author != transaction.context.actor][:1]:
        details = value_of(trees.read(objects, objects.root(other.sha), path), "metadata/request")
        is_approved = details.get("approved") if isinstance(details, dict) else None
        if is_approved is False:
            raise _refusal(f"{other.author} has rejected {work.name} too", work)
        if is_approved:
            work.warn(f"{other.author} had approved {work.name}, and it needs approving again")


def require_still_wanted(transaction: Transaction, uid: Uid, ended: int) -> None:
    """A request does not come back for work that has moved on since it `ended`."""
    request, about = Edit(transaction, uid), requests.subject(transaction.db, uid)
    if not (request.is_request and about) or request.draft.get("closed"):
        return
    work = Edit(transaction, about)
    _require_no_taker(work, ended)
    is_taken = work.state in DONE and is_anothers(transaction, work.draft.record)
    is_asked_again = sum(one["open"] and is_verdict(one) for one in work.requests()) > 1
    if is_taken or is_asked_again or work.draft.get("closed") or work.draft.get("deleted"):
        raise _refusal(f"{work.name} has moved on since", work)


def _refusal(cause: str, work: Edit) -> LostRace:
    return LostRace(f"{cause}; nothing was undone", f"See `git beads show {work.name}`.")


def _require_no_taker(work: Edit, since: int) -> None:
    """A claim shows one, or the end of a claim, as when work is handed in."""
    context, held = work.transaction.context, holder(work.draft.record)
    takers = [
        actor
        for key, (time, actor, claim) in work.draft.record.items()
        if key.startswith("claim/") and claim is None and time > since and actor != context.actor
    ]
    # An agent may have the name of its person, whose board and terminal count as one.
    if held and held.since > since:
        is_own = held.session.removeprefix(BOARD) == context.session.removeprefix(BOARD)
        takers += [] if is_own and held.actor == context.actor else [held.actor]
    if takers:
        raise LostRace(
            f"{takers[-1]} has taken {work.name} since; nothing was undone",
            "Tell them in a comment, or put the issue on hold.",
        )


def is_anothers(transaction: Transaction, record: Record) -> bool:
    held = holder(record)
    return held is not None and held.actor != transaction.context.actor


def builders(transaction: Transaction, uid: Uid, now: Record, made: Record) -> list[str]:
    """The other actors who have since written in an issue, or made an edge to it."""
    actors = {
        actor
        for key, (_, actor, value) in now.items()
        if value is not None and now[key] != made.get(key) and not key.startswith(NOISE)
    }
    actors |= graph.authors_of_edges_to(transaction.db, uid)
    makers = {actor for _, actor, _ in made.values()}
    # An import gives its edges the authors that the file names.
    return (
        []
        if "import" in makers and now == made
        else sorted(actors - makers - {transaction.context.actor})
    )


def under_way(transaction: Transaction) -> dict[int, bool]:
    """By the row of each issue that is in progress: whether something holds it up."""
    transaction.index.settle()
    db = transaction.db
    free = set(in_stage(Selection(db), "in_progress").unhindered(db.now()).rows())
    return {n: n not in free for n in in_stage(Selection(db), "in_progress").rows()}


def warn_of_workers(
    transaction: Transaction, before: dict[int, bool], changed: Iterable[Uid]
) -> None:
    """Name the others who are at work on the strength of the change, since no undo stops them.

    Their issue is held up again, or a request about it has `changed`. `before` is `under_way`.
    """
    db, now = transaction.db, under_way(transaction)
    rows = {n for n, is_held_up in now.items() if is_held_up and before.get(n) is False}
    subjects = filter(None, (requests.subject(db, uid) for uid in changed))
    rows |= {n for uid in subjects if (n := queries.row_of(db, uid) or 0) in now and n in before}
    for issue in documents.load(db, sorted(rows)):
        if issue.assignee not in ("", transaction.context.actor):
            transaction.notices.append(
                f"{issue.assignee} is at work on {issue.id}, and may have acted on what was taken "
                "back. Tell them in a comment, or put the issue on hold"
            )
