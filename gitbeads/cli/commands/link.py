"""`link`: tie commits to an issue."""

from __future__ import annotations

from gitbeads.cli import render
from gitbeads.cli.app import App
from gitbeads.cli.options import ID
from gitbeads.cli.spec import Argument, Option, Result, command


@command(
    ID,
    Argument("commits", "COMMIT", many=True),
    Option("remove", kind=bool, help="Take these links away, even those of a trailer."),
    batch=True,
)
def link(app: App, id: str, commits: list[str], remove: bool) -> Result:
    """Link commits to an issue, so that `why` and `show` have them in every clone.

    A commit with a `Bead:` trailer needs none of this, and nor does work that is seen to land.
    To make one issue wait for another, use `dep add`.

    Examples:
      git beads link app-k3x9q2 HEAD
    """
    found = app.tracker.link(id, commits, remove=remove)
    return Result(found, lambda style: render.commit_lines(style, found) or ["It has no commit."])


COMMAND = link
