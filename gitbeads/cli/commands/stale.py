"""`stale`: work that seems forgotten."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.cli import render
from gitbeads.cli.app import App
from gitbeads.cli.options import FILTERS, LIMIT, none_found
from gitbeads.cli.spec import Option, Result, command
from gitbeads.cli.style import Style
from gitbeads.model import limits
from gitbeads.model.schema import Issue
from gitbeads.model.text import count
from gitbeads.model.types import Value


@command(
    Option("days", "-d", "--days", kind=int, help="Untouched for N days; 30."), *FILTERS, LIMIT
)
def stale(app: App, days: int | None, limit: int | None, **filters: Value) -> Result:
    """List unfinished issues that nobody has touched.

    The longest untouched comes first. Deferred and pinned issues are left out unless --status
    asks for them.

    Examples:
      git beads stale
      git beads stale --days 7 --status in_progress
    """
    days = limits.QUIET_DAYS if days is None else days
    issues = app.tracker.stale(days=days, **app.page(limit), **filters)
    none = f"Nothing has been untouched for {count(days, 'day')}."

    def note(issue: Issue) -> str:
        return f"last changed {render.when(issue.updated_at)[:10]}"

    def text(style: Style) -> Iterator[str]:
        return render.listing(style, issues, lambda: none_found(app, none), note)

    return Result(issues, text)


COMMAND = stale
