"""The changes that a snapshot stands for, which are the base and their side of a restore's merge.

Both are as git keeps files, so that line endings and filters make no difference to the merge.
"""

from __future__ import annotations

from gitbeads.errors import InvalidInput
from gitbeads.git import file_trees, merging, uncommitted
from gitbeads.git.file_trees import REGULAR, Entry, Files
from gitbeads.model import ids
from gitbeads.sessions.snapshots.contents import Contents, is_pointer
from gitbeads.sessions.snapshots.saving import SUBMODULE, TOO_LARGE
from gitbeads.sessions.snapshots.today import Today

#: One version of the files concerned. None is a file that it lacks.
Version = dict[str, Entry | None]


class Changes:
    def __init__(self, today: Today, saved: Contents, *, is_fetched: bool) -> None:
        self._today = today
        self._saved = saved
        self._empty = Entry(REGULAR, today.scratch.add(b""))
        #: The whole project at the base, if this clone has it; and the snapshot's files there.
        self.project, self._start = self._starting_point(is_fetched)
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
        #: By path, why it is not restored.
        self.left_out = dict(saved.facts.omitted)
        paths = self._paths_to_restore()
        today.look_at(paths)
        converted = uncommitted.converted(today.repo, paths)
        for path in paths:
            self._add(path, path in converted)

    def committed(self, path: str) -> Entry | None:
        return self._in_project(path, self._saved.committed.get(path))

    def staged(self, path: str) -> Entry | None:
        return self._in_project(path, self._saved.staged.get(path))

    def _starting_point(self, is_fetched: bool) -> tuple[Files | None, Files]:
        """Unpushed commits count as changes only where they are lost, and nothing replaced them.

        That is in another clone, or after a reset to the commit at which they began.
        """
        repo, facts = self._today.repo, self._saved.facts
        known = merging.trees(repo, filter(ids.is_oid, (facts.head, facts.base)))
        if facts.head in known:
            return file_trees.files_of(repo, facts.head), self._saved.committed
        if is_fetched or facts.base == self._today.head:
            project = file_trees.files_of(repo, facts.base) if facts.base in known else None
            return project, self._saved.base
        return None, self._saved.committed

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
