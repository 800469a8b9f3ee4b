"""`ready`: what can be started now."""

from __future__ import annotations

from gitbeads.cli import render
from gitbeads.cli.app import App
from gitbeads.cli.options import LISTING, NOTHING_READY, none_found
from gitbeads.cli.spec import Option, Result, command
from gitbeads.errors import UsageError
from gitbeads.model.schema import Issues
from gitbeads.model.types import Value


@command(
    *LISTING,
    Option("wait", kind=bool, help="If there is none, wait until there is."),
    Option("timeout", metavar="TIME", help="Give up waiting after 90s or 10m, with exit code 3."),
)
def ready(
    app: App, sort: str | None, limit: int | None, wait: bool, timeout: str | None, **filters: Value
) -> Result:
    """List open work that nothing blocks.

    The most urgent comes first, then the newest. Deferred issues are left out, as are those
    under a blocked or deferred parent.

    Examples:
      git beads ready
      git beads ready --json --limit 5 --fields id,title,priority
      git beads ready --label backend --unassigned
      git beads ready --wait --timeout 10m --json
    """

    def ask() -> Issues:
        return app.reader.ready(sort=sort or "priority", **app.page(limit), **filters)

    if wait:
        from gitbeads.cli.waiting import seconds

        issues = app.tracker.wait_for(ask, None if timeout is None else seconds(timeout))
    elif timeout is not None:
        raise UsageError("--timeout goes with --wait", "Add --wait.")
    else:
        issues = ask()
    return Result(
        issues,
        lambda style: render.listing(style, issues, lambda: none_found(app, NOTHING_READY)),
        exit_code=3 if wait and not issues else 0,
    )


COMMAND = ready
