"""What a page can ask to have changed. Each action is one commit, and says what it did."""

from __future__ import annotations

from collections.abc import Callable

from gitbeads.api.results import Card
from gitbeads.api.tracker import Tracker
from gitbeads.errors import InvalidInput, LostRace
from gitbeads.model.schema import Issue
from gitbeads.model.stages import stage_name
from gitbeads.model.types import Document, Value
from gitbeads.web import forms

#: The change that puts an issue in a stage, where that is not the status of the same name.
_MOVES: dict[str, Document] = {
    "ready": {"status": "open", "defer_until": None},
    "on_hold": {"status": "deferred"},
}


class Request:
    """The JSON that a page sent."""

    def __init__(self, body: Value) -> None:
        if not isinstance(body, dict):
            raise InvalidInput("the request is not a JSON object", "Reload the page.")
        self.body = body

    def text(self, name: str) -> str:
        return _text(name, self.body.get(name, ""))

    def texts(self, name: str) -> dict[str, str]:
        members = Request(self.body.get(name, {})).body
        return {key: _text(key, value) for key, value in members.items()}


def _text(name: str, value: Value) -> str:
    if not isinstance(value, str):
        raise InvalidInput(f"{name} is not text", "Reload the page.")
    return value.encode(errors="replace").decode()


def _create(tracker: Tracker, request: Request) -> tuple[Issue, str]:
    issue = forms.create(tracker, request.texts("fields"))
    return issue, f"Created {issue.id}"


def _update(tracker: Tracker, request: Request) -> tuple[Issue, str]:
    fields, seen = request.texts("fields"), request.texts("seen")
    force = request.body.get("force") is True
    issue = forms.update(tracker, request.text("id"), fields, seen, force)
    return issue, f"Saved {issue.id}"


def _comment(tracker: Tracker, request: Request) -> tuple[Issue, str]:
    tracker.comment(request.text("id"), request.text("text"))
    issue = tracker.get(request.text("id"))
    return issue, f"Commented on {issue.id}"


def _close(tracker: Tracker, request: Request) -> tuple[Issue, str]:
    issue = tracker.close(request.text("id"), request.text("reason").strip() or None)
    freed = f". Now ready: {', '.join(issue.unblocked)}" if issue.unblocked else ""
    return issue, f"Closed {issue.id}{freed}"


def _reopen(tracker: Tracker, request: Request) -> tuple[Issue, str]:
    issue = tracker.reopen(request.text("id"))
    return issue, f"Reopened {issue.id}"


def _move(tracker: Tracker, request: Request) -> tuple[Issue, str]:
    def current() -> Card:
        return tracker.cards([request.text("id")])[0]

    card, wanted = current(), request.text("to")
    issue = card.issue
    if card.stage != request.text("from"):
        raise LostRace(
            f"{issue.id} has just gone to {stage_name(card.stage)}; nothing was changed",
            "Move it again if you still want to.",
        )
    if wanted == "closed":
        return _close(tracker, request)
    tracker.update(issue.uid, **_MOVES.get(wanted, {"status": wanted}))
    claim, issue = issue.claim, tracker.get(issue.uid)
    if (stage := current().stage) == wanted:
        return issue, f"Moved {issue.id} to {stage_name(stage)}"
    if claim and issue.claim:
        return issue, f"{issue.id} stays in {stage_name(stage)}: the claim on it has run out"
    why = "; ".join(issue.data.get("blocked_reasons", ())) or "it is not offered as work"
    return issue, f"{issue.id} is in {stage_name(stage)}: {why}"


ACTIONS: dict[str, Callable[[Tracker, Request], tuple[Issue, str]]] = {
    "create": _create,
    "update": _update,
    "comment": _comment,
    "close": _close,
    "reopen": _reopen,
    "move": _move,
}
