"""What the working tree has that its commits do not. Nothing here writes git's index."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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


def changes(repo: Repo, *, each_file: bool = True) -> list[Changed]:
    """Tracked files first. Without `each_file`, a new folder is one entry."""
    options = ("--porcelain", "-z", "--no-renames", "--ignore-submodules")
    untracked = f"--untracked-files={'all' if each_file else 'normal'}"
    done = repo.try_git("--no-optional-locks", "status", *options, untracked, offline=True)
    return [Changed(entry[3:], _state(entry[:2])) for entry in done.stdout.split("\0") if entry]


def _state(code: str) -> str:
    if "U" in code or code in ("AA", "DD"):
        return "conflict"
    words = (("?", "untracked"), ("D", "deleted"), ("A", "added"))
    return next((word for letter, word in words if letter in code), "modified")


def operation(repo: Repo) -> str:
    """The rebase, merge or the like that is under way; else ""."""
    found = (what for name, what in _UNDER_WAY.items() if os.path.exists(f"{repo.git_dir}/{name}"))
    return next(found, "")


@contextmanager
def committed_copy(repo: Repo, commit: str | None) -> Iterator[str]:
    """A folder with a commit checked out, and links to the submodules and to what git ignores.

    Those are taken for what is installed, and not for the work.
    """
    import tempfile

    with tempfile.TemporaryDirectory() as top:
        os.mkdir(folder := os.path.join(os.path.realpath(top), os.path.basename(repo.cwd)))
        quiet = ("-c", "core.hooksPath=/dev/null", "worktree")
        try:
            if commit:
                repo.git(*quiet, "add", "--detach", folder, commit)
            ignored = repo.git(
                "--no-optional-locks",
                "status",
                "--porcelain",
                "-z",
                "--ignored=matching",
                "-unormal",
            )
            linked = [entry[3:] for entry in ignored.split("\0") if entry.startswith("!! ")]
            staged = repo.git("ls-files", "--stage", "-z").split("\0")
            linked += [entry.partition("\t")[2] for entry in staged if entry.startswith("160000")]
            for path in (path.rstrip("/") for path in linked):
                with suppress(OSError):
                    os.rmdir(f"{folder}/{path}")
                with suppress(OSError):  # it is in a folder that is not committed
                    os.symlink(f"{repo.cwd}/{path}", f"{folder}/{path}")
            yield folder
        finally:
            repo.try_git(*quiet, "remove", "--force", "--force", folder)


def committed_files(repo: Repo, commit: str, paths: list[str]) -> dict[str, tuple[str, str]]:
    """The mode and the blob of each of these files that a commit has."""
    found = {}
    for start in range(0, len(paths), 500):
        listing = ("--literal-pathspecs", "ls-tree", "-z", "--full-tree", commit, "--")
        for entry in repo.try_git(*listing, *paths[start : start + 500]).stdout.split("\0")[:-1]:
            about, _, path = entry.partition("\t")
            mode, kind, blob = about.split()
            if kind == "blob":
                found[path] = mode, blob
    return found
