"""The way between snapshots and a remote: a repository that lasts for one exchange.

Only what may leave is put into it, and nothing that was fetched outlives it unless it is copied.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from gitbeads.engine import door, identity, remotes
from gitbeads.engine.remote import Remote
from gitbeads.engine.workspace import Workspace
from gitbeads.git import file_trees
from gitbeads.git.lock import write_lock
from gitbeads.git.private_repo import PrivateRepo
from gitbeads.git.repo import Repo
from gitbeads.git.transport import Transport, Update
from gitbeads.sessions.snapshots import store
from gitbeads.sessions.snapshots.store import Stored

#: On a remote. It is outside `refs/beads/`, so no clone fetches it unasked.
SHARED = "refs/beads-wip/"
OUTGOING = "refs/outgoing/"


def own_folder(space: Workspace) -> str:
    return f"{SHARED}{identity.short_hash(space.actor)}/"


@contextmanager
def lock(repo: Repo) -> Iterator[None]:
    """One exchange at a time. What a killed one left is removed."""
    with write_lock(repo, "wip-push.lock"):
        store.remove_folder(_folder(repo))
        try:
            yield
        finally:
            store.remove_folder(_folder(repo))


def _folder(repo: Repo) -> str:
    return os.path.join(repo.wip_dir, "transit")


class Transit:
    """The caller holds `lock`, and not the store's."""

    def __init__(self, space: Workspace, remote: Remote) -> None:
        home = space.repo
        with store.locked(home):
            self.repo = PrivateRepo(_folder(home))
            self.repo.create(file_trees.algorithm(home))
        self._space, self._remote = space, remote
        url = remotes.address(home, remote.name)
        self._transport = Transport.like(home, self.repo, url, remotes.time_limit(home))

    def fetch(self, folder: str) -> list[Stored]:
        """The snapshots in a folder of the remote's refs, under the same names."""
        self._transport.fetch(f"+{folder}*:{folder}*")
        return store.in_folder(self.repo, folder)

    def send(self, updates: Mapping[str, Update], deleted: Sequence[str] = ()) -> set[str]:
        """Every push of snapshots. Returns the refs that somebody else had moved first."""

        def deliver() -> set[str]:
            if deleted:
                self._transport.delete(deleted)
            return self._transport.push(updates) if updates else set()

        # A file with a credential was left out, and so holds nothing else back.
        return door.let_out(self._space, self._remote, lambda _: [], deliver)
