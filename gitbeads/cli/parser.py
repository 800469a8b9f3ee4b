"""A command line to a command and its values.

Importing click takes longer than a whole read. So a line that is plainly right is parsed here,
from the same declarations; click gets the rest, and with it all help and all errors.
"""

from __future__ import annotations

from gitbeads.cli import registry
from gitbeads.cli.spec import GLOBAL_OPTIONS, Call, Command, Group, Option
from gitbeads.model.types import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator


def parse(words: list[str]) -> Call | str:
    """The call; or the text to print, if help or the version was asked for."""
    if call := parse_plain(words):
        return call

    from gitbeads.cli import click_parser

    return click_parser.parse(words)


def parse_plain(words: list[str]) -> Call | None:
    """None for anything but a correct use of a command, spelled in the usual way."""
    options = _by_flag(GLOBAL_OPTIONS, "@")
    found: Command | Group | None = None
    given: dict[str, list[Value]] = {}
    positional: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--" and isinstance(found, Command):
            positional += rest
        elif word.startswith("-") and word != "-":
            flag, equals, attached = word.partition("=") if word[1] == "-" else (word, "", "")
            if word[1] != "-" and word[2:].isdigit():  # as in -n5
                flag, equals, attached = word[:2], "=", word[2:]
            if flag not in options:
                return None
            name, option = options[flag]
            value = _value(option, attached if equals else None, rest)
            if value is None:
                return None
            given.setdefault(name, []).append(value)
        elif isinstance(found, Command):
            positional.append(word)
        else:
            found = found.commands.get(word) if found else registry.load(word)
            if found is None:
                return None
            if isinstance(found, Command):
                options |= _by_flag(found.options, "")
    if not isinstance(found, Command):
        return None
    values, missing, surplus = found.bind(positional)
    return None if missing or surplus else Call(found, values, given)


def _by_flag(options: Iterable[Option], mark: str) -> dict[str, tuple[str, Option]]:
    return {flag: (mark + option.name, option) for option in options for flag in option.flags}


def _value(option: Option, attached: str | None, rest: Iterator[str]) -> Value:
    if option.kind is bool:
        return True if attached is None else None
    text = next(rest, None) if attached is None else attached
    if option.kind is int and text is not None:
        return int(text) if text.isascii() and text.isdigit() and len(text) < 19 else None
    return text
