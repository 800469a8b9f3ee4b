"""Which session an agent's host says that a command belongs to."""

from __future__ import annotations

import os

#: Starts the name of the session that an actor has in a worktree, where nobody names one.
WORKTREE_SESSION = "wt-"
CLAUDE = "CLAUDE_CODE_SESSION_ID"
#: Where the process tree cannot be read, the first that is set counts.
VARIABLES = (
    "CODEX_THREAD_ID",
    "COPILOT_AGENT_SESSION_ID",
    "OPENCODE_SESSION_ID",
    "ANTIGRAVITY_CONVERSATION_ID",
    CLAUDE,
    "CURSOR_CONVERSATION_ID",
)


def chosen() -> str:
    """The session that the user named for all that a host does."""
    return os.environ.get("BEADS_SESSION", "")


def every() -> list[str]:
    """The sessions of all the hosts that this command runs inside."""
    return [session for name in VARIABLES if (session := os.environ.get(name))]


def from_environment() -> str:
    """Where one host runs inside another, it is the inner one's."""
    if session := chosen():
        return session
    names = [name for name in VARIABLES if os.environ.get(name)]
    if len(names) > 1:
        from gitbeads.engine import processes

        return os.environ[processes.last_set(names)]
    return os.environ[names[0]] if names else ""
