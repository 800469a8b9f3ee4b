"""`claim`: take work."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.cli import render
from gitbeads.cli.app import App
from gitbeads.cli.options import FILTERS, any_given
from gitbeads.cli.spec import Argument, Option, Result, command
from gitbeads.cli.style import Style
from gitbeads.errors import UsageError
from gitbeads.model.types import Value


@command(
    Argument("id", required=False, names_issue=True),
    Option("best", "--next", kind=bool, help="The best ready work, as `next` ranks it."),
    Option("lease", metavar="TIME", help="How long it holds without activity; 30m by default."),
    Option("local", kind=bool, help="Do not ask the remote; the claim is provisional."),
    Option("force", kind=bool, help="Take it even from a session that holds it."),
    *FILTERS,
    batch=True,
)
def claim(
    app: App,
    id: str | None,
    best: bool,
    lease: str | None,
    local: bool,
    force: bool,
    **filters: Value,
) -> Result:
    """Take an issue, so that nobody else does.

    Exactly one session wins; the others exit with 4, or with --next take the next best. With
    nothing to claim it exits with 3. Offline, a claim is provisional until the next sync.

    Examples:
      git beads claim app-k3x9q2 --lease 2h
      git beads claim --next --label backend --json
    """
    if best == (id is not None) or (id and any_given(filters)) or (best and force):
        raise UsageError("claim takes an id, or --next with any filters", "Give one or the other.")
    if id is None:
        issue = app.tracker.claim_next(lease=lease, local=local, **filters)
    else:
        issue = app.tracker.claim(id, lease=lease, local=local, force=force)

    briefing = app.tracker.briefing(issue)
    issue.data["briefing"] = briefing.data

    def text(style: Style) -> Iterator[str]:
        yield f"Claimed {render.line(style, issue)}"
        yield from briefing.text.splitlines()

    return Result(issue, text)


COMMAND = claim
