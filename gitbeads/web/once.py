"""A request that is sent again, after its reply was lost, gets that reply and does nothing."""

from __future__ import annotations

import threading
from collections.abc import Callable

from gitbeads.model.types import Document

_REMEMBERED = 1000


class Replies:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._given: dict[str, Document] = {}

    def once(self, key: str, work: Callable[[], Document]) -> Document:
        """A page makes a key for each thing that it means to do. A failure uses none up."""
        with self._lock:
            if key in self._given:
                return self._given[key]
            reply = work()
            if key:
                self._given[key] = reply
            if len(self._given) > _REMEMBERED:
                del self._given[next(iter(self._given))]
            return reply
