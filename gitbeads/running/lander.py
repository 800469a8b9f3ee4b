"""Landing what is approved while the agents go on, one batch at a time."""

from __future__ import annotations

import time
from collections.abc import Collection
from typing import TYPE_CHECKING

from gitbeads.errors import BeadsError, InvalidInput, RemoteUnreachable
from gitbeads.running.ledger import Ledger

if TYPE_CHECKING:
    from gitbeads import Landing, Shift

#: Approved work that has to wait is looked at again after this long, or after another landing.
_AGAIN_SECONDS = 300
_PASSING = ("remote_unreachable", "lost_race", "busy")


class Lander:
    def __init__(self, shift: Shift, ledger: Ledger) -> None:
        self._shift = shift
        self._ledger = ledger
        self._waiting: dict[str, float] = {}

    def due(self, approved: Collection[str]) -> list[str]:
        return [id for id in approved if self._waiting.get(id, 0) <= time.monotonic()]

    def land(self, ids: list[str]) -> list[Landing]:
        """It raises what keeps all work from landing."""
        try:
            report = self._shift.land(ids)
        except InvalidInput:
            if set(ids) <= set(self._shift.outlook().approved):
                raise
            return []  # one of them is no longer approved
        ledger = self._ledger
        if any(result.commit for result in report.results):
            self._waiting = {}
        for result in report.results:
            if result.commit:
                ledger.landed.append(result.id)
                ledger.tell("landed", result.title, id=result.id, commit=result.commit)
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
