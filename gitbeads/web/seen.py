"""What a form sends back to say what was on the screen. An action applies only to that."""

from __future__ import annotations

import hashlib

from gitbeads.api.results import Card, Conflict
from gitbeads.api.tracker import Tracker
from gitbeads.errors import LostRace
from gitbeads.model import times
from gitbeads.model.attention import HUMAN
from gitbeads.model.stages import stage_name
from gitbeads.model.text import one_line, to_json
from gitbeads.model.types import Document, Value


class Stale(LostRace):
    """`shown` is for the page, which displays it and then sends it back with the next try."""

    def __init__(self, message: str, hint: str, **shown: Value) -> None:
        super().__init__(message, hint)
        self.shown: Document = shown


def digest(value: Value) -> str:
    return hashlib.sha256(to_json(value, ascii_only=True).encode()).hexdigest()[:16]


def of_card(card: Card) -> str:
    """What an issue or a request is, where it stands, and who has it."""
    issue = card.issue
    facts = [issue.title, issue.description, issue.status, card.stage, issue.assignee]
    waits = [HUMAN in issue.labels, *(request["uid"] for request in card.asked)]
    if HUMAN in issue.labels:  # its question may be there
        facts += [comment["text"] for comment in issue.comments[-1:]]
    claim = issue.claim and [issue.claim["session"], times.is_ahead(issue.claim["until"])]
    return f"{issue.uid} {digest([facts, waits, claim])}"


def of_conflict(conflict: Conflict) -> str:
    return digest([conflict.uid, conflict.field, conflict.kept, conflict.displaced])


def require(tracker: Tracker, mark: str) -> None:
    """`mark` is from `of_card`."""
    [card] = tracker.cards([mark.partition(" ")[0]])
    if (now := of_card(card)) == mark:
        return
    issue = card.issue
    if card.is_request and issue.status == "closed":
        cause = f"that was settled meanwhile ({one_line(issue.close_reason, 200)})"
    else:
        holder = f", with {issue.assignee}" if issue.assignee else ""
        cause = f"{issue.id} has changed meanwhile ({stage_name(card.stage)}{holder})"
    raise Stale(
        f"{cause}; nothing was done",
        "Read it again, and send again if you still mean it.",
        seen=now,
    )
