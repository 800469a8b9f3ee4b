"""`daemon`: background sync."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.cli import render
from gitbeads.cli.app import App
from gitbeads.cli.spec import Group, Option, Result, command
from gitbeads.cli.style import Style
from gitbeads.cli.waiting import seconds
from gitbeads.model.text import count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads import DaemonStatus


_PACE = (
    Option("interval", metavar="TIME", help="How often to ask the remote for changes; 60s."),
    Option("debounce", metavar="TIME", help="How long writes must pause to be sent; 2s."),
)


@command(*_PACE)
def start(app: App, interval: str | None, debounce: str | None) -> Result:
    """Start it, unless it is running.

    Examples:
      git beads daemon start --interval 30s
    """
    found = app.tracker.start_daemon(_seconds(interval), _seconds(debounce))
    if not found["started"] and (interval or debounce):
        app.warn("it keeps the pace that it was started with; stop it first to change that")
    return Result(found, lambda style: _describe(style, found))


@command()
def stop(app: App) -> Result:
    """Stop it. What it has not sent waits for `sync`.

    Examples:
      git beads daemon stop
    """
    stopped = app.tracker.stop_daemon()
    said = "Stopped the daemon." if stopped else "No daemon is running."
    return Result({"running": False, "stopped": stopped}, lambda style: [said])


@command()
def status(app: App) -> Result:
    """Say whether it runs, and how its last sync went.

    Examples:
      git beads daemon status --json
    """
    found = app.tracker.daemon_status()
    return Result(found, lambda style: _describe(style, found))


@command(*_PACE)
def run(app: App, interval: str | None, debounce: str | None) -> Result:
    """Run it in the foreground, for a service manager.

    Examples:
      git beads daemon run --interval 5m
    """
    app.is_read = False
    app.tracker.run_daemon(_seconds(interval), _seconds(debounce))
    return Result({"running": False, "stopped": True}, lambda style: ["Stopped the daemon."])


def _seconds(text: str | None) -> float | None:
    return None if text is None else seconds(text)


def _describe(style: Style, found: DaemonStatus) -> Iterator[str]:
    if "pid" not in found:
        yield "The daemon is starting." if found["running"] else "No daemon is running."
        return
    lead = "Started the daemon" if found.get("started") else "The daemon is running"
    yield style(
        f"{lead} (pid {found['pid']}): it syncs with {found['remote']} after each change, "
        f"and every {found['interval_seconds']:g}s."
    )
    if found["last_sync_at"]:
        yield f"Last synced {render.when(found['last_sync_at'])}."
    if found["last_error"]:
        yield style(
            f"{count(found['failures'], 'try', 'tries')} failed: {found['last_error']}", "red"
        )
        yield f"The next is at {render.when(found['next_sync_at'])}."
    yield style(f"Log: {found['log']}", "dim")


COMMAND = Group(
    """Sync in the background.

    It sends changes once writes pause, fetches at an interval, and tries less often while the
    remote is away. One serves all worktrees, and ends when the repository is deleted. It is
    optional: no command needs it.

    Examples:
      git beads daemon start
      git beads daemon status
      git beads daemon stop
    """,
    {"start": start, "stop": stop, "status": status, "run": run},
    default="status",
)
