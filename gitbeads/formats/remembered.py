"""Memories and notes of the journal, from their lines in an export into the store.

index/memories.py writes those lines.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from gitbeads.engine.transaction import Transaction
from gitbeads.errors import InvalidInput
from gitbeads.formats.report import ImportReport
from gitbeads.model import ids, limits, origins, times
from gitbeads.model.fields import listed
from gitbeads.model.records import Draft, latest, same
from gitbeads.model.schema import FIELDS
from gitbeads.model.secrets import Secret, out_of
from gitbeads.model.types import Document, Uid, Value
from gitbeads.store.layout import JOURNAL, MEMORIES


@dataclass(slots=True)
class Memory:
    line: int
    #: "" for a note of the journal.
    key: str
    value: str
    time: int
    uid: Uid
    author: str = ""
    #: `pinned`, `paths` and `labels`, as far as the line speaks of them; and since when they hold.
    scope: Document = field(default_factory=dict)
    scoped: int = 0


def read(line: int, given: Document) -> Memory:
    key, value, author = given.get("key"), given.get("value"), str(given.get("author", ""))
    is_note = given.get("journal") is True and not key
    if not ((is_note or (key and isinstance(key, str))) and isinstance(value, str)):
        raise InvalidInput("a memory needs a key and a value, both text")
    limits.check_value("the value", value)
    limits.check_length("the author", author, limits.LINE_CHARS)
    time, scoped = (max(0, times.instant(given.get(at)) or 0) for at in ("updated_at", "scoped_at"))
    if is_note:
        uid = given.get("_uid")
        uid = uid if ids.is_uid(uid) else ids.derive_uid("note", str(time), author, value)
        return Memory(line, "", value, time, Uid(str(uid)), author)
    key = limits.check_length("the key", str(key), limits.NAME_CHARS)
    scope = {
        "pinned": FIELDS["pinned"].parse(given.get("pinned")),
        "paths": _names("paths", given.get("paths")),
        "labels": _names("labels", given.get("labels")),
    }
    # A line of bd's has no author, and no place for a scope.
    scope = {name: one for name, one in scope.items() if "author" in given or name in given}
    return Memory(line, key, value, time, ids.uid_for_memory(key), author, scope, max(time, scoped))


def _names(what: str, given: Value) -> list[str] | None:
    if not isinstance(given, str | list | None) or not all(
        isinstance(name, str) for name in listed(given)
    ):
        raise InvalidInput(f"the {what} of a memory must be a list of texts")
    found = [limits.check_length(what, name, limits.NAME_CHARS) for name in listed(given)]
    return [name for name in found if name.strip()] or None


def merge(
    transaction: Transaction,
    memory: Memory,
    report: ImportReport,
    purged: Sequence[Secret],
    *,
    overwrite: bool,
) -> None:
    texts = [memory.key, memory.value, memory.author, *memory.scope.values()]
    if out_of(purged, texts) != texts:
        what = "memory" if memory.key else "note"
        report.notice(memory.line, f"a {what} with a secret that was purged is left out")
    elif memory.key:
        report.memories += _merge_memory(transaction, memory, report, overwrite)
    elif not transaction.record(JOURNAL, memory.uid):
        draft = Draft({}, memory.time or times.now(), memory.author or origins.IMPORT)
        draft.set("text", memory.value)
        draft.set("author", draft.actor)
        report.notes += transaction.save(JOURNAL, memory.uid, draft)


def _merge_memory(
    transaction: Transaction, memory: Memory, report: ImportReport, overwrite: bool
) -> bool:
    """The text and each part of the scope are taken where the file's are newer."""
    draft = transaction.draft(MEMORIES, memory.uid)
    now, importer, stored = draft.time, draft.actor, draft.original
    wanted = [("value", memory.value, memory.time)]
    wanted += [(name, value, memory.scoped) for name, value in memory.scope.items()]
    is_kept = False
    for name, value, time in wanted:
        if same(draft.get(name), value) or (name != "value" and draft.get("value") is None):
            continue
        if time > latest({name: stored[name]} if name in stored else {}):
            draft.time, draft.actor = time, memory.author or origins.IMPORT
        elif overwrite:
            draft.time, draft.actor = now, memory.author or importer
        else:
            is_kept = True
            continue
        draft.set("key", memory.key)
        draft.set(name, value)
    if is_kept:
        message = "the memory differs, but is not newer; the stored one was kept"
        report.notice(memory.line, message, memory.key)
    return transaction.save(MEMORIES, memory.uid, draft)
