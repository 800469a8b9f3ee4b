"""Which of a plan's tasks are those that an earlier copy of it had. All are weighed at once.

Numbers shift and titles repeat, so no single sign will do. Where the signs are weak, a task is
rather taken for a new one: an issue too many is seen, and work behind a closed issue is not.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import compress, product

#: A text of this many words, which no other task has, says which task it is.
_TELLING_WORDS = 8
#: The percentage of their letters that two versions of one plan's own text have in common.
_ALIKE = 60


@dataclass(eq=False)
class Side:
    """A task as the file has it, or as it is stored. Its texts are without marks of progress."""

    title: str
    text: str
    number: str
    #: The title of its parent, or else the heading that it stands under.
    place: str
    #: The titles of what it waits for.
    needs: frozenset[str]
    is_closed: bool
    #: Whether a file has closed it.
    is_ticked: bool


class Pairing:
    def __init__(self, rows: list[Side], stored: list[Side]) -> None:
        self._rows, self._stored = rows, stored
        #: The stored task of each row that has one.
        self.pairs: dict[Side, Side] = {}
        self._taken: set[Side] = set()
        before, now = (Counter(one.title for one in sides) for sides in (stored, rows))
        self._titles, self._cleared = before | now, before - now
        self._texts = Counter(one.text for one in stored) | Counter(one.text for one in rows)
        self._renamed = self._renamed_places()
        # Of those with one title, the pairs that agree in the earlier signs come first.
        for in_place, ticked, *others in product((True, False), repeat=6):
            self._pair_by(partial(self._signs, used=(in_place, *others), ticked=ticked))
        places = {*self._renamed.values()}
        self._pair_by(lambda one: (name := self._now_called(one.title)) in places and name)
        self._pair_by(lambda one: self._is_telling(one.text) and one.text)
        self._pair_extended()

    def is_another_plan(self, text: str, stored_text: str, *, is_over: bool) -> bool:
        """Whether the file was used again for other work. The rest is about the stored epic."""
        gone = self._free(self._stored)
        if not gone or len(self.pairs) == len(self._rows):
            return False
        # Every plan has a "Write tests". One that goes on would have ticked it, or kept the rest.
        is_cleared = any(one.is_closed for one in gone)
        reused = sum(_hides(*pair) and not _has_text_of(*pair) for pair in self.pairs.items())
        kept = len(self.pairs) - (reused if is_cleared else 0)
        if 2 * kept >= min(len(self._rows), len(self._stored)):
            return False
        from rapidfuzz import fuzz

        is_rewritten = fuzz.ratio(text[:2000], stored_text[:2000]) < _ALIKE
        return kept < len(self.pairs) or is_rewritten or (is_over and not kept)

    def _renamed_places(self) -> dict[str, str]:
        """A phase has a new title if most of its tasks, and all the closed ones, are under that."""
        before, now = _by_place(self._stored), _by_place(self._rows)
        new: dict[str, list[str]] = defaultdict(list)
        for place in (place for place in now if place not in before):
            for one in now[place]:
                new[one.title].append(place)
        found = {}
        for place in (place for place in before if place not in now):
            votes = Counter(other for one in before[place] for other in new[one.title][:20])
            for other, shared in votes.most_common(1):
                titles = {one.title for one in now[other]}
                is_whole = all(one.title in titles for one in before[place] if one.is_closed)
                if is_whole and 2 * shared > len(before[place]):
                    found[place] = other
        return found

    def _now_called(self, place: str) -> str:
        return self._renamed.get(place, place)

    def _is_telling(self, text: str) -> bool:
        return self._texts[text] == 1 and len(text.split()) >= _TELLING_WORDS

    def _signs(self, one: Side, used: tuple[bool, ...], ticked: bool) -> Hashable:
        """With `ticked`, only of those that are: a tick stays, unless tasks were cleared away."""
        if ticked and (not one.is_ticked or one.title in self._cleared):
            return None
        every = (self._now_called(one.place), one.text, one.needs, one.is_ticked, one.number)
        return one.title, *compress(every, used)

    def _free(self, sides: list[Side]) -> list[Side]:
        return [one for one in sides if one not in self._taken]

    def _take(self, row: Side, stored: Side) -> None:
        self.pairs[row] = stored
        self._taken |= {row, stored}

    def _pair_by(self, key: Callable[[Side], Hashable]) -> None:
        """Those with one key, in their order. A key that is false fits nothing."""
        waiting: dict[Hashable, deque[Side]] = defaultdict(deque)
        for one in self._free(self._stored):
            waiting[key(one)].append(one)
        for row in self._free(self._rows) if waiting else ():
            if (wanted := key(row)) and (alike := waiting.get(wanted)):
                if self._is_safe(row, alike[0]):
                    self._take(row, alike.popleft())
                else:
                    alike.rotate(-1)

    def _is_safe(self, row: Side, stored: Side) -> bool:
        """An unticked task is one that is closed only by more than its title."""
        if not _hides(row, stored) or (_has_text_of(row, stored) and self._is_telling(row.text)):
            return True
        is_in_turn = row.needs == stored.needs or row.number == stored.number
        is_in_place = row.place == self._now_called(stored.place)
        return is_in_place and (is_in_turn or self._titles[row.title] == 1)

    def _pair_extended(self) -> None:
        """A title that has gained or lost some words at its end, and kept its place and turn."""
        for longer, shorter in ((self._rows, self._stored), (self._stored, self._rows)):
            left = {(self._now_called(one.place), one.title): one for one in self._free(shorter)}
            for one in self._free(longer) if left else ():
                for start, is_remark in _starts(one.title):
                    other = left.get((self._now_called(one.place), start))
                    if not other or other in self._taken:
                        continue
                    row, stored = (one, other) if longer is self._rows else (other, one)
                    is_in_turn = row.needs == stored.needs or row.number == stored.number
                    # A remark comes with the tick, and so is missing from an older copy.
                    is_fit = row.is_closed == stored.is_closed or (is_remark and one.is_closed)
                    if is_in_turn and is_fit:
                        self._take(row, stored)
                        break


def _hides(row: Side, stored: Side) -> bool:
    return stored.is_closed and not row.is_closed


def _has_text_of(row: Side, stored: Side) -> bool:
    return bool(row.text) and row.text == stored.text


def _by_place(sides: list[Side]) -> dict[str, list[Side]]:
    found: dict[str, list[Side]] = {}
    for one in sides:
        found.setdefault(one.place, []).append(one)
    return found


def _starts(title: str) -> Iterator[tuple[str, bool]]:
    """Its first words, the longest run first, and whether the rest is set apart as a remark."""
    for gap in reversed([*re.finditer(r"([,.:;]? [(\[\u2013\u2014-]|[,.:;] )| ", title)]):
        yield title[: gap.start()], bool(gap[1])
