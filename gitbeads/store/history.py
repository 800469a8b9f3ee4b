"""Bringing two lines of commits together, and saying which values lost."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import reduce

from gitbeads.errors import DamagedData, LimitExceeded
from gitbeads.git import revisions
from gitbeads.git.objects import Objects
from gitbeads.model.ids import is_oid
from gitbeads.model.records import merge, value_of
from gitbeads.model.secrets import Secret
from gitbeads.model.types import Oid
from gitbeads.store import layout, lineage, purges, scrubbing, trees
from gitbeads.store.contests import Conflict, Versions
from gitbeads.store.join import Join

RECONCILED = "Merge texts, and keep what was displaced\n\nAutomatic: yes"


@dataclass
class Joined:
    tip: Oid
    conflicts: list[Conflict] = field(default_factory=list)
    set_aside: list[tuple[str, str]] = field(default_factory=list)
    #: Their history was purged, and ours is cut off.
    purged: bool = False
    #: The secrets that only one side had been purged of, as far as this clone knows them.
    secrets: list[Secret] = field(default_factory=list)
    #: What came of two edits that neither author would expect, although nothing was displaced.
    remarks: list[str] = field(default_factory=list)


def join_commits(
    objects: Objects,
    ours: Oid | None,
    theirs: Oid,
    source: str,
    actor: str,
    *,
    landing: bool = False,
    main: Oid | None = None,
) -> Joined:
    """A staged commit that holds both sides; one of the two, where that will do.

    With `landing`, theirs is the overlay of another branch, whose own state stays behind. Where
    either is an overlay, `main` is main's commit, which knows of the purges.
    """
    their_tree = objects.root(theirs)
    their_meta = trees.read_meta(objects, their_tree, source)
    their_meta.require_writable(source)
    if ours is None or ours == theirs:
        return Joined(theirs)
    bases = objects.repo.merge_bases(ours, theirs)
    base = next(iter(bases), None)
    if base == theirs:
        return Joined(ours)
    our_tree = objects.root(ours)
    our_meta = trees.read_meta(objects, our_tree, "this clone")
    our_meta.require_writable("this clone")

    # Each side first loses the secrets that it has not been purged of.
    guide = main and objects.root(main)
    epochs = (our_meta.epoch, their_meta.epoch)
    if guide:
        current = trees.read_meta(objects, guide, "this clone").epoch
        new_to = [purges.records(objects, guide) if epoch < current else {} for epoch in epochs]
        hidden = [purges.secrets(objects, records) for records in new_to]
    else:
        new_to = [
            purges.records(objects, their_tree, our_tree),
            purges.records(objects, our_tree, their_tree),
        ]
        hidden = [
            purges.secrets(objects, new_to[0], their_tree),
            purges.secrets(objects, new_to[1], our_tree),
        ]
    clean_ours = scrubbing.without(objects, our_tree, hidden[0], guide or their_tree)
    clean_theirs = scrubbing.without(objects, their_tree, hidden[1], guide or our_tree)

    # Even a fast-forward is joined: a later commit may have dropped or damaged a record.
    join = Join(objects)
    drops = (0, 0) if landing else (_drops(objects, our_tree), _drops(objects, their_tree))
    if landing:
        tree = join.roots(clean_ours, trees.without_branch_state(objects, clean_theirs))
    elif drops[0] != drops[1]:
        tree = clean_ours if drops[0] > drops[1] else clean_theirs
    else:
        tree = join.roots(clean_ours, clean_theirs)

    # A purge starts a new epoch, whose history must not lead back into an older one.
    across_purge = epochs[0] != epochs[1] or any(new_to)
    if across_purge:
        tree = purges.without_marked_keys(objects, tree, join.blended)
    if epochs[0] != epochs[1] and not guide and not lineage.are_related(objects, ours, theirs):
        tree = lineage.replacing(objects, tree, (ours, theirs))  # only one of them can be a parent
    if epochs[0] > epochs[1]:
        parents = [ours]
    elif not landing and (epochs[0] < epochs[1] or base == ours):
        parents = [theirs]
    else:
        parents = [ours, theirs]
    restart = not guide and any(
        lacked and side in parents for side, lacked in zip((ours, theirs), new_to, strict=True)
    )
    joined = Joined(parents[0], [], join.set_aside, restart or epochs[0] < epochs[1])
    joined.secrets = [*hidden[0], *hidden[1]]

    reconciled = tree
    if join.blended and (base != ours or landing):
        for old, other in () if landing else ((ours, their_tree), (theirs, our_tree)):
            base = base or lineage.replaced_base(objects, old, guide or other)
        sides = (_common(objects, [base, *bases[1:]]), clean_ours, clean_theirs)
        versions = _versions(objects, sides, join.blended, joined.secrets)
        reconciled = _reconcile(objects, tree, versions, (ours, theirs), across_purge, joined)
    if restart:
        reconciled = lineage.replacing(objects, reconciled, (ours, theirs))
        joined.tip = purges.new_history(objects, reconciled, max(epochs) + 1, actor)
        return joined
    if len(parents) > 1 or tree != objects.root(parents[0]):
        joined.tip = objects.add_commit(tree, parents, actor, f"Merge the changes from {source}")
    if reconciled != tree:
        joined.tip = objects.add_commit(reconciled, [joined.tip], actor, RECONCILED)
    return joined


def _common(objects: Objects, bases: Sequence[Oid | None]) -> Oid | None:
    """The tree of all that both sides had seen."""
    roots = [objects.root(base) for base in bases if base]
    return reduce(Join(objects).roots, roots) if roots else None


def _reconcile(
    objects: Objects,
    tree: Oid,
    versions: Iterator[Versions],
    commits: tuple[Oid, Oid],
    across_purge: bool,
    joined: Joined,
) -> Oid:
    """The joined tree with texts merged and losers kept. What there is to tell goes to `joined`."""
    blobs = {}
    for one in versions:
        written, conflicts = one.reconciled(*commits, across_purge=across_purge)
        joined.conflicts += conflicts
        joined.remarks += one.remarks()
        if written:
            record = merge(trees.read(objects, tree, one.path), written)
            with suppress(LimitExceeded):  # the history still has the loser
                blobs[one.path] = trees.add_record(objects, record, one.path)
    return trees.replace(objects, tree, blobs) if blobs else tree


def conflicts(
    objects: Objects, bases: Sequence[Oid], ours: Oid, theirs: Oid, paths: list[str]
) -> Iterator[Conflict]:
    """The values at these paths that the join of two commits passes over."""
    sides = (_common(objects, bases), objects.root(ours), objects.root(theirs))
    for one in _versions(objects, sides, paths, ()):
        yield from (one.conflict(*contest, ours, theirs) for contest in one.contests())


def _versions(
    objects: Objects, roots: Sequence[Oid | None], paths: list[str], secrets: Sequence[Secret]
) -> Iterator[Versions]:
    # An overlay shares no commit with main; it was written over main as that then was.
    under = underlay(objects, roots[2])
    for path in paths:
        if path != layout.BRANCH_STATE:
            before, mine, other = (trees.read(objects, root, path) for root in roots)
            before = merge(trees.read(objects, under, path), before)
            yield Versions(path, scrubbing.scrubbed(before, secrets), mine, other)


def _drops(objects: Objects, tree: Oid) -> int:
    """How often an overlay was emptied on request. What it held before that stays out."""
    count = value_of(trees.read(objects, tree, layout.BRANCH_STATE), "drops")
    return count if type(count) is int else 0


def underlay(objects: Objects, tree: Oid | None) -> Oid | None:
    """For an overlay's tree: main's tree when the branch was isolated, if git still has it."""
    start = value_of(trees.read(objects, tree, layout.BRANCH_STATE), "start")
    try:
        return objects.root(start) if is_oid(start) else None
    except DamagedData:
        return None


def as_of(objects: Objects, tip: Oid, seconds: int) -> Oid:
    """The tree of everything that had been written, on any clone, by a moment."""
    earlier: list[Oid] = []
    superseded: set[str] = set()
    # What an overlay held is no part of main until the commit that lands it.
    for written, commit, parents in revisions.dated(objects.repo, tip):
        if written <= seconds:
            earlier.append(commit)
            superseded.update(parents)
    tree = trees.empty(objects)
    for commit in earlier:
        if commit not in superseded:
            head = objects.root(commit)
            if trees.find(objects, head, layout.BRANCH_STATE) is None:
                tree = Join(objects).roots(head, tree)
    return tree
