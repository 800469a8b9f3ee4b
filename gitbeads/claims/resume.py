"""Carrying on where another session stopped."""

from __future__ import annotations

from gitbeads.claims import claiming
from gitbeads.engine.workspace import Workspace
from gitbeads.index import queries
from gitbeads.sessions import checkpoints, recorder


def take_over(space: Workspace, session: str) -> None:
    """Take over another session's checkpoint and claims."""
    if not recorder.adopt(space, session) or checkpoints.exists(space, session):
        checkpoints.resume(space, session)
    held = (
        [] if session == space.session else space.read(lambda db: queries.claimed_by(db, session))
    )
    if held:
        claiming.claim(space, held, None, local=False, force=True)
