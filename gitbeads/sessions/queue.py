"""Keeping recorded events in order, although each is handled after its hook has returned.

A hook takes a ticket: an empty file that it keeps locked until its event is stored. The event
itself stays in memory, since it may hold credentials. This is on the hook's path, so it imports
next to nothing.
"""

from __future__ import annotations

import fcntl
import os
import time

from gitbeads.git.repo import Repo


def _folder(repo: Repo) -> str:
    return os.path.join(repo.state_dir, "recording-queue")


def take_ticket(repo: Repo) -> str:
    """The lock passes to a forked child, and ends when the last process that has it does."""
    os.makedirs(_folder(repo), exist_ok=True)
    name = f"{time.time_ns():020}-{os.getpid()}"
    draft = os.path.join(_folder(repo), "." + name)
    fcntl.flock(os.open(draft, os.O_WRONLY | os.O_CREAT, 0o600), fcntl.LOCK_EX)
    os.rename(draft, os.path.join(_folder(repo), name))
    return name


def finish(repo: Repo, ticket: str) -> None:
    try:
        os.unlink(os.path.join(_folder(repo), ticket))
    except OSError:
        pass


def wait(repo: Repo, ticket: str = "~", patience: float = 10) -> None:
    """Wait for the events before a ticket, or for all. Patience starts anew with each."""
    try:
        earlier = sorted(name for name in os.listdir(_folder(repo)) if "0" <= name < ticket)
    except OSError:
        return
    for name in earlier:
        deadline = time.monotonic() + patience
        while _is_held(os.path.join(_folder(repo), name)) and time.monotonic() < deadline:
            time.sleep(0.005 if ticket == "~" else 0.02)
        finish(repo, name)  # its process may have been killed, or be stuck


def _is_held(path: str) -> bool:
    try:
        with open(path) as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except OSError:
        pass
    return False
