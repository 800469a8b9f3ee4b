"""The snapshot that a restore takes of what it changes, and which takes that restore back."""

from __future__ import annotations

import os
from contextlib import suppress

from gitbeads import files
from gitbeads.git import file_trees
from gitbeads.git.file_trees import Reader
from gitbeads.git.private_repo import PrivateRepo
from gitbeads.git.repo import Repo, read_text
from gitbeads.git.uncommitted import Tracked
from gitbeads.model.shapes import Snapshot
from gitbeads.sessions.snapshots import store
from gitbeads.sessions.snapshots.contents import BEFORE_RESTORE, Contents
from gitbeads.sessions.snapshots.planning import Plan
from gitbeads.sessions.snapshots.saving import Gathering
from gitbeads.sessions.snapshots.store import Stored
from gitbeads.sessions.snapshots.today import Today


def begin(
    today: Today, kept: PrivateRepo, branch: str, snapshot: Stored, plan: Plan
) -> Snapshot | None:
    """Until `finish`, another restore of that snapshot counts as the rest of this one."""
    repo, unfinished = today.repo, _unfinished(today, snapshot)
    touched = {
        path: Tracked(today.committed.get(path), today.index.files.get(path))
        for path in [*plan.files, *plan.index]
    }
    if not touched:
        return unfinished.about if unfinished else None
    with Reader(repo) as reader:
        gathering = Gathering(repo, reader, today.head, limited=False)
        gathering.add_uncommitted(touched)
    before = gathering.contents(branch, BEFORE_RESTORE)
    for path in touched:
        file = plan.files.get(path, today.found.get(path))
        before.facts.written[path] = file_trees.blob_id(repo, file.content) if file else ""
    if unfinished:
        _add_earlier_part(before, unfinished.read(kept))
    added = store.add(repo, kept, before, gathering.blobs)
    files.replace(_note_path(repo), [f"{snapshot.tip.ref} {added.tip.ref}".encode()])
    return added.about


def finish(repo: Repo) -> None:
    with suppress(FileNotFoundError):
        os.unlink(_note_path(repo))


def _note_path(repo: Repo) -> str:
    return os.path.join(repo.wip_dir, f"restoring-{store.worktree_name(repo)}")


def _unfinished(today: Today, snapshot: Stored) -> Stored | None:
    """What an interrupted restore of this snapshot, on the same commit, saved."""
    restored, _, ref = read_text(_note_path(today.repo)).partition(" ")
    every = store.listed(today.repo) if restored == snapshot.tip.ref else []
    return next((one for one in every if (one.tip.ref, one.facts.head) == (ref, today.head)), None)


def _add_earlier_part(before: Contents, earlier: Contents) -> None:
    """Take from `earlier` the files that its restore wrote, and those that need no writing now."""
    facts = before.facts
    for path, written in earlier.facts.written.items():
        now = before.disk[path].oid if path in before.disk else ""
        if path not in facts.written:
            facts.files.append(path)
            facts.written[path] = written
        elif now != written:
            continue
        for version, old in zip(before.versions, earlier.versions, strict=True):
            version.pop(path, None)
            if path in old:
                version[path] = old[path]
        facts.modes.pop(path, None)
        for name in (path, *(f"{folder}/" for folder in file_trees.folders_above(path))):
            if name in earlier.facts.modes:
                facts.modes[name] = earlier.facts.modes[name]
