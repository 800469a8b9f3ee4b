"""Fitting the recap into a size, dropping the least useful first.

Sizes are bytes of UTF-8, since that is where hosts cut.
"""

from typing import NamedTuple

from gitbeads.model.text import lines, one_line
from gitbeads.model.types import Document, Value

_SHORTEST = 60


class Item(NamedTuple):
    #: Text that users or agents wrote. It is only ever shown on quoted lines.
    text: str
    data: Value
    #: Whether its own lines are kept apart.
    is_block: bool = False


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
    #: The most bytes of one item.
    width: int = 1000
    #: How many items it gets before any section gets the rest; by default, as its rank says.
    first: int = 0


class Fitted(NamedTuple):
    text: str
    kept: dict[str, list[Value]]
    omitted: dict[str, int]


class Recap(NamedTuple):
    """`text` is for an agent's context; `data` is the same as JSON."""

    text: str
    data: Document


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _cut(text: str, most: int) -> str:
    data = text.encode(errors="replace")
    return (
        data.decode()
        if not most or len(data) <= most
        else data[: most - 3].decode(errors="ignore") + "…"
    )


def _quoted(item: Item, quote: str, most: int) -> str:
    """With a `most`, only as much of a long text is looked at as could be shown."""
    text = item.text[: 2 * most or None]
    parts = [part for part in lines(text) if part.strip()] if item.is_block else [one_line(text)]
    shown = _cut("\n".join(f"{quote} {part}" for part in parts), most)
    # A cut may fall inside the mark that starts a line.
    return shown if shown.rpartition("\n")[2].startswith(quote + " ") else shown.rpartition("\n")[0]


def fit(
    opening: list[str], sections: list[Section], closing: list[str], budget: int, quote: str = ">"
) -> Fitted:
    """Every section gets its first few items before any gets the rest, each time by rank."""
    shown: dict[str, list[str]] = {section.key: [] for section in sections}
    shortened: set[str] = set()
    brief = 0 < budget < 1500

    def missing(section: Section) -> int:
        return max(section.total, len(section.items)) - len(shown[section.key])

    def ending(wanting: list[Section]) -> list[str]:
        rest = dict.fromkeys("prime --budget 0" if brief else s.more for s in wanting)
        pointer = "Not all is shown. For the rest: " + ", ".join(f"`git beads {c}`" for c in rest)
        return [*(["", pointer] if rest else []), *([] if brief else closing)]

    worst = ending([section for section in sections if missing(section)])
    room = budget - _size("\n".join([*opening, *worst])) - 1
    ranked = sorted(sections, key=lambda section: section.rank)
    passes = [(s, s.first or (10 if s.rank < 3 else 3)) for s in ranked]
    for section, most in [*passes, *((s, len(s.items)) for s in ranked)]:
        kept = shown[section.key]
        for item in section.items[len(kept) : most]:
            left = room - 1 - (0 if kept else _size(section.heading) + 2)
            width = min(left, section.width, max(budget // 5, 100)) if budget else 0
            if budget and width < min(_size(item.text[:_SHORTEST]) + 2, _SHORTEST):
                break
            kept.append(text := _quoted(item, quote, width))
            room = left - _size(text)
            if budget and text.endswith("…"):
                shortened.add(section.key)
    out = list(opening)
    for section in sections:
        out += ["", section.heading, *shown[section.key]] if shown[section.key] else []
    out += ending([s for s in sections if missing(s) or s.key in shortened])
    return Fitted(
        _cut("\n".join(out) + "\n", budget),
        {s.key: [item.data for item in s.items[: len(shown[s.key])]] for s in sections},
        {s.key: missing(s) for s in sections if missing(s)},
    )


def texts(found: list[str]) -> list[Item]:
    return [Item(text, text) for text in found if text]


def joined(words: list[str], most: int = 900) -> list[Item]:
    """Short words, several to a line."""
    groups: list[list[str]] = []
    for word in words:
        if not groups or _size(", ".join([*groups[-1], word])) > most:
            groups.append([])
        groups[-1].append(word)
    return [Item(", ".join(group), group) for group in groups]
