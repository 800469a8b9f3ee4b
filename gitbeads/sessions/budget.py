"""Fitting the recap into a number of characters, dropping the least useful first."""

from __future__ import annotations

from typing import NamedTuple

from gitbeads.model.text import one_line
from gitbeads.model.types import Value

_ITEM_CHARS = 1000
_SHORTEST = 60


class Item(NamedTuple):
    #: Text that users wrote. It is always shown as one quoted line.
    text: str
    data: Value


class Section(NamedTuple):
    key: str
    #: Our own words, with nothing of users' in them.
    heading: str
    items: list[Item]
    #: The command that shows all of it.
    more: str
    #: Lower is kept longer.
    rank: int
    #: How many there are, where that is more than `items`.
    total: int = 0


class Fitted(NamedTuple):
    text: str
    kept: dict[str, list[Value]]
    omitted: dict[str, int]


def fit(opening: list[str], sections: list[Section], closing: list[str], budget: int) -> Fitted:
    """Every section gets its first few items before any gets the rest, each time by rank."""
    lines: dict[str, list[str]] = {section.key: [] for section in sections}
    shortened: set[str] = set()

    def missing(section: Section) -> int:
        return max(section.total, len(section.items)) - len(lines[section.key])

    def render(brief: bool = False) -> str:
        out = list(opening)
        for section in sections:
            if lines[section.key]:
                out += ["", section.heading, *lines[section.key]]
        rest = list(dict.fromkeys(s.more for s in sections if missing(s) or s.key in shortened))
        if rest:
            commands = ["prime --budget 0"] if brief else rest
            out += [
                "",
                "Not all is shown. For the rest: "
                + ", ".join(f"`git beads {c}`" for c in commands),
            ]
        return "\n".join([*out, *([] if brief else closing)]) + "\n"

    brief = 0 < budget < 1500
    ranked = sorted(sections, key=lambda section: section.rank)
    passes = [(s, 10 if s.rank < 3 else 3) for s in ranked] + [(s, len(s.items)) for s in ranked]
    for section, most in passes:
        for item in section.items[len(lines[section.key]) : most]:
            room = (
                budget
                - len(render(brief))
                - 3
                - (0 if lines[section.key] else len(section.heading) + 2)
            )
            whole = one_line(item.text if not budget else item.text[: _ITEM_CHARS + 1])
            width = min(room, _ITEM_CHARS, max(budget // 6, 100)) if budget else 0
            if budget and width < min(len(whole), _SHORTEST):
                break
            if budget and len(whole) > width:
                shortened.add(section.key)
            lines[section.key].append("> " + one_line(whole, width))
    text = render(brief)
    return Fitted(
        text[:budget] if budget else text,
        {s.key: [item.data for item in s.items[: len(lines[s.key])]] for s in sections},
        {s.key: missing(s) for s in sections if missing(s)},
    )
