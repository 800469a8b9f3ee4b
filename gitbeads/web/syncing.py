"""Syncing while a page is open, and soon after each change that is made on one."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from gitbeads import errors
from gitbeads.api.tracker import Tracker
from gitbeads.model import limits, times
from gitbeads.web.wording import sentence

#: A page that was heard from this lately counts as open.
_OPEN_SECONDS = 30
#: Changes that come this close together share a sync, and a slip can be undone before it leaves.
_PAUSE_SECONDS = 2
#: The longest wait between two syncs.
_LONGEST_SECONDS = 60
#: How long an undo waits to hear what other clones have done.
_PATIENCE_SECONDS = 10


@dataclass(frozen=True)
class Status:
    #: Why it does not sync at all, where that is no fault.
    off: str = ""
    synced_at: str = ""
    #: What stopped the last try, and the remedy.
    problem: str = ""
    #: Whether a change that was made here has yet to be sent.
    is_owing: bool = False


class Syncer:
    def __init__(self, tracker: Tracker, *, is_on: bool) -> None:
        self._tracker = tracker
        self._is_on = is_on and tracker.is_writable
        self.status = Status() if is_on else Status("It was started with --no-sync.")
        self._changed = threading.Condition()
        self._read_at = -float("inf")
        self._due = 0.0
        #: How many changes were made here, and how many of those a sync has taken.
        self._made = self._sent = 0
        #: When the last sync that has ended began.
        self._last_began = 0.0
        self._is_stopped = self._is_hurried = False

    def note_reader(self) -> None:
        with self._changed:
            self._read_at = time.monotonic()
            self._changed.notify_all()

    def note_change(self) -> None:
        with self._changed:
            self._made += 1
            self._due = time.monotonic() + _PAUSE_SECONDS
            self.status = replace(self.status, is_owing=True)
            self._changed.notify_all()

    def hurry(self) -> None:
        with self._changed:
            self._is_hurried = True
            self._changed.notify_all()

    def catch_up(self) -> None:
        """Wait a little to hear what other clones have done. A slip that is still here stays."""
        if not self._is_on or self.status.off:
            return
        with self._changed:
            if not self.status.is_owing:
                asked = time.monotonic()
                self._is_hurried = True
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._last_began >= asked, _PATIENCE_SECONDS)
                return
            self._due = time.monotonic() + _PATIENCE_SECONDS
        (fetch := threading.Thread(target=self._fetch, daemon=True)).start()
        fetch.join(_PATIENCE_SECONDS)
        self.note_change()

    def _fetch(self) -> None:
        with suppress(*errors.EXPECTED):  # the next sync tells of it
            self._tracker.copy().fetch_news()

    @contextmanager
    def running(self, say: Callable[[str], None]) -> Iterator[None]:
        """At the end it sends what is left, unless it is interrupted again."""
        if not self._is_on:
            yield
            return
        # As in the daemon, git then keeps out of the way of a fetch of the user's own.
        os.environ["BEADS_BACKGROUND"] = "1"
        thread = threading.Thread(target=self._run, daemon=True)
        thread.start()
        try:
            yield
        finally:
            with self._changed:
                self._is_stopped = True
                self._changed.notify_all()
            thread.join(_PAUSE_SECONDS)
            if thread.is_alive() and self.status.is_owing:
                say("still sending what you changed. Ctrl-C leaves it for the next sync")
                thread.join()
            if self.status.is_owing:
                say(f"what you changed is kept for the next sync. {self.status.problem}")

    def _run(self) -> None:
        while self._wait_for_turn():
            made, began = self._made, time.monotonic()
            status = self._sync()
            # A slow sync rests longer, so that the board costs the machine little.
            rest = min(max(limits.NEWS_SECONDS, 4 * (time.monotonic() - began)), _LONGEST_SECONDS)
            with self._changed:
                self._sent = self._sent if status.problem else made
                self.status = replace(status, is_owing=self._made > self._sent)
                self._last_began = began
                self._changed.notify_all()
                if self._made == made:
                    self._due = time.monotonic() + rest
                    if self._is_stopped:
                        return

    def _wait_for_turn(self) -> bool:
        with self._changed:
            while not self._is_stopped:
                now = time.monotonic()
                is_wanted = self._made > self._sent or now - self._read_at < _OPEN_SECONDS
                if self._is_hurried or (is_wanted and now >= self._due):
                    self._is_hurried = False
                    return True
                self._changed.wait(self._due - now if is_wanted else None)
            return self._made > self._sent

    def _sync(self) -> Status:
        try:
            self._tracker.copy().keep_current()
        except errors.EXPECTED as cause:
            error = errors.explained(cause)
            said = f"{sentence(error.message.rstrip('.'))}. {error.hint}"
            if isinstance(error, errors.NoRemote):
                return Status(off=said)
            return Status(synced_at=self.status.synced_at, problem=said)
        return Status(synced_at=times.format_utc(times.now()))
