"""Getting issues that this clone does not have: all of them, or objects that it lost."""

from __future__ import annotations

from contextlib import suppress

from gitbeads.engine import door
from gitbeads.engine.remote import Remote
from gitbeads.engine.remotes import BRANCH_FOLDER, recorded
from gitbeads.engine.start import start
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import DamagedData, MissingObject, RemoteUnreachable
from gitbeads.git import loose, revisions
from gitbeads.git.lock import write_lock
from gitbeads.git.objects import Objects
from gitbeads.model.types import Oid
from gitbeads.store import layout, trees
from gitbeads.store.layout import MAIN


def adopt(space: Workspace, remote: Remote) -> None:
    """Fetch the remote's issues, and start a store if it has none."""
    fetch_first(space, remote)
    start(space)


def fetch_first(space: Workspace, remote: Remote) -> None:
    """Fetch the remote's issues, wherever it keeps them."""
    remote.fetch()
    if remote.seen() is None and remote.folder == layout.SHARED and not remote.had_data():
        remote.fetch(BRANCH_FOLDER)
        if _holds_our_data(space, remote):
            with write_lock(space.repo):
                remote.set_folder(BRANCH_FOLDER)
        else:
            remote.forget_fetched()  # those branches are somebody's code


def source_of_fork(space: Workspace, stealth: bool | None = None) -> str | None:
    """`upstream`, for a clone with no issues yet, if that has them and `origin` does not."""
    repo = space.repo
    is_fork = {"origin", "upstream"} <= set(repo.remotes())
    if not is_fork or stealth or repo.is_stealthy or space.tips() or recorded(space):
        return None
    with suppress(RemoteUnreachable):
        for remote in (Remote(space, "origin"), Remote(space, "upstream")):
            if remote.transport.has(layout.MAIN, BRANCH_FOLDER + "main"):
                if remote.name == "origin":
                    break
                space.notify("origin has no issues and upstream does, so they sync with upstream")
                return remote.name
    return None


def _holds_our_data(space: Workspace, remote: Remote) -> bool:
    if (tip := remote.seen()) is None:
        return False
    with Objects(space.repo) as objects:
        try:
            trees.read_meta(objects, objects.root(tip), remote.label)
        except DamagedData:
            return False
    return True


def is_complete(space: Workspace, tips: list[Oid]) -> bool:
    """Whether the history of the tips is there, and every record in them can be read."""
    if not revisions.are_whole(space.repo.data, tips, or_promised=True):
        return False
    with Objects(space.repo) as objects:
        try:
            for tip in tips:
                tree = objects.root(tip)
                trees.load(objects, trees.find(objects, tree, layout.META))
                for change in trees.diff(objects, None, tree):
                    trees.load(objects, change.new)
        except MissingObject:
            return False
    return True


def refetch(space: Workspace, remote: Remote | None = None) -> None:
    """Fetch everything again, as if this clone had nothing."""
    remote = remote or door.choose(space)
    with loose.without_damaged(space.repo):
        remote.transport.fetch(layout.fetch_refspec(remote.key, remote.folder), (), "--refetch")
    if not is_complete(space, list(space.own_tips().values())):
        raise MissingObject(
            f"{remote.label} does not have the missing objects either",
            "Fetch from a clone that has them, with `git fetch --refetch PATH refs/beads/main`. "
            "If none has, save what the index holds with `git beads export -o saved.jsonl`; run "
            f"`git update-ref -d {MAIN}`, `git beads sync` and `git beads import saved.jsonl`.",
        )
