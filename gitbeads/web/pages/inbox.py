"""The inbox: a card for each thing that waits, with the buttons that clear it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from gitbeads.api.results import Card, InboxItem, Review
from gitbeads.web import seen
from gitbeads.web.view import View

_CARDS = 50
_HEADINGS = {
    "question": "Question",
    "review": "Review",
    "gate": "Go-ahead",
    "merge": "Waits for its merge",
    "handoff": "Handed to you",
    "lapsed": "Its agent is gone",
    "failing": "Keeps failing",
    "unlanded": "Closed, but not merged",
    "stuck": "Stuck",
}


class Button(NamedTuple):
    label: str
    action: str
    choice: str = ""
    needs_text: bool = False
    #: Whether Ctrl+Enter presses it. Never one that lets work go ahead or closes it.
    is_usual: bool = False
    key: str = ""

    @property
    def is_main(self) -> bool:
        return self.choice == "approve" or self.action in ("answer", "gate", "take", "reopen")


REJECT = Button("Reject", "review", "reject", needs_text=True, key="r")
APPROVE = Button("Approve", "review", "approve", key="a")
HAND_BACK = Button("Hand it back", "review", "reject", needs_text=True, is_usual=True, key="r")
_ANSWER = Button("Answer", "answer", needs_text=True, is_usual=True)
_CLOSE = Button("Close it", "close")
_DROP = Button("Close it without proof", "close", "no proof")
_OPEN_GATE = Button("Open the gate", "gate")
_REOPEN = Button("Reopen it", "reopen")


@dataclass
class Waiting:
    item: InboxItem
    heading: str
    #: It sees the item's issue, which may be on an isolated branch.
    view: View
    #: The work that it is about, and what its buttons act on: that, or a request.
    about: Card | None
    target: Card | None
    review: Review | None
    #: What its box for text is for; "" if it has none.
    prompt: str
    buttons: list[Button]


def inbox(view: View) -> str:
    items = [item for item in view.inbox if item["kind"] != "displaced"]
    lost = {item["id"]: item["created_at"] for item in view.inbox if item["kind"] == "displaced"}
    displaced = [
        (conflict, seen.of_conflict(conflict), lost[conflict.id])
        for conflict in (view.tracker.conflicts() if lost else [])
        if conflict.displaced_by == view.tracker.actor and conflict.id in lost
    ]
    cut = view.cut("inbox", items, _CARDS)
    return view.render(
        "inbox",
        cards=cut._replace(shown=[_waiting(view.on(item["branch"]), item) for item in cut.shown]),
        displaced=view.cut("displaced", displaced, _CARDS),
    )


def _waiting(view: View, item: InboxItem) -> Waiting:
    about, target = view.card(item["issue_id"]), view.card(item["id"])
    is_judged = item["kind"] in ("review", "merge")
    if is_judged and target and target.is_request and not about:
        buttons = [Button("Withdraw it", "close")]
        return Waiting(item, "Its issue is gone", view, None, target, None, "", buttons)
    review = view.tracker.review(target.key) if item["kind"] == "review" and target else None
    prompt, buttons = _form(item)
    if target and target.proof:
        buttons = [_DROP if button == _CLOSE else button for button in buttons]
    return Waiting(item, _HEADINGS[item["kind"]], view, about, target, review, prompt, buttons)


def _form(item: InboxItem) -> tuple[str, list[Button]]:
    is_work = item["id"] == item["issue_id"]
    match item["kind"], item["command"].partition(" ")[0]:
        case "question", _:
            return "Your answer", [_CLOSE, _ANSWER] if is_work else [_ANSWER]
        case "review", _:
            return "A note, or why it goes back", [REJECT, APPROVE]
        case "merge", _:
            unmerged = [Button("Close it without a merge", "close", "no code")] if is_work else []
            return "Why it goes back", [*unmerged, HAND_BACK]
        case "handoff", _:
            return "", [Button("Leave it to anybody", "release"), Button("Take it", "take")]
        case "lapsed", _:
            return "", [Button("Release it", "release")]
        case "failing", _:
            return "Advice for the next attempt", [_CLOSE, Button("Try again", "reopen")]
        case "unlanded", _:
            return "", [Button("It needs no merge", "close", "no code"), _REOPEN]
        case _, "gate":
            return "", [_OPEN_GATE]
        case _, "dep":
            pairs = zip(item["blocks"], [*item["blocks"][1:], item["blocks"][0]], strict=True)
            return "", [
                Button(f"{a} need not wait for {b}", "unlink", f"{a} {b}") for a, b in pairs
            ]
        case _, "reopen":
            return "", [_CLOSE, Button("Put it back", "reopen")]
        case _:
            # What lacks a check cannot be closed here, as the board runs none.
            return "", [_REOPEN if "--check" in item["command"] else _CLOSE]
