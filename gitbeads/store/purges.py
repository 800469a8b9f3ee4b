"""Purges as records of main, and taking their secrets out of a tree. See refs_spec.md."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from gitbeads.git.objects import Objects
from gitbeads.model import codec, ids, limits
from gitbeads.model.records import latest, value_of
from gitbeads.model.secrets import Secret
from gitbeads.model.types import Oid, Record
from gitbeads.store import layout, meta, trees

PURGES = "purges"
#: Which commits a new history replaced, so that a clone that has them can tell what it added.
EPOCHS = "epochs"
_REMEMBERED_COMMITS = 10_000


def _folder(objects: Objects, tree: Oid, kind: str) -> Oid | None:
    return trees.tree_id(objects.tree(tree).get(kind.encode()))


def _values(objects: Objects, old: Oid | None, new: Oid | None, key: str) -> list[object]:
    added = (change.new for change in trees.diff(objects, old, new) if change.old is None)
    return [value_of(trees.load(objects, blob)[0], key) for blob in added]


def secrets(objects: Objects, tree: Oid, unknown_to: Oid | None = None) -> list[Secret]:
    """What a tree has been purged of; with `unknown_to`, only what that other tree has not."""
    known = unknown_to and _folder(objects, unknown_to, PURGES)
    found = map(Secret.parse, _values(objects, known, _folder(objects, tree, PURGES), "secret"))
    return [secret for secret in found if secret]


def with_secret(objects: Objects, tree: Oid, secret: Secret, time: int, actor: str) -> Oid:
    path = layout.record_path(PURGES, ids.derive_uid("purge", secret.digest))
    blob = trees.add_record(objects, {"secret": (time, actor, secret.fingerprint())}, path)
    return trees.replace(objects, tree, {path: blob})


def _short(commit: str) -> str:
    """A hash, as a forge may go on serving a replaced commit to whoever knows its id."""
    return ids.derive_uid("commit", commit)[:12]


def _ancestors(objects: Objects, tips: Iterable[Oid]) -> list[str]:
    options = ("--date-order", "--ignore-missing", f"-{_REMEMBERED_COMMITS}")
    return objects.repo.git("rev-list", *options, *tips).split()


def replacing(objects: Objects, tree: Oid, tips: Iterable[Oid]) -> Oid:
    """The tree, with a note that it holds all that those commits did."""
    listed = " ".join(sorted(map(_short, _ancestors(objects, tips))))
    path = layout.record_path(EPOCHS, ids.derive_uid("epoch", listed))
    blob = trees.add_record(objects, {"replaces": (0, "", listed)}, path)
    return trees.replace(objects, tree, {path: blob})


def replaced_base(objects: Objects, old: Oid, tree: Oid) -> Oid | None:
    """The latest commit of an old history that a tree of a newer one holds."""
    notes = _values(objects, None, _folder(objects, tree, EPOCHS), "replaces")
    held = {short for note in notes if isinstance(note, str) for short in note.split()}
    found = (Oid(c) for c in (_ancestors(objects, [old]) if held else ()) if _short(c) in held)
    return next(found, None)


def new_history(objects: Objects, tree: Oid, epoch: int, actor: str) -> Oid:
    """A staged commit with no parent."""
    blob = objects.add_blob(meta.with_epoch(trees.read_meta(objects, tree, "this clone"), epoch))
    tree = trees.replace(objects, tree, {layout.META: blob})
    return objects.add_commit(tree, [], actor, "Start a new history")


def _mark(key: str) -> str:
    """The key that says that another key, itself a secret, was purged."""
    return "purged/" + ids.derive_uid("purged", key)


def without_marked_keys(objects: Objects, tree: Oid, paths: list[str]) -> Oid:
    cleaned = {}
    for path in paths:
        record = trees.read(objects, tree, path)
        kept = {key: register for key, register in record.items() if _mark(key) not in record}
        if len(kept) != len(record):
            cleaned[path] = objects.add_blob(codec.encode(kept))
    return trees.replace(objects, tree, cleaned) if cleaned else tree


def scrubbed(
    record: Record, secrets: Sequence[Secret], clean: Record | None = None, *, last: bool = False
) -> Record:
    """The record without the secrets. Registers that `clean` has too are not searched.

    What changes is stamped just after its old stamp, or with `last` after the record's latest. So
    it beats the text that it replaces, and no later edit.
    """
    for secret in secrets:
        floor, result = latest(record) if last else 0, dict(record)
        for key, register in record.items():
            time, actor, value = register
            if clean and clean.get(key) == register:
                continue
            after = min(max(time, floor) + 1, limits.MAX_TIME)
            actor_now, value_now = secret.removed_from([actor, value])
            if secret.is_in(key):
                del result[key]
                result[_mark(key)] = (after, actor_now, True)
            elif (actor_now, value_now) != (actor, value):
                result[key] = (after, actor_now, value_now)
        record = result
    return record


def scrubbed_files(
    objects: Objects, tree: Oid, secrets: Sequence[Secret], clean: Oid | None, *, last: bool = False
) -> dict[str, Record | None]:
    """What must change in a tree, by path. Only what differs from the tree `clean` is searched."""
    changed: dict[str, Record | None] = {}
    for path, known, blob in trees.diff(objects, clean, tree) if secrets else ():
        if path.startswith((f"{PURGES}/", f"{EPOCHS}/")):
            continue
        record, fault = trees.load(objects, blob)
        new = scrubbed(record, secrets, trees.load(objects, known)[0], last=last)
        if fault:  # a malformed record may hold it too, and is of use to nobody
            changed[path] = None
        elif new != record:
            changed[path] = new
            if path.startswith(layout.MEMORIES) and _key_hints_at(record, secrets):
                changed |= _rekeyed(path, new)
    return changed


def applied(objects: Objects, tree: Oid, files: dict[str, Record | None]) -> Oid:
    blobs = {p: objects.add_blob(codec.encode(r)) if r else None for p, r in files.items()}
    return trees.replace(objects, tree, blobs) if blobs else tree


def without(objects: Objects, tree: Oid, secrets: Sequence[Secret], clean: Oid | None) -> Oid:
    return applied(objects, tree, scrubbed_files(objects, tree, secrets, clean))


def _key_hints_at(memory: Record, secrets: Sequence[Secret]) -> bool:
    """A memory's key is made from its first words, in lower case and perhaps cut short."""
    key = str(value_of(memory, "key")).lower()
    texts = [secret.text.lower() for secret in secrets if secret.text]
    starts = [word[:6] for text in texts for word in re.findall(r"\w{4,}", text)]
    return not key.startswith("purged-") and any(part in key for part in (*texts, *starts))


def _rekeyed(path: str, memory: Record) -> dict[str, Record | None]:
    """Empty a memory, and give its value to one with a key that says nothing."""
    key = "purged-" + ids.suffix(ids.derive_uid("purged", path))
    time, actor, _ = memory.get("value", (0, "", None))
    after = min(max(time, memory.get("key", (0,))[0]) + 1, limits.MAX_TIME)
    moved = memory | {"key": (after, actor, key)}
    new_path = layout.record_path(layout.MEMORIES, ids.uid_for_memory(key))
    return {path: moved | {"value": (after, actor, None)}, new_path: moved}
