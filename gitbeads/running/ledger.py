"""What a run has done, and the events by which it tells of that."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gitbeads.model import times
from gitbeads.model.types import Document

if TYPE_CHECKING:
    from gitbeads import Totals


@dataclass
class Summary:
    #: Always `ended`, as the last of the events.
    event: str
    #: `done`, `cap`, `interrupted` or `fault`; and in words.
    reason: str
    text: str
    landed: list[str]
    #: What it has left unfinished, and what else waits for a person: `id`, `title`, `why`.
    waiting: list[Document]
    #: How many of the issues that fit its filters are left ready, and blocked.
    ready: int
    blocked: int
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
        self.landed: list[str] = []
        #: The issues that it has worked on, in order.
        self.touched: list[str] = []
        #: By id: why approved work could not land for now.
        self.held: dict[str, str] = {}

    def tell(self, event: str, text: str, **facts: object) -> None:
        with self._lock:
            self._show({"event": event, "at": times.format_utc(times.now()), **facts, "text": text})

    def warn(self, text: str) -> None:
        """Each text once, since the same thing is tried again and again."""
        if text not in self._warned:
            self._warned.add(text)
            self.tell("warning", text)

    def warn_of_unpushed(self, branch: str) -> None:
        if branch:
            self.warn(f"your {branch} has commits that are not pushed, which no agent gets")
