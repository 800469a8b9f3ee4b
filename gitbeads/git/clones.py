"""Making a repository, and managing its worktrees, remotes and hooks."""

from __future__ import annotations

import os
from collections.abc import Sequence

from gitbeads.errors import GitFailed
from gitbeads.git import process
from gitbeads.git.addresses import redact
from gitbeads.git.repo import Repo

_LOCAL_FETCH = (
    *("-c", "protocol.file.allow=always", "fetch", "--quiet", "--no-tags"),
    *("--no-write-fetch-head", "--no-recurse-submodules", "--update-shallow"),
)


def init(folder: str) -> None:
    if (done := process.run(["init", "-q"], folder)).returncode:
        raise process.failure("make a repository", done.stderr)


def copy_refs(repo: Repo, source: str, refspecs: Sequence[str]) -> None:
    """Fetch from a repository on this disk."""
    repo.git(*_LOCAL_FETCH, "--", source, *refspecs)


def worktrees(repo: Repo) -> list[tuple[str, str]]:
    """The path and the branch of each, the main one first. A detached HEAD has the branch ""."""
    found = []
    for entry in repo.git("worktree", "list", "--porcelain", "-z").split("\0\0")[:-1]:
        facts = dict(line.partition(" ")[::2] for line in entry.split("\0"))
        found.append((facts["worktree"], facts.get("branch", "").removeprefix("refs/heads/")))
    return found


def add_worktree(repo: Repo, path: str, branch: str) -> None:
    """The branch is made if there is none of that name."""
    if repo.ref(f"refs/heads/{branch}"):
        _change(repo, "worktree", "add", "-q", "--", path, branch)
    else:
        _change(repo, "worktree", "add", "-q", "-b", branch, "--", path)


def remove_worktree(repo: Repo, path: str, *, force: bool) -> None:
    options = ["--force"] if force else []
    _change(repo, "worktree", "remove", *options, "--", path)


def add_remote(repo: Repo, name: str, url: str) -> None:
    _change(repo, "remote", "add", "--", name, url)
    repo.forget_config()


def hooks_folder(repo: Repo) -> str:
    return os.path.realpath(repo.git("rev-parse", "--path-format=absolute", "--git-path", "hooks"))


def hooks_folders_elsewhere(repo: Repo) -> dict[str, str]:
    """By the path of each other worktree: a relative `core.hooksPath` gives each its own folder."""
    name = repo.setting("core.hookspath")
    if not name or name.startswith(("/", "~")):
        return {}
    here = os.path.realpath(repo.cwd)
    tops = [os.path.realpath(top) for top, _ in worktrees(repo) if os.path.isdir(top)]
    return {top: os.path.realpath(os.path.join(top, name)) for top in tops if top != here}


def is_ignored(worktree: str, path: str) -> bool:
    return process.run(["check-ignore", "-q", "--", path], worktree).returncode == 0


def forget_moves(repo: Repo, refs: Sequence[str]) -> None:
    """Empty the reflogs of these refs, which would keep their old commits."""
    for ref in refs if repo.setting("core.logallrefupdates") == "always" else ():
        repo.try_git("reflog", "expire", "--expire=all", "--", ref)


def prune(repo: Repo) -> None:
    """Delete every object that no ref holds. Only for a repository of our own."""
    repo.git("gc", "--quiet", "--prune=now")


def _change(repo: Repo, *words: str) -> None:
    if (done := repo.try_git(*words)).returncode:
        said = redact(done.stderr.strip().removeprefix("fatal: "))
        raise GitFailed(f"git refused: {said}", "Nothing was changed.")
