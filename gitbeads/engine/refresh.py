"""Bringing an index up to the refs: the shared one on disk, or a private one in memory."""

from __future__ import annotations

import os
from contextlib import closing, suppress
from functools import partial

from gitbeads.engine import hook_marks, namesakes, order, rescue
from gitbeads.engine.at_time import moment, tree_at
from gitbeads.engine.context import Context
from gitbeads.engine.fetched import Merged, join_fetched, report_set_aside
from gitbeads.errors import (
    MissingObject,
)
from gitbeads.git import state
from gitbeads.git.objects import Objects
from gitbeads.index import database, graph, queries
from gitbeads.index.database import Database
from gitbeads.index.projection import Projection
from gitbeads.model import times
from gitbeads.model.types import Oid
from gitbeads.store import layout, meta, trees
from gitbeads.store.join import view_of


def update_index(
    context: Context, objects: Objects, merged: Merged, *, rebuild: bool = False
) -> Database:
    layers = _layer_trees(context, objects, merged)
    path = context.index_file(merged.tips)
    if merged.purged:  # its free pages would still hold the secret
        discard_indexes(context)
    db = None if rebuild else database.existing(path)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    if db is None and not rebuild and (shared := database.existing(context.index_path)):
        with closing(shared), suppress(*database.FAULTS):
            db = database.copy(shared, path)
    if db is None or not _try_to_follow(context, objects, db, layers, merged):
        held = (
            rescue.read(context, objects)
            if db and path == context.index_path and not merged.purged
            else None
        )

        def fill(new: Database) -> None:
            _follow(context, objects, new, layers, merged)
            if held:
                rescue.save_missing(context, held, new)

        db = database.rebuild(path, fill)
    hook_marks.update(context.repo, db, merged.tips)
    return db


def discard_indexes(context: Context) -> None:
    """Main's, and every worktree's."""
    for entry in (state.INDEX, state.BRANCH_INDEX):
        for path in entry.existing(context.repo):
            database.discard(path)


def private_view(
    context: Context, objects: Objects, *, rebuild: bool = False
) -> tuple[Database, Oid]:
    merged = join_fetched(context, objects, context.tips())
    layers = _layer_trees(context, objects, merged) if merged.tips else [trees.empty(objects)]
    if context.at is not None and merged.tip:
        tips = merged.tips | merged.old_tips
        overlays = [tips[ref] for ref in context.layers(tips)[1:] if ref in merged.old_tips]
        layers = [tree_at(objects, context.at, tips[layout.MAIN], *overlays)]
        context.moment = (moment(context.repo, context.at) + 1) * times.SECOND - 1
    if not rebuild and (shared := database.existing(context.index_path)):
        with closing(shared), suppress(*database.FAULTS):
            db = database.in_memory(shared)
            if _try_to_follow(context, objects, db, layers, None):
                return db, view_of(objects, *layers)
    db = database.in_memory(None)
    _follow(context, objects, db, layers, None)
    return db, view_of(objects, *layers)


def _layer_trees(context: Context, objects: Objects, merged: Merged) -> list[Oid]:
    """Main's tree, and those of the overlays in view."""
    if merged.tip is None:
        raise next(iter(merged.faults.values()), context.not_initialized())
    layers = []
    for ref in context.layers(merged.tips):
        layers.append(objects.root(merged.tips[ref]))
        if trees.read_meta(objects, layers[-1], ref).version > meta.VERSION:
            context.notify(
                "a later release wrote these issues; upgrade gitbeads to see all of them"
            )
    return layers


def _try_to_follow(
    context: Context, objects: Objects, db: Database, layers: list[Oid], merged: Merged | None
) -> bool:
    """False, with the index closed, if it is damaged or git no longer has the tree it reflects."""
    try:
        _follow(context, objects, db, layers, merged)
    except (MissingObject, *database.FAULTS):
        db.close()
        return False
    return True


def _follow(
    context: Context, objects: Objects, db: Database, layers: list[Oid], merged: Merged | None
) -> None:
    db.begin_writing()
    index = Projection(db)
    old = [Oid(tree) for tree in database.get_state(db, "trees").split()]
    for uid in list(index.unpushed) if context.at is not None else []:
        index.assume(uid, {})
        path = layout.record_path(layout.ISSUES, uid)
        index.put(layout.ISSUES, uid, trees.read(objects, view_of(objects, *old), path))
    if old != layers:
        before = view_of(objects, *old) if old else None
        index.follow(
            objects, before, view_of(objects, *layers), partial(context.progress, "Indexing")
        )
    index.settle()
    report_set_aside(context, index.set_aside)
    if merged:
        if merged.moved:
            shared = queries.shared_names(db, index.created | index.updated)
            namesakes.note(db, shared)
            if merged.tip not in merged.old_tips.values():  # so both sides had changes
                order.note(db, index.created | index.updated)
            for warning in tangles(index, [n for n in shared if not namesakes.is_numbered(n)]):
                context.notify(warning)
        database.set_state(db, "tips", context.fingerprint(merged.tips))
    database.set_state(db, "trees", " ".join(layers))
    db.commit()


def tangles(index: Projection, shared: list[str]) -> list[str]:
    """What no local edit can cause, but a merge or an import can."""
    db = index.db
    found = [
        f"these issues wait for each other: {graph.describe(db, cycle)}; "
        "break the cycle with `git beads dep remove`"
        for cycle in graph.cycles(db, index.rewired)
    ]
    found += [
        f"the issue with uid {uid[:12]} has a value of the wrong type for {', '.join(fields)}; "
        "`git beads doctor --fix` repairs it"
        for uid, fields in index.mistyped[:10]
    ]
    return found + [
        f"two issues are called {name}; `git beads show {name}` says how to rename one"
        for name in shared
    ]
