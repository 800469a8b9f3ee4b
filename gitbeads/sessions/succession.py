"""Whose work a session's recap is about: its own, or that of one that is over."""

from __future__ import annotations

from gitbeads.engine import identity
from gitbeads.engine.workspace import Workspace
from gitbeads.git.objects import Objects
from gitbeads.index.database import Database
from gitbeads.sessions import checkpoints, queue, recorder, recordings
from gitbeads.sessions.checkpoints import Session
from gitbeads.sessions.recordings import Recording


class Past:
    def __init__(self, own: Session) -> None:
        self.own = own
        #: Another session of this actor and branch, where this one has no checkpoint.
        self.offered: Session | None = None
        #: The live sessions of this actor, branch and clone.
        self.beside: list[Session] = []
        #: The actor's last session, where that was on another branch.
        self.elsewhere: Session | None = None
        self.recording: Recording | None = None
        self.is_own_recording = False
        #: The recordings of other agents that still run in this worktree.
        self.running: list[Recording] = []
        #: Whether a snapshot of this actor's is on the remote, and was made in another clone.
        self.has_shared_wip = False


def find(space: Workspace, objects: Objects, conversation: str, *, alone: bool) -> Past:
    """`conversation` is the host's name for it, if a hook asks. If `alone`, nothing is offered."""
    past = Past(checkpoints.load(space, objects, space.session))
    if not past.own.has_checkpoint and not alone:
        _find_sessions(space, objects, past)
    if space.at is None and not space.copy_of and recorder.is_on(space):
        _find_recording(space, past, conversation, alone)
    return past


def _find_sessions(space: Workspace, objects: Objects, past: Past) -> None:
    """A session that is still running in this clone works in parallel, so it is never offered."""
    clone = identity.clone_id(space.repo)
    mine = [
        other
        for other in checkpoints.everyone(space, objects)
        if other.text("actor") == space.actor
        and other.text("session") != space.session
        and not other.text("resumed_by")
    ]
    live = [other for other in mine if other.alive and other.text("clone") == clone]
    past.beside = [other for other in live if other.text("branch") == space.branch]
    past.has_shared_wip = any(s.text("wip") and s.text("clone") != clone for s in mine)

    def choose(db: Database) -> list[Session]:
        held = set(past.own.work(db))
        found = []
        for other in (other for other in mine if other not in live):
            work = set(other.work(db))
            has_something = other.has_checkpoint or work or other.get("recording")
            if has_something and (not held or held & work):
                found.append(other)
        return found

    candidates = space.read(choose) if mine else []
    if same := [other for other in candidates if other.text("branch") == space.branch]:
        past.offered = checkpoints.load(space, objects, same[0].text("session"))
    if candidates and candidates[0] not in same:
        past.elsewhere = candidates[0]


def _find_recording(space: Workspace, past: Past, conversation: str, alone: bool) -> None:
    queue.wait(space.repo, patience=3)
    past.recording = recordings.load(space.repo, conversation or space.session)
    past.is_own_recording = past.recording is not None
    if past.recording or alone:
        return
    process = identity.driver()
    here = recordings.in_worktree(space)
    # A host that gives its commands no id of its own: they belong to the worktree's session.
    sharing = [r for r in here if r.session == space.session and r.is_running and not conversation]
    past.recording = next(iter(sharing), None) or recorder.predecessor(space, process)
    past.is_own_recording = bool(sharing)
    past.running = [r for r in here if r.is_running and r.process != process and r not in sharing]
    if past.recording is None:
        sessions = (s for s in (past.own, past.offered, past.elsewhere) if s)
        shared = (recordings.parse(session.get("recording")) for session in sessions)
        past.recording = next(filter(None, shared), None)
