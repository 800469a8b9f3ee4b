"""What each of bd's commands is given, and the parts that many of them share."""

from __future__ import annotations

import os
from collections.abc import Callable

from gitbeads.cli.app import App
from gitbeads.cli.spec import GLOBAL_OPTIONS, Argument, Command, Option, Result
from gitbeads.errors import ReadOnly, UsageError
from gitbeads.model.types import Document, Value

ID = Argument("id")
IDS = Argument("ids", "ID", many=True)
#: In an option's name: it is accepted, since it asks for nothing that differs here, and dropped.
IGNORED = "_"


class Context(App):
    def __init__(self, given: Document, folder: str | None) -> None:
        options = {option.name: option.finish([]) for option in GLOBAL_OPTIONS}
        actor = given["actor"] or os.environ.get("BEADS_ACTOR") or os.environ.get("BD_ACTOR")
        as_json = given["json"] or given["format"] == "json"
        super().__init__(options | {"json": as_json, "actor": actor, "directory": folder})
        #: Whether to leave the network alone.
        self.sandbox: bool = given["sandbox"]
        self.read_only = given["readonly"]

    def require_writable(self) -> None:
        if self.read_only:
            raise ReadOnly("that is not allowed in read-only mode", "Leave out --readonly.")

    def count(self) -> int:
        """How many issues there are, closed ones too."""
        return self.tracker.issues(all=True, limit=1, count=True).total or 0

    def ours(self, *words: str) -> Result:
        """Run a command of `git beads`."""
        from gitbeads.cli import parser

        call = parser.parse(list(words))
        if isinstance(call, str):
            return said(call, {"help": call})
        return call.command.run(self, **call.values)


class WritingCommand(Command):
    """A command that writes, and so is refused by --readonly."""


def change(*params: Argument | Option) -> Callable[[Callable[..., Result]], Command]:
    return lambda run: WritingCommand(run, params, False)


def option(spelling: str, kind: type = str, name: str = "") -> Option:
    """An option from its flags, such as `--title -t`. The first gives its name."""
    flags = spelling.split()
    return Option(name or flags[0][2:].replace("-", "_"), *flags, help="", kind=kind)


def switch(spelling: str, name: str = "") -> Option:
    return option(spelling, bool, name)


def ignored(spellings: str, kind: type = bool) -> Option:
    return option(spellings, kind, IGNORED + spellings)


def said(text: str | list[str], data: Value, exit_code: int = 0) -> Result:
    lines = text.splitlines() if isinstance(text, str) else text
    return Result(data, lambda style: map(style, lines), exit_code)


def text_from(context: Context, words: list[str], file: str | None, stdin: bool) -> str:
    if bool(words) + bool(file) + stdin != 1:
        raise UsageError("the text is missing, or given twice", "Give it, or --file, or --stdin.")
    return " ".join(words) if words else context.read_text(file or "-").rstrip("\r\n")
