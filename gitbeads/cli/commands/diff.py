"""`diff`: what changed between two moments."""

from __future__ import annotations

from gitbeads.cli import changes
from gitbeads.cli.app import App
from gitbeads.cli.options import LIMIT
from gitbeads.cli.spec import Argument, Result, command


@command(Argument("old", "REV"), Argument("new", "REV", required=False), LIMIT)
def diff(app: App, old: str, new: str | None, limit: int | None) -> Result:
    """Show what changed since a commit or a date.

    A REV is a commit of the issues, a commit of the code, or a date. The second is now, unless
    given.

    Examples:
      git beads diff yesterday
      git beads diff -2d
      git beads diff refs/beads/main~2 refs/beads/main
    """
    found = app.tracker.diff(old.strip(), new and new.strip())
    most = app.page(limit)["limit"] or None
    return Result(
        found[:most], lambda style: changes.lines(style, found, most) if found else ["No changes."]
    )


COMMAND = diff
