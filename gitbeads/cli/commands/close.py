"""`close`: finish issues."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.cli import render
from gitbeads.cli.app import App
from gitbeads.cli.options import BULK, CHECK, REASON, in_bulk
from gitbeads.cli.spec import Option, Result, command
from gitbeads.cli.style import Style
from gitbeads.errors import UsageError
from gitbeads.model.types import Value

_SHOWN = 10


@command(
    *BULK,
    Option("reason", *REASON.flags, "-m", "--comment", help="Why."),
    CHECK,
    Option("when_merged", kind=bool, help="Only once this code is on the default branch."),
    Option("no_code", kind=bool, help="The code that is checked out is no part of it."),
    Option(
        "duplicate_of",
        metavar="ID",
        names_issue=True,
        help="That issue has the work, and gets its dependents.",
    ),
    Option("not_planned", kind=bool, help="It will not be done."),
    batch=True,
)
def close(app: App, ids: list[str], where: str | None, dry_run: bool, **how: Value) -> Result:
    """Close issues, and say what that unblocked.

    A check runs at the top of the working tree. Its outcome stays with the issue. A duplicate, and
    work that is not planned, need no proof and do not count as finished.

    Examples:
      git beads close app-k3x9q2 --reason "Fixed by setting the cookie once"
      git beads close --where 'label=spike AND updated<30d' --dry-run
    """
    if dry_run and how["check"] is not None:
        raise UsageError("a dry run does not run a check", "Leave out --check or --dry-run.")
    issues = in_bulk(
        app, ids, where, dry_run, lambda: app.tracker.close_all(ids, where=where, **how)
    )
    closed = {issue.id for issue in issues}
    for issue in issues:
        issue.data["unblocked"] = [id for id in issue.unblocked if id not in closed]
    freed = [id for issue in issues for id in issue.unblocked]
    shown = [] if app.json or dry_run else [app.tracker.get(id) for id in freed[:_SHOWN]]

    def text(style: Style) -> Iterator[str]:
        yield from render.closed("Would close" if dry_run else "Closed", "Will", issues, style)
        yield from [] if issues else ["No issues match."]
        yield from render.changed("Unblocked", shown)(style)
        if shown and len(freed) > _SHOWN:
            yield f"Unblocked {len(freed) - _SHOWN:,} more; see `git beads ready`"

    return Result(issues, text)


COMMAND = close
