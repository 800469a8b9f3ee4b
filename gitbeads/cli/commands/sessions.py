"""`sessions`: who is working."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.cli import render
from gitbeads.cli.app import App
from gitbeads.cli.options import LIMIT
from gitbeads.cli.spec import Option, Result, command
from gitbeads.cli.style import Style
from gitbeads.model.text import one_line


@command(
    Option("alive", kind=bool, help="Only those seen in the last 15 minutes, and not ended."), LIMIT
)
def sessions(app: App, alive: bool, limit: int | None) -> Result:
    """List who is working, on what, and when last seen.

    Other clones' sessions are as of the last sync. One that is silent for 30 days is forgotten.

    Examples:
      git beads sessions --alive
    """
    found = [session for session in app.tracker.sessions() if session["alive"] or not alive]
    shown = found[: app.page(limit)["limit"] or None]

    def text(style: Style) -> Iterator[str]:
        for s in shown:
            state = style(s["state"], "green" if s["alive"] else "dim")
            facts = [
                s["actor"],
                s["branch"] and f"on {s['branch']}",
                f"seen {render.when(s['seen_at'])}",
            ]
            work = f": {style(one_line(s['working_on'], 80))}" if s["working_on"] else ""
            name = style(s["session"], "cyan") + (" (this one)" if s["current"] else "")
            yield f"{name} {state}, {style(', '.join(filter(None, facts)))}{work}"
        if len(found) > len(shown) or not found:
            yield f"... and {len(found) - len(shown)} more" if found else "No sessions."

    return Result(shown, text)


COMMAND = sessions
