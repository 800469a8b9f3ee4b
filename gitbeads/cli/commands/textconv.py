"""`textconv`: what git runs to show a record in a diff."""

from __future__ import annotations

from gitbeads.cli.app import App
from gitbeads.cli.spec import Argument, Result, command
from gitbeads.model import limits


@command(Argument("file"))
def textconv(app: App, file: str) -> Result:
    """Print a stored record as text.

    Git runs this for `git log -p refs/beads/main`.

    Examples:
      git cat-file blob refs/beads/main:settings.bead | git beads textconv -
    """
    from gitbeads.model.dump import as_text

    lines = as_text(app.read_bytes(file, limits.OBJECT_BYTES))
    return Result(lines, lambda _: lines)


COMMAND = textconv
