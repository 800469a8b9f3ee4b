"""What we do when git runs one of our hooks. None of it may hold up or fail git's command."""

from __future__ import annotations

import os
from collections.abc import Sequence

from gitbeads.engine import keys, leases
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import Busy
from gitbeads.git.lock import write_lock
from gitbeads.git.repo import read_text
from gitbeads.migration import bridge
from gitbeads.model.text import one_line

#: How long a push of code waits for the issues to get there. They go on in the background.
_PUSH_PATIENCE_SECONDS = 3.0


def handle(space: Workspace, name: str, arguments: Sequence[str]) -> None:
    if not space.tips() or "BEADS_IN_SYNC" in os.environ:
        return
    if name == "pre-push":
        _send_along(space, arguments)
    elif _is_busy(space):
        return
    elif name == "commit-msg":
        _add_trailers(space, arguments[0])
    elif name == "pre-commit":
        _refresh_files(space)
    else:
        # A read takes in what was fetched, and follows the code.
        space.catch_up()
        if leases.is_due(space):
            space.renew_leases()
        if name == "post-merge":
            _refresh_files(space)


def _is_busy(space: Workspace) -> bool:
    """Whether a long write has the lock. What a hook skips, the next command does."""
    try:
        with write_lock(space.repo, patience=1):
            return False
    except Busy:
        return True


def _refresh_files(space: Workspace) -> None:
    bridge.keep_in_step(space)
    if space.repo.setting(keys.EXPORT):
        space.write(lambda transaction: space.after_commit(transaction.db))


def _send_along(space: Workspace, arguments: Sequence[str]) -> None:
    from gitbeads.engine.background import start_sync

    if space.repo.setting(keys.REMOTE) in arguments:
        start_sync(space, "--push", wait=_PUSH_PATIENCE_SECONDS)


def _add_trailers(space: Workspace, path: str) -> None:
    from gitbeads.index import documents

    wanted = space.read(documents.settings).get("commits.trailer") == "true"
    if not wanted or space.repo.is_stealthy:
        return
    # An empty message is how a user calls a commit off.
    text = read_text(path).partition(" >8 ")[0].encode(errors="surrogateescape")
    if not space.repo.git("stripspace", "--strip-comments", stdin=text):
        return
    query = "SELECT id FROM issues WHERE session = ? ORDER BY id"
    for (name,) in space.read(lambda db: db.execute(query, (space.session,)).fetchall()):
        options = ("--in-place", "--if-exists=addIfDifferent", f"--trailer=Bead: {one_line(name)}")
        space.repo.git("interpret-trailers", *options, "--", os.path.abspath(path))
