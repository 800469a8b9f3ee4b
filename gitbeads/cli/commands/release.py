"""`release`: give work back."""

from __future__ import annotations

from gitbeads.cli import render
from gitbeads.cli.app import App
from gitbeads.cli.options import ID, REASON
from gitbeads.cli.spec import Option, Result, command


@command(
    ID,
    REASON,
    Option("local", kind=bool, help="Do not tell the remote until the next sync."),
    Option("force", kind=bool, help="Even if another session holds it."),
    batch=True,
)
def release(app: App, id: str, local: bool, force: bool, reason: str | None) -> Result:
    """Give up a claim, so that the work is ready again.

    Examples:
      git beads release app-k3x9q2
    """
    issue = app.tracker.release(id, local=local, force=force, reason=reason)
    return Result(issue, render.changed("Released", [issue]))


COMMAND = release
