"""Landing what is approved while the agents go on, one batch at a time."""

from __future__ import annotations

import time
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

from gitbeads.errors import BeadsError, InvalidInput, NotFound, RemoteUnreachable
from gitbeads.running.ledger import Ledger
from gitbeads.running.trying import Try

if TYPE_CHECKING:
    from gitbeads import Landing, Shift

#: Approved work that has to wait is looked at again after this long, or after another landing.
_AGAIN_SECONDS = 300
_PASSING = ("remote_unreachable", "lost_race", "busy")


class Lander:
    def __init__(self, shift: Shift, ledger: Ledger, lands_at_once: bool) -> None:
        self._shift = shift
        self._ledger = ledger
        self._lands_at_once = lands_at_once
        self._waiting: dict[str, float] = {}
        #: The issue whose conflicts are being resolved. Nothing lands before it, to bring it more.
        self._resolving = ""

    def choose(self, approved: Collection[str], in_hand: Mapping[str, Try]) -> list[str]:
        """What to land now. Where that is nothing, work that has conflicted may get its turn."""
        now = time.monotonic()
        due = [id for id in approved if id not in in_hand and self._waiting.get(id, 0) <= now]
        if self._resolving in in_hand and in_hand[self._resolving].turn.is_set():
            return []
        first, self._resolving = self._resolving, ""
        if due:
            return [first] if first in due else due
        for id, one in in_hand.items():
            if one.place and one.place.has_conflicted and not one.turn.is_set():
                one.turn.set()
                if self._lands_at_once:
                    self._resolving = id
                    break
        return []

    def land(self, ids: list[str]) -> list[Landing]:
        """It raises what keeps all work from landing."""
        try:
            report = self._shift.land(ids)
        except (InvalidInput, NotFound):
            if set(ids) <= set(self._shift.outlook().approved):
                raise
            return []  # one of them is no longer approved
        ledger = self._ledger
        if any(result.commit for result in report.results):
            self._waiting = {}
        for result in report.results:
            ledger.held.pop(result.id, None)
            if result.outcome == "waits":
                ledger.held[result.id] = result.reason
            if result.commit:
                ledger.landed.append(result.id)
                ledger.tell("landed", result.title, id=result.id, commit=result.commit)
                if result.reason:
                    ledger.warn(f"{result.id} has landed, but {result.reason}")
            elif not report.error:
                ledger.touched.append(result.id)
                ledger.tell(result.outcome, result.reason, id=result.id)
            if result.outcome != "sent back" and not (result.commit or report.error):
                self._waiting[result.id] = time.monotonic() + _AGAIN_SECONDS
        self._shift.sweep()
        if error := report.error:
            kind = RemoteUnreachable if error["code"] in _PASSING else BeadsError
            raise kind(error["message"], error["hint"])
        return report.results
