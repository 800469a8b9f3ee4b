"""`uninstall`: leave the clone as it was."""

from __future__ import annotations

from gitbeads.cli.app import App
from gitbeads.cli.spec import Option, Result, command


@command(
    Option("data", kind=bool, help="Delete this clone's issues too. The remote's stay."),
    Option("force", kind=bool, help="Even those that no remote has."),
    Option("snapshots", kind=bool, help="Delete the snapshots of uncommitted work too."),
)
def uninstall(app: App, data: bool, force: bool, snapshots: bool) -> Result:
    """Take out the hooks, config and files; keep the issues and snapshots.

    Examples:
      git beads uninstall
    """
    report = app.tracker.uninstall(data=data, force=force, snapshots=snapshots)
    said = [f"Restored {name}" for name in (*report.hooks, *report.files)]
    said += [f"Kept {path}" for path in report.kept]
    said.append(
        "Uninstalled, with the issues."
        if data
        else "Uninstalled. The issues stay; `git beads init` takes them up again."
    )
    return Result(report, lambda style: map(style, said))


COMMAND = uninstall
