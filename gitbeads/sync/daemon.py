"""Background sync: at most one process for a repository, on which no answer depends.

It runs exactly while it holds an `flock` on `daemon.lock`, so nothing goes stale when it is
killed. It is stopped by removing that file: no signal goes to a process id that may have been
reused, or belong to another container, and it ends by itself when the repository is deleted.
"""

from __future__ import annotations

import json
import os
import random
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from gitbeads import files
from gitbeads.engine import door
from gitbeads.engine.background import detach, is_fetching
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError, Busy, InvalidInput, NoRemote
from gitbeads.git import state
from gitbeads.git.lock import try_lock, unlock
from gitbeads.git.repo import read_text
from gitbeads.model import times
from gitbeads.model.shapes import DaemonStatus
from gitbeads.model.text import one_line, to_json
from gitbeads.model.types import Oid
from gitbeads.store import layout
from gitbeads.sync.report import SyncReport

INTERVAL_SECONDS = 60.0
DEBOUNCE_SECONDS = 2.0
#: Writes that never pause are sent after this many debounce times.
_PATIENCE = 10
_FIRST_RETRY_SECONDS = 5.0
_LAST_RETRY_SECONDS = 600.0
_POLL_SECONDS = 0.2
_ANSWER_SECONDS = 30.0
_LOG_BYTES = 256 * 1024


@dataclass
class Pace:
    """When to sync next. Times are seconds on any clock that only goes forward."""

    interval: float = INTERVAL_SECONDS
    debounce: float = DEBOUNCE_SECONDS
    failures: int = 0
    _regular: float = 0.0
    #: When the first and the last write were seen that no sync has yet tried to send.
    _writes: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        if self.interval <= 0:
            raise InvalidInput("the interval must be more than zero", "Write it like 30s.")

    @property
    def due(self) -> float:
        if self._writes is None or self.failures:
            return self._regular
        first, last = self._writes
        return min(self._regular, last + self.debounce, first + _PATIENCE * self.debounce)

    def wrote(self, now: float) -> None:
        self._writes = (self._writes[0] if self._writes else now, now)

    def synced(self, now: float, ok: bool) -> None:
        self._writes = None
        self.failures = 0 if ok else self.failures + 1
        pause = self.interval
        if not ok:
            first = min(self.interval, _FIRST_RETRY_SECONDS)
            pause = min(first * 2.0 ** min(self.failures - 1, 30), _LAST_RETRY_SECONDS)
        # Clones that were started together drift apart.
        self._regular = now + pause * random.uniform(0.8, 1)


def pace(interval: float | None, debounce: float | None) -> Pace:
    return Pace(
        INTERVAL_SECONDS if interval is None else interval,
        DEBOUNCE_SECONDS if debounce is None else debounce,
    )


def status(space: Workspace) -> DaemonStatus:
    found: DaemonStatus = {"running": False, "log": state.DAEMON_LOG.path(space.repo)}
    with (
        suppress(FileNotFoundError),
        open(state.LOCK_FILES["daemon.lock"].path(space.repo)) as lock,
    ):
        found["running"] = _is_held(lock.fileno())
    if found["running"]:
        with suppress(ValueError, TypeError):
            found |= json.loads(read_text(state.DAEMON_STATUS.path(space.repo)))
    return found


def start(space: Workspace, pace: Pace) -> DaemonStatus:
    """Start a process that calls `run`, unless one runs already."""
    _check(space)
    repo = space.repo
    left_behind = read_text(state.DAEMON_STATUS.path(repo))
    if "pid" in (found := status(space)):  # one that is just starting has yet to give that
        return found | {"started": False}
    # A linked worktree may be removed long before the repository is.
    home, name = os.path.split(repo.common_dir)
    linked = repo.git_dir != repo.common_dir
    folder = (home if name == ".git" else repo.common_dir) if linked else repo.cwd
    os.makedirs(repo.state_dir, exist_ok=True)
    with open(found["log"], "ab") as log:
        words = ["daemon", "run", f"--interval={pace.interval:f}", f"--debounce={pace.debounce:f}"]
        child = detach(words, folder, log.fileno(), BEADS_ACTOR=space.actor)
    deadline = time.monotonic() + _ANSWER_SECONDS
    while read_text(state.DAEMON_STATUS.path(repo)) == left_behind or "pid" not in (
        found := status(space)
    ):
        died = child.poll() is not None and not status(space)["running"]
        if died or time.monotonic() > deadline:
            raise BeadsError("the daemon did not start", f"See {found['log']}.")
        time.sleep(0.02)
    if found["pid"] != child.pid:  # ours lost a race, and must not take over when the other ends
        child.kill()
        child.wait()
    return found | {"started": found["pid"] == child.pid}


def stop(space: Workspace) -> bool:
    """End the daemon, and wait until it has gone. False if none was running."""
    path = state.LOCK_FILES["daemon.lock"].path(space.repo)
    with suppress(FileNotFoundError), open(path) as lock:
        if not _is_held(lock.fileno()):
            return False
        os.unlink(path)
        deadline = time.monotonic() + _ANSWER_SECONDS
        while _is_held(lock.fileno()):
            if time.monotonic() > deadline:
                raise Busy(
                    "the daemon has not stopped yet", "If it is suspended, it ends on waking."
                )
            time.sleep(0.02)
        return True
    return False


def run(space: Workspace, pace: Pace, sync: Callable[[], SyncReport]) -> None:
    """Be the daemon until stopped. Call it in the main thread: it takes over SIGTERM."""
    _check(space)
    space.interactive = False
    # So that what a sync has to tell a session, such as a lost claim, is kept for it.
    os.environ["BEADS_BACKGROUND"] = "1"
    path = state.LOCK_FILES["daemon.lock"].path(space.repo)
    os.makedirs(space.repo.state_dir, exist_ok=True)
    with open(path, "a") as lock:
        _acquire(lock.fileno())
        held = os.fstat(lock.fileno())
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        threading.Thread(target=_stop_when_removed, args=(path, held), daemon=True).start()
        try:
            _Loop(space, pace, sync, lambda: _is_at(path, held)).run()
        except KeyboardInterrupt:
            pass
        except (BeadsError, OSError):
            if _is_at(path, held):
                raise
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)


class _Loop:
    def __init__(
        self,
        space: Workspace,
        pace: Pace,
        sync: Callable[[], SyncReport],
        wanted: Callable[[], bool],
    ) -> None:
        self._space = space
        self._pace = pace
        self._sync = sync
        self._wanted = wanted
        self._remote = door.choose(space)
        self._state: DaemonStatus = {
            "pid": os.getpid(),
            "remote": self._remote.label,
            "started_at": times.format_utc(times.now()),
            "interval_seconds": pace.interval,
            "debounce_seconds": pace.debounce,
            "syncs": 0,
            "last_sync_at": None,
            "last_error": None,
        }

    def run(self) -> None:
        self._publish()
        self._log(f"syncing with {self._remote.label}")
        seen: set[tuple[str, Oid]] = set()
        while self._wanted():
            unsent = self._unsent()
            if unsent - seen:
                self._pace.wrote(time.monotonic())
            seen = unsent
            if time.monotonic() >= self._pace.due and not is_fetching(self._space):
                self._pace.synced(ok=self._try_to_sync(), now=time.monotonic())
                self._publish()
            time.sleep(_POLL_SECONDS)

    def _unsent(self) -> set[tuple[str, Oid]]:
        """Our refs that are not where the remote last had them."""
        refs = self._space.repo.refs(layout.SHARED, layout.TRACKING)
        return {
            (ref, oid)
            for ref, oid in refs.items()
            if ref.startswith(layout.SHARED) and refs.get(self._remote.tracking_ref(ref)) != oid
        }

    def _try_to_sync(self) -> bool:
        status = self._state
        try:
            report = self._sync()
        except NoRemote:
            raise  # stealth mode was turned on, or the remote removed
        except (BeadsError, OSError) as error:
            if str(error) != status["last_error"]:
                self._log(f"{error}; trying again, less and less often")
            status["last_error"] = str(error)
            return False
        if report.created or report.updated or report.pushed or status["last_error"]:
            self._log(f"{report.created} created, {report.updated} updated; {report.pushed} pushed")
        self._remote = door.choose(self._space)
        status |= {"syncs": status["syncs"] + 1, "last_sync_at": times.format_utc(times.now())}
        status |= {"last_error": None, "remote": report.remote}
        return True

    def _publish(self) -> None:
        ahead = int(max(0, self._pace.due - time.monotonic()) * times.SECOND)
        plan = {
            "failures": self._pace.failures,
            "next_sync_at": times.format_utc(times.now() + ahead),
        }
        with suppress(BeadsError):  # a full disk is no reason to give up
            files.replace(
                state.DAEMON_STATUS.path(self._space.repo),
                [to_json({**self._state, **plan}).encode()],
            )

    def _log(self, message: str) -> None:
        path = state.DAEMON_LOG.path(self._space.repo)
        with suppress(OSError), open(path, "ab") as log:
            if log.tell() > _LOG_BYTES:
                log.truncate(0)
            when = times.format_local(times.now(), "%Y-%m-%d %H:%M:%S")
            log.write(f"{when} {one_line(message)}\n".encode(errors="replace"))


def _check(space: Workspace) -> None:
    space.require_data()
    space.prepare()
    door.choose(space)


def _is_held(descriptor: int) -> bool:
    return not try_lock(descriptor, shared=True)


def _acquire(descriptor: int) -> None:
    """Somebody who asks for the status holds the lock too, but shared, and only for a moment."""
    while not try_lock(descriptor):
        if _is_held(descriptor):
            raise Busy("a daemon already serves this repository", "See `git beads daemon status`.")
        unlock(descriptor)
        time.sleep(random.uniform(0, 0.02))


def _is_at(path: str, held: os.stat_result) -> bool:
    try:
        return os.path.samestat(os.stat(path), held)
    except OSError:
        return False


def _stop_when_removed(path: str, held: os.stat_result) -> None:
    """The loop notices too, but not while it waits for the network."""
    while _is_at(path, held):
        time.sleep(_POLL_SECONDS)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
