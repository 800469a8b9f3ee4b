"""The issues that a person names in a form, by their ids or their titles."""

from __future__ import annotations

from collections.abc import Container

from gitbeads.api.tracker import Tracker
from gitbeads.errors import InvalidInput, NotFound
from gitbeads.model.query import quote
from gitbeads.model.schema import Issue
from gitbeads.model.text import some

#: Among more names than this, no title with a comma is looked for.
_MOST_NAMES = 20


def issues_named(tracker: Tracker, text: str, known: Container[str] = ()) -> list[str]:
    """Commas part the names, but a title may have commas too."""
    words, found = members(text), []
    while words:
        titles = (size for size in range(len(words), 1, -1) if _titled(tracker, words[:size]))
        size = next(titles, 1) if len(words) <= _MOST_NAMES else 1
        name, words = ", ".join(words[:size]), words[size:]
        found.append(name if name in known else issue_named(tracker, name))
    return found


def issue_named(tracker: Tracker, name: str) -> str:
    """By its id or its title. Any other name is refused, as it would make an edge to nothing."""
    if name.startswith("external:") or tracker.known_ids([name]):
        return name
    titled = _titled(tracker, members(name))
    titled = [issue for issue in titled if issue.status != "closed"] or titled
    if len(titled) > 1:
        raise InvalidInput(
            f"several issues are called {name!r}: {some([issue.id for issue in titled])}",
            "Choose one by its id.",
        )
    try:
        return (titled[0] if titled else tracker.get(name)).id
    except NotFound:
        raise InvalidInput(
            f"no issue has the id or the title {name!r}",
            "Choose one of those that are offered as you type.",
        ) from None


def _titled(tracker: Tracker, parts: list[str]) -> list[Issue]:
    """The issues whose title is these parts with commas between them, in any letter case."""
    if not parts:
        return []
    wanted = [part.casefold() for part in parts]
    found = tracker.issues(all=True, where=f"title={quote(max(parts, key=len))}")
    return [issue for issue in found if members(issue.title.casefold()) == wanted]


def members(text: str) -> list[str]:
    return [word.strip() for word in text.split(",") if word.strip()]
