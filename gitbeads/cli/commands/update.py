"""`update`: change fields."""

from __future__ import annotations

from gitbeads.cli import render
from gitbeads.cli.app import App
from gitbeads.cli.options import BULK, ISSUE_FIELDS, in_bulk, issue_arguments
from gitbeads.cli.spec import Option, Result, command
from gitbeads.errors import UsageError
from gitbeads.model.schema import Issue
from gitbeads.model.types import Value


@command(
    *BULK,
    Option("title", help="A new title."),
    *ISSUE_FIELDS,
    Option("append_notes", help="Add to the notes. Nobody else's addition is lost."),
    Option("add_labels", "-l", "--add-label", kind=list, metavar="LABEL", help="Add labels."),
    Option("remove_labels", "--remove-label", kind=list, metavar="LABEL", help="Remove labels."),
    Option("tick", kind=tuple, metavar="N|TEXT", help="Tick a `- [ ]` line of the acceptance."),
    Option("untick", kind=tuple, metavar="N|TEXT", help="Take such a tick back."),
    Option("new_id", "--id", metavar="ID", help="Rename it. Edges follow."),
    Option("if_status", metavar="WORD", help="Only if it has this status; else exit with 4."),
    Option("claim", kind=bool, help="Claim it first, as `claim` does; else exit with 4."),
    batch=True,
)
def update(
    app: App, ids: list[str], where: str | None, dry_run: bool, claim: bool, **values: Value
) -> Result:
    """Change issues: all of them, or none.

    An empty value clears a field.

    Examples:
      git beads update app-k3x9q2 --status in_progress --if-status open
      git beads update k3x --append-notes "The cookie is set twice" --add-label auth
      git beads update k3x --defer tomorrow --assignee ""
      git beads update --where 'type=bug AND priority>2' --add-label later --dry-run
    """
    changes = issue_arguments(app, values)
    if not claim and not changes.keys() - {"if_status"}:
        raise UsageError("there is nothing to change", "See the options in `git beads update -h`.")

    def apply() -> list[Issue]:
        return app.tracker.update_all(ids, where=where, **changes)

    if claim and (dry_run or where is not None):
        raise UsageError("--claim takes ids, and cannot be tried out", "Use it by itself.")
    if claim:
        app.tracker.claim_all(ids, check=apply)
        changes.pop("if_status", None)
    issues = in_bulk(app, ids, where, dry_run, apply)
    lines = render.changed("Would update" if dry_run else "Updated", issues)
    return Result(issues, lambda style: lines(style) or ["No issues match."])


COMMAND = update
