"""Telling cheaply whether bd's JSONL file, or the store, has changed since the two were in step.

Every operation asks, so this module imports nothing heavy.
"""

from __future__ import annotations

import os

from gitbeads.engine.workspace import Workspace
from gitbeads.git import state
from gitbeads.git.repo import Repo, read_text
from gitbeads.model import quickjson

#: Ends the stamp of a file that was imported, but not written to since.
BEHIND = "\0behind"


def was_private(repo: Repo) -> bool:
    """Whether this clone kept bd's issues out of the project, as `bd init --stealth` does."""
    excluded = read_text(os.path.join(repo.common_dir, "info", "exclude")).split()
    return ".beads/" in excluded and os.path.isdir(os.path.join(repo.cwd, ".beads"))


def stamp_path(repo: Repo) -> str:
    """Each worktree has a file of its own to keep in step."""
    return state.BD_IN_STEP.path(repo)


def stamp_of(space: Workspace, path: str) -> str:
    return "\0".join((path, signature(path), commits_mark(space)))


def commits_mark(space: Workspace) -> str:
    """Changes when a ref of ours gets a new commit, but not with the branch that is checked out."""
    return " ".join(sorted(set(space.tips().values())))


def is_taken(repo: Repo, path: str) -> bool:
    """Whether this is the file that is kept in step, and all of it is in the store."""
    return read_text(stamp_path(repo)).split("\0")[:2] == [path, signature(path)]


def signature(path: str) -> str:
    """Changes when the file does."""
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return quickjson.dumps([status.st_ino, status.st_size, status.st_mtime_ns])


def is_out_of_step(space: Workspace) -> bool:
    """Whether either side has moved. With the setting off, this is one failed `open`."""
    stamp = read_text(stamp_path(space.repo)).removesuffix(BEHIND)
    return bool(stamp) and stamp != stamp_of(space, stamp.split("\0")[0])
