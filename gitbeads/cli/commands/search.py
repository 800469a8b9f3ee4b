"""`search`: full-text search."""

from __future__ import annotations

from gitbeads.cli import render
from gitbeads.cli.app import App
from gitbeads.cli.options import EXACT, LISTING, none_found
from gitbeads.cli.spec import Argument, Result, command
from gitbeads.cli.style import Style
from gitbeads.model.text import count
from gitbeads.model.types import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


@command(
    Argument("words", "TEXT", many=True),
    EXACT,
    *LISTING,
)
def search(app: App, words: list[str], limit: int | None, **filters: Value) -> Result:
    """Search all text, comments and closed issues too.

    Every word must match the start of a word; text in double quotes matches as a phrase.
    Matches in the title come first, and unfinished issues before closed ones. If fewer than five
    match, those follow that nearly do: by another form of a word or less a word; and if none
    matches, despite a typo.

    Examples:
      git beads search login redirect
      git beads search '"token refresh"' --status closed
    """
    issues = app.tracker.search(" ".join(words), **app.page(limit), **filters)
    none = "No issues match."

    def text(style: Style) -> Iterator[str]:
        yield from render.listing(style, issues, lambda: none_found(app, none))
        for found, noun, more in elsewhere:
            if found:
                yield style(f"Also in {count(found, *noun)}: git beads {more} TEXT", "dim")

    phrase = " ".join(words).replace('"', " ")
    elsewhere = (
        []
        if app.json or app.options["sources"]
        else [
            (
                len(app.tracker.memories(" ".join(words), exact=True)),
                ("memory", "memories"),
                "memories",
            ),
            (len(app.tracker.notes(phrase)), ("note", "notes"), "journal --search"),
        ]
    )
    return Result(issues, text)


COMMAND = search
