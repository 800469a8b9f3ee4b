"""What a run has done and spent, and the events by which it tells of that."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gitbeads.model import times, tries
from gitbeads.model.types import Document

if TYPE_CHECKING:
    from gitbeads import Cost, Totals

#: Until a try has shown the real price. It is used only for the cap, and never recorded.
_USD_FOR_A_TOKEN = 2e-6


def tokens(cost: Cost) -> int:
    return (cost["input_tokens"] or 0) + (cost["output_tokens"] or 0)


@dataclass
class Summary:
    #: Always `ended`, as the last of the events.
    event: str
    #: `done`, `cap`, `interrupted` or `fault`; and in words.
    reason: str
    text: str
    landed: list[str]
    #: The unfinished issues that it has worked on, each with `id`, `title` and `why`.
    waiting: list[Document]
    #: Why ready work was not taken.
    passed_over: list[str]
    #: The worktrees that stay, as their work has not landed.
    worktrees: list[str]
    cost: Totals
    #: The `code`, `message` and `hint` of a fault.
    error: dict[str, str] | None


class Ledger:
    """Any thread may use it."""

    def __init__(self, show: Callable[[Document], None]) -> None:
        self._show = show
        self._lock = threading.Lock()
        self._warned: set[str] = set()
        self.costs: list[Cost] = []
        self.landed: list[str] = []
        #: The issues that it has worked on, in order.
        self.touched: list[str] = []

    def guess_usd(self, cost: Cost) -> float:
        """By what tokens have cost in this run."""
        priced = tries.add_up(one for one in self.costs if one["usd"])
        price = (priced["usd"] or 0) / tokens(priced) if tokens(priced) else _USD_FOR_A_TOKEN
        return price * tokens(cost)

    def tell(self, event: str, text: str, **facts: object) -> None:
        with self._lock:
            self._show({"event": event, "at": times.format_utc(times.now()), **facts, "text": text})

    def warn(self, text: str) -> None:
        """Each text once, since the same thing is tried again and again."""
        if text not in self._warned:
            self._warned.add(text)
            self.tell("warning", text)
