"""The changes that a snapshot stands for, which are the base and their side of a restore's merge.

Both are as git keeps files, so that line endings and filters make no difference to the merge.
"""

from __future__ import annotations

from gitbeads.errors import InvalidInput
from gitbeads.git import file_trees, uncommitted
from gitbeads.git.file_trees import REGULAR, Entry, Files
from gitbeads.sessions.snapshots import unpushed
from gitbeads.sessions.snapshots.contents import Contents, is_pointer
from gitbeads.sessions.snapshots.saving import PAST_LIMIT, SUBMODULE, TOO_LARGE, UNREADABLE
from gitbeads.sessions.snapshots.store import Stored
from gitbeads.sessions.snapshots.today import Today

#: One version of the files concerned. None is a file that it lacks.
Version = dict[str, Entry | None]
_IN_DOUBT = "an unpushed commit's change, which later commits may have replaced; see `wip diff`"
_MOVED = "its deletion, as it may have been moved to a file that was left out"


class Changes:
    def __init__(self, today: Today, snapshot: Stored, saved: Contents) -> None:
        self._today = today
        self._saved = saved
        self._empty = Entry(REGULAR, today.scratch.add(b""))
        #: By path, why it is not restored.
        self.left_out = dict(saved.facts.omitted)
        #: The whole project at the base, if this clone has it; and the snapshot's files there.
        self.project, self._start = self._starting_point(snapshot)
        self.base: Version = {}
        self.theirs: Version = {}
        #: The versions that were in the index, and neither committed nor on disk.
        self.only_staged: Version = {}
        #: The files that were not on disk as they are at the base.
        self.edited: set[str] = set()
        #: The files that are as the restore after this snapshot left them. They go back exactly.
        self.taken_back: set[str] = set()
        #: For a path and a blob, the bytes that were on disk.
        self.exact: dict[tuple[str, str], bytes] = {}
        paths = self._paths_to_restore()
        today.look_at(paths)
        converted = uncommitted.converted(today.repo, paths)
        for path in paths:
            self._add(path, path in converted)

    def committed(self, path: str) -> Entry | None:
        return self._in_project(path, self._saved.committed.get(path))

    def staged(self, path: str) -> Entry | None:
        return self._in_project(path, self._saved.staged.get(path))

    def was_staged(self, path: str) -> bool:
        return self._saved.staged.get(path) != self._saved.committed.get(path)

    def _starting_point(self, snapshot: Stored) -> tuple[Files | None, Files]:
        """Unpushed commits count as changes only where they are lost, and nothing replaced them."""
        today, saved = self._today, self._saved
        commit, start = saved.facts.head, saved.committed
        if unpushed.are_lost(today, snapshot):
            doubtful = set(unpushed.in_doubt(today, saved))
            commit = saved.facts.base
            start = {path: entry for path, entry in saved.base.items() if path not in doubtful}
            start |= {path: entry for path, entry in saved.committed.items() if path in doubtful}
            for path in sorted(doubtful):
                if saved.committed.get(path) != today.committed.get(path):
                    self.left_out[path] = _IN_DOUBT
        is_known = unpushed.is_known(today, commit)
        return file_trees.files_of(today.repo, commit) if is_known else None, start

    def _paths_to_restore(self) -> list[str]:
        saved, found = self._saved, []
        uncommitted_paths = set(saved.facts.files)
        for path in saved.paths():
            require_inside(path)
            on_disk = saved.disk.get(path)
            is_changed = on_disk != self._start.get(path)
            if path not in uncommitted_paths and not is_changed:
                continue
            if path not in uncommitted_paths and self._may_be_stand_in(on_disk):
                self.left_out[path] = f"empty, or {TOO_LARGE}"
            elif is_changed and is_pointer(on_disk):
                self.left_out[path] = TOO_LARGE
            elif self._today.is_in_submodule(path):
                self.left_out[path] = f"in {SUBMODULE}"
            else:
                found.append(path)
        moved = self._may_have_moved(found)
        self.left_out |= dict.fromkeys(sorted(moved), _MOVED)
        return [path for path in found if path not in moved]

    def _may_have_moved(self, paths: list[str]) -> set[str]:
        """The deleted files that may have become one that is neither in the snapshot nor here."""
        saved, disk = self._saved, self._today.disk
        missing = {path: why for path, why in self.left_out.items() if not disk.status(path)}
        uncommitted_reasons = {why for path, why in missing.items() if path in saved.facts.omitted}
        all_reasons, found = set(missing.values()), set()
        for path in paths:
            if path in self._start and path not in saved.disk and disk.status(path):
                reasons = uncommitted_reasons if path in saved.committed else all_reasons
                may_be_large = is_pointer(self._start[path]) or path in saved.facts.filtered
                if reasons & {PAST_LIMIT, UNREADABLE} or (may_be_large and TOO_LARGE in reasons):
                    found.add(path)
        return found

    def _may_be_stand_in(self, entry: Entry | None) -> bool:
        """The first format has an empty file for a committed one that is large."""
        return self._saved.facts.version == 1 and entry is not None and entry.oid == self._empty.oid

    def _add(self, path: str, is_converted: bool) -> None:
        today, saved = self._today, self._saved
        on_disk = saved.disk.get(path)
        if self._is_as_restore_left_it(path):
            self.taken_back.add(path)
        if on_disk != self._start.get(path) or path in self.taken_back:
            self.edited.add(path)
        theirs = on_disk
        if on_disk and on_disk != saved.committed.get(path):
            content = today.scratch.read(on_disk.oid)
            known = saved.committed.get(path)
            theirs = today.as_git_keeps(path, on_disk.mode, content, known, is_converted)
            self.exact[path, theirs.oid] = content
        elif on_disk and path in self.taken_back:
            self.exact[path, on_disk.oid] = today.scratch.read(on_disk.oid)
        if saved.staged.get(path) not in (saved.committed.get(path), theirs):
            self.only_staged[path] = self.staged(path)
        self.base[path] = self._base_of(path)
        self.theirs[path] = theirs if path in self.edited else self.base[path]

    def _base_of(self, path: str) -> Entry | None:
        """Where today's file is an earlier step of the saved work, the merge begins at that."""
        today, saved = self._today, self._saved
        ours = today.files.get(path)
        if path in self.taken_back:
            return ours
        if ours is None and not today.head:  # no commit can have deleted it
            return None
        if ours and ours == saved.committed.get(path):
            return ours
        if ours and ours == saved.staged.get(path) and not self._was_committed_since(path):
            return ours
        return self._in_project(path, self._start.get(path))

    def _was_committed_since(self, path: str) -> bool:
        return self.committed(path) != self._today.committed.get(path)

    def _is_as_restore_left_it(self, path: str) -> bool:
        if path not in self._saved.facts.written or self._was_committed_since(path):
            return False
        if self._today.files.get(path) in self._today.index.unmerged.get(path, ()):
            return True  # taking one side of a conflict is no edit
        file = self._today.found[path]
        now = file_trees.blob_id(self._today.repo, file.content) if file else ""
        return now == self._saved.facts.written[path]

    def _in_project(self, path: str, entry: Entry | None) -> Entry | None:
        """The project's own version, in place of one that the snapshot does not hold."""
        is_first_format = self._saved.facts.version == 1
        if is_first_format and self.project and (not entry or self._may_be_stand_in(entry)):
            return self.project.get(path)
        if entry is None or not is_pointer(entry):
            return entry
        for files in (self.project or {}, self._today.committed):
            if path in files and files[path].oid == entry.oid:
                return files[path]
        return self._empty


def require_inside(path: str) -> None:
    if "\0" in path or {"", ".", "..", ".git"} & set(path.lower().split("/")):
        raise InvalidInput(f"the snapshot names {path!r}, outside the project", "Do not use it.")
