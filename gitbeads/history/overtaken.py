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
from gitbeads.model.claims import holder
from gitbeads.model.moves import DONE
from gitbeads.model.records import same, value_of
from gitbeads.model.text import one_line
from gitbeads.model.types import Record, Uid
from gitbeads.store import layout


def require_in_history(transaction: Transaction, commit: str) -> None:
    """Git keeps a purged commit for a while, and undoing it could bring the secret back."""
    tips = (tip for ref, tip in transaction.tips.items() if not layout.split_tracking(ref))
    if not any(git_log.is_ancestor(transaction.objects.repo, commit, tip) for tip in tips):
        raise LostRace(
            "that change is no longer in the history, as after a purge; nothing was undone",
            "Change the issue as it now is.",
        )


def require_as_left(transaction: Transaction, uid: Uid, after: Record) -> None:
    """A verdict is taken back whole or not at all: a request that it wrote has not ended since."""
    request = Edit(transaction, uid)
    ending = request.draft.get("closed")
    if not (request.is_request and ending) or same(ending, value_of(after, "closed")):
        return
    work = Edit(transaction, requests.subject(transaction.db, uid) or uid)
    is_landed = work.status == "closed" and (work.draft.get("code") or {}).get("merged")
    how = "has landed" if is_landed else "has moved on"
    why = "" if is_landed else f" ({one_line(request.close_reason or 'it was settled', 100)})"
    raise _refusal(f"{work.name} {how} since{why}", work)


def require_still_wanted(transaction: Transaction, uid: Uid, ended: int) -> None:
    """A request does not come back for work that has moved on since it `ended`."""
    request, about = Edit(transaction, uid), requests.subject(transaction.db, uid)
    if not (request.is_request and about) or request.draft.get("closed"):
        return
    work = Edit(transaction, about)
    if taker := _taker(transaction, work.draft.record, ended):
        raise LostRace(
            f"{taker} has taken {work.name} since; nothing was undone",
            "Tell them in a comment, or put the issue on hold.",
        )
    is_taken = work.state in DONE and is_anothers(transaction, work.draft.record)
    is_asked_again = sum(one["open"] and is_verdict(one) for one in work.requests()) > 1
    if is_taken or is_asked_again or work.draft.get("closed") or work.draft.get("deleted"):
        raise _refusal(f"{work.name} has moved on since", work)


def _refusal(cause: str, work: Edit) -> LostRace:
    return LostRace(f"{cause}; nothing was undone", f"See `git beads show {work.name}`.")


def _taker(transaction: Transaction, record: Record, since: int) -> str:
    """Another actor who has claimed it after that time, or has ended a claim, as by handing in."""
    held = holder(record)
    takers = [held.actor] if held and held.since > since else []
    takers += [
        actor
        for key, (time, actor, claim) in record.items()
        if key.startswith("claim/") and claim is None and time > since
    ]
    return next((actor for actor in takers if actor != transaction.context.actor), "")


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
    transaction: Transaction, before: dict[int, bool], changed: Iterable[tuple[Uid, int]]
) -> None:
    """Name the others who are at work on the strength of the change, since no undo stops them.

    `before` is `under_way` before the undo. `changed` has each issue with the time of the change.
    """
    db, now = transaction.db, under_way(transaction)
    rows = {n for n, is_held_up in now.items() if is_held_up and before.get(n) is False}
    for uid, time in changed:
        about = requests.subject(db, uid)
        n = queries.row_of(db, about or uid) or 0
        if n in now and n in before:
            record = Edit(transaction, uid).draft.record
            if about or _taker(transaction, record, time):
                rows.add(n)
    for issue in documents.load(db, sorted(rows)):
        if issue.assignee not in ("", transaction.context.actor):
            transaction.notices.append(
                f"{issue.assignee} is at work on {issue.id}, and may have acted on what was taken "
                "back. Tell them in a comment, or put the issue on hold"
            )
