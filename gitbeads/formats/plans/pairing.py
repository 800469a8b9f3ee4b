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
from operator import attrgetter

from gitbeads.formats.plans.marks import tells_when

#: A text of this many words, which no other task has, says which task it is.
_TELLING_WORDS = 8
#: The percentage of their words that two versions have in common: of a plan's own text, of a
#: task's title, and of one that is to close its issue.
_ALIKE, _CORRECTED, _CORRECTED_AND_TICKED = 50, 75, 85
#: How a remark starts after the title of a task, and what it is after that of a plan.
_APART = re.compile(r"[,.:;]| [(\[\u2013\u2014-]")
_REMARK = re.compile(r" [(\[][^()\[\]]*[)\]]$")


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
        self._rows, self._stored = rows, sorted(stored, key=attrgetter("is_closed"))
        #: The stored task of each row that has one.
        self.pairs: dict[Side, Side] = {}
        #: For a row that is taken as new: a task that was closed here, and that it may be.
        self.doubts: dict[Side, Side] = {}
        self._taken: set[Side] = set()
        before, now = (Counter(one.title for one in sides) for sides in (stored, rows))
        self._titles, self._cleared = before | now, before - now
        self._texts = Counter(one.text for one in stored) | Counter(one.text for one in rows)
        #: The places that have unfinished tasks left in the file, and have lost no closed one.
        self._going_on = {one.place for one in stored if not one.is_closed and one.title in now}
        self._going_on -= {one.place for one in stored if one.is_closed and one.title not in now}
        self._renamed = self._renamed_places()
        # Of those with one title, the pairs that agree in the earlier signs come first.
        for in_place, ticked, *others in product((True, False), repeat=6):
            self._pair_by(partial(self._signs, used=(in_place, *others), ticked=ticked))
        places = {*self._renamed.values()}
        self._pair_by(lambda one: (name := self._now_called(one.title)) in places and name)
        self._pair_by(lambda one: self._is_telling(one.text) and one.text)
        self._pair_extended()
        self._pair_corrected()

    def is_another_plan(self, text: str, stored_text: str, *, is_over: bool) -> bool:
        """Whether the file was used again for other work. The rest is about the stored epic."""
        gone = self._free(self._stored)
        if not gone or len(self.pairs) == len(self._rows):
            return False
        is_rewritten = _likeness(text, stored_text) < _ALIKE
        pairs = self.pairs.items()
        # Every plan has a "Write tests". One that goes on has its text, or its tick.
        if is_rewritten and not any(_has_text_of(*pair) or _has_tick_of(*pair) for pair in pairs):
            return True
        is_cleared = any(one.is_closed for one in gone)
        kept = len(pairs) - (len(self._hidden()) if is_cleared else 0)
        if self._is_most(kept):
            return False
        unfinished = [one in self._taken for one in self._stored if not one.is_closed]
        is_given_up = is_rewritten and 2 * sum(unfinished) <= len(unfinished)
        return kept < len(pairs) or (is_over and not kept) or is_given_up

    def part_hidden(self) -> None:
        """For a list that is used for other work, and has no epic to keep that apart."""
        for row in self._hidden():
            del self.pairs[row]

    def _hidden(self) -> list[Side]:
        return [
            row
            for row, one in self.pairs.items()
            if _hides(row, one) and not _has_text_of(row, one)
        ]

    def is_retitled(self, title: str, stored_title: str) -> bool:
        """Whether it is the stored plan. Two from one template have the same tasks too."""
        hidden = [stored for row, stored in self.pairs.items() if _hides(row, stored)]
        is_over = all(stored.is_closed for stored in self.pairs.values())
        if any(is_over or stored.is_ticked for stored in hidden):
            return False
        stems = {_REMARK.sub("", one).casefold() for one in (title, stored_title) if one}
        has_ticks = any(_has_tick_of(*pair) for pair in self.pairs.items())
        return bool(self.pairs) and self._is_most(len(self.pairs)) and (has_ticks or len(stems) < 2)

    def _is_most(self, tasks: int) -> bool:
        return 2 * tasks >= min(len(self._rows), len(self._stored))

    def _renamed_places(self) -> dict[str, str]:
        """A phase has a new title if most of its tasks, and all the closed ones, are under that.

        That takes two, and one with a title of its own, since any phase may have a "Test".
        """
        before, now = _by_place(self._stored), _by_place(self._rows)
        new = {
            one.title: one.place
            for one in self._rows
            if one.place not in before and self._titles[one.title] == 1
        }
        found = {}
        for place, tasks in ((place, tasks) for place, tasks in before.items() if place not in now):
            votes = Counter(new[one.title] for one in tasks if one.title in new)
            for other, _ in votes.most_common(1):
                titles = {one.title for one in now[other]}
                shared = sum(one.title in titles for one in tasks)
                is_whole = all(one.title in titles for one in tasks if one.is_closed)
                if is_whole and shared > max(1, len(tasks) / 2):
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
        self.doubts.pop(row, None)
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
        """It takes more than a common title to close an issue, or to stand for a closed one."""
        if _has_text_of(row, stored) and self._is_telling(row.text):
            return True
        if not _hides(row, stored):
            is_in_place = row.place == self._now_called(stored.place)
            return is_in_place or self._titles[row.title] == 1 or row.is_closed == stored.is_closed
        has_texts = row.text and stored.text and not row.number
        if has_texts and _likeness(row.text, stored.text) < _ALIKE:
            return False
        is_moved = not stored.is_ticked and stored.place in self._going_on
        is_told_apart = _is_in_turn(row, stored) or self._titles[row.title] == 1
        return (row.place == stored.place or is_moved) and is_told_apart

    def _pair_extended(self) -> None:
        """A title that has gained or lost some words at its end, and kept its place and turn."""
        for longer, shorter in ((self._rows, self._stored), (self._stored, self._rows)):
            left = {(self._now_called(one.place), one.title): one for one in self._free(shorter)}
            for one in self._free(longer) if left else ():
                for start, rest in _starts(one.title):
                    other = left.get((self._now_called(one.place), start))
                    if other and self._taken.isdisjoint((one, other)):
                        row, stored = (one, other) if longer is self._rows else (other, one)
                        # A remark comes with the tick, and an older copy lacks both.
                        is_remark = _APART.match(rest) and (one.is_closed or tells_when(rest))
                        is_older = (
                            one is stored and one.is_ticked and one.number == row.number != ""
                        )
                        if _is_in_turn(row, stored):
                            self._take_reworded(row, stored, is_sure=bool(is_remark or is_older))

    def _pair_corrected(self) -> None:
        """The one title that went and the one that came, in a place and under a number."""
        sides: dict[tuple[str, str], tuple[list[Side], list[Side]]] = defaultdict(lambda: ([], []))
        for which, tasks in enumerate((self._rows, self._stored)):
            for one in self._free(tasks):
                sides[self._now_called(one.place), one.number][which].append(one)
        alone = ((*rows, *held) for rows, held in sides.values() if len(rows) == len(held) == 1)
        for row, stored in alone:
            if (likeness := _likeness(row.title, stored.title)) >= _CORRECTED:
                is_sure = likeness >= _CORRECTED_AND_TICKED and row.is_closed
                self._take_reworded(row, stored, is_sure=is_sure)

    def _take_reworded(self, row: Side, stored: Side, *, is_sure: bool) -> None:
        if is_sure or row.is_closed == stored.is_closed:
            self._take(row, stored)
        elif stored.is_closed and not stored.is_ticked and row.title != stored.title:
            self.doubts[row] = stored


def _likeness(one: str, other: str) -> float:
    from rapidfuzz import fuzz

    return fuzz.ratio(*(re.findall(r"\w+", text[:5000]) or [""] for text in (one, other)))


def _is_in_turn(row: Side, stored: Side) -> bool:
    return row.needs == stored.needs or row.number == stored.number


def _hides(row: Side, stored: Side) -> bool:
    return stored.is_closed and not row.is_closed


def _has_text_of(row: Side, stored: Side) -> bool:
    return bool(row.text) and row.text == stored.text


def _has_tick_of(row: Side, stored: Side) -> bool:
    return row.is_closed and stored.is_closed


def _by_place(sides: list[Side]) -> dict[str, list[Side]]:
    found: dict[str, list[Side]] = {}
    for one in sides:
        found.setdefault(one.place, []).append(one)
    return found


def _starts(title: str) -> Iterator[tuple[str, str]]:
    """Its first words and the rest, the longest start first."""
    for gap in reversed([*re.finditer(r"[,.:;]? ", title)]):
        yield title[: gap.start()], title[gap.start() :]
