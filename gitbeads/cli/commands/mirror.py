"""`mirror`: several remotes, one state."""

from __future__ import annotations

from gitbeads.cli.app import App
from gitbeads.cli.commands.sync import ALLOW, JOIN, describe
from gitbeads.cli.spec import Argument, Option, Result, command


@command(
    Argument("remotes", "REMOTE-OR-URL", many=True),
    Option("dry_run", kind=bool, help="Say what would move, and change nothing."),
    JOIN,
    ALLOW,
)
def mirror(app: App, remotes: list[str], dry_run: bool, join: bool, allow: list[str]) -> Result:
    """Bring several remotes to one state.

    It works from a clone or a bare repository, with writes arriving on all sides. A remote that
    fails stops no other; the exit code is then 5. One that has another project's issues counts as
    failed.

    Examples:
      git beads mirror origin backup --dry-run
      git beads mirror origin backup
    """
    reports = app.tracker.mirror(*remotes, join=join, allow=allow, dry_run=dry_run)
    return Result(
        reports,
        lambda style: [
            style(f"{r.remote}: failed: {r.error}", "red") if r.error else style(describe(r))
            for r in reports
        ],
        5 if any(report.error for report in reports) else 0,
    )


COMMAND = mirror
