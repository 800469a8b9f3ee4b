"""`news`: what has happened to this session's work."""

from __future__ import annotations

from gitbeads.cli.app import App
from gitbeads.cli.spec import Option, Result, command


@command(Option("background", kind=bool, hidden=True, help="Only fetch, and tell nothing."))
def news(app: App, background: bool) -> Result:
    """Fetch, and say what is new on this session's work.

    That is comments, answers, verdicts, changes to the task, a lost claim, and other work in the
    same files. Each is told once. Hooks and other commands tell the same news, as it comes in.

    Examples:
      git beads news
    """
    if background:
        app.tracker.fetch_news()
        return Result({}, lambda _: [])
    found = app.tracker.news(fetch=True)
    if found is None:
        return Result([], lambda _: ["There is no news."])
    return Result(found.data["news"], lambda _: found.text)


COMMAND = news
