"""`undo`: take a change back."""

from __future__ import annotations

from gitbeads.cli import changes
from gitbeads.cli.app import App
from gitbeads.cli.spec import Argument, Result, command


@command(Argument("commit", required=False))
def undo(app: App, commit: str | None) -> Result:
    """Take back this session's last change, or COMMIT.

    It is a new change, so it syncs. Run it again to go further back. A field that has changed
    since is left as it is.

    Examples:
      git beads undo
    """
    entry = app.tracker.undo(commit)
    said = "Undid this:" if entry.changes else "Nothing was left to undo of this:"
    return Result(entry, lambda style: [said, *changes.entry(style, entry)])


COMMAND = undo
