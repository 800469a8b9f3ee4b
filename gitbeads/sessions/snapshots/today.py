"""The project as it is now, which is our side of a restore's merge."""

from __future__ import annotations

from collections.abc import Iterable

from gitbeads.git import file_trees, staging, uncommitted
from gitbeads.git.file_trees import EXECUTABLE, GITLINK, REGULAR, SYMLINK, Entry, Files
from gitbeads.git.repo import Repo
from gitbeads.git.tree_merge import Scratch
from gitbeads.sessions.snapshots.disk import Disk, File


class Today:
    def __init__(self, repo: Repo, scratch: Scratch) -> None:
        self.repo = repo
        self.scratch = scratch
        self.disk = Disk(repo.cwd)
        self.index = staging.read(repo)
        self.head = repo.resolve("HEAD") or ""
        self.committed: Files = file_trees.files_of(repo, self.head) if self.head else {}
        #: Every file, as git would keep it. One that has not been looked at is as in the index.
        self.files = dict(self.index.files)
        #: The paths that have been looked at on disk, and what was there.
        self.found: dict[str, File | None] = {}

    def look_at(self, paths: Iterable[str]) -> bool:
        """Take these files from the disk. Returns whether that changed any."""
        new = [path for path in paths if path not in self.found]
        converted = uncommitted.converted(self.repo, new)
        differs = False
        for path in new:
            file = self.found[path] = self.disk.read(path)
            known = self.files.pop(path, None)
            if file:
                entry = self.as_git_keeps(path, file.mode, file.content, known, path in converted)
                self.files[path] = entry
            elif known and not self.disk.is_folder(path) and not self.disk.obstacles(path):
                # A file that is merely missing has no edit to keep, so it makes no conflict.
                self.files[path] = known
            differs = differs or self.files.get(path) != known
        return differs

    def as_git_keeps(
        self, path: str, mode: str, content: bytes, known: Entry | None, is_converted: bool
    ) -> Entry:
        """As with `git add`, CRLF line endings stay if the `known` version has them too."""
        may_change = is_converted or (b"\r\n" in content and not self._has_crlf(known))
        if may_change and mode != SYMLINK:
            return Entry(mode, self.scratch.add_cleaned(path, content))
        return Entry(mode, self.scratch.add(content))

    def _has_crlf(self, entry: Entry | None) -> bool:
        if entry is None or entry.mode not in (REGULAR, EXECUTABLE):
            return False
        return b"\r\n" in self.scratch.read(entry.oid)

    def is_in_submodule(self, path: str) -> bool:
        entries = map(self.index.files.get, [*file_trees.folders_above(path), path])
        return any(entry and entry.mode == GITLINK for entry in entries)

    def differing_from(self, other: Files) -> set[str]:
        paths = self.files.keys() | other.keys()
        return {path for path in paths if self.files.get(path) != other.get(path)}
