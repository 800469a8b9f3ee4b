"""A temporary checkout of what is committed, in which a check finds what is installed."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from gitbeads.git import process, worktree
from gitbeads.git.ignored_files import IgnoredFiles
from gitbeads.git.repo import Repo

_NO_HOOKS = ("-c", "core.hooksPath=/dev/null")


@contextmanager
def make(repo: Repo, commit: str | None, checked_at: float) -> Iterator[tuple[str, list[str]]]:
    """Its folder, and the ignored files that it lacks since they stem from untracked ones.

    The check has been run in the user's checkout, from `checked_at` on.
    """
    with tempfile.TemporaryDirectory() as top:
        os.mkdir(folder := os.path.join(os.path.realpath(top), os.path.basename(repo.cwd)))
        try:
            if commit:
                repo.git(*_NO_HOOKS, "worktree", "add", "--detach", folder, commit)
            ignored = IgnoredFiles(repo, folder, checked_at)
            for one in (repo, *_clone_submodules(repo, folder)):
                ignored.bring(one)
            yield folder, ignored.left_out
        finally:
            repo.try_git(*_NO_HOOKS, "worktree", "remove", "--force", "--force", folder)


def _clone_submodules(repo: Repo, copy: str) -> list[Repo]:
    """Those that are checked out, at any depth.

    They are no worktrees, as `git submodule update` in one would rewrite the user's config.
    """
    cloned = []
    for path in worktree.submodules(repo):
        if not os.path.exists(f"{repo.cwd}/{path}/.git"):
            continue
        inner, there = Repo.find(f"{repo.cwd}/{path}"), f"{copy}/{path}"
        clone = ("clone", "--shared", "--no-checkout", "--", inner.cwd, there)
        check_out = ("-C", there, "checkout", "--detach", inner.resolve("HEAD") or "HEAD")
        for step in (clone, check_out):
            if (done := process.run([*_NO_HOOKS, *step], copy)).returncode:
                raise process.failure(f"check out the submodule {path}", done.stderr)
        cloned += [inner, *_clone_submodules(inner, there)]
    return cloned
