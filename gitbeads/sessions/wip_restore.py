"""Bringing a snapshot of uncommitted work back."""

from __future__ import annotations

import os
from dataclasses import dataclass

from gitbeads.engine.workspace import Workspace
from gitbeads.errors import InvalidInput, NotFound, WouldLoseData
from gitbeads.git import log
from gitbeads.git.lock import write_lock
from gitbeads.git.repo import Repo
from gitbeads.model import ids
from gitbeads.model.shapes import Snapshot
from gitbeads.sessions import queue, wip_sharing
from gitbeads.sessions.wip import BEFORE_RESTORE, Stored, find, save, store_of


@dataclass
class RestoreReport:
    snapshot: Snapshot
    #: The files that were written or deleted.
    files: list[str]
    #: A snapshot of what was there before, if anything was.
    previous: Snapshot | None


def choose(space: Workspace, id: str | None) -> Stored:
    """If this clone has no such snapshot, those on the remote are looked at too."""
    space.require_present_clone()
    queue.wait(space.repo)
    try:
        return find(space.repo, id)
    except NotFound:
        wip_sharing.fetch(space)
        return find(space.repo, id)


def diff(repo: Repo, snapshot: Stored) -> str:
    """Its uncommitted changes, as a patch."""
    patch = ("diff-tree", "-p", "--no-ext-diff", "--no-textconv", "--no-color")
    text = store_of(repo).try_git(*patch, f"{snapshot.commit}^", snapshot.commit).stdout
    return text.encode(errors="surrogateescape").decode(errors="replace")


def restore(space: Workspace, snapshot: Stored) -> RestoreReport:
    repo, store = space.repo, store_of(space.repo)
    if repo.worktree is None:
        raise InvalidInput("a bare repository has no files to restore", "Run it in a clone.")
    head = snapshot.about["head"]
    # If the commits that it was made on are not here, their changes are brought back too.
    has_commits = not head or (ids.is_oid(head) and log.is_ancestor(repo, head, "HEAD"))
    since = f"{snapshot.commit}~{1 if has_commits else 2}"
    listing = ("diff-tree", "-r", "-z", "--name-status", "--no-renames", since, snapshot.commit)
    words = store.git(*listing).split("\0")[:-1]
    changes = dict(zip(words[1::2], words[::2], strict=True))
    for path, letter in changes.items():
        _check_target(repo.worktree, path, letter == "D", changes)
    before = save(space, BEFORE_RESTORE, list(changes))
    with write_lock(repo, "wip.lock"):
        store.git("read-tree", snapshot.commit)  # which refuses a path into .git
        for path in (path for path, letter in changes.items() if letter == "D"):
            full = os.path.join(repo.worktree, path)
            if os.path.islink(full) or os.path.isfile(full):
                os.unlink(full)
        written = b"".join(os.fsencode(p) + b"\0" for p, letter in changes.items() if letter != "D")
        into = Repo(store.git_dir, repo.worktree)
        into.git(f"--work-tree={repo.worktree}", "checkout-index", "-fz", "--stdin", stdin=written)
        os.unlink(os.path.join(store.git_dir, "index"))
    return RestoreReport(snapshot.about, list(changes), before)


def _check_target(top: str, path: str, deleted: bool, changes: dict[str, str]) -> None:
    """Refuse to reach out of the working tree, or to remove what no snapshot would keep."""
    parts = path.split("/")
    if {"..", ".git", ""} & {part.lower() for part in parts}:
        raise InvalidInput(f"the snapshot names {path!r}, outside the project", "Do not use it.")
    above = ["/".join(parts[:end]) for end in range(1, len(parts))]
    for folder in above:
        full = os.path.join(top, folder)
        is_obstacle = os.path.islink(full) or os.path.isfile(full)
        if is_obstacle and (changes.get(folder) != "D" if not deleted else os.path.islink(full)):
            raise WouldLoseData(f"{folder} is in the way of {path}", "Move it, and try again.")
    full = os.path.join(top, path)
    if not deleted and os.path.isdir(full) and not os.path.islink(full):
        inside = (os.path.join(at, name) for at, _, names in os.walk(full) for name in names)
        if any(changes.get(os.path.relpath(file, top)) != "D" for file in inside):
            raise WouldLoseData(f"the folder {path} is in the way", "Move it, and try again.")
