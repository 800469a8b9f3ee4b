"""Taking out everything that we put into a clone. Issues and snapshots stay, unless asked."""

from __future__ import annotations

import os
from dataclasses import dataclass, field

from gitbeads.engine import fetched, keys, remotes, run_agents, session_store
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import WouldLoseData
from gitbeads.git import branches, log, state
from gitbeads.git.lock import write_lock
from gitbeads.git.objects import Objects
from gitbeads.sessions import queue
from gitbeads.setup import bd_script, git_hooks, man_viewer, readable, stealth
from gitbeads.setup.host_install import NAMES, Installation
from gitbeads.store import layout
from gitbeads.sync import daemon


@dataclass
class UninstallReport:
    hooks: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    data_removed: bool = False
    #: What of ours stays, such as the snapshots, and the worktrees of runs.
    kept: list[str] = field(default_factory=list)


def _check(space: Workspace, *, data: bool) -> None:
    """Refuse, before anything goes, to cut a run off or to delete `data` that is nowhere else."""
    space.prepare()
    if run_agents.is_any_working(space.repo):
        raise WouldLoseData("a run is at work in this clone", "End it first, with Ctrl-C.")
    if data and _has_unpushed_changes(space):
        raise WouldLoseData(
            "this clone has changes that no remote is known to have",
            "Run `git beads sync` first, or add --force.",
        )
    if data and layout.EPHEMERAL in space.tips():
        raise WouldLoseData("this clone has ephemeral issues, which no remote has", "Add --force.")


def uninstall(space: Workspace, *, data: bool, force: bool, snapshots: bool) -> UninstallReport:
    _check(space, data=data and not force)
    daemon.stop(space)
    queue.wait(space.repo)
    man_viewer.remove(space)
    repo = space.repo
    worktrees = [one.cwd for one in branches.checkouts(repo) if run_agents.is_workplace(one)]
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
        chosen = remotes.recorded(space)
        remotes.forget_all(space)
        readable.remove(repo)
        for key in list(repo.config):
            if key.startswith("beads.") or key.endswith(".beadsrefs"):
                repo.remove_config(key)
        # The issues may be private, and would otherwise go to the remote of the code.
        if not data and chosen not in ("", remotes.default_name(space)):
            repo.configure(keys.REMOTE, chosen)
        goes = {state.DELETE: True, state.WITH_ISSUES: data, state.WITH_SNAPSHOTS: snapshots}
        for entry in state.TABLE:
            if goes[entry.uninstall]:
                for path in entry.existing(repo):
                    state.remove(path)
        for folder in state.git_dirs(repo):
            state.remove(os.path.join(folder, "beads"))
    report.kept = [path for entry in state.TABLE for path in entry.existing(repo)] + worktrees
    return report


def _has_unpushed_changes(space: Workspace) -> bool:
    with Objects(space.repo) as objects:
        if session_store.has_unsent(space, objects):
            return True
    tips = space.tips()
    seen = [(place[1], oid) for ref, oid in tips.items() if (place := layout.split_tracking(ref))]
    return not all(
        any(fed == ref and log.is_ancestor(space.repo.data, oid, theirs) for fed, theirs in seen)
        for ref, oid in tips.items()
        if layout.is_history(ref)
    )
