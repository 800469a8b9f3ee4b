"""Telling a fault that every issue would meet from faults of the issues.

Its sign is that different issues fail alike, with no other end of a try in between. An issue that
was excused before is no such sign, or a few bad ones at the head of a backlog would stop each run.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from gitbeads.model import tries
from gitbeads.running.trying import CHECK, NOTHING, Verdict

if TYPE_CHECKING:
    from gitbeads import Workplace

#: How many issues that takes: before any try has passed, and after.
_AT_FIRST, _LATER = 3, 5


class Suspicion:
    def __init__(self) -> None:
        self._has_passed = False
        self.last: Verdict | None = None
        #: The tries that have failed alike: session -> the id of its issue.
        self.tries: dict[str, str] = {}
        self._witnesses: set[str] = set()

    def note(self, verdict: Verdict, place: Workplace) -> None:
        if verdict.outcome not in (tries.HANDED_IN, tries.FAILED, tries.UNCHANGED):
            return
        self._has_passed |= verdict.outcome == tries.HANDED_IN
        if not (self.last and self.last.sign == verdict.sign):
            self.clear()
        if verdict.sign:
            self.last, self.tries[place.session] = verdict, place.issue.id
            if verdict.sign == CHECK or not place.was_excused:  # a check is tried on its own
                self._witnesses.add(place.issue.id)

    def clear(self) -> None:
        self.last, self.tries, self._witnesses = None, {}, set()

    @property
    def is_strong(self) -> bool:
        return len(self._witnesses) >= (_LATER if self._has_passed else _AT_FIRST)

    @property
    def is_all_there_was(self) -> bool:
        """For the end of a run, whose backlog may have been too short for more."""
        is_telling = self.last is not None and self.last.sign != NOTHING
        return is_telling and not self._has_passed and len(self._witnesses) >= 2
