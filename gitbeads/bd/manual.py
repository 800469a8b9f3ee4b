"""The help of our `bd`, made from the same declarations as the table in the docs."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator

from gitbeads.bd import table
from gitbeads.bd.flags import GLOBALS
from gitbeads.cli.spec import Command, Group, Option


def commands(path: str = "", found: Command | Group | None = None) -> Iterator[tuple[str, Command]]:
    """Every command at or under a path, by each of its names."""
    if isinstance(found, Command):
        yield path, found
    elif found:
        for name, member in found.commands.items():
            yield from commands(path if name == found.default else f"{path} {name}", member)
    else:
        for name in (name for names in table.MODULES.values() for name in names):
            yield from commands(name, table.load(name))


def help_for(path: str, found: Command | Group | None) -> str:
    lines = ["This bd is provided by gitbeads, and uses its store. See also `git beads -h`.", ""]
    lines += ["Usage:", "  bd COMMAND [ARGUMENTS] [FLAGS]", "", "Available Commands:"]
    for name, command in commands(path, found):
        lines.append(f"  bd {table.usage(name, command):<34} {command.help.splitlines()[0]}")
        if found and command.options:
            lines += _wrapped(command.options, "      ")
    return "\n".join([*lines, "", "Global flags:", *_wrapped(list(GLOBALS), "  ")])


def _wrapped(options: list[Option], indent: str) -> list[str]:
    text = " ".join(flag for option in options for flag in option.flags)
    return textwrap.wrap(
        text, 96, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )
