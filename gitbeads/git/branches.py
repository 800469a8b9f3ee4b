"""The branches of the code."""

from __future__ import annotations

import os
from collections.abc import Collection

from gitbeads.git import state
from gitbeads.git.repo import Repo
from gitbeads.model.text import some

_FAST_FORWARD = (
    *("-c", f"core.hooksPath={os.devnull}", "-c", "maintenance.auto=false", "merge", "--quiet"),
    *("--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore"),
    "--no-verify-signatures",
)


def any_contains(repo: Repo, commit: str) -> bool:
    """Whether a local or remote-tracking branch has a commit. None has one that is unknown."""
    return bool(repo.try_git("branch", "--all", "--contains", commit).stdout)


def set_remote_head(repo: Repo, remote: str, branch: str) -> None:
    folder = f"refs/remotes/{remote}/"
    repo.git("symbolic-ref", f"{folder}HEAD", folder + branch)


def checkouts(repo: Repo) -> list[Repo]:
    """Every worktree of the clone that is on the disk. It reads only files."""
    tops = state.worktree_folders(repo).items()
    return [Repo(folder, top) for folder, top in tops if os.path.exists(f"{top}/.git")]


def in_the_way(repo: Repo, branch: str, files: Collection[str] = ()) -> str:
    """What keeps a checkout of a branch from taking a commit that changes these files; or ""."""
    from gitbeads.git import worktree

    for checkout in (one for one in checkouts(repo) if one.branch() == branch):
        if under_way := worktree.operation(checkout):
            return f"a {under_way} is under way in {checkout.cwd}"
        if both := _uncommitted(checkout, files) if files else []:
            return f"it is checked out in {checkout.cwd}, with uncommitted changes to {some(both)}"
    return ""


def _uncommitted(checkout: Repo, files: Collection[str]) -> list[str]:
    """Those that have changed; and the files, ignored ones too, where they or their folders go."""
    from pathlib import Path

    from gitbeads.git import file_trees, worktree

    found = {one.path for one in worktree.changes(checkout)}.intersection(files)
    needed = {str(path) for file in files for path in (file, *Path(file).parents)}
    for path in needed - file_trees.files_of(checkout, "HEAD").keys():
        if os.path.lexists(full := os.path.join(checkout.cwd, path)) and not os.path.isdir(full):
            found.add(path)
    return sorted(found)


def fast_forward(repo: Repo, branch: str, new: str, old: str) -> str:
    """Move a branch from `old`. Returns why that cannot be done; or "".

    Where it is checked out, its files follow, unless that would touch what is not committed.
    """
    from gitbeads.git import clones, process

    ref = f"refs/heads/{branch}"
    if said := in_the_way(repo, branch):
        return said
    # Git also knows of a checkout whose git directory is kept elsewhere.
    for path, checked_out in clones.worktrees(repo):
        if checked_out == branch and os.path.isdir(path):
            there = repo if path == repo.git_dir and repo.worktree else Repo.find(path)
            done = process.run_to_the_end(there.arguments(*_FAST_FORWARD, new), there.cwd)
            said = " ".join(done.stderr.removeprefix("error: ").partition("\nPlease")[0].split())
            return f"it is checked out in {there.cwd}. {said}" if done.returncode else ""
    done = process.run_to_the_end(
        repo.arguments("update-ref", "-m", "git beads land", ref, new, old), repo.cwd
    )
    return done.stderr.strip().partition("\n")[0] if done.returncode else ""
