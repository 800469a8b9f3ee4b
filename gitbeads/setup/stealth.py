"""Stealth mode: the data moves into a repository of its own, inside the git directory.

Refs in the project's own repository would go out with `git push --mirror`, whatever their name.
"""

from __future__ import annotations

import os
import shutil

from gitbeads.engine import door, fetched, remotes, session_store
from gitbeads.engine.workspace import Workspace
from gitbeads.git import clones
from gitbeads.git.objects import Objects
from gitbeads.git.repo import Repo
from gitbeads.store import layout


def our_refs(repo: Repo) -> list[str]:
    """Our refs and our tracking refs, without those that other tools keep beside them."""
    refs = repo.refs(layout.SHARED, layout.TRACKING, layout.LOCAL)
    return [
        r
        for r in refs
        if layout.is_history(r)
        or r in (layout.SESSIONS_REF, layout.EPHEMERAL)
        or layout.split_tracking(r)
    ]


def enter(space: Workspace) -> None:
    """The caller holds the write lock. Each step can be repeated after a crash."""
    repo = space.repo
    if not space.repo.is_stealthy:
        with Objects(repo) as objects:
            fetched.absorb(space, objects)
        draft = Repo(repo.stealth_dir + ".new", None)
        repo.init_bare(draft.git_dir, repo.setting("extensions.objectformat", "sha1"))
        if refs := [ref for ref in our_refs(repo) if not layout.split_tracking(ref)]:
            clones.copy_refs(draft, repo.common_dir, [f"+{ref}:{ref}" for ref in refs])
        os.rename(draft.git_dir, repo.stealth_dir)
        repo.delete_refs(our_refs(repo))
    remotes.forget_all(space)


def leave(space: Workspace) -> None:
    """The caller holds the write lock. The data comes back as if it had been fetched."""
    repo = space.repo
    if space.repo.is_stealthy:
        refspecs = [layout.fetch_refspec("stealth"), f"+{layout.LOCAL}*:{layout.LOCAL}*"]
        clones.copy_refs(repo, repo.stealth_dir, refspecs)
        os.rename(repo.stealth_dir, old := repo.stealth_dir + ".old")
        with Objects(repo) as objects, door.told(space, join=["stealth"]):
            if not repo.ref(layout.MAIN):  # or it would be reported as lost
                fetched.restore_main(space, objects)
            faults = fetched.absorb(space, objects).faults
            session_store.publish(space, objects)
        if not faults:
            repo.delete_refs(list(repo.refs(layout.tracking_folder("stealth"))))
        shutil.rmtree(old)
