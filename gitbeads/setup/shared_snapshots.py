"""What follows the issues to a remote: the purge of its snapshots, and then our own."""

from __future__ import annotations

from functools import partial

from gitbeads.engine import door, remotes
from gitbeads.engine.remote import Remote
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError
from gitbeads.model import ids, secrets
from gitbeads.sessions.snapshots import purging, sharing
from gitbeads.setup.purge import clean_up
from gitbeads.store import known_secrets, layout


def exchange(space: Workspace, name: str, *, share: bool) -> int:
    """Returns how many snapshots were sent. A failure does not fail the sync."""
    remote = door.choose(space, name)
    is_chosen = name == remotes.recorded(space)
    try:
        changed = _follow_purges(space, remote, is_chosen)
        if not (share and is_chosen):
            return changed
        sent = sharing.push(space)
        if sent.is_waiting and _learn(space):
            sent = sharing.push(space)
        return changed + sent.snapshots
    except BeadsError as error:
        space.notify(f"the snapshots on {remote.label} wait for the next sync: {error.message}")
        return 0


def _follow_purges(space: Workspace, remote: Remote, is_chosen: bool) -> int:
    """Once for each purge and remote. Returns how many snapshots there held a secret."""
    waiting = [one for one in known_secrets.every(space.repo) if remote.key not in one.remotes]
    if waiting and is_chosen:
        _learn(space)
    if waiting:
        _tell_of_other_place(space, remote)
    own = [secret for known in waiting if known.is_own for secret in known.secrets]
    changed = purging.purge_shared(space, remote, partial(secrets.out_of_file, own)) if own else []
    for known in waiting:
        known.remotes.append(remote.key)
        known_secrets.save(space.repo, known)
    return len(changed)


def _tell_of_other_place(space: Workspace, remote: Remote) -> None:
    """Other clones may still sync through it, so it is not ours to delete."""
    for folder in {layout.SHARED, remotes.BRANCH_FOLDER} - {remote.folder}:
        if remote.transport.has(folder + "main"):
            space.notify(
                f"{remote.label} also has refs under {folder}, which the purge has not reached. "
                "If they are old issues, delete them with `git push --delete`"
            )


def _learn(space: Workspace) -> bool:
    """Purge this clone of what somebody took out of the snapshots that it shared."""
    known = known_secrets.Known(ids.random_uid())
    if not known.learn(purging.purged_by_others(space)):
        return False
    known_secrets.save(space.repo, known)
    clean_up(space)
    return True
