"""What every change does for its session: keep the snapshot current, and the leases alive."""

from __future__ import annotations

from contextlib import suppress

from gitbeads.engine import identity, keys, processes, remotes, session_files
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError
from gitbeads.index import documents
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.model import times
from gitbeads.model.records import Draft, value_of
from gitbeads.model.types import Oid, Uid

_STEPS = 10


def beat(space: Workspace, draft: Draft) -> None:
    """Say in a snapshot that its session is alive, and where."""
    draft.set("session", space.session)
    draft.set("actor", space.actor)
    draft.set("branch", space.branch.encode(errors="replace").decode())
    draft.set("clone", identity.clone_id(space.repo))
    known = draft.get("process")
    if space.process is not None:
        draft.set("process", space.process)
    elif not isinstance(known, str) or processes.is_gone(known):
        draft.set("process", processes.driver())
    draft.set("seen_at", draft.time)
    draft.set("ended_at", None)


def record(
    space: Workspace, steps: list[tuple[str, str]], tip: Oid | None, renewed: bool = False
) -> None:
    """Note a change that is already safe in git. Failing to is no reason to fail the change."""
    with suppress(BeadsError, OSError):
        with session_files.editing(space, space.session) as draft:
            beat(space, draft)
            if draft.get("seen_tip") is None:
                draft.set("seen_tip", tip)
            if steps:
                earlier = draft.get("steps")
                new = [
                    {"at": draft.time, "uid": uid, "text": text} for uid, text in steps[-_STEPS:]
                ]
                draft.set(
                    "steps", [*(earlier if isinstance(earlier, list) else ()), *new][-_STEPS:]
                )
        space.triggers.after_activity()
        if renewed:
            from gitbeads.engine import background

            background.start_sync(space)


def stay_alive(space: Workspace) -> None:
    """An agent that its hooks show at work is alive, although it runs no command of ours."""
    copy = session_files.local_copy(space, session_files.uid_of(space.session))
    seen_at = value_of(copy, "seen_at")
    if type(seen_at) is int and seen_at < times.now() - times.MINUTE:
        with session_files.editing(space, space.session) as draft:
            beat(space, draft)


def push_trail(space: Workspace) -> None:
    """Send this session's trail soon, if the remote knows it as the holder of some work."""
    if not space.repo.enabled(keys.TRAIL_PUSH, default=True) or not remotes.recorded(space):
        return

    def holds_confirmed(db: Database) -> bool:
        held = documents.load(db, Selection(db).claimed_by(space.session).rows())
        return any(issue.claim and issue.claim["confirmed"] for issue in held)

    if space.read(holds_confirmed):
        from gitbeads.engine import background

        background.sync_soon(space)


def recent_work(space: Workspace) -> list[Uid]:
    """The issues that this session changed lately, the latest first."""
    steps = value_of(session_files.local_copy(space, session_files.uid_of(space.session)), "steps")
    uids = (
        (step.get("uid") for step in steps if isinstance(step, dict)) if type(steps) is list else ()
    )
    return [*dict.fromkeys(Uid(uid) for uid in reversed([*uids]) if uid and isinstance(uid, str))]
