"""What we do when git runs one of our hooks. None of it may hold up or fail git's command."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from gitbeads import files
from gitbeads.engine import keys, leases, remotes
from gitbeads.engine.background import start_sync
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import Busy
from gitbeads.git import messages
from gitbeads.git.lock import write_lock
from gitbeads.git.repo import Repo, read_text
from gitbeads.index import documents, requests
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.migration import bridge
from gitbeads.model import times
from gitbeads.model.schema import Issue
from gitbeads.model.text import one_line

#: How long a push of code waits for the issues to get there. They go on in the background.
_PUSH_PATIENCE_SECONDS = 3.0


def handle(space: Workspace, name: str, arguments: Sequence[str]) -> None:
    if not space.tips() or "BEADS_IN_SYNC" in os.environ:
        return
    if name == "pre-push":
        _before_push(space, arguments)
    elif name == "reference-transaction":
        _after_push(space)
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


def _push_file(space: Workspace) -> str:
    return os.path.join(space.repo.state_dir, "pushing")


def _before_push(space: Workspace, arguments: Sequence[str]) -> None:
    if remotes.recorded(space) not in arguments:
        return
    if (git := os.environ.get("BEADS_IN_HOOK", "")).startswith("git-"):
        files.replace(_push_file(space), [git.encode()])
    else:  # from a hook script that has no second half
        start_sync(space, "--push", wait=_PUSH_PATIENCE_SECONDS)


def _after_push(space: Workspace) -> None:
    """A note from any other git process is of a dry run, or of a push that was refused."""
    pushing = read_text(_push_file(space))
    with suppress(FileNotFoundError):
        os.unlink(_push_file(space))
    if pushing == os.environ.get("BEADS_IN_HOOK"):
        start_sync(space, "--push", wait=_PUSH_PATIENCE_SECONDS)


def _add_trailers(space: Workspace, path: str) -> None:
    repo = space.repo
    wanted = space.read(documents.settings).get("commits.trailer") == "true"
    if not wanted or repo.is_stealthy or _is_replaying(repo) or messages.is_called_off(repo, path):
        return
    # Git tells its hooks when the commit was first made. An amended one keeps that date.
    authored = re.match(r"@?(\d+) ", os.environ.get("GIT_AUTHOR_DATE", ""))
    for issue in space.read(lambda db: _in_hand(db, space.session)):
        since = (times.instant(issue.started_at) or 0) // times.SECOND
        if not authored or int(authored[1]) >= since:
            messages.add_trailer(repo, path, f"Bead: {one_line(issue.id)}")


def _in_hand(db: Database, session: str) -> list[Issue]:
    """The session's claims, less those that it parked to wait for an answer or for other work."""
    rows = Selection(db).where("session = ?", session).rows("id")
    held = dict(zip(rows, documents.load(db, rows), strict=True))
    claimed = {
        n: times.instant(issue.claim and issue.claim["since"]) or 0 for n, issue in held.items()
    }
    blocked = Selection(db).among(rows).where("blocked").rows()
    found = []
    for n, issue in held.items():
        asked = [one for one in requests.about(db, n) if one["details"].get("blocking")]
        parked = [times.instant(question["created_at"]) or 0 for question in asked]
        has_moved_on = any(claimed[n] < time < max(claimed.values()) for time in parked)
        is_waiting = any(one["open"] for one in asked) or (n in blocked and blocked != rows)
        if not (has_moved_on or is_waiting):
            found.append(issue)
    return found


def _is_replaying(repo: Repo) -> bool:
    signs = ("rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD")
    return any(os.path.exists(os.path.join(repo.git_dir, name)) for name in signs)
