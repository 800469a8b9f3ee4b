"""The sessions that hold work, and are known to be gone although their leases still run."""

from __future__ import annotations

import os
from contextlib import suppress

from gitbeads.engine.workspace import Workspace
from gitbeads.git import state
from gitbeads.git.lock import try_lock
from gitbeads.git.objects import Objects
from gitbeads.git.repo import Repo
from gitbeads.index import troubles
from gitbeads.index.database import Database
from gitbeads.model.schema import BOARD


def of_holders(space: Workspace, db: Database) -> dict[str, tuple[str, int]]:
    """By the id of the issue: `died` or `ended`, and when its holder was last seen.

    A person who has closed their board still holds their work.
    """
    held = [one for one in troubles.holders(db) if not one[1].startswith(BOARD)]
    if space.at or not held:
        return {}
    from gitbeads.sessions import checkpoints

    with Objects(space.repo) as objects:
        sessions = {one.text("session"): one for one in checkpoints.everyone(space, objects)}
    found = {}
    for id, name, since in held:
        session = sessions.get(name) or checkpoints.Session({})
        how = "died" if _is_abandoned_try(space.repo, name) else session.state
        if how in ("died", "ended"):
            found[id] = how, session.time("seen_at") or since
    return found


def _is_abandoned_try(repo: Repo, session: str) -> bool:
    """Its file is locked for as long as it lives."""
    if state.is_live_try(repo, session):
        with suppress(OSError), open(os.path.join(state.LIVE_TRIES.path(repo), session)) as file:
            return try_lock(file.fileno(), shared=True)
    return False
