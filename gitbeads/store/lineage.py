"""Which commits a purge's new history replaced, and so whether two histories are one project's."""

from __future__ import annotations

from collections.abc import Iterable

from gitbeads.git import log
from gitbeads.git.objects import Objects
from gitbeads.model import ids
from gitbeads.model.types import Oid
from gitbeads.store import layout, trees
from gitbeads.store.layout import EPOCHS

_REMEMBERED_COMMITS = 10_000


def _names(objects: Objects, tips: Iterable[Oid]) -> dict[Oid, str]:
    """A name for each commit, newest first.

    It follows from who made the commit and when, and from nothing in it. With a hash of its id,
    whoever has the commit before it could try guesses at a secret that it added.
    """
    names: dict[Oid, str] = {}
    for commit in reversed(log.commits(objects.repo, "--date-order", "--ignore-missing", *tips)):
        before = [names.get(parent, "") for parent in commit.parents]
        if not before:
            root = objects.root(commit.sha)
            start = trees.folder(objects, root, EPOCHS)
            before = [start or trees.find(objects, root, layout.SETTINGS_PATH) or ""]
        facts = (commit.author, str(commit.committed), commit.trailer("Session"))
        names[commit.sha] = ids.derive_uid("commit", *facts, *before)[:12]
    return dict(reversed(names.items()))


def _replaced(objects: Objects, tree: Oid) -> set[str]:
    notes = trees.diff(objects, None, trees.folder(objects, tree, EPOCHS))
    lists = (trees.value(objects, note.new, "replaces") for note in notes)
    return {name for listed in lists if isinstance(listed, str) for name in listed.split()}


def replacing(objects: Objects, tree: Oid, tips: Iterable[Oid]) -> Oid:
    """The tree, with a note that it holds all that those commits did."""
    listed = " ".join(sorted([*_names(objects, tips).values()][:_REMEMBERED_COMMITS]))
    path = layout.record_path(EPOCHS, ids.derive_uid("epoch", listed))
    blob = trees.add_record(objects, {"replaces": (0, "", listed)}, path)
    return trees.replace(objects, tree, {path: blob})


def replaced_base(objects: Objects, old: Oid, tree: Oid) -> Oid | None:
    """The latest commit of an old history that a tree of a newer one holds."""
    if held := _replaced(objects, tree):
        for commit, name in _names(objects, [old]).items():
            # Format 1 named a commit by its id.
            if name in held or ids.derive_uid("commit", commit)[:12] in held:
                return commit
    return None


def are_related(objects: Objects, ours: Oid, theirs: Oid) -> bool:
    """Whether two mains have ever had a commit in common."""
    if ours == theirs or objects.repo.merge_base(ours, theirs):
        return True
    our_tree, their_tree = objects.root(ours), objects.root(theirs)
    return bool(
        _replaced(objects, our_tree) & _replaced(objects, their_tree)
        or replaced_base(objects, ours, their_tree)
        or replaced_base(objects, theirs, our_tree)
    )
