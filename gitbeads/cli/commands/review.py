"""`review`: have work looked at before it counts."""

from __future__ import annotations

from gitbeads.cli import render
from gitbeads.cli.app import App
from gitbeads.cli.options import CHECK, ID, TO
from gitbeads.cli.spec import Argument, Group, Result, command

_NOTE = Argument("words", "TEXT", many=True, required=False)


@command(ID, _NOTE, TO, CHECK)
def request(app: App, id: str, words: list[str], to: str | None, check: str | None) -> Result:
    """Put the branch that is checked out up for review.

    Until then the issue is not offered, does not lapse, and unblocks nothing.

    Examples:
      git beads review request app-k3x9q2 "The cookie is set once now"
    """
    asked = app.tracker.request_review(id, " ".join(words) or None, to=to, check=check)
    return Result(asked, lambda style: render.request(style, asked))


@command(ID, _NOTE, batch=True)
def approve(app: App, id: str, words: list[str]) -> Result:
    """Close it, now or when its code reaches the default branch.

    Examples:
      git beads review request app-k3x9q2
      git beads review approve app-k3x9q2
    """
    issue = app.tracker.approve(id, " ".join(words) or None)
    verb = (
        "Approved and closed" if issue.status == "closed" else "Approved; will close when merged:"
    )
    return Result(issue, render.changed(verb, [issue]))


@command(ID, Argument("words", "TEXT", many=True), batch=True)
def reject(app: App, id: str, words: list[str]) -> Result:
    """Hand it back to its author, with the reason.

    Examples:
      git beads review request app-k3x9q2
      git beads review reject app-k3x9q2 "It needs a test"
    """
    issue = app.tracker.reject(id, " ".join(words))
    return Result(issue, render.changed("Handed back", [issue]))


COMMAND = Group(
    """Ask for a review, or give one.

    Examples:
      git beads review request app-k3x9q2
    """,
    {"request": request, "approve": approve, "reject": reject},
)
