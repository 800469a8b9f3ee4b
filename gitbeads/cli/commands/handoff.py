"""`handoff`: give work to somebody else."""

from __future__ import annotations

from gitbeads.cli import render
from gitbeads.cli.app import App
from gitbeads.cli.options import ID
from gitbeads.cli.spec import Option, Result, command
from gitbeads.errors import UsageError


@command(
    ID,
    Option("to", metavar="ACTOR", help="Who gets it."),
    Option("note", help="What they need to know."),
    batch=True,
)
def handoff(app: App, id: str, to: str | None, note: str | None) -> Result:
    """Give an issue to another actor, with a note.

    Examples:
      git beads handoff app-k3x9q2 --to night-agent --note "Only the test is left"
    """
    if not to:
        raise UsageError("handoff needs --to ACTOR", "To give it to anybody, use `release`.")
    issue = app.tracker.handoff(id, to, note)
    return Result(issue, render.changed("Handed over", [issue]))


COMMAND = handoff
