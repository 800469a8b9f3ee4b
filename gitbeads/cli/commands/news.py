"""`news`: what has happened to this session's work."""

from __future__ import annotations

import sys

from gitbeads.cli.app import App
from gitbeads.cli.output import write_now
from gitbeads.cli.spec import Option, Result, command


@command(
    Option("background", kind=bool, hidden=True, help="Only fetch, and tell nothing."),
    Option("offer", kind=bool, hidden=True, help="Only send what others would want to hear."),
)
def news(app: App, background: bool, offer: bool) -> Result:
    """Fetch, and say what is new on this session's work.

    That is comments, answers, verdicts, changes to the task, a lost claim, and other work in the
    same files. Each is told once. Hooks and other commands tell the same news, as it comes in.

    Examples:
      git beads news
    """
    if background or offer:
        (app.tracker.offer_news if offer else app.tracker.fetch_news)()
        return Result({}, lambda _: [])
    app.is_read = False
    if app.json:
        found = app.tracker.news(fetch=True)
        return Result(found.data["news"] if found else [], lambda _: [])
    found = app.tracker.news(fetch=True, tell=lambda told: write_now(sys.stdout, told.text))
    return Result(None, lambda _: [] if found else ["There is no news."])


COMMAND = news
