"""The worktrees and remotes that bd's users manage through bd. Here they are simply git's."""

from __future__ import annotations

import os
from dataclasses import dataclass

from gitbeads.engine import blocks
from gitbeads.errors import AlreadyExists, NotARepository, NotFound
from gitbeads.git import clones, locations
from gitbeads.git.addresses import redact
from gitbeads.git.repo import Repo, read_text


@dataclass
class Worktree:
    name: str
    path: str
    #: "" for a detached HEAD.
    branch: str
    is_main: bool


def start_repository(folder: str) -> None:
    """Run `git init`, unless the folder is in a repository."""
    try:
        Repo.find(folder)
    except NotARepository as error:
        if "not a git repository" not in error.message:
            raise
        clones.init(folder)


def worktrees(repo: Repo) -> list[Worktree]:
    return [
        Worktree(os.path.basename(path), path, branch, is_main=number == 0)
        for number, (path, branch) in enumerate(clones.worktrees(repo))
    ]


def add_worktree(repo: Repo, path: str, branch: str | None) -> Worktree:
    branch = branch or os.path.basename(path)
    clones.add_worktree(repo, path, branch)
    if repo.worktree and path.startswith(repo.worktree + os.sep):
        # Or `git add .` would take it for a submodule.
        inside = "".join(f"\\{c}" if c in "*?[\\ " else c for c in path.removeprefix(repo.worktree))
        exclude = os.path.join(repo.common_dir, "info", "exclude")
        if f"{inside}/" not in (lines := read_text(exclude).splitlines()):
            blocks.write(exclude, "\n".join([*lines, f"{inside}/\n"]))
    return Worktree(os.path.basename(path), path, branch, False)


def remove_worktree(repo: Repo, name: str, path: str, force: bool) -> Worktree:
    known = worktrees(repo)
    found = [one for one in known if one.path == path] or [one for one in known if one.name == name]
    if len(found) != 1:
        raise NotFound(f"{name!r} names {len(found) or 'none'} of the worktrees", "Give its path.")
    clones.remove_worktree(repo, found[0].path, force=force)
    return found[0]


def addresses(repo: Repo) -> dict[str, str]:
    return {name: redact(repo.setting(f"remote.{name}.url")) for name in repo.remotes()}


def add_remote(repo: Repo, name: str, url: str) -> None:
    if name not in repo.remotes():
        clones.add_remote(repo, name, url)
    elif locations.plain(held := repo.setting(f"remote.{name}.url")) != locations.plain(url):
        raise AlreadyExists(
            f"git's remote {name} is {redact(held)}, and the code uses it too",
            "Give the remote for the issues another name.",
        )
