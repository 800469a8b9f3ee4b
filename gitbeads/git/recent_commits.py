"""The latest commits of a line of work."""

from collections.abc import Sequence

from gitbeads.git import log
from gitbeads.git.repo import Repo


def beyond(repo: Repo, head: str, others: Sequence[str], most: int) -> list[log.Logged]:
    """Those that none of the `others` has, newest first."""
    return _listed(repo, head, most, [f"^{tip}" for tip in others])


def since(repo: Repo, head: str, seconds: int, most: int) -> list[log.Logged]:
    """Those made since that time, newest first."""
    return _listed(repo, head, most, [f"--since=@{seconds} +0000"])


def _listed(repo: Repo, head: str, most: int, span: list[str]) -> list[log.Logged]:
    return log.commits(repo, "--no-merges", "--first-parent", f"-{most}", head, *span)
