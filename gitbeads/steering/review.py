"""Review, and handing work from one actor to another."""

from __future__ import annotations

from contextlib import suppress

from gitbeads.engine import session_files
from gitbeads.engine.branching import landing
from gitbeads.engine.context import Context
from gitbeads.engine.lifecycle import later, proof
from gitbeads.engine.transaction import Transaction
from gitbeads.errors import BeadsError, InvalidInput, LostRace, NotFound
from gitbeads.git import revisions, worktree
from gitbeads.git.repo import Repo
from gitbeads.index import awaited, requests
from gitbeads.issues.edit import Edit
from gitbeads.model import ids, limits, times
from gitbeads.model.code import code_of, includes
from gitbeads.model.records import value_of
from gitbeads.model.schema import ME, REQUEST_TYPES, Issue
from gitbeads.model.shapes import Request
from gitbeads.model.text import some
from gitbeads.model.types import Document
from gitbeads.steering import asking, closing

#: How many of the reviews that a session has read are kept in mind.
_REMEMBERED = 100


def request(
    transaction: Transaction,
    typed: str,
    note: str | None,
    to: str | None,
    *,
    is_whole: bool = False,
) -> Request:
    """With `is_whole`, the caller has committed and pushed all that it should."""
    edit, repo = asking.shared(transaction, typed), transaction.context.repo
    code = transaction.checked_out()
    # A branch that was merged and then reverted seems to have no changes of its own.
    earlier = [
        one["details"] for one in edit.requests() if one["details"].get("tip") == code.get("tip")
    ]
    code = code if code.get("patch") or not earlier else code_of(earlier[0])
    edit.move("request review", code=code)
    if repo.worktree and not is_whole and (changes := worktree.changes(repo, each_file=False)):
        code = code | {"uncommitted": True}
        left = some([change.path for change in changes])
        edit.warn(f"the reviewer will not see what is uncommitted: {left}")
    if code.get("patch") and any(one.get("approved") is False for one in earlier):
        edit.warn(f"{_named(code)} is the very commit that was rejected")
    if _is_empty(edit, code):
        edit.warn(f"{_named(code)} has no changes that {transaction.position.default} lacks")
    elif code and not is_whole and repo.remotes() and not _is_pushed(repo, code["tip"]):
        edit.warn(f"{_named(code)} is on no remote; push it, or only this clone can review it")
    text = note or f"Review {edit.name}: {edit.draft.get('title')}"
    review = asking.make(transaction, "review", edit, text, code, to=to)
    edit.save(f"Put {edit.name} up for review")
    return asking.current(review)


def _is_empty(edit: Edit, code: Document) -> bool:
    """Work that undoes the work below it adds nothing to its base, and is a change all the same."""
    if "base" not in code or code.get("patch"):
        return False
    others = (one for one, _ in requests.reviews(edit.db) if one["issue_id"] != edit.name)
    tips = (one["details"].get("tip") for one in others)
    return not any(includes(code, tip) for tip in tips if tip != code["tip"])


def _is_pushed(repo: Repo, commit: str) -> bool:
    return bool(revisions.heads_containing(repo, [commit], remote_only=True))


def _named(code: Document) -> str:
    return f"{code.get('branch') or 'the commit'} ({str(code.get('tip'))[:12]})"


def _not_waiting(edit: Edit) -> NotFound:
    return NotFound(
        f"{edit.name} is not waiting for a review",
        "Sync, and see `git beads inbox`. Later commits need a new `review request`.",
    )


def note_shown(context: Context, review: Request) -> None:
    """So that an approval can tell if the review that its session has read was replaced."""
    if context.is_writable:
        with (
            suppress(BeadsError, OSError),
            session_files.editing(context, context.session) as draft,
        ):
            earlier = [uid for uid in draft.get("shown") or () if uid != review["uid"]]
            draft.set("shown", [*earlier, review["uid"]][-_REMEMBERED:])


def _require_read(edit: Edit, review: Request) -> None:
    """Whoever has read an issue's review means that one, and not a request that came after it."""
    context = edit.transaction.context
    record = session_files.local_copy(context, session_files.uid_of(context.session))
    shown = value_of(record, "shown") or []
    read = [one for one in edit.requests() if one["uid"] in shown]
    if not read or "approved" in read[-1]["details"]:
        return
    if read[-1]["details"].get("tip") != review["details"].get("tip"):
        raise LostRace(
            f"the review of {edit.name} that you read was replaced by {review['id']}",
            f"Read it with `git beads review diff {edit.name}`, or approve it by that id.",
        )


def _require_latest(edit: Edit, typed: str, review: Request) -> None:
    """A verdict that names a review is not for the one that followed it."""
    named = asking.shared(edit.transaction, typed)
    if named.uid != review["uid"] and named.draft.get("issue_type") == REQUEST_TYPES["review"]:
        raise LostRace(
            f"{typed} was followed by {review['id']}", f"See `git beads show {edit.name}`."
        )


def approve(transaction: Transaction, typed: str, note: str | None) -> Issue:
    later.note(transaction, awaited.load(transaction.db))
    edit, actor = asking.subject(transaction, typed), transaction.context.actor
    reviews = asking.pending(edit, "review")
    review = (reviews or [_of_later_changes(edit)])[-1]
    if reviews:
        _require_latest(edit, typed, review)
    if reviews and asking.shared(transaction, typed).uid == edit.uid:
        _require_read(edit, review)
    if review["by"] == actor and "review" in edit.required():
        raise InvalidInput(
            f"{actor} asked for this review, and this project requires another's",
            "Give each agent a name of its own, with BEADS_ACTOR.",
        )
    code = code_of(review["details"])
    repo, tip = transaction.context.repo, str(code.get("tip"))
    if names := landing.pushed_as(repo, transaction.position, tip, str(code.get("branch"))):
        code["pushed_as"] = list(dict.fromkeys([*code.get("pushed_as", ()), *names]))
    _warn_of_what_is_left_out(edit, review)
    # Two clones that both approve it make one gate.
    ended = Edit.of(transaction, review["uid"]).draft.record.get("closed", (0,))[0]
    gate = ids.derive_uid("approval", review["uid"], str(ended))
    edit.move("approve", judged=review["uid"])
    verdict = f"Approved by {actor}" + (f": {note}" if note else "")
    asking.finish(transaction, review, verdict, approved=True)
    return closing.await_merge(edit, verdict, code | {"review": review["uid"]}, gate)


def _of_later_changes(edit: Edit) -> Request:
    """For work that waits for its merge: a new review, of the code that has landed without one."""
    for wait in awaited.load(edit.db, issue=edit.uid):
        if wait.kind == "closing" and (code := wait.unproven()):
            author = str(edit.draft.get("assignee") or edit.draft.actor)
            text = f"Review {edit.name} as it was merged"
            review = asking.make(edit.transaction, "review", edit, text, code, blocking=False)
            return asking.as_asked_by(review, author)
    raise _not_waiting(edit)


def _warn_of_what_is_left_out(edit: Edit, review: Request) -> None:
    code = review["details"]
    if _is_empty(edit, code) and "same" not in code:
        edit.warn(f"the review of {edit.name} has no commits with changes")
    if code.get("uncommitted"):
        edit.warn(f"work was left uncommitted when {edit.name} was put up for review")
    waits = awaited.load(edit.db)
    below = [wait.issue for wait in waits if includes(code_of(code), wait.tip)]
    others = {wait.tip for wait in waits if wait.issue != edit.uid and wait.kind != "gate"}
    for other in requests.rejections(edit.db):
        is_mended = requests.subject(edit.db, other["uid"]) in (edit.uid, *below)
        if not is_mended and includes(code_of(code), other["details"].get("tip")):
            edit.warn(f"{_named(code)} includes the rejected work on {other['issue_id']}")
    for wait in waits:
        if wait.uid == review["uid"] and wait.changes and wait.changes[-1]["tip"] not in others:
            if "base" in code and not code.get("patch"):
                raise LostRace(
                    f"the work on {edit.name} was committed only after its review was asked for",
                    f"Run `git beads review request {edit.name}` on its branch again.",
                )
            edit.warn(f"{_named(wait.changes[-1])} has later changes, which this does not approve")


def reject(transaction: Transaction, typed: str, reason: str) -> Issue:
    """Fail a review, or take its approval back."""
    limits.check_text("the reason", reason)
    edit = asking.subject(transaction, typed)
    asked = edit.requests()
    reviews = [one for one in asked if one["kind"] == "review"]
    closed_by = [one for one in reviews if one["outcome"] == edit.close_reason]
    judged = [
        *closed_by,
        *filter(None, [proof.approval(asked)]),
        *(r for r in reviews if r["open"]),
    ]
    if not judged and edit.state != "merging":
        raise _not_waiting(edit)
    if judged:
        _require_latest(edit, typed, judged[-1])
    assigned, _, author = edit.draft.record.get("assignee", (0, "", None))
    if judged and not (author and assigned > (times.instant(judged[-1]["created_at"]) or 0)):
        author = judged[-1]["by"]  # unless it was given to somebody else since
    verdict = f"Rejected by {transaction.context.actor}: {reason}"
    edit.move("reject", judged=judged[-1]["uid"] if judged else "")
    for review in judged[-1:]:
        asking.finish(transaction, review, verdict, approved=False)
    return _give(edit, str(author or edit.draft.actor), verdict)


def hand_off(transaction: Transaction, typed: str, to: str, note: str | None) -> Issue:
    limits.check_text("the actor to hand it to", to)
    edit = asking.shared(transaction, typed)
    edit.move("hand off")
    return _give(edit, edit.draft.actor if to == ME else to.strip(), note)


def _give(edit: Edit, to: str, note: str | None) -> Issue:
    """Make it theirs: `next` offers it to them alone, and their inbox has it."""
    edit.set_fields({"assignee": to})
    edit.draft.stamp("handoff", {"to": to, "note": note or ""})
    edit.add_entry("comment", f"Handed to {to}" + (f". {note}" if note else ""))
    return edit.saved(f"Hand {edit.name} to {to}")
