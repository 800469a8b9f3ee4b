"""`review`: have work looked at before it counts."""

from __future__ import annotations

from functools import partial
from itertools import takewhile

from gitbeads.cli import render
from gitbeads.cli.app import App
from gitbeads.cli.options import CHECK, ID, TO
from gitbeads.cli.spec import Argument, Group, Option, Result, command
from gitbeads.errors import AmbiguousId, NotFound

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


@command(
    ID,
    Argument("words", "ID|TEXT", many=True, required=False, names_issue=True),
    batch=True,
)
def approve(app: App, id: str, words: list[str]) -> Result:
    """Close them, now or when their code reaches the default branch.

    A note may follow the ids.

    Examples:
      git beads review request app-k3x9q2
      git beads review approve app-k3x9q2 "Well tested"
    """
    others = [*takewhile(partial(_is_id, app), words)]
    note = " ".join(words[len(others) :]) or None
    issues = app.for_each([id, *others], lambda one: app.tracker.approve(one, note))
    return Result(
        issues if len(issues) > 1 else issues[0],
        lambda style: render.closed("Approved and closed", "Approved; will", issues, style),
    )


def _is_id(app: App, word: str) -> bool:
    """An id that is mistyped must not pass for a note, nor a word of a note for an id."""
    if len(word.split()) != 1:
        return False
    if word.lower().startswith(f"{app.tracker.get_setting('prefix')}-"):
        return True
    try:
        issue = app.tracker.get(word)
    except (NotFound, AmbiguousId):
        return False
    is_waiting = any(
        one["open"] and one["kind"] == "review" for one in issue.data.get("requests", ())
    )
    is_whole = word in (issue.id, issue.uid)
    return is_whole or (is_waiting and (issue.id.endswith(f"-{word}") or not word.isalpha()))


@command(ID, Argument("words", "TEXT", many=True), batch=True)
def reject(app: App, id: str, words: list[str]) -> Result:
    """Hand it back to its author, with the reason. That also takes an approval back.

    Examples:
      git beads review request app-k3x9q2
      git beads review reject app-k3x9q2 "It needs a test"
    """
    issue = app.tracker.reject(id, " ".join(words))
    return Result(issue, render.changed("Handed back", [issue]))


@command(
    ID,
    Option("stat", kind=bool, help="Show the files with their counts, and not the lines."),
    Option("since_rejection", kind=bool, help="Show only what changed since the last rejection."),
)
def diff(app: App, id: str, stat: bool, since_rejection: bool) -> Result:
    """Show the commits that are up for review, their change, and whether it still merges.

    It fetches what this clone lacks, and checks nothing out.

    Examples:
      git beads review request app-k3x9q2
      git beads review diff app-k3x9q2 --stat
    """
    from gitbeads.cli import changed_code

    found = app.tracker.review_diff(id, since_rejection=since_rejection, patch=not stat)
    return Result(found, lambda style: changed_code.review(style, found))


COMMAND = Group(
    """Ask for a review, or give one.

    Examples:
      git beads review request app-k3x9q2
    """,
    {"request": request, "diff": diff, "approve": approve, "reject": reject},
)
