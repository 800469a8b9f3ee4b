"""Which session an agent's host says that a command belongs to."""

from __future__ import annotations

import os

from gitbeads.git.repo import read_text

#: Starts the name of the session that an actor has in a worktree, where nobody names one.
WORKTREE_SESSION = "wt-"
CLAUDE = "CLAUDE_CODE_SESSION_ID"
#: Where the process tree cannot be read, the first that is set counts.
_VARIABLES = ("CODEX_THREAD_ID", "COPILOT_AGENT_SESSION_ID", "OPENCODE_SESSION_ID", CLAUDE)


def chosen() -> str:
    """BEADS_SESSION, unless it only repeats the id of a host that may have started another."""
    session = os.environ.get("BEADS_SESSION", "")
    return "" if session == os.environ.get(CLAUDE) else session


def from_environment() -> str:
    """Where one host runs inside another, it is the inner one's."""
    if session := chosen():
        return session
    names = [name for name in _VARIABLES if os.environ.get(name)]
    return os.environ[_innermost(names) if names[1:] else names[0]] if names else ""


def _innermost(names: list[str]) -> str:
    """Going up from this process, the first variable to be missing is the last that was set."""
    pid = str(os.getppid())
    try:
        while pid != "0" and (text := read_text(f"/proc/{pid}/environ")):
            theirs = text.split("\0")
            if missing := [name for name in names if f"{name}={os.environ[name]}" not in theirs]:
                return missing[0]
            pid = read_text(f"/proc/{pid}/stat").rpartition(") ")[2].split()[1]
    except (OSError, IndexError):
        pass
    return names[0]
