"""Closing the issue that a commit's `Closes:` names, once that commit has landed."""

from __future__ import annotations

from gitbeads.engine.branching import landing
from gitbeads.engine.lifecycle.work import Work
from gitbeads.engine.transaction import Transaction
from gitbeads.git import revisions
from gitbeads.index import awaited, commits
from gitbeads.model import ids, times
from gitbeads.model.code import code_of, subjects
from gitbeads.model.moves import MOVES


def close(transaction: Transaction, row: commits.Row, time: int, *, is_news: bool) -> None:
    """Close once. The stamp is the commit's, so a clone that does it late undoes no reopening."""
    name, change, sha, made, author, subject = row
    meant = commits.issues_meant(transaction.db, name, change, made, author)
    found = [Work(transaction, uid) for uid in meant]
    found = [work for work in found if work.state != "deleted"]
    if found[1:] and is_news:
        found[0].warn(f"{sha[:12]} closes nothing, as several issues have had the id {name}")
    if len(found) != 1 or f"closes/{change}" in (record := found[0].draft.record):
        return
    work, reason = found[0], f"Closed by {sha[:12]}: {subject}"
    # An import that is newer than the commit already says what came of it. And a chosen id may be
    # used again, so that an older commit meant another issue.
    created = times.instant(work.draft.get("created_at")) or 0
    is_random = name.rpartition("-")[2].startswith(ids.suffix(work.uid))
    if max(record.get("imported", (0,))[0], 0 if is_random else created) > time + times.SECOND:
        return
    work.to_main, work.draft.actor = True, author
    work.draft.set_weakly(f"closes/{change}", True)
    if work.state == "closed" or work.is_request:
        work.keep(f"Note that {sha[:12]} names {name}")
    elif objection := _objection(work, sha, subject):
        refusal = f"{sha[:12]} was to close {name}, but {objection}"
        entry = {"author": author, "text": refusal, "created_at": times.format_utc(time)}
        work.draft.set_weakly(f"comment/{change}", entry)
        work.keep(refusal)
        if is_news:
            work.warn(refusal)
    else:
        approved = work.handed_in() if work.state == "merging" else {}
        work.move("close", code={"tip": sha})
        work.set_closed(reason, after=time - 1, at=times.format_utc(max(time, created)))
        work.set_code(approved)
        work.keep(f"Close {name}: {reason}")
        if is_news:
            work.warn(f"{name} is closed: {reason}")


def _objection(work: Work, sha: str, subject: str) -> str:
    """Why a commit's `Closes:` does not count; "" if it does."""
    repo, position = work.transaction.context.repo, work.transaction.position
    target = position.local if work.transaction.is_assuming else position.final
    # Its own changes may have been reverted, or those of the whole branch that it came with.
    before = revisions.last_without(repo, sha, target or sha)
    bases = {repo.resolve(f"{sha}^"), repo.merge_base(sha, before) if before else sha}
    if not all(landing.landed(repo, [{"tip": sha, "base": base}], target or sha) for base in bases):
        return "its changes were taken out again"
    reviews = [one["details"] for one in work.requests() if one["kind"] == "review"]
    is_rejected = reviews and reviews[-1].get("approved") is False
    if is_rejected and subject[:200] in subjects(code_of(reviews[-1])):
        return "it was rejected in review"
    waits = awaited.load(work.db, issue=work.uid)
    if any(wait.kind == "closing" and wait.unproven() for wait in waits):
        return "it landed with changes that no verdict covers"
    lacking = work.lacking(MOVES["close"].needs, {"tip": sha})
    return f"this project requires a {lacking[0]} first" if lacking else ""
