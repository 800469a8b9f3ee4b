"""Making claims on the remote, so that no two clones can both hold an issue."""

from __future__ import annotations

from collections.abc import Callable

from gitbeads.claims import claim_queue
from gitbeads.claims.request import Request
from gitbeads.engine.transaction import Transaction
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError, CredentialHeld, RemoteRefused, RemoteUnreachable
from gitbeads.git.lock import write_lock
from gitbeads.model.types import Document


def on_remote(
    space: Workspace, request: Request, grant: Callable[[Transaction, Request, bool], Document]
) -> Document | None:
    """Make a claim on the remote first. None if it cannot be asked."""
    outcomes: dict[str, Document] = {}

    def grant_all(transaction: Transaction) -> None:
        outcomes.clear()
        for asked in claim_queue.unanswered(space):
            try:
                with space.acting_as(asked.actor, asked.session), transaction.savepoint():
                    outcomes[asked.key] = grant(transaction, asked, True)
            except BeadsError as error:
                outcomes[asked.key] = {
                    "error": type(error).__name__,
                    "message": error.message,
                    "hint": error.hint,
                }
        if len(outcomes) > 1:  # no one session's change, so not one for `undo`
            transaction.automatic = True

    with claim_queue.waiting(space, request), write_lock(space.repo, "claim.lock"):
        if outcome := claim_queue.answer(space, request.key):
            return outcome
        from gitbeads.engine import door
        from gitbeads.sync.exchange import Exchange

        try:
            Exchange(space, door.choose(space)).run(proposal=grant_all)
        except (RemoteUnreachable, RemoteRefused) as error:
            space.notify(
                f"{error.message}. The claim is provisional; `git beads sync` will say if it held"
            )
            return None
        except CredentialHeld as error:
            space.notify(f"the claim is provisional: {error.message}. {error.hint}")
            return None
        for key, outcome in outcomes.items():
            claim_queue.give(space, key, outcome)
    return outcomes[request.key]
