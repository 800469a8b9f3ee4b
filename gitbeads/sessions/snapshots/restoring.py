"""Bringing a snapshot of uncommitted work back."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from gitbeads.engine.workspace import Workspace
from gitbeads.errors import FileError, InvalidInput, NotFound, RemoteUnreachable
from gitbeads.git import staging
from gitbeads.git.file_trees import GITLINK
from gitbeads.git.private_repo import PrivateRepo
from gitbeads.git.repo import Repo
from gitbeads.git.tree_merge import Scratch
from gitbeads.model.shapes import LeftOut, Snapshot
from gitbeads.sessions import queue
from gitbeads.sessions.snapshots import patching, sharing, store, taking_back
from gitbeads.sessions.snapshots.contents import Contents, is_private
from gitbeads.sessions.snapshots.disk import Disk
from gitbeads.sessions.snapshots.planning import Plan, Planner
from gitbeads.sessions.snapshots.store import Stored
from gitbeads.sessions.snapshots.today import Today


@dataclass
class RestoreReport:
    snapshot: Snapshot
    #: The files that were written or deleted.
    files: list[str]
    #: A snapshot of what was there before, if anything changed. Restoring it takes this back.
    previous: Snapshot | None
    #: The files in which the snapshot and today's work disagree. `git status` shows them.
    conflicts: list[str] = field(default_factory=list)
    #: The files whose saved work went into the index, since some had been only there.
    staged: list[str] = field(default_factory=list)
    #: What was not written.
    left_out: list[LeftOut] = field(default_factory=list)
    #: The files that went back, in the index, to what they were before a restore.
    unstaged: list[str] = field(default_factory=list)


def choose(space: Workspace, id: str | None) -> Stored:
    """If this clone has no such snapshot, those on the remote are looked at too."""
    space.require_present_clone()
    queue.wait(space.repo)
    try:
        found = store.find(space.repo, id)
    except NotFound:
        sharing.fetch(space)
        return store.find(space.repo, id)
    if found.is_fetched and not id:  # the other clone may have shared a later one since
        with suppress(RemoteUnreachable):
            sharing.fetch(space)
        return store.find(space.repo, id)
    return found


def diff(repo: Repo, snapshot: Stored) -> str:
    """Its changes as a patch. A file that was changed only in the index comes last."""
    with _scratch(repo) as (kept, scratch):
        return patching.patch(Today(repo, scratch), snapshot, snapshot.read(kept))


@contextmanager
def _scratch(repo: Repo) -> Iterator[tuple[PrivateRepo, Scratch]]:
    with (
        store.locked(repo) as kept,
        store.scratch_folder(kept) as folder,
        Scratch(repo, kept, folder) as scratch,
    ):
        yield kept, scratch


def restore(space: Workspace, snapshot: Stored) -> RestoreReport:
    """All is worked out before anything is written, and the index is written last."""
    repo, branch = space.repo, space.branch
    if repo.worktree is None:
        raise InvalidInput("a bare repository has no files to restore", "Run it in a clone.")
    with _scratch(repo) as (kept, scratch):
        saved = snapshot.read(kept)
        try:
            today = Today(repo, scratch)
            plan = Planner(today, snapshot, saved).plan()
            if plan.index:
                staging.require_unlocked(repo)
            previous = taking_back.begin(today, kept, branch, snapshot, plan)
            _add_blobs_for_index(today, plan, saved)
            _write_files(today.disk, plan, saved)
        except OSError as error:
            raise FileError(
                f"cannot restore {error.filename or 'the files'}: {error.strerror}",
                "Check its permissions and the disk's free space, and restore again.",
            ) from None
        staging.replace(repo, plan.index)
        if today.index.files.keys() & (saved.facts.written.keys() - saved.disk.keys()):
            staging.reapply_sparse_checkout(repo)  # or a file that went again counts as deleted
        taking_back.finish(repo)
    if (theirs := snapshot.facts.branch) != branch:
        space.notify(f"the snapshot {snapshot.id} was taken on {theirs or 'a detached HEAD'}")
    left_out: list[LeftOut] = [{"path": p, "reason": why} for p, why in plan.left_out.items()]
    return RestoreReport(
        snapshot.about,
        list(plan.files),
        previous,
        plan.conflicts,
        plan.staged,
        left_out,
        plan.unstaged,
    )


def _write_files(disk: Disk, plan: Plan, saved: Contents) -> None:
    for path, file in plan.files.items():
        if file is None:
            disk.delete(path)
    # Conflict markers come last: they alone would be doubled if a killed restore is run again.
    for path in sorted(plan.files, key=lambda path: path in plan.index):
        if file := plan.files[path]:
            disk.write(path, file, saved.facts.modes)


def _add_blobs_for_index(today: Today, plan: Plan, saved: Contents) -> None:
    for path, stages in plan.index.items():
        file = plan.files.get(path, today.found.get(path))
        private = saved.is_private(path) or (file is not None and is_private(file.permissions))
        for entry in stages.values():
            if entry.mode != GITLINK and entry != today.index.files.get(path):
                staging.add_blob(today.repo, today.scratch.read(entry.oid), private=private)
