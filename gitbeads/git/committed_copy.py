"""A temporary checkout of what is committed, in which a check finds what is installed."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gitbeads.git import process, spare_worktree, state, worktree
from gitbeads.git.ignored_files import IgnoredFiles
from gitbeads.git.lock import try_lock
from gitbeads.git.repo import Repo

#: Starts the name of the folder that a checkout lies in. That is locked while it is in use.
_PREFIX = "gitbeads-check-"
#: A folder with one of these is a project's source.
_OF_A_PROJECT = (".git", "Cargo.toml", "go.mod", "package.json", "pyproject.toml")
_NO_HOOKS = ("-c", "core.hooksPath=/dev/null")


@contextmanager
def make(repo: Repo, commit: str | None, checked_at: float) -> Iterator[tuple[str, list[str]]]:
    """Its folder, and the ignored files and folders that it lacks since they are built.

    The check has been run in the user's checkout, from `checked_at` on.
    """
    top = os.path.realpath(tempfile.mkdtemp(prefix=_PREFIX))
    outer = repo.enclosing()
    above = outer.cwd if outer else os.path.dirname(repo.cwd)
    steps = os.path.relpath(repo.cwd, above).split("/")
    os.makedirs(folder := os.path.join(top, *steps))
    with _locked(top):
        try:
            if commit:
                repo.git(*_NO_HOOKS, "worktree", "add", "--detach", folder, commit)
            _link_neighbours(above, top, steps)
            ignored = IgnoredFiles(repo, folder, checked_at)
            ignored.bring([repo, *_clone_submodules(repo, folder)])
            yield folder, ignored.left_out
        finally:
            _remove(repo, top, folder)


def remove_abandoned(repo: Repo) -> list[str]:
    """Those that a kill has left. Returns their folders."""
    removed = []
    for folder in state.worktree_folders(repo).values():
        for top in (str(one) for one in Path(folder).parents if one.name.startswith(_PREFIX)):
            with suppress(OSError), _locked(top) as is_ours:
                if is_ours:
                    _remove(repo, top, folder)
                    removed.append(folder)
    return removed


@contextmanager
def _locked(folder: str) -> Iterator[bool]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield try_lock(descriptor)
    finally:
        os.close(descriptor)


def _remove(repo: Repo, top: str, folder: str) -> None:
    spare_worktree.remove_folder(top)
    repo.try_git(*_NO_HOOKS, "worktree", "remove", "--force", "--force", folder)


def _link_neighbours(above: str, top: str, steps: list[str]) -> None:
    """A project may need `../library`, or the `node_modules` of a checkout that it lies in.

    Any other neighbour may be the user's build or environment, which the check would spoil.
    """
    for step in steps:
        with suppress(OSError):
            for name in set(os.listdir(above)) - {step}:
                marks = (os.path.join(above, name, mark) for mark in _OF_A_PROJECT)
                if name == "node_modules" or any(map(os.path.exists, marks)):
                    os.symlink(os.path.join(above, name), os.path.join(top, name))
        above, top = os.path.join(above, step), os.path.join(top, step)


def _clone_submodules(repo: Repo, copy: str) -> list[Repo]:
    """Those that are checked out, at any depth.

    They are no worktrees, as `git submodule update` in one would rewrite the user's config.
    """
    cloned = []
    for path in worktree.submodules(repo):
        if not os.path.exists(f"{repo.cwd}/{path}/.git"):
            continue
        inner, there = Repo.find(f"{repo.cwd}/{path}"), f"{copy}/{path}"
        clone = ("clone", "-c", "submodule.active=.", "--shared", "-n", "--", inner.cwd, there)
        check_out = ("-C", there, "checkout", "--no-recurse-submodules", "--detach")
        for step in (clone, (*check_out, inner.resolve("HEAD") or "HEAD")):
            if (done := process.run([*_NO_HOOKS, *step], copy)).returncode:
                raise process.failure(f"check out the submodule {path}", done.stderr)
        cloned += [inner, *_clone_submodules(inner, there)]
    return cloned
