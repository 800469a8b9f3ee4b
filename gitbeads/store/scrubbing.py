"""Taking secrets out of records and trees, with every key that is a hash of them."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Collection, Sequence

from gitbeads.git.objects import Objects
from gitbeads.model import boxes, codec, ids, limits, summaries
from gitbeads.model.records import latest, value_of
from gitbeads.model.secrets import DISTINCT, Secret, any_in, out_of
from gitbeads.model.types import Oid, Record, Register, Uid
from gitbeads.store import layout, trees

_ENTRIES = ("comment/", "attempt/")
#: The keys of which the user has typed a part.
_TYPED_KEY = r"(?s)(?:displaced/|seen/)?(?:label/|metadata/(?!request$)|extra/|custom\.)(.*)"
#: A short secret that is one of these values is so by chance.
_OUR_WORDS = ("id", "status", "issue_type")
#: Starts the key of an entry or a memory, where that no longer follows from its text.
_RENAMED = "purged-"


def scrubbed(
    record: Record,
    secrets: Sequence[Secret],
    clean: Record | None = None,
    *,
    last: bool = False,
    fixed: Collection[str] = (),
) -> Record:
    """The record without the secrets. Registers that `clean` has too are not searched.

    What changes is stamped just after its old stamp, or with `last` after the record's latest. So
    it beats the text that it replaces, and no later edit. The `fixed` entries keep their keys.
    """
    floor, result = latest(record) if last else 0, dict(record)
    for key, register in sorted(record.items()):
        time, actor, value = register
        if clean and clean.get(key) == register:
            continue
        typed = re.fullmatch(_TYPED_KEY, key)
        if typed and any(secret.as_in(typed[1]) for secret in secrets):
            del result[key]
            continue
        apt = [one for one in secrets if one.length >= DISTINCT or key not in _OUR_WORDS]
        now = out_of(apt, [actor, value])
        if now == [actor, value]:
            continue
        new = (min(max(time, floor) + 1, limits.MAX_TIME), now[0], now[1])
        if key not in fixed and _is_named_for_its_text(key, register, secrets):
            del result[key]
            key = _entry_key(key, new, result)
        elif key == "acceptance_criteria":
            _move_ticks(result, value, now[1])
        result[key] = new
    return result


def is_renamed_entry(key: str) -> bool:
    return key.startswith(_ENTRIES) and f"/{_RENAMED}" in key


def _is_named_for_its_text(key: str, register: Register, secrets: Sequence[Secret]) -> bool:
    """The key of a comment or an attempt is a hash, with which a guess could be tested."""
    entry = register[2]
    if not key.startswith(_ENTRIES) or is_renamed_entry(key) or not isinstance(entry, dict):
        return False
    text = f"{entry.get('author')} {entry.get('text')}"
    return "github_id" not in entry and any(secret.as_in(text) for secret in secrets)


def _entry_key(old: str, register: Register, taken: Record) -> str:
    """It follows from nothing that a purge changes, so that every clone comes to the same one."""
    group, made = old.partition("/")[0], str(register[2].get("created_at"))
    keys = (
        f"{group}/{_RENAMED}{ids.derive_uid('purged', made, str(n))[:9]}" for n in itertools.count()
    )
    return next(key for key in keys if key not in taken)


def _move_ticks(record: Record, old: object, new: object) -> None:
    if isinstance(old, str) and isinstance(new, str):
        for before, after in zip(boxes.find(old), boxes.find(new), strict=False):
            if tick := record.pop(f"tick/{before.key}", None):
                record[f"tick/{after.key}"] = tick


def scrubbed_files(
    objects: Objects, tree: Oid, secrets: Sequence[Secret], clean: Oid | None, *, last: bool = False
) -> dict[str, Record | None]:
    """What must change in a tree, by path. Only what differs from the tree `clean` is searched."""
    changed: dict[str, Record | None] = {}

    def is_taken(path: str) -> bool:
        return path in changed or trees.find(objects, tree, path) is not None

    for path, known, blob in trees.diff(objects, clean, tree) if secrets else ():
        kind, uid = layout.identify(path) or ("", Uid(""))
        if blob is None or kind in layout.OF_PURGES:
            continue
        record, fault = trees.load(objects, blob)
        if fault:  # a malformed record may hold it too, and is of use to nobody
            changed[path] = None
            continue
        data = objects.read(blob)
        if not (any_in(secrets, data) or "…".encode() in data or kind == layout.MEMORIES):
            continue
        # A forge knows a comment that was sent to it by its key.
        sent = trees.read(objects, tree, layout.record_path("github", uid)) if uid else {}
        new = scrubbed(record, secrets, trees.load(objects, known)[0], last=last, fixed=sent)
        if kind == layout.MEMORIES and key_hints_at(record, new, secrets):
            changed |= _rekeyed(path, record, new, is_taken)
        elif new != record:
            changed[path] = new
            if kind == layout.ISSUES:
                changed |= _without_summary(objects, tree, uid)
    return changed


def applied(objects: Objects, tree: Oid, files: dict[str, Record | None]) -> Oid:
    blobs = {p: objects.add_blob(codec.encode(r)) if r else None for p, r in files.items()}
    return trees.replace(objects, tree, blobs) if blobs else tree


def without(objects: Objects, tree: Oid, secrets: Sequence[Secret], clean: Oid | None) -> Oid:
    return applied(objects, tree, scrubbed_files(objects, tree, secrets, clean))


def _without_summary(objects: Objects, tree: Oid, uid: Uid) -> dict[str, Record | None]:
    """A summary has a hash of the issue's texts, and no longer counts once they have changed."""
    path = layout.record_path(summaries.KIND, uid)
    if not value_of(record := trees.read(objects, tree, path), "summary"):
        return {}
    return {path: {"summary": (min(latest(record) + 2, limits.MAX_TIME), "", None)}}


def key_hints_at(memory: Record, new: Record, secrets: Sequence[Secret]) -> bool:
    """A memory's key is its first words, in lower case and perhaps cut short, and a hash of it."""
    key = str(value_of(memory, "key")).lower()
    words = [re.findall(r"\w+", secret.text.lower()) for secret in secrets if secret.text]
    hints = [slug[:16] for slug in map("-".join, words) if len(slug) >= 8]
    if new != memory:
        hints += [word[:6] for listed in words for word in listed if len(word) >= 4]
        hints.append(ids.derive_uid("memory text", str(value_of(memory, "value")))[:4])
    has_changed_key = value_of(new, "key") != value_of(memory, "key")
    return not key.startswith(_RENAMED) and (has_changed_key or any(h in key for h in hints))


def _rekeyed(
    path: str, old: Record, new: Record, is_taken: Callable[[str], bool]
) -> dict[str, Record | None]:
    """Move a memory to a key, and so to a path, that says nothing."""
    time, actor, _ = old.get("key", (0, "", None))
    for n in itertools.count():
        key = _RENAMED + ids.suffix(ids.derive_uid("purged", str(time), str(n)))
        if not is_taken(place := layout.record_path(layout.MEMORIES, ids.uid_for_memory(key))):
            break
    moved = new | {"key": (min(time + 1, limits.MAX_TIME), new.get("key", (0, actor))[1], key)}
    return {path: None, place: moved}
