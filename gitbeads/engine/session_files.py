"""A session's snapshot as a plain file, which ordinary commands and heartbeats rewrite."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from gitbeads.engine.context import Context
from gitbeads.errors import DamagedData
from gitbeads.git import state
from gitbeads.git.lock import write_lock
from gitbeads.git.repo import read_text
from gitbeads.model import codec, ids, quickjson, times
from gitbeads.model.records import Draft, merge, next_time, value_of
from gitbeads.model.text import to_json
from gitbeads.model.types import Record, Uid


def uid_of(session: str) -> Uid:
    return ids.derive_uid("session", session)


def _folder(context: Context) -> str:
    return state.SESSIONS.path(context.repo)


def local_copy(context: Context, uid: Uid) -> Record:
    try:
        stored = quickjson.loads(read_text(os.path.join(_folder(context), f"{uid}.json")))
        return codec.decode(codec.encode(stored))
    except (ValueError, RecursionError, OSError, DamagedData):
        return {}


def is_known(context: Context, session: str) -> bool:
    """Whether a session has done anything in this clone."""
    return "session" in local_copy(context, uid_of(session))


def has_handed_back(context: Context, subagent: str, session: str) -> bool:
    """Whether one session is a subagent that the other started, and has finished."""
    record = local_copy(context, uid_of(subagent))
    return bool(value_of(record, "ended_at")) and value_of(record, "parent") == session


def local_copies(context: Context) -> dict[Uid, Record]:
    try:
        uids = [Uid(name[:-5]) for name in os.listdir(_folder(context)) if name.endswith(".json")]
    except OSError:
        return {}
    return {uid: record for uid in uids if ids.is_uid(uid) and (record := local_copy(context, uid))}


@contextmanager
def editing(context: Context, session: str, known: Record | None = None) -> Iterator[Draft]:
    """Change a session's plain copy. `known` is what the refs say of it."""
    uid = uid_of(session)
    with write_lock(context.repo, "sessions.lock"):
        record = merge(local_copy(context, uid), known or {})
        draft = Draft(record, next_time(record, times.now()), context.actor)
        yield draft
        if draft.changed:
            save_copy(context, uid, draft.record)


def save_copy(context: Context, uid: Uid, record: Record) -> None:
    path = os.path.join(_folder(context), f"{uid}.json")
    os.makedirs(_folder(context), exist_ok=True)
    with open(path + ".new", "wb") as file:
        file.write(to_json(record).encode())
    os.replace(path + ".new", path)


def remove_copy(context: Context, uid: Uid) -> None:
    with suppress(OSError):
        os.unlink(os.path.join(_folder(context), f"{uid}.json"))
