"""What can come next on a command line, from the commands' own declarations."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from gitbeads.api.tracker import Tracker
from gitbeads.cli import registry
from gitbeads.cli.spec import GLOBAL_OPTIONS, Argument, Command, Group, Option
from gitbeads.errors import BeadsError
from gitbeads.model import schema
from gitbeads.model.text import one_line

#: Tells the shell to complete a file's name by itself.
FILES = "<files>"
#: Ids and labels come from other people, and bash puts what is offered on the line unquoted.
_PLAIN = re.compile(r"[\w.,:/@+=-]+")
#: The commands that are mostly given finished issues.
_LIKELY = {"reopen": "closed", "compact": "closed", "restore": "tombstone"}

#: Each word, with what it means.
Offers = dict[str, str]


def complete(words: list[str]) -> Offers:
    """The ways to finish the last word, given those before it."""
    *before, typed = words or [""]
    line = _Line(before)
    lead = ""
    param: Argument | Option | None = line.pending
    if param is None and typed.startswith("-") and not line.literal:
        flag, equals, value = typed.partition("=")
        if not equals:
            shown = {flag: o.help for flag, o in line.options.items() if not o.hidden}
            return _starting(typed, shown)
        param, lead, typed = line.options.get(flag), flag + equals, value
    elif param is None and not isinstance(line.spec, Command):
        return _starting(typed, line.subcommands())
    elif param is None:
        param = line.argument()
    if param is None:
        return {}
    if re.search("FILE|DIR|PATH", param.metavar):
        return {FILES: ""}
    if isinstance(param, Option) and param.kind is list:
        cut = max(typed.rfind(","), typed.find(":") if param.name == "deps" else -1) + 1
        lead, typed = lead + typed[:cut], typed[cut:]
    try:
        found = _starting(typed, line.values(param, typed))
    except BeadsError:  # no repository here, or no issues yet
        return {}
    return {lead + word: meaning for word, meaning in found.items()}


def _starting(typed: str, offers: Offers) -> Offers:
    return {
        word: one_line(meaning, 70)
        for word, meaning in offers.items()
        if word.startswith(typed) and _PLAIN.fullmatch(word)
    }


def _bare(words: Iterable[object]) -> Offers:
    return dict.fromkeys(map(str, words), "")


class _Line:
    """How far the finished words of a command line have come."""

    def __init__(self, words: list[str]) -> None:
        self.spec: Command | Group | None = None
        self.options = {flag: option for option in GLOBAL_OPTIONS for flag in option.flags}
        #: The option whose value comes next.
        self.pending: Option | None = None
        #: Whether `--` has ended the options.
        self.literal = False
        self._name = ""
        self._given = 0
        self._folder: str | None = None
        for word in words[1:] if words[:1] == ["help"] else words:
            self._take(word)

    def _take(self, word: str) -> None:
        if self.pending:
            if self.pending.flags == ("-C",):
                self._folder = os.path.expanduser(word)
            self.pending = None
        elif word == "--" and not self.literal:
            self.literal = True
        elif word.startswith("-") and word != "-" and not self.literal:
            option = self.options.get(word)
            self.pending = option if option and option.kind is not bool else None
        elif isinstance(self.spec, Command):
            self._given += 1
        else:
            found = self.spec.commands.get(word) if self.spec else registry.load(word)
            self.spec, self._name = found or Group("", {}), word
            if isinstance(found, Command):
                self.options |= {flag: option for option in found.options for flag in option.flags}

    def subcommands(self) -> Offers:
        if isinstance(self.spec, Group):
            specs: dict[str, Command | Group | None] = dict(self.spec.commands)
        else:
            specs = {name: registry.load(name) for name in registry.names()}
        return {name: spec.help.partition("\n")[0] for name, spec in specs.items() if spec}

    def argument(self) -> Argument | None:
        assert isinstance(self.spec, Command)
        for position, argument in enumerate(self.spec.arguments):
            if position == self._given or argument.many:
                return argument
        return None

    @property
    def _tracker(self) -> Tracker:
        return Tracker(self._folder, read_only=True)

    def values(self, param: Argument | Option, typed: str) -> Offers:
        name = param.name
        if param.names_issue or name == "parent" or (isinstance(param, Argument) and name == "id"):
            return self._tracker.suggest_ids(typed, _LIKELY.get(self._name))
        if name in ("status", "if_status"):
            return self._vocabulary(schema.STATUSES, "status")
        if name == "issue_type":
            return self._vocabulary(schema.WORK_TYPES, "type")
        if "label" in name:
            return _bare(self._tracker.labels())
        if name == "assignee":
            return _bare(self._tracker.choices("assignee"))
        if name == "remote":
            return _bare(self._tracker.remotes())
        if name == "key" and self._name in ("get", "set", "unset"):
            return {key: setting.help for key, setting in Tracker.known_settings().items()}
        if name == "priority":
            return _bare(range(5))
        # An option that takes one of a few words lists them in its help: "a, b or c."
        listed = re.search(
            r"(?:^|: )([a-z_-]+(?:(?:, | or )[a-z_-]+)+)[.;]", getattr(param, "help", "")
        )
        return _bare(re.split(", | or ", listed[1])) if listed else {}

    def _vocabulary(self, usual: Iterable[str], field: str) -> Offers:
        try:
            return _bare(self._tracker.choices(field))
        except BeadsError:
            return _bare(usual)
