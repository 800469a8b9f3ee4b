"""`check`: a gate for CI."""

from __future__ import annotations

from gitbeads.cli import output
from gitbeads.cli.app import App
from gitbeads.cli.options import FILTERS, any_given
from gitbeads.cli.spec import Option, Result, command
from gitbeads.model.types import Value


@command(
    Option("commits", metavar="RANGE", help="Fail if one of these commits names a blocked issue."),
    Option("none_open", kind=bool, help="Fail if any issue is unfinished. A filter implies this."),
    *FILTERS,
)
def check(app: App, commits: str | None, none_open: bool, **filters: Value) -> Result:
    """Exit with 1 if the issues say "not yet".

    It fails on a dependency cycle. With filters, it fails on an unfinished issue that fits them,
    and on a label that no issue ever had. With --commits, it fails on a commit that names a blocked
    issue, or whose trailer names no issue.

    Examples:
      git beads check --label release-blocker
      git beads check --commits origin/main..HEAD
    """
    wanted: Value = filters if none_open or any_given(filters) else None
    failures = app.tracker.check(none_open=wanted, commits=commits)
    return Result(
        {"ok": not failures, "failures": output.plain(failures)},
        lambda style: (
            [f"{style('FAIL', 'red')} {style(f.message)}" for f in failures]
            or ["All checks passed."]
        ),
        1 if failures else 0,
    )


COMMAND = check
