"""Where to go on from, when the worktree that a process began in has been moved or removed."""

from __future__ import annotations

import os

from gitbeads.errors import NotARepository
from gitbeads.git.repo import Repo, read_text


def successor(repo: Repo) -> Repo:
    """That worktree in its new place; or else the repository, with no working tree.

    The files of another checkout are somebody else's, so no check or snapshot may go by them.
    """
    is_linked = repo.git_dir != repo.common_dir
    if not (is_linked and os.path.isfile(os.path.join(repo.common_dir, "HEAD"))):
        raise NotARepository(
            f"the repository {repo.cwd} has been moved or removed",
            "Start again where it now is, or in another clone.",
        )
    link = read_text(os.path.join(repo.git_dir, "gitdir")).rstrip("\n")
    if link and os.path.isfile(link := os.path.join(repo.git_dir, link)):
        return Repo(repo.git_dir, os.path.dirname(os.path.normpath(link)))
    clone = Repo(repo.common_dir, None)
    clone.cwd = repo.common_dir.removesuffix("/.git")  # a remote's path may start from there
    return clone
