"""A command line as bd's own parser reads it: `--flag=false`, `-p1`, and flags in any place."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from gitbeads.bd import table
from gitbeads.bd.context import IGNORED, ignored, option, switch
from gitbeads.cli.spec import Command, Group, Option
from gitbeads.errors import UsageError
from gitbeads.model.types import Document, Value

GLOBALS = (
    *(switch("--json"), option("--format"), option("--actor"), option("--directory -C")),
    *(option("--db"), switch("--sandbox"), switch("--readonly"), switch("--quiet -q")),
    switch("--help -h"),
    ignored("--verbose -v --no-daemon --no-auto-flush --no-auto-import --allow-stale --no-db"),
    ignored("--dolt-auto-commit --lock-timeout", str),
)
_TRUTH = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}


class BdCall:
    def __init__(self, command: Command, values: Document, globals: Document) -> None:
        self.command = command
        self.values = values
        self.globals = globals


class HelpRequest:
    def __init__(self, path: str, command: Command | Group | None) -> None:
        self.path = path
        self.command = command


def locating(words: list[str]) -> dict[str, str]:
    """The options that say where the project is, even on a line that only the real bd can read."""
    given: dict[Option, list[Value]] = {}
    try:
        _scan(words, given, lenient=True)
    except UsageError:
        pass
    return {o.name: values[-1] for o, values in given.items() if o.name in ("directory", "db")}


def parse(words: list[str]) -> BdCall | HelpRequest:
    if words[:1] in (["--version"], ["-V"]):
        words = ["version", *words[1:]]
    if words[:1] == ["help"]:
        words = [*words[1:], "--help"]
    given: dict[Option, list[Value]] = {}
    path, found, positional = _scan(words, given, lenient=False)
    common = _finished(GLOBALS, given)
    if not isinstance(found, Command) or common["help"]:
        return HelpRequest(path, found)
    if common["format"] not in (None, "json"):
        raise table.unsupported_flag(path, "--format", ())
    return BdCall(found, _bind(path, found, positional) | _finished(found.options, given), common)


def _scan(
    words: list[str], given: dict[Option, list[Value]], *, lenient: bool
) -> tuple[str, Command | Group | None, list[str]]:
    known = _by_flag(GLOBALS)
    path = ""
    found: Command | Group | None = None
    group = None
    positional: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--":
            positional += rest
        elif _is_flag(word):
            for flag, attached in _split(word, known):
                if flag in known:
                    value = _value(known[flag], flag, attached, rest)
                    given.setdefault(known[flag], []).append(value)
                elif not lenient:
                    raise table.unsupported_flag(path, flag, known)
        elif found is None or (group and not positional and word in group.commands):
            found = group.commands[word] if group else table.load(word, lenient=lenient)
            path = f"{path} {word}".strip()
            group = found if isinstance(found, Group) else None
            found = group.commands[group.default] if group and group.default else found
            known = _by_flag((*GLOBALS, *(found.options if isinstance(found, Command) else ())))
        elif isinstance(found, Group) or (not positional and f"{path} {word}" in table.UNSUPPORTED):
            raise table.unsupported(f"{path} {word}", group.commands if group else ())
        else:
            positional.append(word)
    is_bare = (
        isinstance(found, Command) and not positional and any(a.required for a in found.arguments)
    )
    return path, group if group and (is_bare or given.get(known["--help"])) else found, positional


def _is_flag(word: str) -> bool:
    """Clients pass titles and comments as they are, and "- a list" or "-5 fails" is not a flag."""
    name = word.partition("=")[0] if word.startswith("--") else word[:2]
    return word[:1] == "-" and name.lstrip("-")[:1].isalpha() and len(name.split()) == 1


def _split(word: str, known: dict[str, Option]) -> Iterator[tuple[str, str | None]]:
    """`--a=b`, `-p1`, `-p=1`, or several switches in one word."""
    if word.startswith("--"):
        flag, equals, attached = word.partition("=")
        yield flag, attached if equals else None
        return
    for place in range(1, len(word)):
        flag, after = "-" + word[place], word[place + 1 :]
        if after.startswith("=") or flag not in known or known[flag].kind is not bool:
            yield flag, after.removeprefix("=") if after else None
            return
        yield flag, None


def _value(option: Option, flag: str, attached: str | None, rest: Iterator[str]) -> Value:
    if option.kind is bool:
        if (truth := _TRUTH.get("true" if attached is None else attached.lower())) is None:
            raise UsageError(f"{flag} is true or false, not {attached!r}", "Use one of them.")
        return truth
    text = next(rest, None) if attached is None else attached
    if text is None:
        raise UsageError(f"{flag} needs a value", f"Write it like {flag}=VALUE.")
    if option.kind is int and not (text.isascii() and text.isdigit() and len(text) < 10):
        raise UsageError(f"{flag} takes a whole number, not {text!r}", "Give 0 or more.")
    return int(text) if option.kind is int else text


def _by_flag(options: Iterable[Option]) -> dict[str, Option]:
    return {flag: option for option in options for flag in option.flags}


def _finished(options: Iterable[Option], given: dict[Option, list[Value]]) -> Document:
    return {o.name: o.finish(given.get(o, [])) for o in options if not o.name.startswith(IGNORED)}


def _bind(path: str, command: Command, words: list[str]) -> Document:
    values, missing, surplus = command.bind(words)
    usage = f"Write it like `bd {table.usage(path, command)}`."
    if missing:
        raise UsageError(f"`bd {path}` needs {missing[0].metavar}", usage)
    if surplus:
        raise UsageError(f"`bd {path}` does not take the argument {surplus[0]!r}", usage)
    return values
