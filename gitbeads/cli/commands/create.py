"""`create`: a new issue."""

from __future__ import annotations

from gitbeads.cli import render
from gitbeads.cli.app import App
from gitbeads.cli.options import ISSUE_FIELDS, KEY, issue_arguments
from gitbeads.cli.spec import Argument, Option, Result, command
from gitbeads.errors import UsageError
from gitbeads.model.types import Value


@command(
    Argument("title", required=False),
    Option("named_title", "--title", hidden=True, help="The title, as an option."),
    *ISSUE_FIELDS,
    Option("labels", "-l", "--label", "--labels", kind=list, metavar="LABEL", help="Its labels."),
    Option("id", metavar="ID", help="Use this id, not a random one."),
    KEY,
    Option("silent", kind=bool, help="Print only the new id."),
    batch=True,
)
def create(
    app: App, title: str | None, named_title: str | None, silent: bool, **values: Value
) -> Result:
    """Make an issue.

    It is a task of priority 2 unless you say otherwise. A blocker that does not exist yet is
    kept, and blocks once it does. If an open issue has nearly the same title, a warning names it.

    Examples:
      git beads create "Fix the login redirect" -p 1 -t bug -l auth
      git beads create "Write its test" --blocked-by app-k3x9q2 --due +3d
      echo "A long text" | git beads create "Design notes" --body-file -
    """
    if (title is None) == (named_title is None):
        raise UsageError(
            "create takes one title", 'Write it like `git beads create "Fix the login"`.'
        )
    issue = app.tracker.create(title or named_title or "", **issue_arguments(app, values))
    return Result(
        issue, (lambda style: [style(issue.id)]) if silent else render.changed("Created", [issue])
    )


COMMAND = create
