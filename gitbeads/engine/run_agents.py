"""What holds for a run's agent, whose word alone must not finish work or loosen a rule."""

from __future__ import annotations

import os

from gitbeads.engine.context import Context
from gitbeads.errors import InvalidInput
from gitbeads.git import state
from gitbeads.git.repo import Repo, read_text
from gitbeads.model import tries


def is_workplace(repo: Repo) -> bool:
    """Whether it is a run's worktree. There, all that changes counts as the agent's work, so no
    file repeats the issues; and the run has to see what the agent files, so nothing is isolated.
    """
    return repo.git_dir != repo.common_dir and os.path.exists(state.OF_A_RUN.path(repo))


def is_acting(context: Context) -> bool:
    """An MCP server that the agent's host has started may know only of its worktree."""
    if context.is_a_run:
        return False
    if context.named_session.startswith(tries.SESSION):
        return True
    if not is_workplace(context.repo):
        return False
    session = read_text(state.OF_A_RUN.path(context.repo))
    return os.path.isfile(os.path.join(state.LIVE_TRIES.path(context.repo), session))


def refuse(context: Context, what: str) -> None:
    if is_acting(context):
        raise InvalidInput(
            f"the agent of a run cannot {what}", "Ask a person for that, with `git beads ask`."
        )
