"""`mcp`: serve agents over the Model Context Protocol."""

from __future__ import annotations

import os
from contextlib import suppress

import gitbeads
from gitbeads.cli.app import App
from gitbeads.cli.spec import Result, command
from gitbeads.errors import EXPECTED, BeadsError, UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads import Tracker


@command()
def mcp(app: App) -> Result:
    """Serve the issues to an agent over MCP.

    An agent's host starts this, and talks to it on standard input and output. It needs the `mcp`
    extra. `git beads setup HOST --mcp` registers it.

    Examples:
      git beads mcp
      git beads mcp -C ~/src/app --actor reviewer
    """
    if app.json:
        raise UsageError("mcp has its own protocol on standard output", "Leave out --json.")
    try:
        from gitbeads.mcp.server import serve
    except ImportError as error:
        raise BeadsError(
            f"the MCP server needs version 2 of the `mcp` package ({error})",
            "In the gitbeads source folder, run: pip install '.[mcp]'",
        ) from None
    if os.isatty(0):
        app.warn("waiting for an MCP client on standard input; Ctrl-D stops")
    serve(_Opener(app).open, gitbeads.__version__)
    return Result(None, lambda _: [])


class _Opener:
    """Each request gets a copy of one tracker, which outlives the folder that it began in."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._first: Tracker | None = None
        self._is_named = bool(app.options["session"] or os.environ.get("BEADS_SESSION"))
        if not app.options["sources"]:
            with suppress(*EXPECTED):  # each request will say what is wrong
                self.open(None)

    def open(self, host_session: str | None) -> Tracker:
        if self._app.options["sources"]:  # it is fetched anew
            return self._app.open()
        first = self._first = self._first or self._app.open()
        tracker = first.copy(session=None if self._is_named else host_session or None)
        while first.notices:
            tracker.notices.append(first.notices.pop(0))
        return tracker


COMMAND = mcp
