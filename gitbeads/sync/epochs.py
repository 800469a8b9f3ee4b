"""Starting a ref's history again, after a purge."""

from __future__ import annotations

from gitbeads.engine.workspace import Workspace
from gitbeads.errors import LostRace
from gitbeads.git.objects import Objects
from gitbeads.model.types import Oid
from gitbeads.store import layout, meta, trees
from gitbeads.store.layout import MAIN


def meta_of(objects: Objects, commit: Oid) -> meta.Meta:
    found = trees.read_meta(objects, objects.root(commit), "this clone")
    found.require_writable("this clone")
    return found


def restart(space: Workspace, objects: Objects, ref: str, old: Oid, tree: Oid, epoch: int) -> Oid:
    blob = objects.add_blob(meta.with_epoch(meta_of(objects, old), epoch))
    commit = objects.add_commit(
        trees.replace(objects, tree, {layout.META: blob}), [], space.actor, "Start a new history"
    )
    if not objects.publish(ref, commit, old):
        raise LostRace(f"{ref} moved during the purge", "Run it again.")
    return commit


def restart_old_overlays(space: Workspace, objects: Objects, tips: dict[str, Oid]) -> None:
    """After a purge elsewhere, cut off the history of the overlays that only this clone had."""
    epoch = meta_of(objects, tips[MAIN]).epoch
    for ref, tip in tips.items():
        if epoch and ref.startswith(layout.BRANCHES) and meta_of(objects, tip).epoch < epoch:
            tips[ref] = restart(space, objects, ref, tip, objects.root(tip), epoch)
