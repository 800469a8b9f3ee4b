"""`mcp`: serve agents over the Model Context Protocol."""

from __future__ import annotations

import os

import gitbeads
from gitbeads.cli.app import App
from gitbeads.cli.spec import Result, command
from gitbeads.errors import BeadsError, UsageError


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
    serve(lambda session: app.open(host_session=session), gitbeads.__version__)
    return Result(None, lambda _: [])


COMMAND = mcp
