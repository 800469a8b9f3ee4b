"""`uninstall`: leave the clone as it was."""

from __future__ import annotations

from gitbeads.cli.app import App
from gitbeads.cli.spec import Option, Result, command


@command(
    Option("data", kind=bool, help="Delete this clone's issues too. The remote's stay."),
    Option("force", kind=bool, help="Even those that no remote has."),
)
def uninstall(app: App, data: bool, force: bool) -> Result:
    """Take out the hooks, config and files; keep the issues.

    Examples:
      git beads uninstall
    """
    report = app.tracker.uninstall(data=data, force=force)
    said = [f"Restored {name}" for name in (*report.hooks, *report.files)]
    said.append(
        "Uninstalled, with the issues."
        if data
        else "Uninstalled. The issues stay; `git beads init` takes them up again."
    )
    return Result(report, lambda style: map(style, said))


COMMAND = uninstall
