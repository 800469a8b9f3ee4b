"""What the working tree has that its commits do not. Nothing here writes git's index."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from gitbeads.git.repo import Repo

_UNDER_WAY = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}


class Changed(NamedTuple):
    path: str
    #: `modified`, `added`, `deleted`, `conflict` or `untracked`.
    state: str


def changes(repo: Repo, only: Sequence[str] = (), *, each_file: bool = True) -> list[Changed]:
    """Tracked files first; or `only` some. Without `each_file`, a new folder is one entry."""
    options = ("--porcelain", "-z", "--no-renames", "--ignore-submodules")
    untracked = f"--untracked-files={'all' if each_file else 'normal'}"
    status = ("--no-optional-locks", "--literal-pathspecs", "status")
    done = repo.try_git(*status, *options, untracked, "--", *only, offline=True)
    return [Changed(entry[3:], _state(entry[:2])) for entry in done.stdout.split("\0") if entry]


def _state(code: str) -> str:
    if "U" in code or code in ("AA", "DD"):
        return "conflict"
    words = (("?", "untracked"), ("D", "deleted"), ("A", "added"))
    return next((word for letter, word in words if letter in code), "modified")


def operation(repo: Repo) -> str:
    """The rebase, merge or the like that is under way; else ""."""
    for name, what in _UNDER_WAY.items():
        is_ref = name in ("CHERRY_PICK_HEAD", "REVERT_HEAD")  # with reftable these are no files
        if repo.has_root_ref(name) if is_ref else os.path.exists(f"{repo.git_dir}/{name}"):
            return what
    return ""


def submodules(repo: Repo) -> list[str]:
    return _listed(repo, "--stage", "160000")


def changed_submodules(repo: Repo, paths: Sequence[str]) -> list[str]:
    status = ("--no-optional-locks", "--literal-pathspecs", "status", "--porcelain", "-z")
    listed = repo.git(*status, "--ignore-submodules=none", "--", *paths) if paths else ""
    return [entry[3:] for entry in listed.split("\0") if entry]


def unwatched(repo: Repo, submodule_paths: Sequence[str]) -> list[str]:
    """The files whose changes git was told to overlook; and loose ones in place of a submodule."""
    marked = _listed(repo, "-v", "h", "s", "S")
    found = [path for path in marked if os.path.lexists(f"{repo.cwd}/{path}")]
    return found + [f"{path}/{name}" for path in submodule_paths for name in loose_in(repo, path)]


def loose_in(repo: Repo, submodule: str) -> list[str]:
    """What is in the folder of a submodule that is not checked out. Git does not look there."""
    with suppress(OSError):
        if ".git" not in (names := os.listdir(f"{repo.cwd}/{submodule}")):
            return names
    return []


def _listed(repo: Repo, option: str, *starts: str) -> list[str]:
    """The tracked files whose line in that form of `ls-files` begins so."""
    entries = repo.git("ls-files", "-z", option).split("\0")
    gap = "\t" if option == "--stage" else " "
    return [entry.partition(gap)[2] for entry in entries if entry.startswith(starts)]


def renames(repo: Repo, old: str, *new: str) -> dict[str, str]:
    """The new path of each file that was renamed since a commit: by another, or on the disk."""
    options = ("-z", "-M", "--name-status", "--diff-filter=R")
    command = ("diff-tree", "-r") if new else ("--no-optional-locks", "diff-index")
    words = repo.try_git(*command, *options, old, *new, "--", offline=True).stdout.split("\0")
    return dict(zip(words[1::3], words[2::3], strict=False))
