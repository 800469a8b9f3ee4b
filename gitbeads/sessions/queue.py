"""Keeping recorded events in order, although each is handled after its hook has returned.

A hook takes a ticket: an empty file that it keeps locked until its event is stored. The event
itself stays in memory, since it may hold credentials. This is on the hook's path, so it imports
next to nothing.
"""

from __future__ import annotations

import fcntl
import os
import time

from gitbeads.git import state
from gitbeads.git.repo import Repo


def _folder(repo: Repo) -> str:
    return state.RECORDING_QUEUE.path(repo)


class Ticket:
    def __init__(self, path: str, descriptor: int, at: int) -> None:
        #: When it was taken, in microseconds.
        self.at = at
        self.path = path
        self.descriptor = descriptor


def take_ticket(repo: Repo) -> Ticket:
    """The lock passes to a forked child, and ends when the last process that has it does."""
    os.makedirs(_folder(repo), exist_ok=True)
    now = time.time_ns()
    name = f"{now:020}-{os.getpid()}"
    draft, path = (os.path.join(_folder(repo), start + name) for start in (".", ""))
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT, 0o600)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    os.rename(draft, path)
    return Ticket(path, descriptor, now // 1000)


def hand_over(ticket: Ticket) -> None:
    """Leave the lock to the child, so that the hook itself can wait for it."""
    os.close(ticket.descriptor)


def finish(ticket: Ticket) -> None:
    _remove(ticket.path)


def wait(repo: Repo, ticket: Ticket | None = None, patience: float = 10) -> None:
    """Wait for the events before a ticket, or for all, while the queue moves.

    Only an event gives up on one before it for good, whose process must be stuck.
    """
    last = os.path.basename(ticket.path) if ticket else "~"
    try:
        earlier = sorted(name for name in os.listdir(_folder(repo)) if "0" <= name < last)
    except OSError:
        return
    for path in (os.path.join(_folder(repo), name) for name in earlier):
        deadline = time.monotonic() + patience
        while _is_held(path):
            if time.monotonic() > deadline:
                if not ticket:
                    return
                break
            time.sleep(0.02 if ticket else 0.005)
        _remove(path)  # its process may have been killed


def _remove(path: str) -> None:
    try:
        os.unlink(path)
    except OSError:
        pass


def _is_held(path: str) -> bool:
    try:
        with open(path) as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except OSError:
        pass
    return False
