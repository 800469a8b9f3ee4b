"""A night's run outlasts a remote that is away for a while."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from typing import TypeVar

from gitbeads.errors import Busy, LostRace, RemoteUnreachable

T = TypeVar("T")

_PATIENCE_SECONDS = 15 * 60


def patiently(work: Callable[[], T], stop: threading.Event, warn: Callable[[str], None]) -> T:
    """Call `work` until it gets through, for a quarter of an hour or until `stop` is set."""
    began, pause = time.monotonic(), 0.25
    while True:
        try:
            return work()
        except (RemoteUnreachable, Busy, LostRace) as error:
            if pause == 1:
                warn(f"{error.message.rstrip('.')}. The run keeps trying")
            if time.monotonic() - began > _PATIENCE_SECONDS or stop.wait(pause):
                raise
            pause = min(pause * 2, 30)
