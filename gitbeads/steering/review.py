"""Review, and handing work from one actor to another."""

from __future__ import annotations

from gitbeads.engine.branching.gates import is_merged
from gitbeads.engine.branching.position import Position
from gitbeads.engine.transaction import Transaction
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import InvalidInput, LostRace, NotFound
from gitbeads.issues import requirements
from gitbeads.issues.edit import Edit
from gitbeads.model import limits
from gitbeads.model.ids import is_oid
from gitbeads.model.schema import ME, Issue
from gitbeads.model.shapes import Request
from gitbeads.steering import asking, closing, gates, proof


def request(
    space: Workspace, typed: str, note: str | None, to: str | None, check: str | None
) -> Request:
    outcome = closing.checked(space, [typed], check)

    def work(transaction: Transaction) -> Request:
        proof.keep(transaction, [typed], outcome)
        edit = asking.shared(transaction, typed)
        if edit.status == "closed":
            raise LostRace(f"{edit.name} is closed", f"See `git beads reopen {edit.name}`.")
        closing.require(edit, ("check",))
        gating = [gate for gate in asking.pending(edit, "gate") if gate["details"].get("closes")]
        for earlier in (*asking.pending(edit, "review"), *gating):
            asking.finish(transaction, earlier, "Replaced by a later request")
        code, _ = gates.code_of(transaction, None)
        if space.repo.try_git("--no-optional-locks", "status", "--porcelain", "-uno").stdout:
            edit.warn("there are uncommitted changes, which the reviewer will not see")
        text = note or f"Review {edit.name}: {edit.draft.get('title')}"
        review = asking.make(transaction, "review", edit, text, code, to=to)
        closing.set_aside(edit)
        edit.save(f"Put {edit.name} up for review")
        return asking.current(review)

    return space.write(work)


def _waiting(transaction: Transaction, typed: str) -> Request:
    edit = Edit.of(transaction, typed)
    if not (found := asking.pending(edit, "review")):
        raise NotFound(f"{edit.name} is not waiting for a review", "See `git beads inbox`.")
    for twin in found[:-1]:  # asked for on two clones at once
        asking.finish(transaction, twin, "Replaced by a later request")
    return found[-1]


def approve(transaction: Transaction, typed: str, note: str | None) -> Issue:
    review, context = _waiting(transaction, typed), transaction.context
    if review["by"] == context.actor and "review" in requirements.required(transaction.db):
        raise InvalidInput(
            f"{context.actor} asked for this review, and this project requires another's",
            "Give each agent a name of its own, with BEADS_ACTOR.",
        )
    verdict = f"Approved by {context.actor}" + (f": {note}" if note else "")
    asking.finish(transaction, review, verdict, approved=True)
    position = Position(context.repo, transaction.db, transaction.tips)
    code = review["details"]
    has_landed = not is_oid(code.get("tip")) or is_merged(context.repo, position, code)
    code = code | {"branch": str(code.get("branch") or "")}
    return closing.once_merged(
        asking.shared(transaction, review["issue_id"]), verdict, code, has_landed
    )


def reject(transaction: Transaction, typed: str, reason: str) -> Issue:
    limits.check_text("the reason", reason)
    review = _waiting(transaction, typed)
    verdict = f"Rejected by {transaction.context.actor}: {reason}"
    asking.finish(transaction, review, verdict, approved=False)
    return hand_off(transaction, review["issue_id"], review["by"], verdict)


def hand_off(transaction: Transaction, typed: str, to: str, note: str | None) -> Issue:
    """Make it open and theirs: `next` offers it to them alone, and their inbox has it."""
    limits.check_text("the actor to hand it to", to)
    edit = asking.shared(transaction, typed)
    if edit.status == "closed":
        raise LostRace(f"{edit.name} is closed", f"See `git beads reopen {edit.name}`.")
    to = edit.draft.actor if to == ME else to.strip()
    edit.set_fields({"status": "open", "assignee": to})
    edit.draft.stamp("handoff", {"to": to, "note": note or ""})
    edit.add_entry("comment", f"Handed to {to}" + (f". {note}" if note else ""))
    return edit.saved(f"Hand {edit.name} to {to}")
