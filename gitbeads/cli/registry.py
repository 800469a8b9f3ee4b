"""Which commands there are. A command's module is imported only when it is wanted."""

from __future__ import annotations

import os

from gitbeads.cli.spec import Command, Group

_FOLDER = os.path.join(os.path.dirname(__file__), "commands")

HELP = """An issue tracker and working memory for coding agents, stored in git refs.

Examples:
  git beads up
  git beads create "Fix the login redirect" -p 1 -t bug
  git beads ready --json
  git beads sync
  git beads help create
"""

SECTIONS = {
    "Work and recover": (
        *("up", "prime", "recall", "claim", "release", "checkpoint", "attempt", "wip"),
        *("journal", "remember", "memories", "forget", "news", "sessions", "heartbeat"),
    ),
    "Find work": ("ready", "next", "list", "show", "search", "related", "blocked"),
    "Change issues": (
        *("create", "update", "edit", "close", "reopen", "delete", "restore"),
        *("comment", "comments", "label", "dep", "link", "batch"),
    ),
    "Steer": (
        "inbox",
        "digest",
        "ask",
        "answer",
        "review",
        "land",
        "run",
        "handoff",
        "plan",
        "gate",
        "wait",
    ),
    "Look back": ("log", "diff", "undo", "conflicts", "why"),
    "See and plan": ("graph", "web", "stats", "stale", "compact", "watch", "check"),
    "Move data": (
        "sync",
        "mirror",
        "branch",
        "daemon",
        "import",
        "export",
        "migrate",
        "github",
        "purge",
    ),
    "Set up": (
        "init",
        "setup",
        "hooks",
        "config",
        "mcp",
        "completion",
        "manual",
        "doctor",
        "uninstall",
        "demo",
    ),
}


def load(name: str) -> Command | Group | None:
    """The command of that name: the `COMMAND` of the module of that name."""
    module = "import_" if name == "import" else name
    if not name.isalpha() or not os.path.isfile(os.path.join(_FOLDER, module + ".py")):
        return None
    found: Command | Group = __import__(
        f"gitbeads.cli.commands.{module}", fromlist=["COMMAND"]
    ).COMMAND
    return found


def names() -> list[str]:
    """The name of every command, whether or not the short help lists it."""
    found = (name.removesuffix(".py").rstrip("_") for name in os.listdir(_FOLDER))
    return sorted(name for name in found if name.isalpha())
