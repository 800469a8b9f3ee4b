"""Merging a snapshot's changes into today's files, and into today's index."""

from __future__ import annotations

from gitbeads.errors import GitFailed
from gitbeads.git import uncommitted
from gitbeads.git.file_trees import EXECUTABLE, REGULAR, SYMLINK, Entry, Files
from gitbeads.git.tree_merge import Merged
from gitbeads.sessions.snapshots.changes import Changes, Version
from gitbeads.sessions.snapshots.superseded import LaterCommits
from gitbeads.sessions.snapshots.today import Today

_SUPERSEDED = "what was committed since, and then changed by a later commit"


class Merger:
    """`label` names the snapshot in conflict markers."""

    def __init__(self, today: Today, changes: Changes, later: LaterCommits, label: str) -> None:
        self._today = today
        self._changes = changes
        self._later = later
        self._label = label

    def merge_index(self) -> Version:
        """If some work was only staged: all that was staged, where today's index takes it.

        Only a part of it, such as half of a rename, would make a wrong commit. What was only staged
        and conflicts becomes the file's change, if the file has no other; so merge the files next.
        """
        changes, index = self._changes, self._today.index
        if changes.only_staged.keys() <= changes.taken_back:
            return {}
        wanted = {
            path: changes.staged(path)
            for path in changes.base
            if changes.was_staged(path) and path not in changes.taken_back
        }
        base = {path: changes.committed(path) for path in wanted}
        ours = {path: index.files.get(path) for path in wanted}
        later = self._later_bases(base, wanted)
        merged = self._merge({}, {}, base | later, ours, wanted)
        may_split_rename = any(base.get(path) is None for path in merged.conflicts)
        fitting: Version = {}
        for path, entry in wanted.items():
            is_lost = entry not in (None, later.get(path)) and path not in merged.files
            if entry is None and may_split_rename and path not in changes.only_staged:
                continue
            if path not in merged.conflicts and path not in index.unmerged and not is_lost:
                fitting[path] = merged.files.get(path)
            elif path not in changes.only_staged:
                continue
            elif entry and changes.theirs[path] in (changes.base[path], base[path]):
                changes.base[path], changes.theirs[path] = base[path], entry
                changes.edited.add(path)
                del changes.only_staged[path]
        return fitting

    def merge_files(self) -> Merged:
        """With the whole project in the merge, git follows the files that were renamed since."""
        today, changes = self._today, self._changes
        project = changes.project
        saved = {p: entry for p, entry in changes.theirs.items() if p not in changes.taken_back}
        changes.base |= self._later_bases(changes.base, saved)
        while True:
            ours = {path: today.files.get(path) for path in changes.base}
            around = today.files if project is None else project
            try:
                merged = self._merge(around, today.files, changes.base, ours, changes.theirs)
            except GitFailed:
                if project is None:
                    raise
                project = None  # a partial clone may lack what it takes to find renames
                continue
            # The merge may have reached other files, which may have been edited today.
            if not today.look_at(today.differing_from(merged.files) | merged.conflicts.keys()):
                return merged

    def _later_bases(self, base: Version, saved: Version) -> Version:
        found = self._later.bases(base, saved)
        self._changes.left_out |= dict.fromkeys(found, _SUPERSEDED)
        return found

    def _merge(
        self, around: Files, around_ours: Files, base: Version, ours: Version, theirs: Version
    ) -> Merged:
        """A file that a filter treats is merged as plain text, since the filter may encrypt."""
        scratch = self._today.scratch
        base, ours, theirs = dict(base), dict(ours), dict(theirs)
        contested = [
            path
            for path in base
            if ours[path] and theirs[path] and len({base[path], ours[path], theirs[path]}) == 3
        ]
        filtered = uncommitted.filtered(self._today.repo, contested)
        as_kept: dict[str, str] = {}
        for path in filtered:
            for side in (base, theirs, ours):
                entry = side[path]
                if entry and entry.mode != SYMLINK:
                    plain = scratch.add(scratch.read_smudged(path, entry.oid))
                    as_kept[plain] = entry.oid
                    side[path] = Entry(entry.mode, plain)
        recoded = {
            (path, oid): original
            for path in contested
            for oid, original in self._align_line_endings(path, base, ours, theirs).items()
        }
        merged = scratch.merge(
            _overlaid(around, base),
            _overlaid(around_ours, ours),
            _overlaid(around, theirs),
            ("today", self._label),
        )
        for path, stages in merged.conflicts.items():
            for number, (mode, merged_oid) in stages.items():
                oid = recoded.get((path, merged_oid), merged_oid)
                merged.conflicts[path][number] = Entry(mode, as_kept.get(oid, oid))
        for path in filtered:
            entry = merged.files.get(path)
            if entry and entry.mode != SYMLINK:
                content = scratch.read(entry.oid)
                oid = as_kept.get(entry.oid) or scratch.add_cleaned(path, content)
                self._changes.exact.setdefault((path, oid), content)
                merged.files[path] = Entry(entry.mode, oid)
        return merged

    def _align_line_endings(self, path: str, *sides: Version) -> dict[str, str]:
        """Where a side changed all line endings, so do the others. Returns each former blob."""
        scratch = self._today.scratch
        entries = [e for side in sides if (e := side[path]) and e.mode in (REGULAR, EXECUTABLE)]
        texts = [scratch.read(entry.oid) for entry in entries]
        endings = [ending for text in texts if (ending := _line_ending(text))]
        if len(endings) < len(sides) or len(set(endings)) == 1:
            return {}
        originals = {}
        wanted = b"\n" if endings[0] == b"\r\n" else b"\r\n"
        for side, entry, text, ending in zip(sides, entries, texts, endings, strict=True):
            oid = scratch.add(text.replace(ending, wanted))
            side[path], originals[oid] = Entry(entry.mode, oid), entry.oid
        return originals


def _line_ending(text: bytes) -> bytes | None:
    """None for a binary file, and for one with both kinds."""
    if b"\0" in text or 0 < text.count(b"\r\n") < text.count(b"\n"):
        return None
    return b"\r\n" if b"\r\n" in text else b"\n"


def _overlaid(around: Files, version: Version) -> Files:
    kept = {path: entry for path, entry in around.items() if path not in version}
    return kept | {path: entry for path, entry in version.items() if entry}
