"""`related`: the issues closest to one."""

from __future__ import annotations

from gitbeads.cli import render
from gitbeads.cli.app import App
from gitbeads.cli.options import ID
from gitbeads.cli.spec import Option, Result, command


@command(ID, Option("limit", "-n", "--limit", kind=int, help="At most N; 10 by default."))
def related(app: App, id: str, limit: int | None) -> Result:
    """List the issues whose text is closest to one's.

    Closed issues count too, so it finds where the same thing was tried before.

    Examples:
      git beads related app-k3x9q2
    """
    issues = app.tracker.related(id, 10 if limit is None else limit)
    return Result(
        issues, lambda style: render.listing(style, issues, lambda: "Nothing is like it.")
    )


COMMAND = related
