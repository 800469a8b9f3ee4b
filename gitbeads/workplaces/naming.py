"""What an issue's branch is called, and where its worktree goes."""

from __future__ import annotations

import os
import re

from gitbeads.engine import keys
from gitbeads.errors import FileError
from gitbeads.git.repo import Repo
from gitbeads.model import tries
from gitbeads.model.schema import Issue
from gitbeads.workplaces import marks
from gitbeads.workplaces.marks import Mark

_SAFE = r"\w[\w-]{0,80}(\.\d{1,6}){0,8}"


def safe_name(issue: Issue) -> str:
    """For a branch or a file."""
    return issue.id if re.fullmatch(_SAFE, issue.id, re.ASCII) else issue.uid[:12]


def new_mark(repo: Repo, issue: Issue, last_branch: str) -> Mark:
    """In stealth mode no id goes into the code. A renamed issue keeps its branch."""
    branch = tries.BRANCH + (issue.uid[:12] if repo.is_stealthy else safe_name(issue))
    if re.fullmatch(tries.BRANCH + _SAFE, last_branch, re.ASCII):
        branch = last_branch
    elif any(other.branch == branch for other in marks.every(repo)):
        branch += f"-{issue.uid[:6]}"
    return Mark(issue.uid, branch, free_folder(repo, branch))


def free_folder(repo: Repo, branch: str) -> str:
    folder = os.path.join(home_of_worktrees(repo), branch.removeprefix(tries.BRANCH))
    while os.path.lexists(folder):
        folder += "_"
    return folder


def home_of_worktrees(repo: Repo) -> str:
    """Beside the project, since tools look for their settings and packages in the folders above."""
    project = repo.common_dir.removesuffix("/.git")
    if "/.git/" in project:  # a submodule
        project = repo.cwd
    folder = os.path.realpath(repo.setting(keys.RUN_FOLDER) or f"{project}.run")
    existing = folder
    while not os.path.exists(existing):
        existing = os.path.dirname(existing)
    if not (os.path.isdir(existing) and os.access(existing, os.W_OK)):
        raise FileError(
            f"no worktree can be made in {folder}",
            "Choose another place with `git beads config set run.folder PATH`.",
        )
    return folder
