"""Taking out everything that we put into a clone. The issues stay, unless asked."""

from __future__ import annotations

import glob
import os
import shutil
from contextlib import suppress
from dataclasses import dataclass, field

from gitbeads.engine import fetched, identity, remotes, session_store
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import WouldLoseData
from gitbeads.git import log
from gitbeads.git.lock import write_lock
from gitbeads.git.objects import Objects
from gitbeads.sessions import queue
from gitbeads.sessions.snapshots import store as snapshot_store
from gitbeads.setup import bd_script, git_hooks, man_viewer, readable, stealth
from gitbeads.setup.host_install import NAMES, Installation
from gitbeads.store import layout
from gitbeads.sync import daemon


@dataclass
class UninstallReport:
    hooks: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    data_removed: bool = False


def _check(space: Workspace, *, data: bool) -> None:
    """Refuse, before anything is removed, to delete `data` that is nowhere else."""
    space.prepare()
    if data and _has_unpushed_changes(space):
        raise WouldLoseData(
            "this clone has changes that no remote has",
            "Run `git beads sync` first, or add --force.",
        )


def uninstall(space: Workspace, *, data: bool, force: bool) -> UninstallReport:
    _check(space, data=data and not force)
    daemon.stop(space)
    queue.wait(space.repo)
    snapshot_store.discard_all(space.repo)
    man_viewer.remove(space)
    repo = space.repo
    report = UninstallReport(git_hooks.uninstall(space), [], data)
    report.files += bd_script.remove(space, program=False).changed
    for name in NAMES if repo.worktree else ():
        report.files += Installation(space, name).remove().changed
    with write_lock(repo):
        with Objects(repo) as objects:
            unjoined = fetched.absorb(space, objects).faults
            session_store.publish(space, objects)
        refs = stealth.our_refs(repo)
        repo.delete_refs(
            refs if data else [r for r in refs if layout.split_tracking(r) and r not in unjoined],
        )
        remotes.forget_all(space)
        readable.remove(repo)
        for key in list(repo.config):
            if key.startswith("beads.") or key.endswith(".beadsrefs"):
                repo.remove_config(key)
        if data:
            shutil.rmtree(repo.stealth_dir, ignore_errors=True)
        for folder in [repo.common_dir, *glob.glob(f"{glob.escape(repo.common_dir)}/worktrees/*")]:
            shutil.rmtree(os.path.join(folder, "beads"), ignore_errors=True)
            with suppress(FileNotFoundError):
                os.unlink(os.path.join(folder, identity.TOKEN_FILE))
    return report


def _has_unpushed_changes(space: Workspace) -> bool:
    tips = space.tips()
    seen = [(place[1], oid) for ref, oid in tips.items() if (place := layout.split_tracking(ref))]
    return not all(
        any(fed == ref and log.is_ancestor(space.repo.data, oid, theirs) for fed, theirs in seen)
        for ref, oid in tips.items()
        if layout.is_history(ref)
    )
