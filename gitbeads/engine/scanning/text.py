"""A text under search, and what is found in it.

Every rule starts from a clue that a plain substring search finds, and looks only a bounded way
from there. So the time is linear, and a pattern is compiled only once its clue has turned up.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

#: How sure a finding is. A doubtful one is redacted, which costs little, but holds nothing back.
NO, DOUBTFUL, SURE = range(3)
#: (start, end, how sure)
Finding = tuple[int, int, int]


class Text:
    def __init__(self, whole: str) -> None:
        self.whole = whole
        #: In lower case, with `?` for all but ASCII, so that each character keeps its place.
        self.folded = whole.encode("ascii", "replace").lower().decode()

    def places_of(self, clue: str) -> Iterator[int]:
        place = self.folded.find(clue)
        while place >= 0:
            yield place
            place = self.folded.find(clue, place + len(clue))

    def line_before(self, place: int, most: int) -> str:
        return self.whole[max(0, place - most) : place].rpartition("\n")[2]

    def line_after(self, place: int, most: int) -> str:
        return self.whole[place : place + most].partition("\n")[0]


@cache
def pattern(source: str) -> re.Pattern[str]:
    return re.compile(source)
