"""What a page can ask to have changed. Each action is one commit, and says what it did."""

from __future__ import annotations

from collections.abc import Callable

from gitbeads.api.results import Card, Conflict
from gitbeads.api.tracker import Tracker
from gitbeads.errors import InvalidInput, LostRace
from gitbeads.model.schema import Issue
from gitbeads.model.stages import stage_name
from gitbeads.model.text import to_json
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
    issue = forms.create(tracker, request.texts("fields"), request.text("key") or None)
    return issue, f"Created {issue.id}"


def _update(tracker: Tracker, request: Request) -> tuple[Issue, str]:
    fields, seen = request.texts("fields"), request.texts("seen")
    force = request.body.get("force") is True
    issue = forms.update(tracker, request.text("id"), fields, seen, force, request.texts("bases"))
    return issue, f"Saved {issue.id}"


def _comment(tracker: Tracker, request: Request) -> tuple[Issue, str]:
    tracker.comment(request.text("id"), request.text("text"))
    issue = tracker.get(request.text("id"))
    return issue, f"Commented on {issue.id}"


def _close(tracker: Tracker, request: Request) -> tuple[Issue, str]:
    if (issue := tracker.get(request.text("id"))).status == "closed":
        if reason := request.text("reason").strip():
            tracker.comment(issue.uid, reason)
        kept = "; your reason was added as a comment" * bool(reason)
        return issue, f"Somebody else had already closed {issue.id}{kept}"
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
    if wanted == "review" and wanted not in tracker.choices("status"):
        raise InvalidInput(
            "a review names its code, so it is asked for from a branch",
            f"Run `git beads review request {issue.id}` there.",
        )
    # The status `blocked` would outlast the blocker.
    is_held_up = wanted == "blocked" and bool(issue.blocked_by)
    tracker.update(issue.uid, **_MOVES.get("ready" if is_held_up else wanted, {"status": wanted}))
    claim, issue = issue.claim, tracker.get(issue.uid)
    if (stage := current().stage) == wanted:
        return issue, f"Moved {issue.id} to {stage_name(stage)}"
    if claim and issue.claim:
        return issue, f"{issue.id} stays in {stage_name(stage)}: the claim on it has run out"
    why = "; ".join(issue.data.get("blocked_reasons", ())) or "it is not offered as work"
    return issue, f"{issue.id} is in {stage_name(stage)}: {why}"


def _answer(tracker: Tracker, request: Request) -> tuple[Issue, str]:
    question = tracker.answer(request.text("id"), request.text("text"))
    return tracker.get(question["issue_id"] or question["id"]), f"Answered {question['by']}"


def _review(tracker: Tracker, request: Request) -> tuple[Issue, str]:
    if request.text("choice") != "approve":
        issue = tracker.reject(request.text("id"), request.text("text"))
        return issue, f"Handed {issue.id} back to {issue.assignee}"
    issue = tracker.approve(request.text("id"), request.text("text").strip() or None)
    then = "it is closed" if issue.status == "closed" else "it closes when its code is merged"
    return issue, f"Approved {issue.id}; {then}"


def _open_gate(tracker: Tracker, request: Request) -> tuple[Issue, str]:
    gate = tracker.open_gate(request.text("id"))[0]
    return tracker.get(gate["issue_id"] or gate["id"]), "Opened the gate"


def _release(tracker: Tracker, request: Request) -> tuple[Issue, str]:
    issue = tracker.release(request.text("id"))
    return issue, f"Released {issue.id}"


def _tick(tracker: Tracker, request: Request) -> tuple[Issue, str]:
    is_on = request.text("choice") == "tick"
    change: Document = {"tick" if is_on else "untick": [request.text("text")]}
    return tracker.update(request.text("id"), **change), "Ticked" if is_on else "Unticked"


def _settle(tracker: Tracker, request: Request) -> tuple[Issue | None, str]:
    keep = request.text("choice") == "keep"
    for conflict in tracker.conflicts():
        if (conflict.uid, conflict_mark(conflict)) == (request.text("id"), request.text("mark")):
            tracker.resolve_conflict(conflict, keep=keep)
            issue = tracker.get(conflict.uid) if conflict.kind == "issues" else None
            return issue, f"{'Kept' if keep else 'Restored'} the {conflict.field} of {conflict.id}"
    raise LostRace("that value has changed since; nothing was done", "Look at it again.")


def conflict_mark(conflict: Conflict) -> str:
    """It stands for the two values that were shown."""
    return forms.mark("", to_json([conflict.field, conflict.kept, conflict.displaced]))


ACTIONS: dict[str, Callable[[Tracker, Request], tuple[Issue | None, str]]] = {
    "create": _create,
    "update": _update,
    "comment": _comment,
    "close": _close,
    "reopen": _reopen,
    "move": _move,
    "answer": _answer,
    "review": _review,
    "gate": _open_gate,
    "release": _release,
    "tick": _tick,
    "settle": _settle,
}
