"""A worktree of our own, in which commits are tested.

It lies outside the project, since tools look for their settings and packages in the folders above.
"""

from __future__ import annotations

import glob
import os
import stat
import tempfile
from contextlib import suppress

from gitbeads.errors import GitFailed
from gitbeads.git import state
from gitbeads.git.repo import Repo, read_text

#: Starts the name of its folder, and so of git's entry for it.
PREFIX = "gitbeads-land-"
_PLAIN = (
    *("-c", f"core.hooksPath={os.devnull}", "-c", "core.sparseCheckout=false"),
    *("-c", "core.fsmonitor=false", "-c", "submodule.recurse=false"),
)


class SpareWorktree:
    """It is made when it is first wanted. The caller holds `land.lock`."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._made: Repo | None = None

    def __enter__(self) -> SpareWorktree:
        remove_all(self._repo)
        return self

    def __exit__(self, *_: object) -> None:
        remove_all(self._repo)

    @property
    def checkout(self) -> Repo:
        """As `at` has left it."""
        assert self._made
        return self._made

    def at(self, commit: str) -> Repo:
        """With that commit checked out, and no other file: what an earlier one built could pass
        a check for it.
        """
        if self._made and os.path.isdir(f"{self._made.git_dir}/modules"):
            remove_all(self._repo)  # no clean reaches into a submodule
        elif made := self._made:
            # A check may have switched to a branch, which must not be moved.
            switched = made.try_git(*_PLAIN, "checkout", "-q", "--force", "--detach", commit)
            if not (switched.returncode or made.try_git(*_PLAIN, "clean", "-qffdx").returncode):
                return made
            remove_all(self._repo)
        folder = os.path.realpath(tempfile.mkdtemp(prefix=PREFIX))
        done = self._repo.try_git(*_PLAIN, "worktree", "add", "-q", "--detach", folder, commit)
        if done.returncode:
            self._made = None
            state.remove(folder)
            raise GitFailed(
                f"git could not check {commit[:12]} out: {' '.join(done.stderr.split())[:600]}",
                "Check its files' names and filters, and the room in TMPDIR.",
            )
        self._made = Repo.find(folder)
        return self._made


def remove_all(repo: Repo) -> None:
    """Also those that a kill has left, however far they were made."""
    for entry in glob.glob(os.path.join(glob.escape(repo.common_dir), "worktrees", PREFIX + "*")):
        link = os.path.join(entry, read_text(os.path.join(entry, "gitdir")).strip())
        folder = os.path.dirname(os.path.normpath(link))
        if link.endswith("/.git") and os.path.basename(folder) == os.path.basename(entry):
            remove_folder(folder)
        state.remove(entry)


def remove_folder(top: str) -> None:
    """Some tools make the folders of their caches read-only."""
    for folder, names, _ in os.walk(top):
        for path in (os.path.join(folder, name) for name in names):
            with suppress(OSError):
                if not os.path.islink(path):
                    os.chmod(path, stat.S_IRWXU)
    state.remove(top)
