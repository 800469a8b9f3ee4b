"""What a run is told to do, and its caps."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from gitbeads.errors import InvalidInput, UsageError
from gitbeads.hosts.unattended.common import Agent
from gitbeads.hosts.unattended.known import HOSTS

if TYPE_CHECKING:
    from gitbeads import Outlook, Shift

_INTERPRETERS = r"(ba|da|z)?sh|python[\d.]*|node|ruby|perl"


@dataclass
class Caps:
    """Times are in seconds. Infinity is no cap."""

    tries: float = 3
    idle: float = 10 * 60
    issue_time: float = 2 * 3600
    time: float = 12 * 3600
    usd: float = 50
    tokens: float = 200_000_000
    reviews: float = 10
    #: Of the issues that the run's own agents file, or it could feed itself.
    follow_ups: float = 20


@dataclass
class Orders:
    agent: Callable[[], Agent]
    jobs: int
    lands: bool
    watches: bool
    caps: Caps

    def room(self, shift: Shift, outlook: Outlook) -> float:
        """How many more tries may end in a review."""
        if self.lands and not shift.needs_review:
            return float("inf")
        return max(0, self.caps.reviews - len(outlook.reviews))


def choose_agent(
    host: str | None, words: Sequence[str], settings: Mapping[str, str]
) -> Callable[[], Agent]:
    """By the command line, or else by this clone's settings."""
    words = list(words)
    if not (host or words):
        if settings["run.command"]:
            return partial(Agent, ["sh", "-c", settings["run.command"]])
        try:
            host, *words = shlex.split(settings["run.host"]) or [""]
        except ValueError as error:
            raise InvalidInput(f"run.host cannot be read: {error}", "Set it again.") from None
    if not (host or words):
        raise UsageError(
            "there is no agent to run",
            f"Add --host with one of {', '.join(HOSTS)}; or `-- COMMAND`; or set run.host.",
        )
    if not host:
        return partial(Agent, _anchored(words))
    if host.lower() not in HOSTS:
        raise InvalidInput(
            f"there is no host called {host!r}",
            f"Use one of {', '.join(HOSTS)}, or give any command after `--`.",
        )
    if words and not words[0].startswith("-"):
        raise UsageError(
            f"after --host, `--` is followed by that host's options, and {words[0]!r} is none",
            "Give a host or a command, and not both.",
        )
    return partial(HOSTS[host.lower()], words)


def _anchored(words: list[str]) -> list[str]:
    """The program, or its script, is where the user is. A worktree's may be an agent's version."""
    program, *rest = words
    if re.fullmatch(_INTERPRETERS, os.path.basename(program)):
        for place, word in enumerate(rest):
            if not word.startswith("-"):
                rest[place] = os.path.abspath(word) if os.path.isfile(word) else word
                break
    return [os.path.abspath(program) if os.sep in program else program, *rest]


def require_program(agent: Agent) -> None:
    if not shutil.which(program := agent.command(None)[0]):
        what = "is not a program that can be run" if os.sep in program else "is not on PATH"
        raise InvalidInput(f"{program} {what}", "Install it, or mend the command. Nothing was run.")
