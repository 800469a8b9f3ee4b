"""What a sync does with claims that were made without the remote."""

from __future__ import annotations

from gitbeads.engine.lifecycle.work import is_verdict
from gitbeads.engine.transaction import Transaction
from gitbeads.engine.workspace import Workspace
from gitbeads.index import queries
from gitbeads.issues.edit import Edit
from gitbeads.model import times
from gitbeads.model.claims import Claim, claims, holder
from gitbeads.model.limits import UNTIL_MERGED
from gitbeads.model.types import Record
from gitbeads.store.layout import ISSUES


def _provisional(transaction: Transaction) -> list[Edit]:
    edits = [Edit(transaction, uid) for uid in queries.provisional(transaction.db)]
    for edit in edits:
        edit.to_main = True
    return edits


def _live_confirmed(record: Record, now: int) -> Claim | None:
    """The last claim that a remote accepted, if its lease still runs."""
    accepted = [claim for claim in claims(record) if claim.confirmed]
    return accepted[-1] if accepted and accepted[-1].until > now else None


def withdraw_lost(space: Workspace) -> list[str]:
    """Take back each provisional claim that was beaten, which its session hears as news."""

    def work(transaction: Transaction) -> list[tuple[str, str, str]]:
        lost = []
        transaction.automatic = True
        for edit in _provisional(transaction):
            record, now = edit.draft.record, times.now()
            rival = _live_confirmed(record, now) or holder(record)
            for claim in claims(record):
                closed_elsewhere = edit.status == "closed" and claim.lease != UNTIL_MERGED
                beaten = rival is not None and rival.session != claim.session and rival.until > now
                handed_in = [one for one in edit.requests() if one["open"] and is_verdict(one)]
                if claim.confirmed or not (beaten or closed_elsewhere or handed_in):
                    continue
                edit.draft.set(claim.key, None)
                why = "it was closed elsewhere"
                if handed_in:
                    reviews = [one for one in edit.requests() if one["kind"] == "review"]
                    edit.draft.set("assignee", (reviews or handed_in)[-1]["by"])
                    why = "it was finished elsewhere"
                if rival and beaten:
                    edit.draft.set("assignee", rival.actor)
                    why = f"{rival.actor} (session {rival.session}) holds it"
                if claim.until > now or beaten:
                    lost.append((edit.name, claim.session, why))
            edit.save(f"Withdraw a claim on {edit.name}")
        return lost

    lost = space.write(work)
    for name, session, why in lost:
        space.notify(
            f"the provisional claim of session {session} on {name} was lost: "
            f"{why}. Stop work on it",
        )
    return [name for name, _, _ in lost]


def confirm_provisional(transaction: Transaction) -> None:
    """Confirm the claims that stand, in a commit that counts only if the remote takes it."""
    for edit in _provisional(transaction):
        record, now = edit.draft.record, times.now()
        standing = [c for c in claims(record) if not c.confirmed]
        rival = _live_confirmed(record, now)
        if rival and any(claim.session != rival.session for claim in standing):
            continue  # it came in just now; the next sync withdraws the loser
        held = holder(record)
        keep = held if held in standing else standing[0]
        for claim in standing:
            confirmed = claim._replace(confirmed=True, since=edit.draft.time)
            edit.draft.set(claim.key, confirmed.value() if claim == keep else None)
        edit.transaction.save(
            ISSUES, edit.uid, edit.draft, f"Confirm the claim on {edit.name}", to_main=True
        )
