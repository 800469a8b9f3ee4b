"""Which of bd's commands we have, and the nearest thing to each one that we lack."""

from __future__ import annotations

from collections.abc import Iterable

from gitbeads.cli.spec import Command, Group
from gitbeads.errors import UsageError

#: Each module has a dict `COMMANDS` with these names, and is imported only when one is wanted.
MODULES = {
    "listing": ("list", "ready", "blocked", "search", "query", "count", "stale", "children"),
    "showing": ("show", "view", "status", "stats", "epic", "history", "graph"),
    "creating": ("create", "new", "q"),
    "changing": (
        *("update", "edit", "assign", "priority", "rename", "note", "defer", "undefer"),
        *("comment", "comments", "unclaim", "heartbeat"),
    ),
    "closing": ("close", "done", "reopen", "delete", "duplicate", "supersede"),
    "links": ("dep", "link", "label", "tag"),
    "batch": ("batch",),
    "waiting": ("human", "gate"),
    "molecules": ("formula", "cook", "mol", "swarm"),
    "shorthands": ("todo", "kv", "state", "set-state"),
    "worktrees": ("worktree",),
    "memory": ("remember", "memories", "recall", "forget", "prime", "codex-hook"),
    "moving": ("sync", "dolt", "import", "export", "migrate"),
    "project": (
        *("init", "bootstrap", "config", "hooks", "setup", "info", "where", "version"),
        *("quickstart", "onboard"),
    ),
    "checks": (
        *("doctor", "preflight", "duplicates", "find-duplicates", "lint", "orphans"),
        "repair-deps",
    ),
}

_NEAREST = {
    "git beads plan": "pour wisp promote",
    "git beads dep add": "ship",
    "git beads claim": "merge-slot reclaim",
    "git beads sessions": "agent",
    "git beads comment": "mail audit",
    "git beads create": "create-form",
    "git beads list": "sql",
    "git beads show": "restore",
    "git beads diff": "diff",
    "git beads log": "vc",
    "git beads branch": "branch",
    "git beads compact": "admin compact gc flatten cleanup",
    "git beads delete": "purge prune",
    "git beads config": "types statuses rename-prefix context",
    "git beads remember": "rules",
    "git beads mirror": "backup federation repo",
    "git beads daemon": "daemon",
    "git beads github sync": "github",
    "git beads import": "jira linear gitlab notion ado",
    "git beads doctor": "ping repair recover upgrade",
    "git beads init": "init-safety",
    "git beads completion": "completion",
}
#: bd's command -> what to use in its place.
UNSUPPORTED = {name: ours for ours, names in _NEAREST.items() for name in names.split()} | {
    **dict.fromkeys(("mol bond", "mol distill", "formula convert"), "git beads plan"),
    **dict.fromkeys(("mol squash", "mol wisp gc"), "git beads compact"),
    **dict.fromkeys(("mol progress", "swarm status", "swarm list"), "git beads stats"),
    "swarm create": "git beads claim",
    "gate add-waiter": "git beads wait",
    "gate discover": "git beads gate",
    "label propagate": "git beads label",
    "migrate hooks": "git beads hooks install",
}
_FLAGS = {
    **dict.fromkeys(("--mol-type", "--wisp-type", "--gated"), "bd ready --parent ID"),
    **dict.fromkeys(("--contributor", "--setup-exclude"), "bd init --stealth"),
    **dict.fromkeys(("--server", "--team", "--backend"), "bd init"),
    **dict.fromkeys(("--watch", "-w"), "git beads watch"),
    "--continue": "bd close --claim-next",
    "--file": "git beads import FILE",
    "--graph": "git beads batch",
    "--repo": "bd -C DIR",
    "--global": "bd -C DIR",
    "--format": "bd --json",
    "--as-of": "git beads show --at REV",
    "--stale": "bd stale",
}


def load(name: str, *, lenient: bool = False) -> Command | Group | None:
    for module, names in MODULES.items():
        if name in names:
            home = __import__(f"gitbeads.bd.{module}", fromlist=["COMMANDS"])
            found: Command | Group = home.COMMANDS[name]
            return found
    if lenient:
        return None
    raise unsupported(name, [name for names in MODULES.values() for name in names])


def usage(path: str, command: Command) -> str:
    return " ".join((path, *(argument.usage for argument in command.arguments)))


def unsupported(path: str, siblings: Iterable[str]) -> UsageError:
    above, _, name = path.rpartition(" ")
    nearest = UNSUPPORTED.get(path)
    if nearest is None and (like := _closest(name, siblings)):
        nearest = " ".join(filter(None, ("bd", above, like)))
    return _refusal(f"`bd {path}`", nearest, above)


def unsupported_flag(path: str, flag: str, known: Iterable[str]) -> UsageError:
    nearest = _FLAGS.get(flag)
    if nearest is None and len(flag) > 2 and (like := _closest(flag, known)):
        nearest = " ".join(filter(None, ("bd", path, like)))
    return _refusal(f"`{' '.join(filter(None, ('bd', path, flag)))}`", nearest, path)


def _closest(word: str, known: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(word, list(known), 1, 0.7)), None)


def _refusal(what: str, nearest: str | None, path: str) -> UsageError:
    listing = f"`{' '.join(filter(None, ('bd', path, '--help')))}` lists what is supported."
    return UsageError(
        f"{what} is not supported by gitbeads, which provides this bd",
        f"The nearest is `{nearest}`. {listing}" if nearest else listing,
    )
