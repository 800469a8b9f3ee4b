"""Working out what a restore is to write. Nothing is written here."""

from __future__ import annotations

import os
from dataclasses import dataclass, field

from gitbeads.errors import WouldLoseData
from gitbeads.git import uncommitted
from gitbeads.git.file_trees import EXECUTABLE, GITLINK, SYMLINK, Entry
from gitbeads.git.staging import Stages
from gitbeads.sessions.snapshots.changes import Changes, require_inside
from gitbeads.sessions.snapshots.contents import Contents, usual_permissions
from gitbeads.sessions.snapshots.disk import LINK_PERMISSIONS, File
from gitbeads.sessions.snapshots.merging import Merger
from gitbeads.sessions.snapshots.store import Stored
from gitbeads.sessions.snapshots.superseded import LaterCommits
from gitbeads.sessions.snapshots.today import Today


@dataclass
class Plan:
    #: By path, why it is not written.
    left_out: dict[str, str]
    #: None is a file to delete.
    files: dict[str, File | None] = field(default_factory=dict)
    #: The entries that these paths are to have in the index.
    index: dict[str, Stages] = field(default_factory=dict)
    conflicts: list[str] = field(default_factory=list)
    #: The files whose saved work goes into the index.
    staged: list[str] = field(default_factory=list)
    #: The files that go back, in the index, to what they were before a restore.
    unstaged: list[str] = field(default_factory=list)


class Planner:
    def __init__(self, today: Today, snapshot: Stored, saved: Contents) -> None:
        self._today = today
        self._saved = saved
        self._id = snapshot.id
        self._changes = Changes(today, snapshot, saved)
        later = LaterCommits(today, saved.facts, list(self._changes.base))
        merger = Merger(today, self._changes, later, f"snapshot-{snapshot.id}")
        self._for_index = merger.merge_index()
        self._merged = merger.merge_files()
        self._changed = today.differing_from(self._merged.files)
        self._plan = Plan(self._changes.left_out)

    def plan(self) -> Plan:
        for path in sorted(self._changed | self._changes.edited | self._merged.conflicts.keys()):
            self._plan_file(path)
        self._plan_index()
        self._plan_staged_copies()
        self._require_room()
        self._require_nothing_private_staged()
        return self._plan

    def _plan_file(self, path: str) -> None:
        entry, found = self._merged.files.get(path), self._today.found[path]
        if entry is None:
            if found:
                self._plan.files[path] = None
        elif entry.mode != GITLINK:
            # Where git sees no difference, the saved bytes may still have one, in line endings.
            is_untouched = self._changes.base.get(path) == self._today.files.get(path)
            is_exact = is_untouched and (path, entry.oid) in self._changes.exact
            if found and path not in self._changed and not is_exact:
                content = found.content
            else:
                content = self._content(path, entry)
            file = File(entry.mode, content, self._permissions(path, entry.mode))
            if file != found:
                self._plan.files[path] = file

    def _content(self, path: str, entry: Entry) -> bytes:
        if (path, entry.oid) in self._changes.exact:
            return self._changes.exact[path, entry.oid]
        if entry.mode == SYMLINK:
            return self._today.scratch.read(entry.oid)
        return self._today.scratch.read_smudged(path, entry.oid)

    def _permissions(self, path: str, mode: str) -> int:
        """As they were saved, but readable by nobody who cannot read today's file."""
        if mode == SYMLINK:
            return LINK_PERMISSIONS
        found, saved = self._today.found[path], self._saved.permissions(path)
        limits = [found.permissions] if found and found.mode != SYMLINK else []
        if saved is None:
            permissions = limits[0] if limits else usual_permissions(mode) & ~_umask()
            limits += self._permissions_of_moved_files()
        else:
            permissions = saved
        if path not in self._changes.taken_back:
            for limit in limits:
                permissions &= _open_to_readers_of(limit)
        if bool(permissions & 0o100) == (mode == EXECUTABLE):
            return permissions
        if mode == EXECUTABLE:
            return permissions | 0o100 | (permissions & 0o044) >> 2
        return permissions & ~0o111

    def _permissions_of_moved_files(self) -> list[int]:
        """A file that the snapshot does not have may be any that the merge took from its place."""
        permissions = []
        for path, found in self._today.found.items():
            if path not in self._merged.files:
                if (saved := self._saved.permissions(path)) is not None:
                    permissions.append(saved)
                if found:
                    permissions.append(found.permissions)
        return permissions

    def _plan_index(self) -> None:
        plan, index, conflicts = self._plan, self._today.index, self._merged.conflicts
        wanted = self._for_index | {p: self._changes.staged(p) for p in self._changes.taken_back}
        for path, entry in wanted.items():
            if path not in conflicts and (entry != index.files.get(path) or path in index.unmerged):
                plan.index[path] = {0: entry} if entry else {}
                (plan.staged if path in self._for_index else plan.unstaged).append(path)
        for path in index.skipped & self._changed:
            if self._today.found[path] is None:  # an entry written anew is no longer skipped
                plan.index.setdefault(path, {0: index.files[path]})
        plan.index |= conflicts
        plan.conflicts += conflicts

    def _plan_staged_copies(self) -> None:
        """A staged version that fits neither the index nor its file is put beside that file."""
        for path, entry in self._changes.only_staged.items():
            fits = path in self._for_index and path not in self._merged.conflicts
            if entry and not fits and path not in self._changes.taken_back:
                beside = f"{path}~staged-{self._id}"
                self._today.look_at([beside])
                if self._today.found[beside] is None:
                    self._plan.files[beside] = File(entry.mode, self._content(path, entry), 0o600)
                self._plan.conflicts.append(beside)

    def _require_room(self) -> None:
        plan = self._plan
        for path in sorted(self._today.index.unmerged.keys() - self._changes.taken_back):
            if path in plan.files or path in plan.index or path in self._saved.facts.written:
                raise WouldLoseData(
                    f"{path} has a conflict that is not resolved",
                    "Resolve it and `git add` the file, or abort what caused it; then try again.",
                )
        for path, file in plan.files.items():
            require_inside(path)
            if file is None:
                continue
            for obstacle in self._today.disk.obstacles(path):
                if obstacle not in plan.files or plan.files[obstacle]:
                    raise WouldLoseData(
                        f"{obstacle} is in the way of {path}", "Move it, and try again."
                    )

    def _require_nothing_private_staged(self) -> None:
        """A conflict puts today's file into the index, and so on its way into a commit."""
        today = self._today
        on_disk = [path for path in self._merged.conflicts if today.found.get(path)]
        kept_out = uncommitted.ignored(today.repo, on_disk) | today.index.unwatched
        if path := min(kept_out.intersection(on_disk), default=""):
            raise WouldLoseData(
                f"the snapshot conflicts with {path}, which git is told to keep out of commits",
                "Move it away, and try again. `git beads wip diff` shows the saved change.",
            )


def _open_to_readers_of(permissions: int) -> int:
    """A mask that keeps the owner's bits, and those of the group and of others if they may read."""
    group = 0o070 if permissions & 0o040 else 0
    others = 0o007 if permissions & 0o004 else 0
    return 0o700 | group | others


def _umask() -> int:
    mask = os.umask(0o077)
    os.umask(mask)
    return mask
