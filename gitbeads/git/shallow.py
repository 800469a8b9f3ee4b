"""What a shallow clone cannot know."""

from __future__ import annotations

from collections.abc import Iterable

from gitbeads.errors import PartialHistory
from gitbeads.git import revisions
from gitbeads.git.repo import Repo


def require_whole(repo: Repo, commits: Iterable[str], what: str) -> None:
    """Refuse if the history is cut off at one of these commits, which stands for all before it."""
    edge = set(repo.shallow_commits().split()).intersection(commits)
    if any("\nparent " in repo.git("cat-file", "commit", sha).partition("\n\n")[0] for sha in edge):
        raise PartialHistory(
            f"this clone is shallow, so it cannot tell {what}",
            "Run `git fetch --unshallow`. In GitHub Actions, check out with `fetch-depth: 0`.",
        )


def require_all_of(repo: Repo, tips: Iterable[str], what: str) -> None:
    """`require_whole`, for all the history of these commits."""
    if repo.shallow_commits():
        require_whole(repo, revisions.listed(repo, "--max-parents=0", *tips), what)
