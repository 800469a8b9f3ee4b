"""`inbox`: what waits for me."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.cli import render
from gitbeads.cli.app import App
from gitbeads.cli.options import LIMIT
from gitbeads.cli.spec import Result, command
from gitbeads.cli.style import Style
from gitbeads.model import times
from gitbeads.model.text import one_line, some


@command(LIMIT)
def inbox(app: App, limit: int | None) -> Result:
    """List all that waits for you.

    That is questions, reviews, gates, merges, handovers, your displaced values, and work that
    keeps failing, is stuck, or whose agent died. Other clones' are as of the last sync.

    Examples:
      git beads inbox
    """
    items, now = app.tracker.inbox(), app.tracker.now
    shown = items[: app.page(limit)["limit"] or None]

    def text(style: Style) -> Iterator[str]:
        for item in shown:
            head = f"{style(item['kind'], 'bold')} {style(item['issue_id'] or item['id'], 'cyan')}"
            by = style(f" ({item['by']})", "dim") if item["by"] else ""
            yield f"{head}{by} {style(one_line(item['text'], 300))}"
            waited = max(0, now - (times.instant(item["created_at"]) or 0))
            blocks = f"blocks {some(item['blocks'])}" if item["blocks"] else "blocks nothing"
            yield "  " + style(f"{times.in_words(waited)} old, and {blocks}", "dim")
            yield "  " + style(f"git beads {item['command']}", "dim")
        yield from (
            render.rest(style, len(items) - len(shown)) if items else ["Nothing waits for you."]
        )

    return Result(shown, text)


COMMAND = inbox
