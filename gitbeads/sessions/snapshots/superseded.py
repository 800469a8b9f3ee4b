"""Saved work that was committed since, and that a still later commit changed or took out.

A merge sees only the sum of the later commits, in which such work never happened, and so would
bring it back. With that work put into the merge's base, the later commit counts as our change.
"""

from __future__ import annotations

import io
from collections import defaultdict

from gitbeads.git import file_trees, uncommitted
from gitbeads.git.file_trees import GITLINK, SYMLINK, Edit, Entry
from gitbeads.git.tree_merge import Hunk
from gitbeads.model import times
from gitbeads.sessions.snapshots import unpushed
from gitbeads.sessions.snapshots.changes import Version
from gitbeads.sessions.snapshots.contents import Facts
from gitbeads.sessions.snapshots.today import Today


class LaterCommits:
    """What the commits that a snapshot did not know have done to its files."""

    def __init__(self, today: Today, facts: Facts, paths: list[str]) -> None:
        self._today = today
        #: By the path in the snapshot, also after a rename. The oldest is first.
        self._edits: dict[str, list[Edit]] = defaultdict(list)
        origins = {path: {path} for path in paths}
        for edit in _edits_since(today, facts):
            if found := origins.get(edit.old_path, set()) | origins.get(edit.path, set()):
                origins[edit.path] = found
            for path in found:
                self._edits[path].append(edit)
        self._filtered = uncommitted.filtered(today.repo, list(self._edits))

    def bases(self, base: Version, saved: Version) -> Version:
        """A new base for each file in which some of the saved change was superseded."""
        found = {
            path: self._base(path, base[path], entry)
            for path, entry in saved.items()
            if self._edits[path][1:] and entry != base[path]
        }
        return {path: entry for path, entry in found.items() if entry != base[path]}

    def _base(self, path: str, base: Entry | None, saved: Entry | None) -> Entry | None:
        edits, committed = self._edits[path], self._today.committed
        if saved == committed.get(path):
            return base
        if any(saved == (edit.new if edit.path == path else None) for edit in edits):
            return saved
        if saved is None:
            return base
        now = committed.get(path) or committed.get(edits[-1].path)
        was_set = any(edit.new and edit.new.mode == saved.mode for edit in edits)
        mode = saved.mode if was_set or base is None else base.mode
        lines = self._lines_of_base(path, base, saved, now)
        if lines is None:
            return Entry(mode, base.oid) if base and now and now.mode != mode else base
        scratch, content = self._today.scratch, b"".join(lines)
        is_filtered = path in self._filtered
        return Entry(
            mode, scratch.add_cleaned(path, content) if is_filtered else scratch.add(content)
        )

    def _lines_of_base(
        self, path: str, base: Entry | None, saved: Entry, now: Entry | None
    ) -> list[bytes] | None:
        """The base with the saved lines that were committed; None if all of those still stand."""
        old, new = self._lines(path, base), self._lines(path, saved)
        hunks = self._compare(old, new)
        # By their numbers: the lines of `new` that a commit added, and those of `old` one deleted.
        added: set[int] = set()
        deleted: set[int] = set()
        rewritten: set[int] = set()  # those of `deleted` that had other lines put in their place
        for edit in self._edits[path]:
            before, after = self._lines(path, edit.old), self._lines(path, edit.new)
            added |= self._lacked(new, before) - self._lacked(new, after)
            changes = self._compare(old, after)
            gone = {n for hunk in changes for n in hunk.old} - self._lacked(old, before)
            deleted |= gone
            rewritten |= gone & {n for h in changes if len(h.new) >= len(h.old) for n in h.old}
        added &= {number for hunk in hunks for number in hunk.new}
        deleted &= {n for hunk in hunks for n in hunk.old if hunk.new or n not in rewritten}
        today = self._lines(path, now)
        brought_back = deleted - self._lacked(old, today)
        if not brought_back and not added & self._lacked(new, today):
            return None
        for hunk in reversed(hunks):
            if taken := [new[number] for number in hunk.new if number in added]:
                kept = [old[n] for n in hunk.old if n not in deleted and len(taken) < len(hunk.new)]
            elif hunk.new:  # a line that was replaced by something else was not merely deleted
                continue
            else:
                kept = [old[number] for number in hunk.old if number not in deleted]
            old[hunk.old.start : hunk.old.stop] = kept + taken
        return old

    def _lines(self, path: str, entry: Entry | None) -> list[bytes]:
        if entry is None or entry.mode == GITLINK:
            return []
        scratch = self._today.scratch
        is_filtered = path in self._filtered and entry.mode != SYMLINK
        content = scratch.read_smudged(path, entry.oid) if is_filtered else scratch.read(entry.oid)
        return io.BytesIO(content).readlines()

    def _compare(self, old: list[bytes], new: list[bytes]) -> list[Hunk]:
        return self._today.scratch.hunks(b"".join(old), b"".join(new))

    def _lacked(self, lines: list[bytes], other: list[bytes]) -> set[int]:
        """The numbers of the lines that `other` does not have in their place."""
        return {number for hunk in self._compare(lines, other) for number in hunk.old}


def _edits_since(today: Today, facts: Facts) -> list[Edit]:
    if today.head in ("", facts.head):
        return []
    known = [commit for commit in (facts.head, facts.base) if unpushed.is_known(today, commit)]
    start = known[0] if known else max(0, facts.at) // times.SECOND
    return file_trees.edits_since(today.repo, start, today.head)
