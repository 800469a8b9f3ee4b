"""Purging a secret: overwrite it, and start a history that never had it."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from gitbeads.engine import fetched, refresh, session_store
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import InvalidInput
from gitbeads.git.lock import write_lock
from gitbeads.git.objects import Objects
from gitbeads.model import ids, times
from gitbeads.model.records import Draft, next_time, value_of
from gitbeads.model.types import Oid, Record, Value
from gitbeads.sessions import markdown, queue, recordings, wip
from gitbeads.setup import stealth
from gitbeads.store import history, layout, trees
from gitbeads.store.layout import MAIN
from gitbeads.sync.epochs import meta_of, restart

REPLACEMENT = "[purged]"
_SHORTEST = 4


@dataclass
class PurgeReport:
    #: The records that held it, by id or key. It may also have been in the history alone.
    records: list[str] = field(default_factory=list)
    #: How many histories came before the new one.
    epoch: int = 0
    dry_run: bool = False


def purge(space: Workspace, secret: str, *, dry_run: bool) -> PurgeReport:
    if len(secret.strip()) < _SHORTEST:
        raise InvalidInput(
            f"a secret of under {_SHORTEST} characters would match too much", "Give all of it."
        )
    space.prepare()
    with write_lock(space.repo), Objects(space.repo) as objects:
        merged = fetched.absorb(space, objects)
        if merged.tip is None:
            raise space.not_initialized()
        tips = {ref: oid for ref, oid in merged.tips.items() if layout.is_history(ref)}
        report = PurgeReport(
            [], 1 + max(meta_of(objects, tip).epoch for tip in tips.values()), dry_run
        )
        roots = {ref: _scrubbed(space, objects, tip, secret, report) for ref, tip in tips.items()}
        if dry_run:
            return report
        for ref in sorted(tips, key=lambda ref: ref != MAIN):
            restart(space, objects, ref, tips[ref], roots[ref], report.epoch)
        _scrub_sessions(space, objects, secret)
        # They would keep the old history alive. The next sync fetches what it needs.
        stealth.delete_refs(objects.repo, list(objects.repo.refs(layout.TRACKING)))
        refresh.discard_indexes(space)
    space.write(lambda transaction: space.after_commit(transaction.db))
    queue.wait(space.repo)
    recordings.rewrite_all(space.repo, lambda value: _without(value, secret))
    wip.remove_holding(space.repo, lambda text: secret in text)
    markdown.replace_text(space, secret, REPLACEMENT)
    return report


def _scrubbed(
    space: Workspace, objects: Objects, tip: Oid, secret: str, report: PurgeReport
) -> Oid:
    tree = objects.root(tip)
    blobs: dict[str, Oid | None] = {}
    for change in trees.diff(objects, None, tree):
        record, fault = trees.load(objects, change.new)
        if fault:  # a malformed record may hold it too, and is of use to nobody
            blobs[change.path] = None
        elif (draft := _scrub(record, secret, space.actor)).changed:
            if "updated_at" in record:
                draft.set("updated_at", times.format_utc(draft.time))
            if change.path.startswith(layout.MEMORIES) and _hints_at(record, secret):
                blobs |= _rekeyed(objects, draft)
            blobs[change.path] = trees.add_record(objects, draft.record, change.path)
            name = str(draft.get("id") or draft.get("key") or change.path)
            report.records += [] if name in report.records else [name]
    return trees.replace(objects, tree, blobs)


def _hints_at(memory: Record, secret: str) -> bool:
    """A memory's key is made from its first words, in lower case and perhaps cut short."""
    key = str(value_of(memory, "key")).lower()
    return secret in key or any(word[:6] in key for word in re.findall(r"\w{4,}", secret.lower()))


def _rekeyed(objects: Objects, draft: Draft) -> dict[str, Oid | None]:
    """Empty a memory, and give its value to one with a key that says nothing."""
    moved = Draft({}, draft.time, draft.actor)
    moved.set("key", key := "purged-" + ids.suffix(ids.random_uid()))
    moved.set("value", draft.get("value"))
    draft.set("key", key)
    draft.set("value", None)
    path = layout.record_path(layout.MEMORIES, ids.uid_for_memory(key))
    return {path: trees.add_record(objects, moved.record, key)}


def _scrub(record: Record, secret: str, actor: str) -> Draft:
    draft = Draft(record, next_time(record, times.now()), actor)
    for key, (_, author, value) in record.items():
        if secret in key:
            del draft.record[key]
            draft.set(history.purge_mark(key), True)
        elif (clean := _without(value, secret)) != value or secret in author:
            draft.stamp(key, clean)
    return draft


def _without(value: Value, secret: str) -> Value:
    if isinstance(value, dict):
        return {_without(key, secret): _without(item, secret) for key, item in value.items()}
    if isinstance(value, list):
        return [_without(item, secret) for item in value]
    return value.replace(secret, REPLACEMENT) if isinstance(value, str) else value


def _scrub_sessions(space: Workspace, objects: Objects, secret: str) -> None:
    for uid, record in session_store.everything(space, objects).items():
        draft = _scrub(record, secret, space.actor)
        # A step quotes only the start of a text, which may be part of the secret.
        draft.set("steps", None)
        session_store.save_copy(space, uid, draft.record)
    session_store.publish(space, objects)
