"""Adding gates, and opening those that wait for a person or a CI job."""

from __future__ import annotations

from gitbeads.engine.branching.gates import is_merged
from gitbeads.engine.branching.position import Position
from gitbeads.engine.transaction import Transaction
from gitbeads.errors import InvalidInput, NotFound
from gitbeads.git import log
from gitbeads.index import requests
from gitbeads.issues.edit import Edit
from gitbeads.model import times
from gitbeads.model.shapes import Request
from gitbeads.model.types import Document
from gitbeads.steering import asking

_LISTED_COMMITS = 50


def code_of(transaction: Transaction, revision: str | None) -> tuple[Document, bool]:
    """What lets any clone know a branch's or a commit's work; and whether it has landed."""
    repo = transaction.context.repo
    position = Position(repo, transaction.db, transaction.tips)
    name = transaction.context.branch if revision is None else revision
    tip = repo.resolve(name or "HEAD") or repo.resolve(f"origin/{name}")
    if tip is None and revision is not None:
        raise NotFound(f"{revision!r} is neither a branch nor a commit here", "Fetch it first.")
    if tip is None:  # a repository with no code
        return {}, True
    is_branch = repo.lookup(f"refs/heads/{name}", f"refs/remotes/origin/{name}")
    code: Document = {"branch": name if is_branch else "", "tip": tip}
    bases = [base for target in position.default_tips if (base := repo.merge_base(tip, target))]
    if bases:
        base = bases[-1] if log.is_ancestor(repo, bases[0], bases[-1]) else bases[0]
        made = log.commits(repo, f"-{_LISTED_COMMITS}", tip, f"^{base}")
        code |= {"base": base, "commits": [f"{c.sha[:12]} {c.subject[:200]}" for c in made[::-1]]}
        code |= {
            "patch": log.patch_id(repo, base, tip),
            "patches": sorted(log.patch_ids(repo, base, tip)),
        }
    return code, is_merged(repo, position, code)


def add(
    about: Edit,
    *,
    until: str | None = None,
    merged: str | None = None,
    person: str | None = None,
    ci: str | None = None,
) -> Request:
    transaction = about.transaction
    if sum(given is not None for given in (until, merged, person, ci)) != 1:
        raise InvalidInput(
            "a gate waits for one thing", "Give --until, --merged, --person or --ci."
        )
    fields: Document = {}
    if until is not None:
        fields["due_at"] = when = times.parse(until)
        text, details = f"Wait until {when}", {"awaits": "time", "until": when}
    elif merged is not None:
        code, has_landed = code_of(transaction, merged)
        if has_landed:
            raise InvalidInput(
                f"all of {merged} is on the default branch already", "There is nothing to wait for."
            )
        text, details = f"Wait until {merged} is merged", {"awaits": "merge"} | code
    elif ci is not None:
        text, details = f"Wait for the job {ci}", {"awaits": "ci", "name": ci}
    else:
        text, details = f"Go-ahead for {about.draft.get('title')}", {"awaits": "person"}
    gate = asking.make(transaction, "gate", about, text, details, to=person, fields=fields)
    about.save(f"Gate {about.name}: {text}")
    return asking.current(gate)


def open_by_hand(transaction: Transaction, typed: str, reason: str | None) -> list[Request]:
    """`typed` is the name of a CI job, a gate, or an issue that has one gate."""
    found = [
        gate
        for gate in requests.pending(transaction.db)
        if gate["kind"] == "gate" and gate["details"].get("name") == typed
    ]
    if not found and len(found := asking.pending(Edit.of(transaction, typed), "gate")) != 1:
        names = ", ".join(gate["id"] for gate in found)
        raise NotFound(
            f"{typed} has {f'several gates: {names}' if found else 'no gate that is shut'}",
            "Name one from `git beads gate list`.",
        )
    for gate in found:
        asking.finish(transaction, gate, reason or f"Opened by {transaction.context.actor}")
        if gate["details"].get("closes"):
            about = asking.shared(transaction, gate["issue_id"])
            about.close(str(gate["details"].get("reason") or "") or None)
            about.save(f"Close {about.name}")
    return [asking.current(Edit.of(transaction, gate["id"])) for gate in found]
