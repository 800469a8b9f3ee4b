"""A sync or a fetch that nobody has to wait for."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from gitbeads.engine import keys, leases, pacing, processes, remotes
from gitbeads.engine.context import Context
from gitbeads.errors import BeadsError, Busy
from gitbeads.git import process, state
from gitbeads.git.lock import write_lock
from gitbeads.model import limits

DEBOUNCE_SECONDS = 2.0
#: After this long, the process that was to sync is taken for dead.
_PATIENCE_SECONDS = 20.0
_RETRY_SECONDS = 60
_MOST_SAID_BYTES = 8000
#: The longest that a sync waits for a fetch of the user's own.
_FETCH_SECONDS = 30.0


def start_sync(context: Context, *options: str, wait: float = 0) -> str:
    """Sync with the chosen remote, if there is one, in a process that outlives this one.

    Returns the warnings and errors that it printed within `wait` seconds.
    """
    if context.is_a_run or not remotes.recorded(context):
        return ""
    return start(context, ["sync", *options], wait)


def start(context: Context, words: Sequence[str], wait: float = 0) -> str:
    """`start_sync`, for any command line of ours."""
    env = _environment(context)
    with suppress(OSError, ValueError):
        if not wait:
            detach(words, context.repo.cwd, subprocess.DEVNULL, **env)
            return ""
        import tempfile

        # A file, not a pipe: the child may write long after we have gone.
        with tempfile.TemporaryFile(dir=context.repo.state_dir) as errors:
            child = _spawn(words, context.repo.cwd, subprocess.DEVNULL, errors.fileno(), env)
            process.waiter(child).join(wait)
            return os.pread(errors.fileno(), _MOST_SAID_BYTES, 0).decode(errors="replace")
    return ""


def start_in_clone(context: Context, words: Sequence[str]) -> None:
    """`start`, in the clone's own folder, since a linked worktree may be removed meanwhile."""
    clone = os.path.abspath(context.repo.common_dir)
    # A worktree's own config may be the only way to the remote.
    own = os.path.abspath(context.repo.git_dir)
    if clone == own or os.path.exists(f"{own}/config.worktree"):
        start(context, words)
        return
    env = _environment(context) | {"GIT_DIR": clone}
    with suppress(OSError, ValueError):
        detach(words, clone.removesuffix("/.git"), subprocess.DEVNULL, **env)


def _environment(context: Context) -> dict[str, str]:
    env = {"BEADS_ACTOR": context.actor, "BEADS_SESSION": context.session, "BEADS_BACKGROUND": "1"}
    return env | {"GIT_DIR": os.path.abspath(context.repo.git_dir)}


def sync_soon(context: Context) -> None:
    """Sync once `DEBOUNCE_SECONDS` have passed. Calls in the meantime share that one sync."""
    _start_once(context, state.SYNC_SOON, ["sync", "--debounced"])


def offer_soon(context: Context) -> None:
    """`sync_soon`, if it then turns out that another clone works on what was changed here."""
    if news_interval(context):
        _start_once(context, state.OFFER_SOON, ["news", "--offer"])


def _start_once(context: Context, mark: state.Entry, words: Sequence[str]) -> None:
    if not context.is_a_run and remotes.recorded(context) and pacing.is_due(mark, context.repo):
        with suppress(OSError):
            pacing.put_off(mark, context.repo, _PATIENCE_SECONDS)
            start_in_clone(context, words)


@contextmanager
def owing(context: Context, mark: state.Entry) -> Iterator[None]:
    """Nobody sees the block fail or be killed in the background, so a mark stays until it ends."""
    repo = context.repo
    is_first_try = leases.is_background() and not os.path.exists(mark.path(repo))
    with ExitStack() as held:
        if leases.is_background():
            with suppress(OSError, Busy):
                pacing.put_off(mark, repo, _RETRY_SECONDS)
                held.enter_context(write_lock(repo, "push.lock", patience=0))  # for `wait_for_turn`
        try:
            yield
        except BeadsError:
            if is_first_try:
                with suppress(OSError):
                    pacing.put_off(mark, repo, 0)
            raise
    with suppress(OSError):
        os.unlink(mark.path(repo))


def try_again(context: Context) -> None:
    """Start anew what the background has left undone, at most once a minute.

    An offer is not warned of, as it may well be that nobody waits for it.
    """
    if leases.is_background():
        return
    with suppress(OSError):
        if _is_left_undone(context, state.SYNC_SOON, state.SYNC_OWED):
            context.notify("issues were not pushed in the background; `git beads sync` says why")
            sync_soon(context)
        if _is_left_undone(context, state.OFFER_SOON, state.OFFER_OWED):
            offer_soon(context)


def _is_left_undone(context: Context, soon: state.Entry, owed: state.Entry) -> bool:
    """If so, the next try is put off. What may no longer be pushed by itself is forgotten."""
    repo = context.repo
    overdue = [mark for mark in (soon, owed) if pacing.is_overdue(mark, repo)]
    for mark in overdue:
        os.unlink(mark.path(repo))
    if not (overdue and remotes.recorded(context) and repo.enabled(keys.TRAIL_PUSH, default=True)):
        return False
    pacing.put_off(owed, repo, _RETRY_SECONDS)
    return True


def news_interval(context: Context) -> int:
    """In seconds; 0 for never."""
    given = context.repo.setting(keys.NEWS_INTERVAL)
    return int(given) if given.isascii() and given.isdigit() else limits.NEWS_SECONDS


def put_off_refresh(context: Context) -> int:
    """Returns the interval."""
    interval = news_interval(context)
    pacing.put_off(state.REFRESH_DUE, context.repo, interval or limits.NEWS_SECONDS)
    return interval


def refresh_soon(context: Context) -> None:
    """Fetch for news, unless that was just done. All of a clone's sessions share that fetch."""
    if context.is_writable and pacing.is_due(state.REFRESH_DUE, context.repo):
        with suppress(OSError):
            if put_off_refresh(context):
                start_in_clone(context, ["news", "--background"])


def wait_for_turn(context: Context, mark: state.Entry = state.SYNC_SOON) -> bool:
    """For what `_start_once` has started: wait for writes to pause, and for the one before it.

    Until then it stands for all later writes, so a remote that hangs gathers no crowd. Returns
    whether the clone still has a remote.
    """
    time.sleep(DEBOUNCE_SECONDS)
    while remotes.recorded(context):
        try:
            with write_lock(context.repo, "push.lock", patience=1), suppress(OSError):
                os.unlink(mark.path(context.repo))
            return True
        except Busy:
            pacing.put_off(mark, context.repo, _PATIENCE_SECONDS)
    return False


def wait_for_fetch(context: Context) -> None:
    while is_fetching(context):
        time.sleep(0.2)


def is_fetching(context: Context) -> bool:
    """Whether the user may be in a `git pull`, which fails if we move a ref that it is fetching.

    Git empties FETCH_HEAD as it begins, and fills it at the end. One that fails leaves it empty.
    """
    for folder in state.git_dirs(context.repo):
        with suppress(OSError):
            status = os.stat(os.path.join(folder, "FETCH_HEAD"))
            if not status.st_size and 0 <= time.time() - status.st_mtime < _FETCH_SECONDS:
                return any(map(_is_users_fetch, processes.of_git()))
    return False


def _is_users_fetch(words: list[str]) -> bool:
    return "fetch" in words and "--no-write-fetch-head" not in words


def detach(words: Sequence[str], cwd: str, output: int, **env: str) -> subprocess.Popen[bytes]:
    """Run a command line of ours in a session of its own, writing to a descriptor."""
    return _spawn(words, cwd, output, output, env)


def _spawn(
    words: Sequence[str], cwd: str, stdout: int, stderr: int, env: dict[str, str]
) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        # -P: a folder called gitbeads in the user's project must not be taken for us.
        [sys.executable, "-P", "-m", "gitbeads", *words],
        cwd=cwd,
        env=process.environment(**env),
        stdin=subprocess.DEVNULL,
        stdout=stdout,
        stderr=stderr,
        start_new_session=True,
    )
