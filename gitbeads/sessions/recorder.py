"""Storing the events that an agent's host sends."""

from __future__ import annotations

from contextlib import suppress

from gitbeads.engine import background, host_session, identity, keys, processes, session_files
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError
from gitbeads.git.objects import Objects
from gitbeads.git.repo import Repo
from gitbeads.model import times
from gitbeads.model.events import Event
from gitbeads.model.records import value_of
from gitbeads.sessions import checkpoints, intake, marks, recordings, succession
from gitbeads.sessions.recordings import Recording
from gitbeads.sessions.snapshots import saving

#: What is shared of a recording is thinned to this, since every sync carries it.
_SHARED_BYTES, _SHARED_EVENTS = 60_000, 400


def opened(space: Workspace, conversation: str, host: str, is_subagent: bool) -> Recording:
    """A conversation's head; a new one if it has none. The caller holds the lock."""
    if found := recordings.load(space.repo, conversation):
        found.is_synced = False  # it goes on here; the events that came by a sync say so themselves
        return found
    expire(space.repo)
    recording = Recording(conversation, space.session, host)
    recording.is_subagent, recording.worktree = is_subagent, identity.worktree_id(space.repo)
    recording.began_in = recording.worktree
    recording.started_at = recording.seen_at = times.now()
    if not is_subagent:
        recording.caller = _caller(space)
        before = succession.predecessor(space, space.process or "")
        recording.follows = before.conversation if before else ""
    return recording


def _caller(space: Workspace) -> str:
    """An agent's shell names its session to all that it runs, another host too."""
    around = filter(None, (recordings.load(space.repo, name) for name in host_session.every()))
    at_work = (one for one in around if one.in_turn and not processes.has_ended(one.process))
    return next((one.conversation for one in at_work if one.process != space.process), "")


def expire(repo: Repo) -> None:
    """The caller holds the lock."""
    recordings.expire(repo)
    marks.expire(repo, (times.now() - recordings.LIFETIME) / times.SECOND)


def add(repo: Repo, recording: Recording, heard: list[Event], told: list[Event]) -> list[Event]:
    """Store what a transcript had, and then what a hook told. Returns what was new of that.

    The caller holds the lock.
    """
    log = recordings.log_of(repo, recording)
    is_reread = bool(recording.transcript.pop("is_reread", False))
    new = intake.new_events(repo, log, heard, told, is_reread)
    for event in new:
        event.at = event.at or times.now()
    if not recordings.append(repo, recording, new):
        from gitbeads.sessions.trimming import thinned

        kept = thinned([*log, *new], recordings.LOG_BYTES // 2, recordings.LOG_EVENTS // 2)
        recording.thinned += len(log) + len(new) - len(kept)
        recordings.replace_log(repo, recording, kept)
    return new


def save_work(space: Workspace, recording: Recording | None, reason: str) -> None:
    """Take a snapshot, and send what the settings say is to outlive this machine."""
    with suppress(BeadsError, OSError):
        if recordings.is_on(space.repo):
            saving.save(space, reason)
        if not space.tips():
            return
        if recording and space.repo.enabled(keys.RECORD_SHARE):
            from gitbeads.sessions.threads import Link, Thread
            from gitbeads.sessions.trimming import thinned

            own = Link(recording, recordings.log_of(space.repo, recording))
            thread = Thread(space.repo, own, only_shared=True)
            log = thinned(thread.log, _SHARED_BYTES, _SHARED_EVENTS)
            checkpoints.mark(space, {"recording": recordings.as_shared(recording, log)}, patience=1)
        if any(map(space.repo.enabled, (keys.RECORD_SHARE, keys.WIP_SHARE))):
            background.sync_soon(space)


def take_in(space: Workspace, shared: Recording, log: list[Event]) -> None:
    """Keep a copy of another clone's recording, for the session that carries it on here."""
    with recordings.locked(space.repo):
        known = recordings.load(space.repo, shared.conversation)
        if not known or (known.is_synced and known.seen_at < shared.seen_at):
            shared.worktree = identity.worktree_id(space.repo)
            recordings.replace_log(space.repo, shared, log)


def adopt(space: Workspace, session: str) -> bool:
    """Carry another session's recording on in this one's. False if it has none."""
    with Objects(space.repo) as objects:
        shared = recordings.from_shared(checkpoints.load(space, objects, session).get("recording"))
    if shared and recordings.is_on(space.repo):
        shared[0].session = session
        take_in(space, *shared)
    with recordings.locked(space.repo):
        other = succession.named(space, session)
        own = succession.own_recording(space, "")
        if (
            session == space.session
            or not other
            or (own and own.conversation == other.conversation)
        ):
            return False
        own = own or opened(space, space.session, other.host, is_subagent=False)
        own.follows, own.has_resumed = other.conversation, True
        recordings.save(space.repo, own)
    return True


def stop_sharing(space: Workspace) -> None:
    """Take this clone's recordings out of its sessions. The next sync takes them off the remote."""
    for record in session_files.local_copies(space).values():
        if isinstance(name := value_of(record, "session"), str):
            with session_files.editing(space, name) as draft:
                draft.set("recording", None)
