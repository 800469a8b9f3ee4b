"""Reading the command line of a `git push`, as git tells its pre-push hook so little."""

from __future__ import annotations

import os
from collections.abc import Sequence

#: Git's own options whose value may be the next word.
_GLOBAL_WITH_VALUE = (
    *("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"),
    *("--super-prefix", "--attr-source", "--shallow-file"),
)
#: And those of `push`.
_WITH_VALUE = ("--repo", "--receive-pack", "--exec", "--push-option", "--recurse-submodules")


class PushCommand:
    def __init__(self) -> None:
        self.is_dry_run = False
        self.is_mirror = False
        #: A name or an address; "" where git's config decides.
        self.remote = ""
        self.refspecs: list[str] = []


def subcommand(command_line: Sequence[str]) -> list[str]:
    """The subcommand and its arguments; nothing, if the program is not git."""
    words = iter(command_line)
    program = os.path.basename(next(words, ""))
    if program == "git-push":
        return ["push", *words]
    if program != "git":
        return []
    for word in words:
        if word in _GLOBAL_WITH_VALUE:
            next(words, "")
        elif not word.startswith("-"):
            return [word, *words]
    return []


def parse(arguments: Sequence[str]) -> PushCommand:
    """What follows `push`. Git has accepted it, so no abbreviation is ambiguous."""
    command = PushCommand()
    named: list[str] = []
    words = iter(arguments)
    for word in words:
        if word in ("--", "--end-of-options"):
            named.extend(words)
        elif word.startswith("--"):
            name, has_value, value = word.partition("=")
            if not has_value and any(option.startswith(name) for option in _WITH_VALUE):
                value = next(words, "")
            _note_long_option(command, name, value)
        elif word.startswith("-"):
            flags, has_push_option, value = word.partition("o")
            if has_push_option and not value:
                next(words, "")
            if "n" in flags:
                command.is_dry_run = True
        else:
            named.append(word)
    if named:
        command.remote, *command.refspecs = named
    return command


def _note_long_option(command: PushCommand, name: str, value: str) -> None:
    is_on = not name.startswith("--no-")
    start = name.removeprefix("--no-").removeprefix("--")
    if "dry-run".startswith(start):
        command.is_dry_run = is_on
    elif "mirror".startswith(start):
        command.is_mirror = is_on
    elif "repo".startswith(start):
        command.remote = value
