"""Starting a ref's history again, after a purge."""

from __future__ import annotations

from gitbeads.engine.workspace import Workspace
from gitbeads.errors import LostRace
from gitbeads.git.objects import Objects
from gitbeads.model.types import Oid
from gitbeads.store import layout, meta, purges, trees
from gitbeads.store.layout import MAIN


def meta_of(objects: Objects, commit: Oid) -> meta.Meta:
    found = trees.read_meta(objects, objects.root(commit), "this clone")
    found.require_writable("this clone")
    return found


def restart(space: Workspace, objects: Objects, ref: str, old: Oid, tree: Oid, epoch: int) -> Oid:
    commit = purges.new_history(objects, tree, epoch, space.actor)
    if not objects.publish(ref, commit, old):
        raise LostRace(f"{ref} moved during the purge", "Run it again.")
    return commit


def restart_old_overlays(space: Workspace, objects: Objects, tips: dict[str, Oid]) -> None:
    """After a purge elsewhere, do the same to the overlays that it did not reach."""
    epoch, main = meta_of(objects, tips[MAIN]).epoch, objects.root(tips[MAIN])
    for ref, tip in tips.items():
        if epoch and ref.startswith(layout.BRANCHES) and meta_of(objects, tip).epoch < epoch:
            tree = purges.without(objects, objects.root(tip), purges.secrets(objects, main), main)
            tips[ref] = restart(space, objects, ref, tip, tree, epoch)
