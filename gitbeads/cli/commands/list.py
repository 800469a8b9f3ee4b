"""`list`: issues, filtered and sorted."""

from __future__ import annotations

from gitbeads.cli import render
from gitbeads.cli.app import App
from gitbeads.cli.options import LISTING, none_found
from gitbeads.cli.spec import Option, Result, command
from gitbeads.model.types import Value


@command(
    Option("all", kind=bool, help="Closed issues too."),
    Option("only_open", "--open", kind=bool, help="Only those whose status is open."),
    *LISTING,
)
def list_issues(
    app: App, only_open: bool, sort: str | None, limit: int | None, **filters: Value
) -> Result:
    """List unfinished issues.

    `--status deleted` lists the deleted ones.

    Examples:
      git beads list --status in_progress
      git beads list --all --type bug --sort updated
    """
    if only_open:
        filters["status"] = [*(filters["status"] or ()), "open"]
    if "all" in (filters["status"] or ()):
        filters |= {"all": True, "status": None}
    issues = app.reader.issues(sort=sort or "priority", **app.page(limit), **filters)
    none = (
        "No issues match." if filters["all"] or filters["status"] else "No unfinished issues match."
    )
    return Result(
        issues, lambda style: render.listing(style, issues, lambda: none_found(app, none))
    )


COMMAND = list_issues
