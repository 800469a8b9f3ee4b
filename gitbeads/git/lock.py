"""The repository's write lock. It is an `flock`, so it dies with the process that holds it."""

from __future__ import annotations

import errno
import fcntl
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from gitbeads.errors import Busy, InvalidInput, ReadOnly
from gitbeads.git import state
from gitbeads.git.repo import Repo

#: Longer than the largest import takes.
_PATIENCE_SECONDS = 300
#: Git holds a ref's lock file for well under a millisecond.
_STALE_SECONDS = 2.0
#: How long `impatient` work waits in all, and how long for each lock once that is spent.
_BRIEF_SECONDS = 2.0
_MOMENT_SECONDS = 0.1


class _Held(threading.local):
    def __init__(self) -> None:
        self.locks: set[tuple[str, str]] = set()
        #: How much longer this thread may wait for locks.
        self.allowance = float("inf")


_held = _Held()


def is_held_here(repo: Repo, name: str = "lock") -> bool:
    """Whether this thread has the lock, and so would wait for itself."""
    return (repo.state_dir, name) in _held.locks


@contextmanager
def impatient() -> Iterator[None]:
    """For work that somebody cannot wait for: a lock that stays taken soon raises Busy."""
    is_outermost = _held.allowance > _BRIEF_SECONDS
    _held.allowance = min(_held.allowance, _BRIEF_SECONDS)
    try:
        yield
    finally:
        if is_outermost:
            _held.allowance = float("inf")


@contextmanager
def write_lock(
    repo: Repo, name: str = "lock", patience: float = _PATIENCE_SECONDS
) -> Iterator[None]:
    """Hold the lock on the store; or, with another name, one on something else of ours."""
    if is_held_here(repo, name):
        raise InvalidInput(
            "this cannot be done while a transaction is open", "Do it before or after that one."
        )
    _check_order(repo, name)
    try:
        os.makedirs(repo.state_dir, exist_ok=True)
        descriptor = os.open(state.LOCK_FILES[name].path(repo), os.O_RDWR | os.O_CREAT, 0o666)
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
            raise
        raise ReadOnly(
            f"{repo.common_dir} is read-only, and issues are stored there",
            "Give this process write access to it; in an agent's sandbox, add it to the "
            "writable folders. Reading still works.",
        ) from None
    try:
        _acquire(descriptor, patience)
        _held.locks.add((repo.state_dir, name))
        yield
    finally:
        _held.locks.discard((repo.state_dir, name))
        os.close(descriptor)


def _check_order(repo: Repo, name: str) -> None:
    """A wrong order is a bug of ours. It only rarely ends in a wait, so it is not fatal."""
    for later in state.LOCKS[state.LOCKS.index(name) + 1 :]:
        if is_held_here(repo, later):
            import warnings

            warnings.warn(f"{name} is taken after {later}", RuntimeWarning, stacklevel=4)


def try_lock(descriptor: int, *, shared: bool = False) -> bool:
    """Lock an open file, unless somebody has it. Closing the file ends the lock."""
    try:
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def unlock(descriptor: int) -> None:
    fcntl.flock(descriptor, fcntl.LOCK_UN)


def _acquire(descriptor: int, patience: float) -> None:
    patience = min(patience, max(_held.allowance, _MOMENT_SECONDS))
    deadline = time.monotonic() + patience
    pause = 0.001
    while not try_lock(descriptor):
        if time.monotonic() > deadline:
            raise Busy(
                f"another gitbeads process has held the lock for {patience:.3g} seconds",
                "Let it finish, or end it; the lock goes with it.",
            )
        time.sleep(pause)
        _held.allowance -= pause
        pause = min(pause * 1.5, 0.02)


def clear_ref_lock(repo: Repo, ref: str, stale: float = _STALE_SECONDS) -> None:
    """Wait for git's lock file on one of our refs to go; remove it if its owner was killed."""
    path = os.path.join(repo.common_dir, ref + ".lock")
    # The file's time may lie in the future, so our own wait counts too.
    deadline = time.monotonic() + stale
    try:
        made = os.stat(path).st_mtime
        while time.time() - made < stale and time.monotonic() < deadline:
            time.sleep(0.01)
            if os.stat(path).st_mtime != made:
                return  # its owner is alive, or it has a new one
        os.unlink(path)
    except (FileNotFoundError, NotADirectoryError):
        pass
