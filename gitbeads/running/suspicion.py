"""Telling a fault that every issue would meet from faults of the issues.

Its sign is that different issues fail alike, with no other end of a try in between.
"""

from __future__ import annotations

from gitbeads.model import tries
from gitbeads.running.trying import Verdict

#: How many issues that takes: before any try has passed, and after.
_AT_FIRST, _LATER = 3, 5


class Suspicion:
    def __init__(self) -> None:
        self._has_passed = False
        self.last: Verdict | None = None
        #: The tries that have failed alike: session -> the id of its issue.
        self.tries: dict[str, str] = {}

    def note(self, verdict: Verdict, session: str, id: str) -> None:
        if verdict.outcome not in (tries.HANDED_IN, tries.FAILED, tries.UNCHANGED):
            return
        self._has_passed |= verdict.outcome == tries.HANDED_IN
        if not (self.last and self.last.sign == verdict.sign):
            self.clear()
        if verdict.sign:
            self.last, self.tries[session] = verdict, id

    def clear(self) -> None:
        self.last, self.tries = None, {}

    @property
    def is_strong(self) -> bool:
        return len(set(self.tries.values())) >= (_LATER if self._has_passed else _AT_FIRST)

    @property
    def is_all_there_was(self) -> bool:
        """For the end of a run, whose backlog may have been too short for more."""
        return not self._has_passed and len(set(self.tries.values())) >= 2
