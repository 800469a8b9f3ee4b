"""Bringing what git ignores into a temporary checkout, where it counts as installed.

What is small is copied, so that a build there leaves the user's own alone. The rest is linked
entry by entry, since neither git nor `rm -r` takes a link for the folder that it names.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress

from gitbeads.git import process, worktree
from gitbeads.git.file_trees import folders_above
from gitbeads.git.repo import Repo, modified_at

#: The most that is copied of one ignored file or folder.
_MOST_FILES = 5000
_MOST_BYTES = 100 * 2**20
_VENV_MARK = "pyvenv.cfg"
#: The folders of `node_modules` that may hold links to the project's own packages.
_OF_NPM = ("@", ".bin")


class IgnoredFiles:
    def __init__(self, repo: Repo, copy: str, checked_at: float) -> None:
        self._top = os.path.realpath(repo.cwd)
        self._copy = copy
        self._checked_at = checked_at
        #: By its name without the extension, when a file that no commit has was last changed.
        self._untracked: dict[str, float] = {}
        for path, state in worktree.changes(repo):
            if state in ("untracked", "added"):
                stem, at = os.path.splitext(os.path.basename(path))[0], modified_at(self._own(path))
                self._untracked[stem] = min(at, self._untracked.get(stem, at))
        self.left_out: list[str] = []

    def bring(self, repo: Repo) -> None:
        """What a repository ignores: the user's, or a submodule of that."""
        inside = os.path.relpath(os.path.realpath(repo.cwd), self._top)
        listed = _listed(repo, os.path.join(self._copy, inside))
        for path in self._whole([os.path.normpath(f"{inside}/{path}") for path in listed]):
            if modified_at(self._own(f"{path}/{_VENV_MARK}")) >= self._checked_at:
                continue  # the check makes it, and cannot do so over links
            files = [*self._files(path)]
            built = [file for file in files if self._is_built_from_untracked(file)]
            self.left_out += built
            opened = {path, *(folder for file in built for folder in folders_above(file))}
            with suppress(OSError):
                os.makedirs(os.path.dirname(f"{self._copy}/{path}"), exist_ok=True)
            self._place(path, set(built), opened, copies=self._is_small(files))

    def _own(self, path: str) -> str:
        return f"{self._top}/{path}"

    def _whole(self, paths: list[str]) -> list[str]:
        """Git lists a virtual environment that has its own `.gitignore` entry by entry."""
        venvs = {os.path.dirname(path) for path in paths if path.endswith(f"/{_VENV_MARK}")}
        return [*venvs, *(path for path in paths if os.path.dirname(path) not in venvs)]

    def _is_folder(self, path: str) -> bool:
        return os.path.isdir(self._own(path)) and not os.path.islink(self._own(path))

    def _holds_packages(self, path: str) -> bool:
        name = os.path.basename(path)
        return name == "node_modules" or any(
            os.path.exists(self._own(f"{path}/{mark}")) for mark in (_VENV_MARK, "conda-meta")
        )

    def _files(self, path: str) -> Iterator[str]:
        """Those at or under a path, less installed packages, which others wrote."""
        if not self._is_folder(path):
            yield path
        elif not self._holds_packages(path):
            with suppress(OSError), os.scandir(self._own(path)) as entries:
                for entry in entries:
                    inner = f"{path}/{entry.name}"
                    yield from self._files(inner) if entry.is_dir() else [inner]

    def _is_built_from_untracked(self, path: str) -> bool:
        """As `new.o` is from `new.c`: it bears that file's name, and was written after it."""
        words = os.path.basename(path).split(".")
        stems = (".".join(words[:n]) for n in range(1, len(words) + 1))
        sources = [self._untracked[stem] for stem in stems if stem in self._untracked]
        with suppress(OSError):
            # A copy may keep its source's time of change, but not this one.
            return bool(words[0] and sources) and os.lstat(self._own(path)).st_ctime >= min(sources)
        return False

    def _is_small(self, files: list[str]) -> bool:
        with suppress(OSError):
            sizes = (os.lstat(self._own(file)).st_size for file in files)
            return len(files) <= _MOST_FILES and sum(sizes) <= _MOST_BYTES
        return False

    def _place(self, path: str, built: set[str], opened: set[str], *, copies: bool) -> None:
        """The folders in `opened` are real ones even where nothing is copied."""
        own, new, name = self._own(path), f"{self._copy}/{path}", os.path.basename(path)
        if path in built or os.path.lexists(new):
            return
        with suppress(OSError):
            if os.path.islink(own):
                os.symlink(self._target(own), new)
            elif os.path.isdir(own) and (copies or path in opened or name.startswith(_OF_NPM)):
                os.mkdir(new)
                copies = copies and not self._holds_packages(path)
                for entry in os.listdir(own):
                    self._place(f"{path}/{entry}", built, opened, copies=copies)
            elif os.path.isfile(own) and (copies or name.startswith(".")):  # such as `.gitignore`
                shutil.copy2(own, new)
            else:
                os.symlink(own, new)

    def _target(self, link: str) -> str:
        """One into the user's checkout, as npm makes for a workspace, leads into the copy."""
        target = os.path.realpath(link)
        is_inside = f"{target}/".startswith(f"{self._top}/")
        return self._copy + target.removeprefix(self._top) if is_inside else target


def _listed(repo: Repo, copy: str) -> list[str]:
    """What git ignores, less what only an uncommitted `.gitignore` hides."""
    listed = repo.git(
        "--no-optional-locks", "status", "--porcelain", "-z", "--ignored=matching", "-unormal"
    )
    entries = [(entry[:2], entry[3:]) for entry in listed.split("\0")]
    ignored = [path for state, path in entries if state == "!!"]
    if any(path.endswith(".gitignore") for state, path in entries if state != "!!"):
        asked = os.fsencode("\0".join(ignored))
        kept = process.run(["check-ignore", "-z", "--stdin"], copy, stdin=asked).stdout.split("\0")
        # A virtual environment, for one, has a `.gitignore` that hides all of it.
        whole = tuple(
            path.removesuffix(".gitignore") for path in ignored if path.endswith("/.gitignore")
        )
        ignored = [path for path in ignored if path in kept or path.startswith(whole)]
    return [path.rstrip("/") for path in ignored]
