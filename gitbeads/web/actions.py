"""What a page can ask to have changed. Each action is one commit, and says what it did."""

from __future__ import annotations

from collections.abc import Callable

from gitbeads.api.tracker import Tracker
from gitbeads.errors import InvalidInput, LostRace
from gitbeads.model import boxes, shapes
from gitbeads.model.schema import EXEMPT_LABEL, WITHOUT_PROOF, Issue
from gitbeads.model.stages import stage_name
from gitbeads.model.text import one_line
from gitbeads.model.types import Document, Value
from gitbeads.web import forms, seen
from gitbeads.web.addresses import Addresses
from gitbeads.web.wording import sentence

#: A person does not renew a claim as an agent does.
_LEASE = "3d"

#: The issue that a message leads to, and the message.
Done = tuple[Issue | None, str]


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

    @property
    def id(self) -> str:
        return self.text("id")

    @property
    def choice(self) -> str:
        return self.text("choice")

    @property
    def note(self) -> str | None:
        """What was typed beside the button, if anything was."""
        return self.text("text").strip() or None


def _text(name: str, value: Value) -> str:
    if not isinstance(value, str):
        raise InvalidInput(f"{name} is not text", "Reload the page.")
    return value.encode(errors="replace").decode()


def perform(tracker: Tracker, name: str, request: Request) -> Document:
    """The way of every action: it applies to what was shown, and its reply can take it back."""

    def judged() -> str:
        """Before and after: a page counts what its reader has changed as read."""
        uid = request.text("issue")
        return seen.of_judged(tracker.cards([uid])[0]) if uid else ""

    def work() -> tuple[str, Done, str]:
        if "seen_on" in request.body:
            seen.require_same_branch(tracker, request.text("seen_on"))
        if (mark := request.text("shown")) and (stale := seen.staleness(tracker, mark)):
            raise stale
        return judged(), ACTIONS[name](tracker, request), judged()

    (before, (issue, message), after), commits = tracker.undoably(work)
    if name == "undo":  # what it left as it was is known only now
        whole = "Taken back, with a warning" if tracker.notices else "Taken back"
        message = f"{whole if commits else 'Too much has changed since to take back'}: {message}"
    return {
        "id": issue.id if issue else "",
        "address": Addresses(request.text("branch")).issue(issue.id) if issue else "",
        "message": message,
        "notices": [sentence(notice) for notice in tracker.notices],
        "undo": "" if name == "undo" else " ".join(commits),
        "marks": [before, after],
        "typed": request.body.get("fields") or {"text": request.text("text")},
    }


def _undo(tracker: Tracker, request: Request) -> Done:
    for commit in request.choice.split():
        tracker.undo(commit)
    return None, request.text("about")


def _create(tracker: Tracker, request: Request) -> Done:
    issue = forms.create(tracker, request.texts("fields"))
    return issue, f"Created {issue.id}"


def _update(tracker: Tracker, request: Request) -> Done:
    fields, marks, bases = map(request.texts, ("fields", "seen", "bases"))
    # Another status or assignee is a move. Where fields clash as well, one refusal tells of both.
    mark = request.text("moved_from")
    stale = seen.staleness(tracker, mark) if mark else None
    try:
        issue = forms.update(tracker, request.id, fields, marks, bases)
    except seen.Stale as clash:
        if not stale:
            raise
        cause = f"{clash.message}. {stale.message}"
        raise seen.Stale(cause, clash.hint, **clash.shown, **stale.shown) from None
    if stale:
        raise stale
    return issue, f"Saved {issue.id}{_freed(issue)}"


def _freed(issue: Issue) -> str:
    return f". Now ready: {', '.join(issue.unblocked)}" if issue.unblocked else ""


def _comment(tracker: Tracker, request: Request) -> Done:
    tracker.comment(request.id, request.text("text"))
    issue = tracker.get(request.id)
    return issue, f"Commented on {issue.id}"


def _close(tracker: Tracker, request: Request) -> Done:
    if request.choice == "no proof" and tracker.cards([request.id])[0].proof:
        tracker.update(request.id, add_labels=[EXEMPT_LABEL])
        reason = ": ".join(filter(None, [WITHOUT_PROOF, request.note]))
        issue = tracker.move(request.id, "closed", reason).issue
    elif request.choice == "no code":
        issue = tracker.close(request.id, request.note, no_code=True)
    elif (issue := tracker.get(request.id)).status != "closed":
        issue = tracker.move(request.id, "closed", request.note).issue
    elif request.note:
        tracker.comment(issue.uid, request.note)
        return issue, f"{issue.id} was already closed; your reason was added as a comment"
    else:
        return issue, f"{issue.id} was already closed"
    return issue, f"Closed {issue.id}{_freed(issue)}"


def _reopen(tracker: Tracker, request: Request) -> Done:
    issue = tracker.reopen(request.id, request.note)
    return issue, f"{issue.id} is open again"


def _move(tracker: Tracker, request: Request) -> Done:
    if request.choice == "closed":
        return _close(tracker, request)
    card = tracker.move(request.id, request.choice)
    issue, stage = card.issue, stage_name(card.stage)
    if card.stage in ("review", "merging") and card.stage != request.choice:
        raise InvalidInput(
            f"{issue.id} is done, and stays in {stage}", "Reject it, or move it to Ready."
        )
    if card.stage != request.choice:
        why = "; ".join(issue.data.get("blocked_reasons", ())) or "it is not offered as work"
        return issue, f"{issue.id} is in {stage}: {why}"
    if issue.status == "blocked":
        return issue, f"Moved {issue.id} to {stage}. It waits for no issue, so it stays until moved"
    if card.stage == "ready" and issue.assignee:
        return issue, f"Moved {issue.id} to {stage}. It is offered only to {issue.assignee}"
    return issue, f"Moved {issue.id} to {stage}"


def _about(tracker: Tracker, asked: shapes.Request) -> Issue | None:
    return tracker.get(asked["issue_id"]) if tracker.known_ids([asked["issue_id"]]) else None


def _answer(tracker: Tracker, request: Request) -> Done:
    question = tracker.answer(request.id, request.text("text"))
    issue = _about(tracker, question)
    return issue, f"Answered {question['by']}" + (f" on {issue.id}" if issue else "")


def _review(tracker: Tracker, request: Request) -> Done:
    if request.choice == "reject":
        issue = tracker.reject(request.id, request.text("text"))
        return issue, f"Handed {issue.id} back to {issue.assignee}"
    if request.choice != "approve":
        raise InvalidInput("a review needs a verdict", "Choose Approve or Reject.")
    issue = tracker.approve(request.id, request.note)
    then = "it is closed" if issue.status == "closed" else "it closes when its code is merged"
    return issue, f"Approved {issue.id}; {then}"


def _open_gate(tracker: Tracker, request: Request) -> Done:
    gate = tracker.open_gate(request.id, request.note)[0]
    return _about(tracker, gate), f"Opened the gate of {gate['issue_id'] or gate['id']}"


def _take(tracker: Tracker, request: Request) -> Done:
    issue = tracker.claim(request.id, lease=_LEASE)
    return issue, f"You hold {issue.id} for three days"


def _release(tracker: Tracker, request: Request) -> Done:
    is_gone = any(one.gone and one.card.issue.uid == request.id for one in tracker.holdings())
    issue = tracker.release(request.id, force=is_gone)
    return issue, f"Released {issue.id}"


def _unlink(tracker: Tracker, request: Request) -> Done:
    waiter, _, blocker = request.choice.partition(" ")
    tracker.remove_dependency(waiter, blocker)
    return tracker.get(waiter), f"{waiter} no longer waits for {blocker}"


def _tick(tracker: Tracker, request: Request) -> Done:
    how, _, key = request.choice.partition(" ")
    for number, box in enumerate(boxes.find(tracker.get(request.id).acceptance_criteria), 1):
        if box.key == key:
            change: Document = {"tick" if how == "tick" else "untick": [str(number)]}
            said = f"{'Ticked' if how == 'tick' else 'Unticked'}: {one_line(box.text, 100)}"
            return tracker.update(request.id, **change), said
    raise LostRace("that line has changed meanwhile; nothing was done", "Look at it again.")


def _settle(tracker: Tracker, request: Request) -> Done:
    for conflict in tracker.conflicts():
        if seen.of_conflict(conflict) == request.id:
            text = request.text("text") if request.choice == "mix" else None
            tracker.resolve_conflict(conflict, keep=request.choice == "keep", text=text)
            issue = tracker.get(conflict.uid) if conflict.kind == "issues" else None
            verb = {"keep": "Kept", "mix": "Saved"}.get(request.choice, "Restored")
            return issue, f"{verb} the {conflict.field.replace('_', ' ')} of {conflict.id}"
    raise LostRace("that value has changed meanwhile; nothing was done", "Look at it again.")


ACTIONS: dict[str, Callable[[Tracker, Request], Done]] = {
    "undo": _undo,
    "create": _create,
    "update": _update,
    "comment": _comment,
    "close": _close,
    "reopen": _reopen,
    "move": _move,
    "answer": _answer,
    "review": _review,
    "gate": _open_gate,
    "take": _take,
    "release": _release,
    "unlink": _unlink,
    "tick": _tick,
    "settle": _settle,
}
