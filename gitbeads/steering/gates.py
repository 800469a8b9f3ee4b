"""Adding gates, and opening those that wait for a person or a CI job."""

from __future__ import annotations

from gitbeads.engine.branching import landing
from gitbeads.engine.transaction import Transaction
from gitbeads.errors import InvalidInput, NotFound
from gitbeads.index import requests
from gitbeads.issues.edit import Edit
from gitbeads.model import times
from gitbeads.model.shapes import Request
from gitbeads.model.types import Document
from gitbeads.steering import asking


def _code_to_wait_for(transaction: Transaction, revision: str) -> Document:
    repo, position = transaction.context.repo, transaction.position
    names = [revision, *(revision.removeprefix(f"{remote}/") for remote in repo.remotes())]
    branch = next((name for name in names if position.heads_of(name)), "")
    if not (tip := repo.resolve(revision) or (branch and position.commit_of(branch))):
        raise NotFound(f"{revision!r} is neither a branch nor a commit here", "Fetch it first.")
    code = landing.describe(repo, position, tip, branch)
    if position.final and landing.landed(repo, [code], position.final):
        raise InvalidInput(
            f"all of {revision} is on the default branch already", "There is nothing to wait for."
        )
    return code


def add(
    about: Edit,
    *,
    until: str | None = None,
    merged: str | None = None,
    person: str | None = None,
    ci: str | None = None,
    key: str | None = None,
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
        code = _code_to_wait_for(transaction, merged)
        text, details = f"Wait until {merged} is merged", {"awaits": "merge"} | code
    elif ci is not None:
        text, details = f"Wait for the job {ci}", {"awaits": "ci", "name": ci}
    else:
        text, details = f"Go-ahead for {about.draft.get('title')}", {"awaits": "person"}
    keyed = asking.keyed("gate", about, key)
    gate = asking.make(
        transaction, "gate", about, text, details, to=person, fields=fields, keyed=keyed
    )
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
    outcome = reason or f"Opened by {transaction.context.actor}"
    for gate in found:
        if gate["details"].get("closes"):
            about = asking.subject(transaction, gate["uid"])
            with transaction.in_bulk(True):  # its code is the gate's, whatever is checked out
                about.close(str(gate["details"].get("reason") or outcome))
            about.save(f"Close {about.name}")
        asking.finish(transaction, gate, outcome)
    return [asking.current(Edit.of(transaction, gate["uid"])) for gate in found]
