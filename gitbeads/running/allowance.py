"""What a run may still spend, of time, tokens and money; and when its host lets it."""

from __future__ import annotations

import time
from collections.abc import Collection
from typing import TYPE_CHECKING

from gitbeads.model import tries
from gitbeads.running.orders import Orders
from gitbeads.running.trying import Try

if TYPE_CHECKING:
    from gitbeads import Cost, Totals

#: Until a try has shown the real price. It is used only for the cap, and never recorded.
_USD_FOR_A_TOKEN = 2e-6
#: Where a host does not say when its limit ends, the pause starts at the first and doubles.
_FIRST_PAUSE, _LONGEST_PAUSE = 60, 3600
#: No agent starts with less than an even share, divided by this, while others may leave more.
_SMALLEST_SHARE = 4
_BELIEVED = 5
_FARTHEST_RESET = 366 * 86400


class Allowance:
    def __init__(self, orders: Orders) -> None:
        self._caps = orders.caps
        self._jobs = orders.jobs
        self._takes_budget = orders.agent().takes_budget
        self._began = time.monotonic()
        self._costs: list[Cost] = []
        #: A guess at the dollars of the tries that ended before their host could name them.
        self._unpriced = 0.0
        #: How many there were in a row.
        self._pauses, self._next_pause = 0, _FIRST_PAUSE
        #: In seconds since 1970.
        self.paused_until = 0.0

    @property
    def seconds_left(self) -> float:
        return self._caps.time - (time.monotonic() - self._began)

    @property
    def is_paused(self) -> bool:
        return time.time() < self.paused_until

    def charge(self, ended: Try) -> None:
        if ended.watch:
            cost = ended.watch.cost
            if cost["usd"] is None and ended.agent.tells_money_last:
                priced = tries.add_up(one for one in self._costs if one["usd"])
                price = (priced["usd"] or 0) / _tokens(priced) if _tokens(priced) else None
                self._unpriced += (price or _USD_FOR_A_TOKEN) * _tokens(cost)
            elif ended.agent.is_out_of_budget and ended.budget:
                self._unpriced += max(0, ended.budget - (cost["usd"] or 0))
            self._costs.append(cost)

    def spent(self, running: Collection[Try] = ()) -> Totals:
        return tries.add_up([*self._costs, *(one.watch.cost for one in running if one.watch)])

    def used_up(self, running: Collection[Try]) -> str:
        """Which cap on spending is reached; or ""."""
        caps, spent = self._caps, self.spent(running)
        if (spent["usd"] or 0) + self._unpriced >= caps.usd:
            return f"The run has spent its ${caps.usd:,.2f}; see --max-usd."
        if _tokens(spent) >= caps.tokens:
            return f"The run has used its {caps.tokens:,.0f} tokens; see --max-tokens."
        return ""

    def share(self, running: Collection[Try]) -> float | None:
        """What one more agent is told to spend at most: None for no figure, and 0 if it has to
        wait until another has ended with money left.
        """
        if self._caps.usd == float("inf") or not self._takes_budget:
            return None
        promised = sum(one.budget or 0 for one in running)
        left = self._caps.usd - (self.spent()["usd"] or 0) - self._unpriced - promised
        least = self._caps.usd / self._jobs / _SMALLEST_SHARE
        if left < least:
            return 0 if running else left
        return max(left / (self._jobs - len(running)), least)

    def pause(self, until: float | None) -> bool:
        """Returns whether that is news, as another slot may have met the same limit."""
        before, now = self.paused_until, time.time()
        self._pauses += not self.is_paused
        if until and until > now:
            self.paused_until = max(before, min(until, now + _FARTHEST_RESET))
        # A host that keeps naming a reset which does not come is no longer believed.
        if not self.is_paused or (self._pauses > _BELIEVED and before < now):
            self.paused_until = max(self.paused_until, now + self._next_pause)
            self._next_pause = min(self._next_pause * 2, _LONGEST_PAUSE)
        return self.paused_until > max(before, now) + 2 or before < now

    def note_no_limit(self) -> None:
        self._pauses, self._next_pause = 0, _FIRST_PAUSE


def _tokens(cost: Cost) -> int:
    return (cost["input_tokens"] or 0) + (cost["output_tokens"] or 0)
