"""Closing with proof, now or once the code has landed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

from gitbeads.engine import keys
from gitbeads.engine.lifecycle import proof
from gitbeads.engine.transaction import Transaction
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import InvalidInput
from gitbeads.index import awaited
from gitbeads.issues import write
from gitbeads.issues.edit import Edit
from gitbeads.model.schema import Issue
from gitbeads.model.types import Document, Uid
from gitbeads.steering import asking

T = TypeVar("T")


def checked(
    space: Workspace, ids: Sequence[str], command: str | None, work: Callable[[Transaction], T]
) -> T:
    """Do `work` once a check has passed: the one given, or this clone's if one is required."""
    if command is None and (space.transaction or not space.repo.setting(keys.CHECK_COMMAND)):
        return space.write(work)
    from gitbeads.steering import checking

    def lacks_one(transaction: Transaction) -> bool:
        edits = [edit for id in ids if (edit := Edit.of(transaction, id)).state != "closed"]
        return any("check" in edit.lacking(["check"], edit.code()) for edit in edits)

    # This also refuses a wrong id before anything is run.
    if not (space.write(lacks_one) or (ids and command is not None)):
        return space.write(work)
    command = space.repo.setting(keys.CHECK_COMMAND) if command is None else command
    outcome = checking.run(space, ids, command)

    def proved(transaction: Transaction) -> T:
        checking.keep(transaction, ids, outcome)
        return work(transaction)

    return space.write(proved)


def when_merged(edit: Edit, reason: str | None) -> Issue:
    code = edit.code()
    asking.share(edit)
    review = proof.approval(edit.requests())
    if review and proof.covers(edit.transaction.position, review["details"], code):
        edit.warn(f"{edit.name} is approved, and closes when it is merged")
    elif edit.move("close when merged", code=code):
        if code.get("base") == code.get("tip", ""):
            from gitbeads.engine.lifecycle.own_code import as_merged

            _require_nothing_uncommitted(edit, code)
            merged = as_merged(edit, code)
            code = merged if merged.get("tip") == code.get("tip") else code  # what its proof is of
        return await_merge(edit, reason, code)
    return edit.saved("")


def _require_nothing_uncommitted(edit: Edit, code: Document) -> None:
    """For code that has no commits to wait for, and so closes its issue at once."""
    from gitbeads.git import worktree

    repo, default = edit.transaction.context.repo, edit.transaction.position.default
    if code.get("branch") != default and repo.worktree and worktree.changes(repo, each_file=False):
        raise InvalidInput(
            f"this branch has no commits that {default} lacks, and has uncommitted work",
            "Commit that first. If there is nothing to merge, close it without waiting.",
        )
    edit.warn(
        f"what is checked out has no commits that {default} lacks, so there is no merge to wait for"
    )


def await_merge(edit: Edit, reason: str | None, code: Document, keyed: Uid | None = None) -> Issue:
    """Follows a move to `merging`. Code that has landed closes the issue at once."""
    from gitbeads.engine.lifecycle import following
    from gitbeads.steering import asking

    write.warn_of_loose_ends(edit, "set to close")
    text = f"{edit.name} closes when {code.get('branch') or code.get('tip', 'it')[:12]} is merged"
    details = code | {"awaits": "merge", "closes": True, "reason": reason}
    gate = asking.make(edit.transaction, "gate", edit, text, details, keyed=keyed)
    n = edit.save(text)
    edit.transaction.index.settle()
    following.land_now(edit.transaction, gate.uid, edit.uid)
    issue = write.with_unblocked(edit, n)
    if issue.status != "closed" and any(
        w.unproven() for w in awaited.load(edit.db, issue=edit.uid)
    ):
        issue.data["blocked_reasons"] = ["its code has landed without the proof that it needs"]
    return issue
