"""`close`: finish issues."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.cli import render
from gitbeads.cli.app import App
from gitbeads.cli.options import IDS, REASON
from gitbeads.cli.spec import Option, Result, command
from gitbeads.cli.style import Style

_SHOWN = 10


@command(IDS, Option("reason", *REASON.flags, "-m", "--comment", help="Why."), batch=True)
def close(app: App, ids: list[str], reason: str | None) -> Result:
    """Close issues, and say what that unblocked.

    Examples:
      git beads close app-k3x9q2 --reason "Fixed by setting the cookie once"
    """
    issues = app.for_each(ids, lambda id: app.tracker.close(id, reason))
    closed = {issue.id for issue in issues}
    for issue in issues:
        issue.data["unblocked"] = [id for id in issue.unblocked if id not in closed]
    freed = [id for issue in issues for id in issue.unblocked]
    shown = [] if app.json else [app.tracker.get(id) for id in freed[:_SHOWN]]

    def text(style: Style) -> Iterator[str]:
        yield from render.changed("Closed", issues)(style)
        yield from render.changed("Unblocked", shown)(style)
        if len(freed) > _SHOWN:
            yield f"Unblocked {len(freed) - _SHOWN:,} more; see `git beads ready`"

    return Result(issues, text)


COMMAND = close
