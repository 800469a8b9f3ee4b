"""`wait`: block until an issue moves."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.cli import render, waiting
from gitbeads.cli.app import App
from gitbeads.cli.options import ID
from gitbeads.cli.spec import Option, Result, command
from gitbeads.cli.style import Style


@command(ID, Option("timeout", metavar="TIME", help="Give up after so long, and exit with 1."))
def wait(app: App, id: str, timeout: str | None) -> Result:
    """Wait until an issue is closed, answered or unblocked.

    It fetches from the remote every ten seconds.

    Examples:
      git beads close app-k3x9q2
      git beads wait app-k3x9q2 --timeout 10m
    """
    event, issue = app.tracker.wait(id, None if timeout is None else waiting.seconds(timeout))

    def text(style: Style) -> Iterator[str]:
        yield f"{event.capitalize()}: {render.line(style, issue)}"
        ended = [one for one in issue.data.get("requests", ()) if not one["open"]]
        yield from render.request(style, ended[-1]) if ended else ()

    return Result({"event": event, "issue": issue.data}, text, int(event == "timeout"))


COMMAND = wait
