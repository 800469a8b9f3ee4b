"""`migrate`: take in bd's data, and account for it."""

from __future__ import annotations

from gitbeads.cli.app import App
from gitbeads.cli.spec import Result, command
from gitbeads.errors import FileError


@command()
def migrate(app: App) -> Result:
    """Import a bd project, and compare both sides.

    `up` does this by itself whenever bd's data has changed. This reads it all again, also where
    it is kept outside the repository, and lists every difference. Nothing of bd's is changed.
    The exit code is 1 if some of it could not be read.

    Examples:
      git beads migrate
    """
    report = app.tracker.migrate()
    if report is None:
        raise FileError(
            "this repository has no data of bd's: nothing in .beads/, and no sync branch",
            "To read an export that is elsewhere, run `git beads import FILE`.",
        )
    return Result(report, lambda _: report.lines(None), 0 if report.complete else 1)


COMMAND = migrate
