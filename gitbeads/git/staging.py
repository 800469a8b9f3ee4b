"""Reading and changing a working tree's index."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from gitbeads.errors import Busy
from gitbeads.git import process
from gitbeads.git.file_trees import Entry, Files, blob_id
from gitbeads.git.repo import Repo

#: A path's entries by git's numbers: 0 is what is staged, and 1 to 3 are the sides of a conflict.
Stages = dict[int, Entry]
_OURS = 2


class Index(NamedTuple):
    #: Of a file in conflict, this has our side.
    files: Files
    #: The sides of each conflict.
    unmerged: dict[str, list[Entry]]
    #: The files that git does not expect on disk, as in a sparse checkout.
    skipped: set[str]
    #: Those, and all others whose changes git was told not to look for.
    unwatched: set[str]


def read(repo: Repo) -> Index:
    index = Index({}, {}, set(), set())
    for line in repo.git("ls-files", "-z", "--stage", "-v").split("\0")[:-1]:
        about, _, path = line.partition("\t")
        tag, mode, oid, stage = about.split()
        if int(stage) in (0, _OURS):
            index.files[path] = Entry(mode, oid)
        if int(stage):
            index.unmerged.setdefault(path, []).append(Entry(mode, oid))
        if tag.upper() == "S":
            index.skipped.add(path)
        if tag == "S" or tag.islower():
            index.unwatched.add(path)
    return index


def reapply_sparse_checkout(repo: Repo) -> None:
    if repo.enabled("core.sparsecheckout"):
        repo.try_git("sparse-checkout", "reapply")


def require_unlocked(repo: Repo) -> None:
    if os.path.exists(lock := os.path.join(repo.git_dir, "index.lock")):
        raise Busy(
            "another git command is changing the index",
            f"Let it finish. If none is running, remove {lock}.",
        )


def add_blob(repo: Repo, content: bytes, *, private: bool) -> None:
    """Give the project a content that its index is to name."""
    oid = blob_id(repo, content)
    if repo.try_git("cat-file", "-e", oid, offline=True).returncode:
        repo.git("hash-object", "-w", "--no-filters", "--stdin", stdin=content)
        if private:
            with suppress(OSError):
                os.chmod(os.path.join(repo.common_dir, "objects", oid[:2], oid[2:]), 0o400)


def replace(repo: Repo, entries: Mapping[str, Stages]) -> None:
    """Give each path exactly these entries, all at once."""
    if not entries:
        return
    nothing = "0" * len(blob_id(repo, b""))
    lines = [f"0 {nothing}\t{path}\0" for path in entries]
    for path, stages in entries.items():
        lines += [f"{mode} {oid} {stage}\t{path}\0" for stage, (mode, oid) in stages.items()]
    command = ("-c", f"core.hooksPath={os.devnull}", "update-index", "-z", "--index-info")
    # In a session of its own git outlives a signal to us, and so leaves no lock on the index.
    with process.start(
        repo.arguments(*command),
        repo.cwd,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as child:
        _, errors = child.communicate(os.fsencode("".join(lines)))
    if child.returncode:
        raise process.failure("change the index", errors.decode(errors="replace"))
