"""Purges as records of main, and what a clone can learn from them. See refs_spec.md."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from gitbeads.git.objects import Objects
from gitbeads.model import codec, ids
from gitbeads.model.records import latest, value_of
from gitbeads.model.secrets import Secret
from gitbeads.model.types import Oid, Record, Uid
from gitbeads.store import known_secrets, layout, meta, places, trees
from gitbeads.store.layout import PURGES
from gitbeads.store.places import Place


def records(objects: Objects, tree: Oid, unknown_to: Oid | None = None) -> dict[Uid, Record]:
    """The purges that a tree has had; with `unknown_to`, only those that the other tree has not."""
    old, new = (trees.folder(objects, root, PURGES) for root in (unknown_to, tree))
    return {
        place[1]: trees.load(objects, change.new)[0]
        for change in trees.diff(objects, old, new, f"{PURGES}/")
        if change.old is None and (place := layout.identify(change.path))
    }


def places_in(record: Record) -> list[Place]:
    listed = value_of(record, "places")
    return [place for one in listed if (place := places.parse(one))] if type(listed) is list else []


def secrets(objects: Objects, purges: dict[Uid, Record], clean: Oid | None = None) -> list[Secret]:
    """Those of their secrets that this clone knows.

    With `clean`, a tree that has had these purges, it first reads what stands at their places in
    all that it has.
    """
    repo = objects.project
    found: list[Secret] = []
    for uid, record in sorted(purges.items(), key=lambda purge: latest(purge[1])):
        known = known_secrets.load(repo, uid)
        is_news = not known.secrets and not known.is_cleaned  # so that the purge is noted
        if not known.secrets and (shared := Secret.parse(value_of(record, "secret"))):
            known.secrets, is_news = [shared], True  # format 1 shared a fingerprint
        if clean and (where := places_in(record)):
            texts = places.read(objects, where, _commits(objects), clean, found)
            is_news |= known.learn(sorted(texts))
        if is_news:
            with suppress(OSError):  # a clone that is read-only reads them again next time
                known_secrets.save(repo, known)
        found += known.secrets
    return found


def _commits(objects: Objects) -> list[str]:
    replaced = [tip for known in known_secrets.every(objects.project) for tip in known.replaced]
    return [*all_tips(objects), *replaced]


def all_tips(objects: Objects) -> list[str]:
    return sorted(set(objects.repo.refs(layout.SHARED, layout.TRACKING, layout.LOCAL).values()))


def with_purge(objects: Objects, tree: Oid, uid: Uid, where: Iterable[Place], time: int) -> Oid:
    path = layout.record_path(PURGES, uid)
    listed = [place.stored() for place in sorted(where)]
    blob = trees.add_record(objects, {"places": (time, "", listed)}, "the purge")
    raised = meta.changed(trees.read_meta(objects, tree, "this clone"), version=meta.VERSION)
    return trees.replace(objects, tree, {path: blob, layout.META: objects.add_blob(raised)})


def new_history(objects: Objects, tree: Oid, epoch: int, actor: str) -> Oid:
    """A staged commit with no parent."""
    blob = objects.add_blob(meta.changed(trees.read_meta(objects, tree, "this clone"), epoch=epoch))
    tree = trees.replace(objects, tree, {layout.META: blob})
    return objects.add_commit(tree, [], actor, "Start a new history")


def without_marked_keys(objects: Objects, tree: Oid, paths: list[str]) -> Oid:
    """Format 1 replaced a key that held a secret with a mark, which is a hash of that key."""
    cleaned = {}
    for path in paths:
        record = trees.read(objects, tree, path)
        kept = {
            key: register
            for key, register in record.items()
            if "purged/" + ids.derive_uid("purged", key) not in record
        }
        if len(kept) != len(record):
            cleaned[path] = objects.add_blob(codec.encode(kept))
    return trees.replace(objects, tree, cleaned) if cleaned else tree
