"""Giving our own files the permissions that the table and `core.sharedRepository` call for."""

from __future__ import annotations

import os
import stat

from gitbeads.git import state
from gitbeads.git.repo import Repo

_GROUP_FOLDER = stat.S_ISGID | stat.S_IRWXG


def _repository_mode(repo: Repo) -> int:
    """Git shows who shares a repository by the mode of its folders, so no config is read."""
    for folder in ("refs/beads", "refs"):  # the setting may be later than the repository
        try:
            return os.stat(os.path.join(repo.common_dir, folder)).st_mode
        except OSError:
            pass
    return 0o755


def _is_shared(mode: int) -> bool:
    return bool(mode & stat.S_ISGID and mode & stat.S_IWGRP)


def follow_repository(repo: Repo) -> None:
    """Give what this user has just made to those who can use our refs, and to nobody else."""
    mode = _repository_mode(repo)
    if barred := (0 if mode & stat.S_IXGRP else 0o70) | (0 if mode & stat.S_IXOTH else 0o7):
        try:
            if (own := os.stat(repo.state_dir).st_mode) & barred:
                os.chmod(repo.state_dir, own & ~barred)
        except OSError:  # there is none yet, or it is another member's
            pass
    if not _is_shared(mode):
        return
    for folder in {repo.state_dir, os.path.join(repo.git_dir, "beads")}:
        _add(folder, mode & 0o2077)
    for entry in state.TABLE:
        for top in entry.existing(repo):
            if entry.readers == state.PRIVATE:
                # Each member keeps private files of their own in such a folder.
                _add(top, mode & _GROUP_FOLDER if entry.place == state.CLONE else 0)
            elif not os.path.isdir(top):
                _add(top, mode & 0o66)
            else:
                for folder, _, names in os.walk(top):
                    _add(folder, mode & 0o2077)
                    for name in names:
                        _add(os.path.join(folder, name), mode & 0o66)


def _add(path: str, bits: int) -> None:
    try:
        if (mode := os.lstat(path).st_mode) & bits != bits:
            os.chmod(path, mode | bits)
    except OSError:  # another member's, who has seen to it
        pass


def too_open(repo: Repo) -> dict[str, int]:
    """This user's private files that others can read, each with the mode that it should have."""
    import glob

    is_shared = _is_shared(_repository_mode(repo))
    allowed: dict[str, int] = {}
    for entry in state.TABLE:
        for top in entry.existing(repo) if entry.readers == state.PRIVATE else ():
            if is_shared and entry.place == state.CLONE and os.path.isdir(top):
                allowed[top] = stat.S_IRWXU | _GROUP_FOLDER
                allowed |= dict.fromkeys(glob.glob(f"{glob.escape(top)}/*"), stat.S_IRWXU)
            else:
                allowed[top] = stat.S_IRWXU
    found = {}
    for path, bits in allowed.items():
        try:
            status = os.lstat(path)
        except OSError:
            continue
        if status.st_uid == os.geteuid() and status.st_mode & 0o77 & ~bits:
            found[path] = status.st_mode & bits
    return found


def close(modes: dict[str, int]) -> None:
    for path, mode in modes.items():
        os.chmod(path, mode)


def open_private(path: str, flags: int) -> int:
    """An `opener` for a file in a private folder."""
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    return os.open(path, flags, 0o600)
