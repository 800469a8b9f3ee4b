"""Closing with proof, now or once the code has landed."""

from __future__ import annotations

from collections.abc import Sequence

from gitbeads.engine import keys
from gitbeads.engine.transaction import Transaction
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import InvalidInput
from gitbeads.index import documents, names, queries, requests
from gitbeads.index.database import Database
from gitbeads.issues import requirements, write
from gitbeads.issues.edit import Edit
from gitbeads.model.schema import Issue
from gitbeads.model.types import Document

_HINTS = {
    "check": "Add `--check COMMAND`, or set one with `git beads config set check.command COMMAND`.",
    "review": "Ask for one with `git beads review request ID`.",
}


def checked(space: Workspace, ids: Sequence[str], command: str | None) -> Document | None:
    """The outcome of the check that was given, or that the project and this clone call for."""
    from gitbeads.steering import proof

    def wanted(db: Database) -> list[str]:
        issues = documents.load(db, [names.resolve(db, id) for id in ids])
        return [word for issue in issues for word in requirements.lacking(db, issue)]

    command = proof.command_for(space, command, [] if space.transaction else space.read(wanted))
    return proof.run(space, ids, command) if command and ids else None


def close(
    space: Workspace, ids: Sequence[str], reason: str | None, check: str | None, when_merged: bool
) -> list[Issue]:
    is_asked = check is not None or space.repo.setting(keys.CHECK_COMMAND)
    outcome = checked(space, ids, check) if is_asked else None

    def work(transaction: Transaction) -> list[Issue]:
        if outcome:
            from gitbeads.steering import proof

            proof.keep(transaction, ids, outcome)
        landing = None
        if when_merged:
            from gitbeads.steering import gates

            landing = gates.code_of(transaction, None)
        closed = []
        for id in ids:
            edit = Edit.of(transaction, id)
            require(edit, ("check", "review"))
            closed.append(once_merged(edit, reason, *landing) if landing else now(edit, reason))
        return closed

    return space.write(work)


def require(edit: Edit, kinds: Sequence[str]) -> None:
    if edit.status == "closed" or not requirements.required(edit.db):
        return
    for word in requirements.lacking(edit.db, edit.saved("")):
        if word in kinds:
            raise InvalidInput(
                f"this project requires a {word} before {edit.name} is closed",
                f"{_HINTS[word]} Work that needs none takes the label {requirements.EXEMPT_LABEL}.",
            )


def now(edit: Edit, reason: str | None) -> Issue:
    """Close it, and with it whatever was still being asked about it."""
    issue = write.close(edit, reason)
    for request in requests.about(edit.db, queries.row_of(edit.db, edit.uid) or 0):
        if request["open"] and (
            request["kind"] != "question" or request["details"].get("blocking")
        ):
            from gitbeads.steering import asking

            asking.finish(edit.transaction, request, f"Withdrawn, as {edit.name} was closed")
    return issue


def once_merged(edit: Edit, reason: str | None, code: Document, has_landed: bool) -> Issue:
    from gitbeads.steering import asking

    if has_landed or edit.status == "closed":
        return now(edit, reason)
    edit.to_main = edit.transaction.is_awaited = True
    for gate in asking.pending(edit, "gate"):
        if gate["details"].get("closes"):
            asking.finish(edit.transaction, gate, "Replaced by a later one")
    text = f"{edit.name} closes when {code['branch'] or code['tip'][:12]} is merged"
    details = code | {"awaits": "merge", "closes": True, "reason": reason}
    asking.make(edit.transaction, "gate", edit, text, details)
    set_aside(edit)
    return edit.saved(text)


def set_aside(edit: Edit) -> None:
    """In progress with no claim: it is not offered, and there is no lease to run out."""
    edit.set_status("in_progress")
    edit.draft.set("assignee", edit.draft.get("assignee") or edit.draft.actor)
    edit.draft.clear("claim/")
