"""`web`: the issues in a browser."""

from __future__ import annotations

import sys

from gitbeads.cli import output
from gitbeads.cli.app import App
from gitbeads.cli.commands.sync import ALLOW
from gitbeads.cli.spec import Option, Result, command
from gitbeads.errors import BeadsError, UsageError
from gitbeads.model.text import count

_EXTRA = ("flask", "linkify_it", "markdown_it", "nh3", "pygments", "waitress")


@command(
    Option("port", kind=int, help="Listen on this port; 0 for any free one."),
    Option("browse", "--open", kind=bool, help="Open it in the browser."),
    Option("folder", "--export", metavar="DIR", help="Write a read-only site to DIR instead."),
    Option("no_sync", "--no-sync", kind=bool, help="Do not sync while it is open."),
    ALLOW,
)
def web(
    app: App, port: int | None, browse: bool, folder: str | None, no_sync: bool, allow: list[str]
) -> Result:
    """Show a board, the inbox and reviews in the browser.

    It serves on loopback until Ctrl-C, at an address that holds a secret token, and syncs while a
    page is open. It needs the `web` extra.

    Examples:
      git beads web --open
      git beads web --export public
    """
    _need_extra()
    if folder is not None and (port is not None or browse or not folder):
        raise UsageError("--export takes a folder, and serves nothing", "Use --export DIR alone.")
    app.tracker.is_empty()  # fails here, not in the browser, if there is nothing to show
    if folder is not None:
        from gitbeads.web.export import export_site

        site = export_site(app.tracker.for_publishing(allow), folder)
        said = f"Wrote a site of {count(site.issues, 'issue')} to {folder}; open its index.html"
        return Result(site, lambda style: [style(said)])

    from gitbeads.web.server import Server

    app.is_read = False
    server = Server(app.tracker, port, syncs=not no_sync)
    lines = [server.url, "Whoever has this address can read and change the issues. Ctrl-C stops."]
    started = Result({"url": server.url, "port": server.port}, lambda _: lines)
    output.show(started, app.json, app.options["fields"])
    sys.stdout.flush()
    server.run(app.warn, browse=browse)
    raise KeyboardInterrupt


def _need_extra() -> None:
    from importlib.util import find_spec

    if missing := [name for name in _EXTRA if find_spec(name) is None]:
        raise BeadsError(
            f"the web pages need packages that are not installed: {', '.join(missing)}",
            "In the gitbeads source folder, run: pip install '.[web]'",
        )


COMMAND = web
