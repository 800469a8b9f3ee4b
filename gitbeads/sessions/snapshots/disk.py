"""Reading and writing the working tree's files. No symlink is ever followed."""

import os
import stat
from contextlib import suppress
from typing import NamedTuple

from gitbeads.git.file_trees import EXECUTABLE, REGULAR, SYMLINK, folders_above

#: Always the same, so that the next restore takes away what a killed one left.
DRAFT = ".beads-restore.tmp"
#: A symlink has none of its own.
LINK_PERMISSIONS = 0o644


class File(NamedTuple):
    #: As git spells it.
    mode: str
    content: bytes
    permissions: int


class Disk:
    def __init__(self, top: str) -> None:
        self._top = top

    def status(self, path: str) -> os.stat_result | None:
        """None if nothing is there, or if a file or a symlink stands for a folder above it."""
        try:
            for folder in folders_above(path):
                if not stat.S_ISDIR(os.lstat(self._full(folder)).st_mode):
                    return None
            return os.lstat(self._full(path))
        except (FileNotFoundError, NotADirectoryError):
            return None

    def is_folder(self, path: str) -> bool:
        status = self.status(path)
        return status is not None and stat.S_ISDIR(status.st_mode)

    def read(self, path: str) -> File | None:
        """None for anything but a file or a symlink."""
        status = self.status(path)
        if status and stat.S_ISLNK(status.st_mode):
            return File(SYMLINK, os.fsencode(os.readlink(self._full(path))), LINK_PERMISSIONS)
        if status is None or not stat.S_ISREG(status.st_mode):
            return None
        with open(self._full(path), "rb") as file:
            mode = EXECUTABLE if status.st_mode & stat.S_IXUSR else REGULAR
            return File(mode, file.read(), status.st_mode & 0o777)

    def obstacles(self, path: str) -> list[str]:
        """The other files that would have to go for a file to be written there."""
        if not self.is_folder(path):
            above = folders_above(path)
            return [name for name in above if self.status(name) and not self.is_folder(name)]
        found = []
        for name in os.listdir(self._full(path)):
            inside = f"{path}/{name}"
            found += self.obstacles(inside) if self.is_folder(inside) else [inside]
        return found

    def delete(self, path: str) -> None:
        """As git does, this also removes the folders that it leaves empty, but not the current."""
        os.unlink(self._full(path))
        with suppress(OSError):
            for folder in reversed(folders_above(path)):
                if os.path.samefile(self._full(folder), os.curdir):
                    break
                os.rmdir(self._full(folder))

    def write(self, path: str, file: File, folder_permissions: dict[str, int]) -> None:
        """Whole or not at all. `folder_permissions` is for the folders ("name/") that it makes."""
        for folder in folders_above(path):
            if not self.is_folder(folder):
                os.mkdir(self._full(folder), folder_permissions.get(f"{folder}/", 0o777) | 0o700)
        full = self._full(path)
        draft = os.path.join(os.path.dirname(full), DRAFT)
        with suppress(FileNotFoundError):
            os.unlink(draft)
        try:
            if file.mode == SYMLINK:
                os.symlink(file.content, os.fsencode(draft))
            else:
                with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as out:
                    out.write(file.content)
                    os.fchmod(out.fileno(), file.permissions)
            if self.is_folder(path):
                for empty, _, _ in os.walk(full, topdown=False):
                    os.rmdir(empty)
            os.replace(draft, full)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(draft)

    def _full(self, path: str) -> str:
        return os.path.join(self._top, path)
