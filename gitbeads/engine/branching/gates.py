"""Gates that open by themselves: at a time, or when code reaches the default branch."""

from __future__ import annotations

from gitbeads.engine.branching.branch_code import has_landed
from gitbeads.engine.branching.position import Position
from gitbeads.engine.transaction import Transaction
from gitbeads.git import log
from gitbeads.git.repo import Repo
from gitbeads.index import queries, requests
from gitbeads.model import times
from gitbeads.model.ids import is_oid
from gitbeads.model.types import Document
from gitbeads.store.layout import ISSUES


def follow(transaction: Transaction, position: Position) -> None:
    """Open those whose moment has come, and close the work that waited only to be merged."""
    for gate in requests.pending(transaction.db):
        details, reason = gate["details"], ""
        if gate["kind"] != "gate":
            continue
        if details.get("awaits") == "time":
            until = times.instant(details.get("until")) or times.NEVER
            reason = "Its time has come" if until <= times.now() else ""
        elif details.get("awaits") == "merge" and is_merged(
            transaction.context.repo, position, details
        ):
            reason = f"The code has reached {position.default}"
        if reason:
            _close(transaction, gate["id"], reason)
            if details.get("closes"):
                _close(transaction, gate["issue_id"], str(details.get("reason") or reason))


def is_merged(repo: Repo, position: Position, code: Document) -> bool:
    """Whether the noted commit has landed; or its branch, if that has gone on from there."""
    if not is_oid(tip := code.get("tip")):
        return False
    name = str(code.get("branch") or "")
    heads = repo.refs("refs/heads/", "refs/remotes/") if name else {}
    later = {
        oid
        for ref, oid in heads.items()
        if ref in (f"refs/heads/{name}", f"refs/remotes/origin/{name}")
        and log.is_ancestor(repo, str(tip), oid)
    }
    return any(
        has_landed(repo, commit, target, code)
        for target in position.default_tips
        for commit in (str(tip), *(later - {tip}))
    )


def _close(transaction: Transaction, name: str, reason: str) -> None:
    for uid in queries.named(transaction.db, name)[:1]:
        draft = transaction.draft(ISSUES, uid)
        if draft.get("closed") is None:
            now = times.format_utc(draft.time)
            draft.set("closed", {"at": now, "reason": reason})
            draft.set("updated_at", now)
            draft.clear("claim/")
            transaction.automatic = True
            transaction.save(ISSUES, uid, draft, f"Close {name}: {reason}", to_main=True)
