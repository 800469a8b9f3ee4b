"""`journal`: daily notes."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.cli import hints, render
from gitbeads.cli.app import App
from gitbeads.cli.spec import Argument, Option, Result, command
from gitbeads.cli.style import Style


@command(
    Argument("words", "TEXT", many=True, required=False),
    Option("search", help="Only the notes, of any day, that hold these words."),
    Option("days", kind=int, help="Of the last N days; 2 by default, 0 for all."),
    Option("limit", "-n", "--limit", kind=int, help="Only the latest N."),
)
def journal(
    app: App, words: list[str], search: str | None, days: int | None, limit: int | None
) -> Result:
    """Add a daily note; with no text, list the latest.

    Today's and yesterday's notes are in the recap.

    Examples:
      git beads journal "The flaky test is a race in the fixture"
      git beads journal --search fixture
    """
    hints.refuse_verb(words, listing="journal", adding="journal TEXT")
    if words:
        return Result(app.tracker.journal(" ".join(words)), lambda _: ["Noted."])
    days = 2 if days is None and not search else days
    notes = app.tracker.notes(search, days=days)[-(limit or 0) :]
    shown = notes[-(app.page(limit)["limit"] or 0) :]

    def text(style: Style) -> Iterator[str]:
        yield from render.entries(style, shown) if notes else ["No notes."]
        yield from render.rest(style, len(notes) - len(shown))

    return Result(notes, text)


COMMAND = journal
