"""`comments`: read the comments."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.cli import render
from gitbeads.cli.app import App
from gitbeads.cli.options import ID
from gitbeads.cli.spec import Option, Result, command
from gitbeads.cli.style import Style


@command(ID, Option("limit", "-n", "--limit", kind=int, help="Only the latest N."))
def comments(app: App, id: str, limit: int | None) -> Result:
    """List an issue's comments, oldest first.

    Examples:
      git beads comments app-k3x9q2
    """
    found = app.tracker.get(id).comments[-(limit or 0) :]
    shown = found[-(app.page(limit)["limit"] or 0) :]

    def text(style: Style) -> Iterator[str]:
        yield from render.entries(style, shown) if found else ["No comments."]
        yield from render.rest(style, len(found) - len(shown))

    return Result(found, text)


COMMAND = comments
