"""Storing the events that an agent's host sends."""

from __future__ import annotations

from contextlib import suppress

from gitbeads.engine import background, keys, leases, session_files
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError
from gitbeads.git.lock import write_lock
from gitbeads.model import events, times
from gitbeads.model.events import Event
from gitbeads.model.records import value_of
from gitbeads.sessions import checkpoints, memory_paths, recordings, wip
from gitbeads.sessions.recordings import Recording


def is_on(space: Workspace) -> bool:
    return space.repo.enabled(keys.RECORD, default=True)


def record(
    space: Workspace, conversation: str, host: str, process: str, happened: list[Event]
) -> Recording:
    """`host` is "" for a subagent, whose work no later session is offered."""
    repo = space.repo
    with write_lock(repo, "recordings.lock"):
        if (recording := recordings.load(repo, conversation)) is None:
            recordings.expire(repo)
            recording = Recording(conversation, space.session, host)
            recording.started_at = times.now()
            if host and (before := predecessor(space, process)):
                recording.earlier = before.legacy()
        for event in happened:
            recording.take(event, repo)
        recording.git_dir, recording.branch = repo.git_dir, space.branch
        recording.process, recording.seen_at, recording.ended = process, times.now(), False
        recordings.save(repo, recording)
    return recording


def follow_up(space: Workspace, recording: Recording, happened: list[Event]) -> None:
    """What is worth doing after an event, since nobody waits for it."""
    kinds = {event.kind for event in happened}
    if events.TURN_END in kinds and recording.host:
        save_work(space, recording, "end of turn")
    if space.tips():
        if events.PROMPT in kinds:
            space.read(lambda db: memory_paths.publish(space.repo, db))
        if leases.is_due(space):  # an agent that is busy editing still holds its work
            space.renew_leases()


def save_work(space: Workspace, recording: Recording | None, reason: str) -> None:
    """Take a snapshot, and send what the settings say is to outlive this machine."""
    with suppress(BeadsError, OSError):
        if is_on(space):
            wip.save(space, reason)
        if not space.tips():
            return
        if recording and space.repo.enabled(keys.RECORD_SHARE):
            checkpoints.mark(space, {"recording": recording.shared()}, patience=1)
        if any(map(space.repo.enabled, (keys.RECORD_SHARE, keys.WIP_SHARE))):
            background.sync_soon(space)


def end(space: Workspace, conversation: str) -> None:
    with write_lock(space.repo, "recordings.lock"):
        if recording := recordings.load(space.repo, conversation):
            recording.ended = True
            recordings.save(space.repo, recording)


def predecessor(space: Workspace, process: str) -> Recording | None:
    """The last session of this worktree that is over. A host that starts a new one ended it."""
    over = (r for r in recordings.in_worktree(space) if not r.is_running or r.process == process)
    return next(over, None)


def adopt(space: Workspace, session: str) -> bool:
    """Carry another session's recording on as this one's. False if it has none."""
    if session == space.session or not (found := recordings.load(space.repo, session)):
        return False
    with write_lock(space.repo, "recordings.lock"):
        if own := recordings.load(space.repo, space.session):
            found.prompts += own.prompts
        found.conversation = found.session = space.session
        recordings.save(space.repo, found)
    return True


def stop_sharing(space: Workspace) -> None:
    """Take this clone's recordings out of its sessions. The next sync takes them off the remote."""
    for record in session_files.local_copies(space).values():
        if isinstance(name := value_of(record, "session"), str):
            with session_files.editing(space, name) as draft:
                draft.set("recording", None)
