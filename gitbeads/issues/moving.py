"""Putting an issue in a stage of the board, by the moves of the table."""

from __future__ import annotations

from gitbeads.engine.transaction import Transaction
from gitbeads.errors import InvalidInput
from gitbeads.issues import board, write
from gitbeads.issues.board import Card
from gitbeads.issues.edit import Edit
from gitbeads.model.stages import BY_CODE, stage_name, way_by_code


def move(transaction: Transaction, typed: str, stage: str, reason: str | None) -> Card:
    """The card as it then is. Something else may keep it in another stage."""
    edit, db = Edit.of(transaction, typed), transaction.db
    if stage in BY_CODE and (way := way_by_code(stage, board.choices(db, "status"))):
        cause = f"only its code takes an issue to {stage_name(stage)}"
        raise InvalidInput(cause, way.format(edit.name))

    def saved(edit: Edit) -> Card:
        n = edit.save(f"Move {edit.name} to {stage_name(stage)}")
        transaction.index.settle()
        return board.cards(db, [n])[0]

    if stage == "closed":
        with transaction.in_bulk(True):  # whatever is checked out here is not its code
            closed = write.close(edit, reason)
        card = saved(Edit(transaction, edit.uid))
        card.issue.data["unblocked"] = closed.unblocked
        return card
    if stage in ("ready", "blocked"):
        edit.set_fields({"status": "open"} | ({"defer_until": None} if stage == "ready" else {}))
        # Only now is it known what holds it up. The status `blocked` would outlast a blocker.
        if (card := saved(edit)).stage == "blocked" or stage == "ready":
            return card
        edit = Edit(transaction, edit.uid)
    edit.set_status("deferred" if stage == "on_hold" else stage)
    return saved(edit)
