"""`log`: the history of the issues."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.cli import changes
from gitbeads.cli.app import App
from gitbeads.cli.spec import Argument, Option, Result, command
from gitbeads.cli.style import Style

_SHOWN = 20


@command(
    Argument("id", required=False),
    Option("since", metavar="DATE", help="Only the changes from then on, such as yesterday."),
    Option("author", "--author", "--actor", metavar="NAME", help="Only the changes by NAME."),
    Option("limit", "-n", "--limit", kind=int, help="At most N; 0 for all. Text stops at 20."),
)
def log(
    app: App, id: str | None, since: str | None, author: str | None, limit: int | None
) -> Result:
    """Show who changed which field, when, from what.

    Examples:
      git beads log
      git beads log app-k3x9q2 --json
    """
    most = _SHOWN if limit is None and not app.json else limit
    entries = app.tracker.log(id, most + 1 if most else None, since=since, author=author)
    shown = entries[: most or None]

    def text(style: Style) -> Iterator[str]:
        for entry in shown:
            yield from changes.entry(style, entry)
        if len(entries) > len(shown):
            yield style("... and more; --limit 0 shows all", "dim")

    return Result(shown, text)


COMMAND = log
