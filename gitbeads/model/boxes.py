"""The `- [ ]` lines of acceptance criteria. Each tick is a key of its own, so ticks never clash."""

from __future__ import annotations

import re
from typing import NamedTuple

from gitbeads.model.ids import derive_uid
from gitbeads.model.types import Document

_BOX = r"[ \t]*(?:[-*+]|\d+[.)])[ \t]+\[([ xX])\][ \t]+(.*)"
_FENCE = r"[ \t]*(?:(?:[-*+]|\d+[.)])[ \t]+)?(`{3,}(?!.*`)|~{3,})"


class Box(NamedTuple):
    #: It follows from the line's text, so a tick stays with its line when others are added.
    key: str
    text: str
    is_ticked: bool
    #: Where its mark is in the whole text.
    place: int


def find(text: str) -> list[Box]:
    """A line in a code fence is no box, but counts for the keys of those with the same text."""
    boxes, seen = [], dict[str, int]()
    start, fence = 0, ""
    for line in text.split("\n"):
        if fence and re.fullmatch(f"{fence}+", line.strip()):
            fence = ""
        elif not fence and (opening := re.match(_FENCE, line)):
            fence = opening[1]
        elif found := re.match(_BOX, line):
            said = found[2].strip()
            seen[said] = seen.get(said, 0) + 1
            key = derive_uid("tick", said, str(seen[said]))[:16]
            if not fence:
                boxes.append(Box(key, said, found[1] != " ", start + found.start(1)))
        start += len(line) + 1
    return boxes


def ticked(text: str, ticks: Document) -> str:
    """The text with the marks that `ticks` has, by key."""
    letters = list(text)
    for box in find(text):
        if box.key in ticks:
            letters[box.place] = "x" if ticks[box.key] else " "
    return "".join(letters)
