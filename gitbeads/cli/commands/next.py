"""`next`: what to do now, and why."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.cli import render
from gitbeads.cli.app import App
from gitbeads.cli.options import FILTERS, none_found
from gitbeads.cli.spec import Option, Result, command
from gitbeads.cli.style import Style
from gitbeads.model.types import Value

_SHOWN = 5


@command(
    *FILTERS,
    Option("limit", "-n", "--limit", kind=int, help="At most N; 0 for all. Text stops at 5."),
)
def next_work(app: App, limit: int | None, **filters: Value) -> Result:
    """Rank the ready work, and say why.

    It weighs priority, near deadlines, what an issue unblocks, the critical path, age, this
    session's recent work and failed attempts. An issue with unfinished children gives way to
    them, and work assigned to others is left out. It changes nothing; `claim --next` takes
    the first.

    Examples:
      git beads next
      git beads next --label backend --limit 1 --json --fields id,title,reasons
    """
    most = _SHOWN if limit is None and not app.json else limit
    issues = app.tracker.next(limit=most, **filters)

    def text(style: Style) -> Iterator[str]:
        return render.listing(
            style,
            issues,
            lambda: none_found(
                app, "There is nothing to take. See `git beads blocked` and `inbox`."
            ),
            lambda issue: "; ".join(issue.data["reasons"]),
        )

    return Result(issues, text)


COMMAND = next_work
