"""Answering an agent host's hook."""

from __future__ import annotations

import json
import os
import shlex
import time
from contextlib import suppress
from typing import NamedTuple

from gitbeads.engine import identity
from gitbeads.engine.workspace import Workspace
from gitbeads.git.lock import write_lock
from gitbeads.git.repo import read_text
from gitbeads.model import times
from gitbeads.model.types import Document
from gitbeads.setup.hosts.contracts import COMPACT, END, HOSTS, RESUME, START

#: Two installations of one hook are run within this long of each other.
_TWIN_SECONDS = 10


class Payload(NamedTuple):
    event: str
    session: str
    folder: str
    source: str


def parse(data: bytes) -> Payload:
    """What we use of a hook's input. Anything that is missing or malformed is ""."""
    try:
        raw = json.loads(data)
    except (ValueError, RecursionError):
        raw = None
    raw = raw if isinstance(raw, dict) else {}
    roots = raw.get("workspace_roots")
    folder = roots[0] if isinstance(roots, list) and roots else raw.get("cwd")
    found = (raw.get("hook_event_name"), raw.get("session_id"), folder, raw.get("source"))
    return Payload(
        *(v if isinstance(v, str) and v.isprintable() and len(v) < 4096 else "" for v in found)
    )


def session_of(name: str, payload: Payload) -> str | None:
    shared = payload.session if HOSTS[name].shares_session else None
    return os.environ.get("BEADS_SESSION") or shared


def answer(space: Workspace, name: str, scope: str, payload: Payload) -> Document:
    """The JSON to give the host. `scope` says which settings file the hook is in."""
    host, session = HOSTS[name], session_of(name, payload)
    kind = host.events.get(payload.event)
    if not space.tips():
        # A hook of the user's runs in every repository, and most do not use us.
        fresh = "This project tracks its work with gitbeads. Run `git beads up` to get it."
        return host.reply(payload.event, fresh) if kind == START and scope == "project" else {}
    pending = os.path.join(
        space.repo.state_dir, "compacted", identity.short_hash(space.repo.git_dir, session or "")
    )
    if kind == COMPACT:
        _before_compaction(space, pending if RESUME in host.events.values() else "")
    elif kind == END:
        _end(space)
    elif (kind == RESUME and _take(pending)) or (
        kind == START and _is_first(space, f"{name} {scope}", payload)
    ):
        from gitbeads.sessions.recap import prime

        _take(pending)
        if session and (path := os.environ.get("CLAUDE_ENV_FILE")):
            with suppress(OSError), open(path, "a") as file:
                file.write(f"export BEADS_SESSION={shlex.quote(session)}\n")
        return host.reply(payload.event, prime(space, compacted=payload.source == "compact").text)
    return {}


def _before_compaction(space: Workspace, pending: str) -> None:
    from gitbeads.engine.background import start_sync
    from gitbeads.sessions import checkpoints

    if pending:
        os.makedirs(os.path.dirname(pending), exist_ok=True)
        open(pending, "w").close()
    checkpoints.mark(space, {"compacted_at": times.now()}, patience=1)
    start_sync(space)


def _end(space: Workspace) -> None:
    from gitbeads.engine import session_store

    with session_store.editing(space, space.session) as draft:
        if draft.get("session"):
            draft.set("ended_at", draft.time)


def _take(path: str) -> bool:
    try:
        os.unlink(path)
    except OSError:
        return False
    return True


def _is_first(space: Workspace, installation: str, payload: Payload) -> bool:
    """False for the second of two hooks, the user's and the project's, that one event runs."""
    if not os.access(space.repo.state_dir, os.W_OK):
        return True
    path = os.path.join(space.repo.state_dir, "starts.json")
    event = identity.short_hash(payload.session, payload.source)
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
