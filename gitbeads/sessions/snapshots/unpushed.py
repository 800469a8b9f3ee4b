"""Which changes of a snapshot's unpushed commits a restore may bring back.

A clone that lacks those commits may still have had their work: amended, squashed or rebased, or
beyond the end of a shallow history. To bring that back would undo whatever took it away again.
"""

from __future__ import annotations

from gitbeads.git import file_trees, log, merging
from gitbeads.git.file_trees import Entry
from gitbeads.model import ids
from gitbeads.sessions.snapshots.contents import Contents, is_pointer, lasting_name
from gitbeads.sessions.snapshots.store import Stored
from gitbeads.sessions.snapshots.today import Today


def is_known(today: Today, commit: str) -> bool:
    return ids.is_oid(commit) and bool(merging.trees(today.repo, [commit]))


def are_lost(today: Today, snapshot: Stored) -> bool:
    """They are in another clone, or after a reset to the commit at which they began."""
    facts = snapshot.facts
    return (snapshot.is_fetched or facts.base == today.head) and not is_known(today, facts.head)


def in_doubt(today: Today, saved: Contents) -> list[str]:
    """The files in which the change of lost commits might undo a later commit.

    A merge from the base keeps only the sum of the later changes. That keeps each of them only
    if the file has had one version since.
    """
    paths = [path for path in saved.paths() if saved.base.get(path) != saved.committed.get(path)]
    if not paths or not today.head:
        return []
    if not is_known(today, saved.facts.base):
        return paths
    later = file_trees.versions_since(today.repo, saved.facts.base, today.head, paths)
    if later is None or _were_rewritten(today, saved):
        return paths
    if any(_shares_change(today, saved, path, later[path]) for path in paths):
        return paths
    return [path for path in paths if len(later[path]) > 1 or None in later[path]]


def _were_rewritten(today: Today, saved: Contents) -> bool:
    """Whether HEAD has one of them, amended or rebased. That may have dropped any of their work."""
    since = log.commits(today.repo, today.head, f"^{saved.facts.base}")
    return not set(saved.facts.unpushed).isdisjoint(map(lasting_name, since))


def _shares_change(today: Today, saved: Contents, path: str, later: set[Entry | None]) -> bool:
    """Whether a later commit did some of the same. It may then have dropped the rest on purpose."""

    def lines(entry: Entry | None) -> set[bytes]:
        if not later or entry is None or is_pointer(entry):
            return set()
        return set(filter(bytes.strip, today.scratch.read(entry.oid).splitlines()))

    lost, old = saved.committed.get(path), lines(saved.base.get(path))
    changed = old ^ lines(lost)
    return any(entry == lost or changed & (old ^ lines(entry)) for entry in later)
