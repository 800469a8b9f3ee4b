"""`watch`: changes as they happen."""

from __future__ import annotations

import sys
import time

from gitbeads.cli import output, render
from gitbeads.cli.app import App
from gitbeads.cli.spec import Option, Result, command
from gitbeads.cli.style import Style
from gitbeads.model import times
from gitbeads.model.schema import Issue
from gitbeads.model.types import Uid

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads import Event


@command(
    Option("since", metavar="REV|DATE", help="Begin with what changed after that."),
    Option("limit", "-n", "--limit", kind=int, help="Stop after N changes."),
    Option("timeout", metavar="TIME", help="Stop after that long, such as 90s or 10m."),
)
def watch(app: App, since: str | None, limit: int | None, timeout: str | None) -> Result:
    """Print changes to issues as they happen.

    With --json, each event is one object on a line of its own. It sees what any worktree writes,
    and what any sync or fetch brings; `daemon start` keeps those coming.

    Examples:
      git beads watch
      git beads watch --json --fields id,status --since -1h --timeout 10m
    """
    from gitbeads.cli.waiting import reader_left, seconds

    deadline = time.monotonic() + (float("inf") if timeout is None else seconds(timeout))
    # Here they trim each event's issue, so they are not left for the last line.
    fields, app.options["fields"] = app.options["fields"], []
    style = Style(1)
    stream = app.tracker.watch(
        since=since, until=lambda: time.monotonic() > deadline or reader_left()
    )
    for seen, event in enumerate(stream):
        app.clear_progress()
        if not app.json:
            sys.stdout.write(_line(style, event) + "\n")
        elif fields and (issue := event.get("issue")):
            output.write_json({**event, "issue": output.only(issue, fields)})
        else:
            output.write_json(event)
        sys.stdout.flush()
        if seen == (limit or -1):
            break
    return Result({"event": "stopped", "at": times.format_utc(times.now())}, lambda style: [])


def _line(style: Style, event: Event) -> str:
    if "issue" not in event:
        return style("Watching for changes; Ctrl-C stops.", "dim")
    what = f"{', '.join(event['changed'])}; " if event["event"] == "updated" else ""
    why = "out of view" if event["event"] == "gone" else f"{what}by {event['actor']}"
    about = style(f"[{why}]", "dim")
    issue = render.line(style, Issue(Uid(""), event["issue"]))
    return f"{style(render.when(event['at']), 'dim')} {event['event']} {issue} {about}"


COMMAND = watch
