"""Bringing what git ignores into a temporary checkout, where it counts as installed.

What fits is copied. Of the rest, a build is left out, since one that went through links would spoil
the user's own. Packages and data are linked entry by entry, as neither git nor `rm -r` takes a link
for the folder that it names.
"""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gitbeads.git import process, state, worktree
from gitbeads.git.repo import Repo, modified_at
from gitbeads.model import limits

#: The most that is copied in all.
_MOST_FILES = 5000
_MOST_BYTES = 100 * limits.MIB
_VENV_MARK = "pyvenv.cfg"
#: The folders of `node_modules` that may hold links to the project's own packages.
_OF_NPM = ("@", ".bin")
_BUILD_FOLDERS = {"build", "_build", "dist", "out", "target"}
#: A build with one of these files names the sources by their full paths.
_CONFIGURED_MARKS = {"CMakeCache.txt", "build.ninja", "config.status"}
_BUILD_MARKS = {"CACHEDIR.TAG", *_CONFIGURED_MARKS}
#: What compilers put in place of a source's extension.
_COMPILED = ("", ".o", ".obj", ".so", ".class", ".beam", ".js", ".mjs", ".cjs", ".d.ts", ".css")


class IgnoredFiles:
    def __init__(self, repo: Repo, copy: str, checked_at: float) -> None:
        self._top = os.path.realpath(repo.cwd)
        self._copy = copy
        self._checked_at = checked_at
        self._files_left, self._bytes_left = _MOST_FILES, _MOST_BYTES
        #: Others' work, which may lie in an ignored folder.
        self._worktrees = set(map(os.path.realpath, state.worktree_folders(repo).values()))
        #: Each name that a product of an untracked file may have, and when that file was changed.
        self._products: dict[str, float] = {}
        for path, how in worktree.changes(repo):
            name = os.path.basename(path)
            if how in ("untracked", "added") and not name.startswith("."):
                stem, at = os.path.splitext(name)[0], modified_at(self._own(path))
                for product in (name, f"{name}.o", *(stem + ending for ending in _COMPILED)):
                    self._products[product] = min(at, self._products.get(product, at))
        self._configured: tuple[str, ...] = ()
        self.left_out: list[str] = []

    def bring(self, repos: list[Repo]) -> None:
        """What the user's repository and its submodules ignore."""
        paths = _whole([path for repo in repos for path in self._ignored_by(repo)])
        found = {path: [*self._files(path)] for path in paths if not self._is_made_by_check(path)}
        self._configured = tuple(
            os.path.dirname(self._own(file)) + "/"
            for files in found.values()
            for file in files
            if os.path.basename(file) in _CONFIGURED_MARKS
        )
        for path, files in sorted(found.items(), key=lambda item: len(item[1])):
            new = f"{self._copy}/{path}"
            if os.path.realpath(new) != new:  # the commit has a link there, which may lead anywhere
                continue
            built = [file for file in files if self._is_built_from_untracked(file)]
            copies = self._take_room_for(files)
            if not copies and (built or self._is_build(path, files)):
                self.left_out.append(path)
                continue
            self.left_out += built
            with suppress(OSError):
                os.makedirs(os.path.dirname(new), exist_ok=True)
            self._place(path, set(built), copies=copies, is_top=True)

    def _own(self, path: str) -> str:
        return f"{self._top}/{path}"

    def _ignored_by(self, repo: Repo) -> list[str]:
        inside = os.path.relpath(os.path.realpath(repo.cwd), self._top)
        listed = _listed(repo, os.path.join(self._copy, inside))
        return [os.path.normpath(f"{inside}/{path}") for path in listed]

    def _is_made_by_check(self, path: str) -> bool:
        """A virtual environment cannot be made over links."""
        return modified_at(self._own(f"{path}/{_VENV_MARK}")) >= self._checked_at

    def _holds_packages(self, path: str) -> bool:
        return os.path.basename(path) == "node_modules" or any(
            os.path.exists(self._own(f"{path}/{mark}")) for mark in (_VENV_MARK, "conda-meta")
        )

    def _files(self, path: str) -> Iterator[str]:
        """Those at or under a path, less installed packages and other worktrees."""
        own = self._own(path)
        if os.path.islink(own) or not os.path.isdir(own):
            yield path
        elif not (self._holds_packages(path) or own in self._worktrees):
            with suppress(OSError), os.scandir(own) as entries:
                for entry in entries:
                    inner = f"{path}/{entry.name}"
                    yield from self._files(inner) if entry.is_dir() else [inner]

    def _is_built_from_untracked(self, path: str) -> bool:
        """As `new.o` is from `new.c`: it bears that file's name, and was written after it."""
        if (source_changed_at := self._products.get(os.path.basename(path))) is not None:
            with suppress(OSError):  # a copy may keep its source's mtime, but not its ctime
                return os.lstat(self._own(path)).st_ctime >= source_changed_at
        return False

    def _is_build(self, path: str, files: list[str]) -> bool:
        """By its name, by a tool's mark in it, or since the check writes to it."""
        return (
            os.path.basename(path) in _BUILD_FOLDERS
            or any(os.path.basename(file) in _BUILD_MARKS for file in files)
            or any(
                modified_at(self._own(file)) >= self._checked_at
                for file in files
                if not file.endswith(".pyc")
            )
        )

    def _take_room_for(self, files: list[str]) -> bool:
        """Whether those can be copied too."""
        if len(files) > self._files_left:
            return False
        size = 0
        for file in files:
            with suppress(OSError):
                size += os.lstat(self._own(file)).st_size
        if size > self._bytes_left:
            return False
        self._files_left -= len(files)
        self._bytes_left -= size
        return True

    def _place(self, path: str, built: set[str], *, copies: bool, is_top: bool = False) -> None:
        own, new, name = self._own(path), f"{self._copy}/{path}", os.path.basename(path)
        if path in built or own in self._worktrees or os.path.lexists(new):
            return
        with suppress(OSError):
            if os.path.islink(own):
                os.symlink(self._target(own), new)
            elif os.path.isdir(own) and (copies or is_top or name.startswith(_OF_NPM)):
                os.mkdir(new)
                copies = copies and not self._holds_packages(path)
                for entry in os.listdir(own):
                    self._place(f"{path}/{entry}", built, copies=copies)
            elif os.path.isfile(own) and (copies or name.startswith(".")):  # such as `.gitignore`
                self._copy_file(own, new)
            else:
                os.symlink(own, new)

    def _target(self, link: str) -> str:
        """One into the user's checkout, as npm makes for a workspace, leads into the copy."""
        target = os.path.realpath(link)
        is_inside = f"{target}/".startswith(f"{self._top}/")
        return self._copy + target.removeprefix(self._top) if is_inside else target

    def _copy_file(self, own: str, new: str) -> None:
        """A configured build is pointed at the copy, or it would build the user's files."""
        shutil.copyfile(own, new)
        if own.startswith(self._configured) and b"\0" not in (text := Path(new).read_bytes()):
            # The whole path, which may follow an option as in `-I/app`.
            top = rb"(?:(?<![\w./-])|(?<=-[A-Z]))%b(?![\w.-])" % re.escape(os.fsencode(self._top))
            Path(new).write_bytes(re.sub(top, lambda _: os.fsencode(self._copy), text))
        shutil.copystat(own, new)


def _whole(paths: list[str]) -> list[str]:
    """Git lists a folder whose own `.gitignore` hides all of it entry by entry."""
    marks = (f"/{mark}" for mark in (_VENV_MARK, *_BUILD_MARKS))
    marked = {os.path.dirname(path) for mark in marks for path in paths if path.endswith(mark)}
    hidden = {path.removesuffix("/.gitignore") for path in paths} & marked
    return [*hidden, *(path for path in paths if os.path.dirname(path) not in hidden)]


def _listed(repo: Repo, copy: str) -> list[str]:
    """What git ignores, less what only an uncommitted `.gitignore` hides."""
    listed = repo.git(
        "--no-optional-locks", "status", "--porcelain", "-z", "--ignored=matching", "-unormal"
    )
    entries = [(entry[:2], entry[3:]) for entry in listed.split("\0")]
    ignored = [path for code, path in entries if code == "!!"]
    if any(path.endswith(".gitignore") for code, path in entries if code != "!!"):
        asked = os.fsencode("\0".join(ignored))
        kept = process.run(["check-ignore", "-z", "--stdin"], copy, stdin=asked).stdout.split("\0")
        # A virtual environment, for one, has a `.gitignore` that hides all of it.
        whole = tuple(
            path.removesuffix(".gitignore") for path in ignored if path.endswith("/.gitignore")
        )
        ignored = [path for path in ignored if path in kept or path.startswith(whole)]
    return [path.rstrip("/") for path in ignored]
