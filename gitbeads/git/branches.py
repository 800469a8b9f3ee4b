"""Asking git about the branches of the code."""

from __future__ import annotations

from gitbeads.git.repo import Repo


def any_contains(repo: Repo, commit: str) -> bool:
    """Whether a local or remote-tracking branch has a commit. None has one that is unknown."""
    return bool(repo.try_git("branch", "--all", "--contains", commit).stdout)
