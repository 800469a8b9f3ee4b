"""What holds for a run's agent, whose word alone must not finish work or loosen a rule."""

from __future__ import annotations

import os
from contextlib import suppress

from gitbeads.engine.context import Context
from gitbeads.errors import InvalidInput
from gitbeads.git import state
from gitbeads.git.lock import try_lock
from gitbeads.git.repo import Repo, read_text
from gitbeads.model import quickjson


def is_workplace(repo: Repo) -> bool:
    """Whether it is a run's worktree. There, all that changes counts as the agent's work, so no
    file repeats the issues; and the run has to see what the agent files, so nothing is isolated.
    """
    return repo.git_dir != repo.common_dir and os.path.exists(state.OF_A_RUN.path(repo))


def has_workplace(repo: Repo, uid: str) -> bool:
    return os.path.exists(os.path.join(state.WORKPLACES.path(repo), uid))


def is_any_working(repo: Repo) -> bool:
    """Whether a try is under way in this clone. One that a kill has left is not."""
    folder = state.LIVE_TRIES.path(repo)
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        with suppress(FileNotFoundError), open(os.path.join(folder, name)) as file:
            if not try_lock(file.fileno(), shared=True):
                return True
    return False


def session(context: Context) -> str:
    """That of the try whose agent is acting; or "".

    An MCP server that the agent's host has started may know only of its worktree.
    """
    repo = context.repo
    if context.is_a_run:
        return ""
    if state.is_live_try(repo, context.named_session):
        return context.named_session
    latest = read_text(state.OF_A_RUN.path(repo)) if is_workplace(repo) else ""
    return latest if state.is_live_try(repo, latest) else ""


def is_acting(context: Context) -> bool:
    return bool(session(context))


def is_trying(context: Context, uid: str) -> bool:
    """Whether the agent who is acting was given that issue. It may have ended its claim since."""
    if own := session(context):
        mark = read_text(os.path.join(state.WORKPLACES.path(context.repo), uid))
        with suppress(ValueError):
            return bool(quickjson.loads(mark).get("session") == own)
    return False


def refuse(
    context: Context, what: str, hint: str = "Ask a person for that, with `git beads ask`."
) -> None:
    if is_acting(context):
        raise InvalidInput(f"the agent of a run cannot {what}", hint)
