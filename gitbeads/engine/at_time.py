"""The issues as they were at a commit or a date."""

from __future__ import annotations

from contextlib import suppress

from gitbeads.errors import DamagedData, InvalidInput, NotFound
from gitbeads.git import revisions, shallow
from gitbeads.git.objects import Objects
from gitbeads.git.repo import Repo
from gitbeads.model import times
from gitbeads.model.types import Oid
from gitbeads.store import history, layout, trees
from gitbeads.store.join import view_of


def tree_at(objects: Objects, when: str, tip: Oid, *overlays: Oid) -> Oid:
    """The issues at a data commit, at the time of a code commit, or at a date."""
    if commit := objects.repo.resolve(when):
        tree = objects.root(commit)
        with suppress(DamagedData):
            trees.read_meta(objects, tree, when)
            if trees.find(objects, tree, layout.BRANCH_STATE) is None:
                return tree
            return view_of(
                objects, history.as_of(objects, tip, objects.commit(commit).seconds), tree
            )
    seconds = moment(objects.project, when)
    shallow.require_all_of(objects.repo, [tip, *overlays], f"how the issues were at {when}")
    tree = history.as_of(objects, tip, seconds)
    if tree == trees.empty(objects) and trees.read_meta(objects, objects.root(tip), when).epoch:
        raise NotFound(
            f"a purge has discarded the history of the issues at {when}",
            "Give a later time. The last entry of `git beads log` is where the history now begins.",
        )
    then = (revisions.last_by(objects.repo, overlay, seconds) for overlay in overlays)
    return view_of(objects, tree, *(objects.root(commit) for commit in then if commit))


def moment(project: Repo, when: str) -> int:
    """The time, in seconds, of a commit or a date."""
    for repo in (project, project.data):
        if commit := repo.resolve(when):
            return revisions.commit_time(repo, commit)
    try:
        return (times.instant(times.parse(when)) or 0) // times.SECOND
    except InvalidInput:
        raise InvalidInput(
            f"{when!r} is neither a commit nor a date",
            "Give a commit (refs/beads/main~3, v1.2), a date (2027-03-01T09:00) or -2d. "
            "--from has no commit of the code; a shallow clone needs `git fetch --unshallow`.",
        ) from None
