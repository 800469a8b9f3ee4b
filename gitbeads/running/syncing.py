"""Keeping a run in step with its remote, which may be away for a while in the night."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from gitbeads.errors import BeadsError, Busy, LostRace, RemoteUnreachable

if TYPE_CHECKING:
    from gitbeads import Shift

T = TypeVar("T")

_PATIENCE_SECONDS = 15 * 60
#: Between two syncs. The wait starts at the first, and grows while nothing happens.
_SOONEST, _LATEST = 1.0, 10.0


def patiently(work: Callable[[], T], stop: threading.Event, warn: Callable[[str], None]) -> T:
    """Call `work` until it gets through, for a quarter of an hour or until `stop` is set."""
    began, pause = time.monotonic(), 0.25
    while True:
        try:
            return work()
        except (RemoteUnreachable, Busy, LostRace) as error:
            if pause == 1:
                warn(_trying(error))
            if time.monotonic() - began > _PATIENCE_SECONDS or stop.wait(pause):
                raise
            pause = min(pause * 2, 30)


def _trying(error: BeadsError) -> str:
    return f"{error.message.rstrip('.')}. The run keeps trying"


class Syncs:
    def __init__(self, shift: Shift, warn: Callable[[str], None]) -> None:
        self._shift = shift
        self._warn = warn
        self._gap = _SOONEST
        self._next = self._changed_at = 0.0
        #: Since when the remote has not answered.
        self._away_since: float | None = None
        #: Whether there was one since anything last happened.
        self.is_current = False

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._next

    def sync(self, *, is_idle: bool) -> None:
        """An idle run also looks at the code. It gives up on a remote that stays away."""
        try:
            self._shift.sync(code=is_idle)
            self.is_current, self._away_since = True, None
            if is_idle:  # somebody else may have merged work of ours
                self._shift.sweep()
        except RemoteUnreachable as error:
            self._away_since = self._away_since or time.monotonic()
            # One that is away from the start is most likely wrong.
            if not self._next or (
                is_idle and time.monotonic() - self._away_since > _PATIENCE_SECONDS
            ):
                raise
            self._warn(_trying(error))
        self._next = time.monotonic() + self._gap
        self._gap = min(self._gap * 1.5, _LATEST)

    def note_change(self) -> None:
        """Others are to hear of it soon."""
        self._changed_at = time.monotonic()
        self.is_current, self._gap = False, _SOONEST
        self._next = min(self._next, self._changed_at + _SOONEST)

    def note_claim(self, began: float) -> None:
        """It has taken along all that was changed before it began."""
        if began > self._changed_at:
            self._next = time.monotonic() + self._gap
