"""Giving our own files the permissions that `core.sharedRepository` gives git's."""

from __future__ import annotations

import os

from gitbeads.git.repo import Repo


def open_to_group(repo: Repo) -> None:
    """Git shows that a repository is shared by the mode of its folders, so no config is read."""
    try:
        shared = os.stat(os.path.join(repo.common_dir, "refs")).st_mode
    except OSError:
        return
    if shared & 0o2020 != 0o2020:  # set-group-id, and writable by the group
        return
    tops = {repo.state_dir, os.path.join(repo.git_dir, "beads"), repo.stealth_dir}
    for folder, _, names in (found for top in tops for found in os.walk(top)):
        # What was recorded of an agent is its user's alone.
        paths = [] if folder.endswith("/recordings") else [f"{folder}/{name}" for name in names]
        for path, bits in ((folder, 0o2077), *((path, 0o66) for path in paths)):
            try:
                if (mode := os.lstat(path).st_mode) & shared & bits != shared & bits:
                    os.chmod(path, mode | shared & bits)
            except OSError:  # another member's, who has seen to it
                pass
