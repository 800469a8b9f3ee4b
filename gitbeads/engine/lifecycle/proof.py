"""What a project asks for before work counts as done, and whether some code has it."""

from __future__ import annotations

from gitbeads.engine import keys
from gitbeads.engine.branching.position import Position
from gitbeads.engine.transaction import Transaction
from gitbeads.index import documents
from gitbeads.index.database import Database
from gitbeads.model import attention
from gitbeads.model.ids import is_oid
from gitbeads.model.records import Draft
from gitbeads.model.schema import EXEMPT_LABEL, SYSTEM_TYPES
from gitbeads.model.types import Document, Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from gitbeads.model.shapes import Request

#: These have no code of their own.
CODELESS = ("epic", "decision", "milestone", *SYSTEM_TYPES)
HINTS = {
    "check": "Use `close` or `review request` where that code is checked out. They run `--check "
    "COMMAND`, or else the setting check.command.",
    "review": "Ask for one with `git beads review request ID`.",
}


def required(db: Database, issue_type: object = "", labels: Collection[str] = ()) -> list[str]:
    """Which of `check` and `review` the project requires of such work."""
    if issue_type in CODELESS or EXEMPT_LABEL in labels:
        return []
    words = documents.settings(db).get(keys.REQUIRE, "").split(",")
    return [word for word in HINTS if word in words]


def approval(asked: list[Request]) -> Request | None:
    """Of an issue's requests: the review whose approval it is waiting to be merged with."""
    gates = [one["details"] for one in asked if one["open"] and one["details"].get("closes")]
    granted = [gate.get("review", gate.get("reason")) for gate in gates]
    approved = (one for one in reversed(asked) if one["details"].get("approved"))
    return next((r for r in approved if r["uid"] in granted or r["outcome"] in granted), None)


def is_reviewed(transaction: Transaction, asked: list[Request], code: Document) -> bool:
    """Whether another actor's approval stands, and is of that code."""
    review = approval(asked)
    if review is None or review["details"].get("ended_by") == review["by"]:
        return False
    return covers(transaction.position, review["details"], code)


def is_checked(transaction: Transaction, record: Record, code: Document) -> bool:
    """Whether the last check passed on that code, as it was committed, and since any reopening."""
    if not (last := _standing_check(record)) or last.get("failed"):
        return False
    return was_of(transaction.position, last["check"], code)


def _standing_check(record: Record) -> Document:
    """The last one, unless a reopening has voided it."""
    tried = attention.attempts(record)
    checks = [(time, one) for time, _, one in tried if isinstance(one.get("check"), dict)]
    time, last = max(checks, key=lambda check: check[0], default=(0, {}))
    is_voided = record.get("closed", (0,))[0] >= time and attention.is_meant(record, "closed")
    return {} if is_voided else last


def revive_check(draft: Draft, before: Record, after: Record) -> None:
    """For an undo: a check that the change voided, as a rejection does, counts again."""
    reopening = after.get("closed")
    is_last = reopening and not reopening[2] and draft.record["closed"] == reopening
    if is_last and _standing_check(before) and not _standing_check(draft.record):
        attention.disown(draft, "closed")


def was_of(position: Position, check: Document, code: Document) -> bool:
    """Whether a check ran on that code, as it was committed."""
    return not check.get("uncommitted") and covers(position, {"tip": check.get("commit")}, code)


def covers(position: Position, judged: Document, code: Document) -> bool:
    """Whether a verdict on some code holds for other code, which then has no further changes."""
    tip = code.get("tip")
    if tip == judged.get("tip") or not (is_oid(tip) and is_oid(judged.get("tip"))):
        return tip == judged.get("tip")
    from gitbeads.engine.branching import landing

    repo = position.repo
    if repo.resolve(str(tip)) and landing.is_same_work(
        repo, judged, str(tip), position.default_tips
    ):
        return True
    return bool(repo.resolve(judged["tip"]) and landing.landed(repo, [code], judged["tip"]))
