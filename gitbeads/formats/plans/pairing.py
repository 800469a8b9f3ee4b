"""Which of a plan's tasks are those that an earlier copy of it had. All are weighed at once.

Numbers shift and titles repeat, so no single sign will do. A pair that rests on weak signs does no
harm while both sides are open, both done or both dropped. Otherwise a wrong guess would close work,
hide it or have it done twice, so the pair is a doubt, which only the user settles.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import compress, product
from operator import attrgetter
from typing import Literal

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
    #: Whether it is closed without being done.
    is_dropped: bool
    #: Whether a file has closed it.
    is_ticked: bool
    #: Whether the copy that was imported last lacked it.
    has_left: bool
    #: Whether it came back once before, as a task does that only some branches have.
    has_returned: bool


#: Whether a file holds the plan that is stored.
Verdict = Literal["same", "unsure", "other"]


class Pairing:
    def __init__(self, rows: list[Side], stored: list[Side]) -> None:
        stored = sorted(stored, key=attrgetter("is_closed"))
        self._rows, self._stored = rows, [one for one in stored if not one.has_left]
        #: The stored task of each row that has one, or may have.
        self.pairs: dict[Side, Side] = {}
        #: Those of the rows that may as well be new.
        self.doubts: set[Side] = set()
        self._taken: set[Side] = set()
        before, now = (Counter(one.title for one in sides) for sides in (self._stored, rows))
        self._titles, self._cleared = before | now, before - now
        self._texts = Counter(one.text for one in self._stored) | Counter(one.text for one in rows)
        self._renamed = self._renamed_places()
        self._lasting = {self._now_called(one.place) for one in self._stored} & {*_by_place(rows)}
        self._pair_namesakes([one for one in self._stored if one.title in now])
        left = [one for one in stored if one.has_left]
        self._pair_by(lambda one: (one.title, self._now_called(one.place)), left)
        self._pair_by(lambda one: not one.is_closed and one.title, left)
        places, held = {*self._renamed.values()}, self._stored
        self._pair_by(lambda one: (name := self._now_called(one.title)) in places and name, held)
        self._pair_by(lambda one: self._is_telling(one.text) and one.text, held)
        self._pair_extended()
        self._pair_corrected()
        self._doubt_reused()

    def exact(self) -> int:
        """How many of the pairs have one title."""
        return sum(row.title == one.title for row, one in self.pairs.items())

    def by_text(self, text: str, stored_text: str, *, is_over: bool) -> Verdict:
        """Whether the file was used again for other work. The arguments are about the epic."""
        if not (self._free(self._stored) and self._free(self._rows)):
            return "same"
        sure = [pair for pair in self.pairs.items() if pair[0] not in self.doubts]
        is_most = self._is_most(len(self.pairs))
        if likeness(text, stored_text) >= _ALIKE:
            goes_on = bool(sure) or not is_over
        else:
            # Every plan has a "Write tests". One that goes on has its text, or its tick.
            goes_on = any(_has_text_of(*pair) or _has_tick_of(*pair) for pair in sure)
            unfinished = [one in self._taken for one in self._stored if not one.is_closed]
            goes_on &= is_most or 2 * sum(unfinished) > len(unfinished)
        return "same" if goes_on else "unsure" if is_most else "other"

    def by_title(self, title: str, stored_title: str) -> Verdict:
        """For a file with a new title. Two plans from one template have the same tasks too."""
        if not self._is_most(self.exact()):
            return "other"
        is_over = all(stored.is_closed for stored in self.pairs.values())
        if any(is_over or one.is_ticked for row, one in self.pairs.items() if _hides(row, one)):
            return "unsure"
        stems = {_REMARK.sub("", one).casefold() for one in (title, stored_title) if one}
        has_ticks = any(_has_tick_of(*pair) for pair in self.pairs.items())
        return "same" if has_ticks or len(stems) < 2 else "unsure"

    def by_tasks(self) -> Verdict:
        """For a file that has no name or title to go by. Plans of one tool share stock tasks."""
        is_replaced = self._free(self._rows) and self._free(self._stored)
        if not is_replaced and self.exact() == len(self.pairs):
            return "same"
        return "unsure" if self._is_most(self.exact()) else "other"

    def by_boxes(self) -> Verdict:
        """For a file that seems to have moved, and may be another from the same template."""
        hidden = [one for row, one in self.pairs.items() if _hides(row, one)]
        is_fresh = any(one.is_ticked for one in hidden) or (hidden and self._free(self._rows))
        return "unsure" if is_fresh else "same"

    def _doubt_reused(self) -> None:
        """New tasks have replaced finished ones, and little stays but other finished titles."""
        if self._free(self._rows) and any(one.is_closed for one in self._free(self._stored)):
            hidden = [pair for pair in self.pairs.items() if _hides(*pair)]
            if not self._is_most(len(self.pairs) - len(hidden)):
                self.doubts.update(row for row, one in hidden if not _has_text_of(row, one))

    def _is_most(self, tasks: int) -> bool:
        return 2 * tasks >= max(1, min(len(self._rows), len(self._stored)))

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
        # A place that is gone and one that is new may be the same, though nothing else shows it.
        place = name if (name := self._now_called(one.place)) in self._lasting else None
        every = (place, one.text, one.needs, one.is_ticked, one.number)
        return one.title, *compress(every, used)

    def _free(self, sides: list[Side]) -> list[Side]:
        return [one for one in sides if one not in self._taken]

    def _take(self, row: Side, stored: Side, *, is_sure: bool) -> None:
        self.pairs[row] = stored
        self._taken |= {row, stored}
        if not is_sure and _is_turned(row, stored):
            self.doubts.add(row)

    def _pair_namesakes(self, stored: list[Side]) -> None:
        """Of those with one title, the pairs that agree in the earlier signs come first."""
        for in_place, ticked, *others in product((True, False), repeat=6):
            self._pair_by(partial(self._signs, used=(in_place, *others), ticked=ticked), stored)

    def _pair_by(self, key: Callable[[Side], Hashable], stored: list[Side]) -> None:
        """Those with one key, in their order. A key that is false fits nothing."""
        waiting: dict[Hashable, deque[Side]] = defaultdict(deque)
        for one in self._free(stored):
            waiting[key(one)].append(one)
        for row in self._free(self._rows) if waiting else ():
            if (wanted := key(row)) and (alike := waiting.get(wanted)):
                self._take(row, one := alike.popleft(), is_sure=self._is_sure(row, one))

    def _is_sure(self, row: Side, stored: Side) -> bool:
        """It takes more than a common title to close an issue, or to stand for a closed one."""
        if _has_text_of(row, stored) and self._is_telling(row.text):
            return True
        if (stored.has_left and not stored.has_returned) or row.title != stored.title:
            return False
        shorter, longer = sorted((row.place, stored.place), key=len)
        is_in_place = shorter in (longer, _REMARK.sub("", longer))
        is_alone = self._titles[row.title] == 1
        if not _hides(row, stored):
            return is_in_place or (is_alone and stored.place not in self._renamed)
        is_extended = row.text in stored.text or stored.text in row.text
        if not (is_extended or row.number) and likeness(row.text, stored.text) < _ALIKE:
            return False
        return is_in_place and (is_alone or _is_in_turn(row, stored))

    def _pair_extended(self) -> None:
        """A title that has gained or lost some words at its end, and kept its place and turn.

        One that only gains a date or a commit may also move, as to a list of what is done.
        """
        for longer, shorter in ((self._rows, self._stored), (self._stored, self._rows)):
            left = {(self._now_called(one.place), one.title): one for one in self._free(shorter)}
            alone = {one.title: one for one in left.values() if self._titles[one.title] == 1}
            for one in self._free(longer) if left else ():
                for start, rest in _starts(one.title):
                    other = left.get((self._now_called(one.place), start))
                    other = other or (alone.get(start) if tells_when(rest) else None)
                    if other and self._taken.isdisjoint((one, other)):
                        row, stored = (one, other) if longer is self._rows else (other, one)
                        # A remark comes with the tick, and an older copy lacks both.
                        is_remark = _APART.match(rest) and (one.is_closed or tells_when(rest))
                        is_older = (
                            one is stored and one.is_ticked and one.number == row.number != ""
                        )
                        if _is_in_turn(row, stored):
                            self._take(row, stored, is_sure=bool(is_remark or is_older))

    def _pair_corrected(self) -> None:
        """The one title that went and the one that came, in a place and under a number."""
        sides: dict[tuple[str, str], tuple[list[Side], list[Side]]] = defaultdict(lambda: ([], []))
        for which, tasks in enumerate((self._rows, self._stored)):
            for one in self._free(tasks):
                sides[self._now_called(one.place), one.number][which].append(one)
        alone = ((*rows, *held) for rows, held in sides.values() if len(rows) == len(held) == 1)
        for row, stored in alone:
            share = likeness(row.title, stored.title)
            if share >= _CORRECTED or (share > _ALIKE and _is_turned(row, stored)):
                is_sure = share >= _CORRECTED_AND_TICKED and not stored.is_closed
                self._take(row, stored, is_sure=is_sure)


def likeness(one: str, other: str) -> float:
    """The percentage of their words that two texts have in common."""
    from rapidfuzz import fuzz

    return fuzz.ratio(*(re.findall(r"\w+", text[:5000]) or [""] for text in (one, other)))


def _is_in_turn(row: Side, stored: Side) -> bool:
    return row.needs == stored.needs or row.number == stored.number


def _is_turned(row: Side, stored: Side) -> bool:
    return (row.is_closed, row.is_dropped) != (stored.is_closed, stored.is_dropped)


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
