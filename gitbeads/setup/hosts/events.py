"""Answering an agent host's hook, where that takes the issues."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import time
from contextlib import suppress

from gitbeads.engine import background, host_session, identity, session_files
from gitbeads.engine.workspace import Workspace
from gitbeads.git.lock import write_lock
from gitbeads.git.repo import read_text
from gitbeads.issues import recall
from gitbeads.model import times
from gitbeads.model.events import EDIT, Event
from gitbeads.model.types import Document
from gitbeads.sessions import brief, checkpoints, memory_paths, queue, recorder, recordings, scopes
from gitbeads.sessions.brief import QUOTES
from gitbeads.sessions.budget import Section, fit
from gitbeads.sessions.recap import Listener, prime
from gitbeads.setup.hosts.adapters import Payload
from gitbeads.setup.hosts.contracts import COMPACT, END, START, TURN_END

_MEMORY_BYTES = 3000


def answer(space: Workspace, payload: Payload, installation: str, touched: list[str]) -> Document:
    """The JSON to give the host. `installation` says which settings file the hook is in."""
    context = ""
    if payload.kind == COMPACT:
        _before_compaction(space, payload)
    elif payload.kind == END:
        _end(space)
    elif payload.kind == START:
        context = _recap(space, payload) if _is_first(space, installation, payload) else ""
    elif scopes.unmark(space.repo, payload.conversation, scopes.COMPACTED):
        context = _recap(space, payload)
    else:
        context = _memories(space, payload, touched)
    return payload.host.reply(payload.event, context) if context else {}


def _recap(space: Workspace, payload: Payload) -> str:
    scopes.unmark(space.repo, payload.conversation, scopes.COMPACTED)
    # Releases of Claude Code that do not name the session to their commands read this file.
    if (
        payload.name == "claude"
        and not payload.agent
        and (path := os.environ.get("CLAUDE_ENV_FILE"))
    ):
        with suppress(OSError), open(path, "a") as file:
            file.write(f"export {host_session.CLAUDE}={shlex.quote(payload.parent)}\n")
    space.read(lambda db: memory_paths.publish(space.repo, db))
    compacted = payload.source == "compact"
    listener = Listener(payload.conversation, compacted, bool(payload.agent), payload.host.quote)
    return prime(space, listener=listener).text


def _memories(space: Workspace, payload: Payload, touched: list[str]) -> str:
    found = space.read(lambda db: recall.scoped_to(db, touched))
    new = [
        m for m in found if scopes.mark(space.repo, payload.conversation, memory_paths.mark_of(m))
    ]
    quote = payload.host.quote
    section = Section(
        "", "Memories about this file:", [*map(brief.memory_line, new)], "memories", 0
    )
    return fit([QUOTES.format(quote)], [section], [], _MEMORY_BYTES, quote).text if new else ""


def _before_compaction(space: Workspace, payload: Payload) -> None:
    shutil.rmtree(scopes.session_folder(space.repo, payload.conversation), ignore_errors=True)
    if payload.agent or not payload.host.restarts:
        scopes.mark(space.repo, payload.conversation, scopes.COMPACTED)
    checkpoints.mark(space, {"compacted_at": times.now()}, patience=1)
    if recorder.is_on(space):
        queue.wait(space.repo, patience=1)
        recorder.save_work(space, recordings.load(space.repo, payload.conversation), "compaction")
    background.start_sync(space)


def _end(space: Workspace) -> None:
    with session_files.editing(space, space.session) as draft:
        if draft.get("session"):
            draft.set("ended_at", draft.time)


def record(
    space: Workspace, payload: Payload, happened: list[Event], process: str, ticket: str
) -> None:
    """Store an event once those before it are stored. Nobody waits for this but the recap."""
    queue.wait(space.repo, ticket)
    if not recorder.is_on(space):
        return
    conversation = payload.conversation or space.session
    if payload.kind == END:
        recorder.end(space, conversation)
        return
    recording = recorder.record(
        space, conversation, "" if payload.agent else payload.name, process, happened
    )
    # What a subagent changed is its parent's work too.
    if payload.agent and (edits := [event for event in happened if event.kind == EDIT]):
        with space.acting_as(space.actor, payload.parent):
            recorder.record(space, payload.parent, payload.name, process, edits)
    if payload.kind != TURN_END:
        queue.finish(space.repo, ticket)
    recorder.follow_up(space, recording, happened)


#: Two installations of one hook are run within this long of each other.
_TWIN_SECONDS = 10


def _is_first(space: Workspace, installation: str, payload: Payload) -> bool:
    """False for the second of two hooks, the user's and the project's, that one event runs."""
    if not os.access(space.repo.state_dir, os.W_OK):
        return True
    path = os.path.join(space.repo.state_dir, "starts.json")
    event = identity.short_hash(payload.conversation, payload.source)
    with write_lock(space.repo, "sessions.lock"):
        try:
            recent = {
                k: v
                for k, v in json.loads(read_text(path)).items()
                if v[0] > time.time() - _TWIN_SECONDS
            }
        except ValueError:
            recent = {}
        _, answered = recent.get(event, (0, []))
        first = not answered or installation in answered
        recent[event] = (time.time(), [installation] if first else [*answered, installation])
        with open(path, "w") as file:
            json.dump(recent, file)
    return first
