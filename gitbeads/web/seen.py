"""What a form sends back to say what was on the screen. An action applies only to that."""

from __future__ import annotations

import hashlib

from gitbeads.api.results import Card, Conflict
from gitbeads.api.tracker import Tracker
from gitbeads.errors import LostRace
from gitbeads.model import boxes, times
from gitbeads.model.attention import HUMAN
from gitbeads.model.stages import stage_name
from gitbeads.model.text import one_line, to_json
from gitbeads.model.types import Document, Value

#: So many of the `_aspects` matter to every action.
_PLAIN = 5


class Stale(LostRace):
    """`shown` is for the page, which displays it and then sends it back with the next try."""

    def __init__(self, message: str, hint: str, **shown: Value) -> None:
        super().__init__(message, hint)
        self.shown: Document = shown


def digest(value: Value) -> str:
    return hashlib.sha256(to_json(value, ascii_only=True).encode()).hexdigest()[:16]


def of_card(card: Card) -> str:
    """What an issue or a request is, where it stands, and who has it."""
    return _mark(card, _PLAIN)


def of_judged(card: Card) -> str:
    """`of_card`, and all else that a verdict on its work, or a go-ahead for it, goes by."""
    return _mark(card, None)


def of_conflict(conflict: Conflict) -> str:
    return digest([conflict.uid, conflict.field, conflict.kept, conflict.displaced])


def _mark(card: Card, parts: int | None) -> str:
    return " ".join([card.issue.uid, *map(digest, [*_aspects(card).values()][:parts])])


def _aspects(card: Card) -> Document:
    """Each by what a message calls it."""
    issue = card.issue
    claim = issue.claim and [issue.claim["session"], times.is_ahead(issue.claim["until"])]
    questions = [one["uid"] for one in card.asked if one["kind"] == "question"]
    others = [one for one in card.asked if one["kind"] != "question"]
    comments = [one["text"] for one in issue.comments]
    criteria = issue.acceptance_criteria
    holder = f", with {issue.assignee}" if issue.assignee else ""
    return {
        f"its state (now {stage_name(card.stage)}{holder})": [
            *(issue.status, card.stage, issue.assignee, claim)
        ],
        "its title": issue.title,
        "its description": issue.description,
        "its questions": [questions, HUMAN in issue.labels and comments],
        "what it waits for": [one["uid"] for one in others],
        "its code": [one["details"].get("tip") for one in others if one["kind"] == "review"],
        # Whoever judges may tick them meanwhile.
        "its acceptance criteria": boxes.ticked(criteria, {b.key: 0 for b in boxes.find(criteria)}),
        "its design": issue.design,
        "its notes": issue.notes,
        "its comments": comments,
        "its check": [one.get("text") for one in issue.attempts if "check" in one][-1:],
    }


def require_same_branch(tracker: Tracker, seen_on: str) -> None:
    """Another may have been checked out, merged or dropped, and so other issues be in view."""
    if seen_on != (now := tracker.isolated_branch):
        was, are = (
            f"the isolated branch {b}'s" if b else "the shared ones" for b in (seen_on, now)
        )
        raise Stale(
            f"the issues in view were {was}, and are now {are}; nothing was done",
            "Send again to do it there, or go back to that branch first.",
            seen_on=now,
        )


def staleness(tracker: Tracker, mark: str) -> Stale | None:
    """The refusal for a mark of a card that has changed since."""
    uid, *digests = mark.split(" ")
    [card] = tracker.cards([uid])
    issue, aspects = card.issue, zip(_aspects(card).items(), digests, strict=False)
    if not (changed := [name for (name, value), was in aspects if digest(value) != was]):
        return None
    cause = f"{issue.id} has changed meanwhile, in {' and '.join(changed)}"
    if card.is_request and issue.status == "closed":
        cause = f"that was settled meanwhile ({one_line(issue.close_reason, 200)})"
    hint = "Read it again, and send again if you still mean it."
    return Stale(f"{cause}; nothing was done", hint, seen=_mark(card, len(digests)))
