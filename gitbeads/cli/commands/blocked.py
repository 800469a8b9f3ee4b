"""`blocked`: what is waiting, and for what."""

from __future__ import annotations

from gitbeads.cli import render
from gitbeads.cli.app import App
from gitbeads.cli.options import LISTING, none_found
from gitbeads.cli.spec import Result, command
from gitbeads.model.types import Value


@command(*LISTING)
def blocked(app: App, sort: str | None, limit: int | None, **filters: Value) -> Result:
    """List issues that are held up, and say by what.

    Examples:
      git beads blocked
      git beads blocked --json --fields id,blocked_by
    """
    issues = app.reader.blocked(sort=sort or "priority", **app.page(limit), **filters)
    none = "Nothing is blocked."
    return Result(
        issues, lambda style: render.listing(style, issues, lambda: none_found(app, none))
    )


COMMAND = blocked
