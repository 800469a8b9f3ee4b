"""`comments`: read the comments."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.cli import render
from gitbeads.cli.app import App
from gitbeads.cli.options import ID
from gitbeads.cli.spec import Filter, Option, Result, command
from gitbeads.cli.style import Style


@command(
    ID,
    Option("limit", "-n", "--limit", kind=int, help="Only the latest N."),
    Filter("remove", kind=list, metavar="ENTRY", help="Drop the comment or attempt with that id."),
)
def comments(app: App, id: str, limit: int | None, remove: list[str] | None) -> Result:
    """List an issue's comments, oldest first.

    --remove trims an issue that has grown too large; `show --json` has the ids that it takes.

    Examples:
      git beads comments app-k3x9q2
    """
    if remove is not None:
        issue = app.tracker.remove_entries(id, remove)
        return Result(issue, render.changed("Updated", [issue]))
    found = app.tracker.get(id).comments[-(limit or 0) :]
    shown = found[-(app.page(limit)["limit"] or 0) :]

    def text(style: Style) -> Iterator[str]:
        yield from render.entries(style, shown) if found else ["No comments."]
        yield from render.rest(style, len(found) - len(shown))

    return Result(found, text)


COMMAND = comments
