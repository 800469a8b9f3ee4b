"""How a command is declared. One declaration drives the quick parser, click, and the docs."""

from __future__ import annotations

from gitbeads.model.types import Document, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from gitbeads.cli.style import Style


class Argument:
    """A positional argument. `names_issue` lets a batch put `$name` there."""

    def __init__(
        self,
        name: str,
        metavar: str = "",
        *,
        many: bool = False,
        required: bool = True,
        names_issue: bool = False,
    ) -> None:
        self.name = name
        self.metavar = metavar or name.upper()
        self.many = many
        self.required = required
        self.names_issue = names_issue

    @property
    def usage(self) -> str:
        word = self.metavar + ("..." if self.many else "")
        return word if self.required else f"[{word}]"


class Option:
    """An option. `kind` is str, int, bool (a flag) or list (repeatable, split at commas).

    A repeatable option whose values may hold commas has the kind tuple.
    """

    def __init__(
        self,
        name: str,
        *flags: str,
        help: str,
        kind: type = str,
        metavar: str = "",
        names_issue: bool = False,
        hidden: bool = False,
    ) -> None:
        self.name = name
        self.flags = flags or ("--" + name.replace("_", "-"),)
        self.help = help
        self.kind = kind
        self.metavar = metavar or ("N" if kind is int else "TEXT")
        self.names_issue = names_issue
        self.hidden = hidden

    def finish(self, given: list[Value]) -> Value:
        """The option's value, from each value that it was given."""
        if self.kind is bool:
            return any(given)
        if self.kind is list:
            return [part.strip() for value in given for part in value.split(",") if part.strip()]
        if self.kind is tuple:
            return list(given)
        return given[-1] if given else None


class Filter(Option):
    """An option that narrows a choice. It passes on a blank value, for the API to refuse."""

    def finish(self, given: list[Value]) -> Value:
        if self.kind is list and given:
            return [part.strip() for value in given for part in value.split(",")]
        if self.kind is bool:
            return any(given) or None
        return super().finish(given) if given else None


class Result:
    """What a command has to say: `data` for --json, `text` for everybody else.

    `text` gives lines in which users' text has been through `Style`, or one string to be written
    exactly as it is.
    """

    def __init__(
        self, data: Value, text: Callable[[Style], Iterable[str] | str], exit_code: int = 0
    ) -> None:
        self.data = data
        self.text = text
        self.exit_code = exit_code


class Command:
    """`run` takes the app, and each parameter by name. Its docstring is the help."""

    def __init__(
        self, run: Callable[..., Result], params: tuple[Argument | Option, ...], batch: bool
    ) -> None:
        self.run = run
        self.arguments = [param for param in params if isinstance(param, Argument)]
        self.options = [param for param in params if isinstance(param, Option)]
        #: Whether it can be a line of a batch.
        self.batch = batch
        self.help = run.__doc__ or ""

    def bind(self, words: list[str]) -> tuple[Document, list[Argument], list[str]]:
        """The arguments' values, the required ones that got none, and the words left over.

        One that takes many leaves enough for those after it.
        """
        values: Document = {}
        missing = []
        for place, argument in enumerate(self.arguments, 1):
            take = max(0, len(words) - (len(self.arguments) - place)) if argument.many else 1
            taken, words = words[:take], words[take:]
            if argument.required and not taken:
                missing.append(argument)
            values[argument.name] = taken if argument.many else next(iter(taken), None)
        return values, missing, words


class Group:
    """Commands under one word. `default` is the one that runs when none is named."""

    def __init__(self, help: str, commands: dict[str, Command | Group], default: str = "") -> None:
        self.help = help
        self.commands = commands
        self.default = default


def command(
    *params: Argument | Option, batch: bool = False
) -> Callable[[Callable[..., Result]], Command]:
    return lambda run: Command(run, params, batch)


#: Taken by every command, before or after its name.
GLOBAL_OPTIONS = (
    Option("json", kind=bool, help="Print exactly one JSON document."),
    Option("fields", kind=list, metavar="A,B", help="Keep only these JSON fields."),
    Option("directory", "-C", metavar="DIR", help="Run as if started in DIR."),
    Option("actor", metavar="NAME", help="Who is acting (BEADS_ACTOR, else git's user)."),
    Option("session", metavar="ID", help="The working session (BEADS_SESSION)."),
    Option("at", metavar="REV|DATE", help="Read the issues as they were then."),
    Option("branch", metavar="NAME", help="See that branch's issues (BEADS_BRANCH)."),
    Option(
        "sources", "--from", kind=tuple, metavar="URL", help="Read a remote's issues; repeatable."
    ),
)


class Call:
    """A command, its own values, and the values of the global options."""

    def __init__(self, command: Command, values: Document, given: dict[str, list[Value]]) -> None:
        self.command = command
        self.values = values | {o.name: o.finish(given.get(o.name, [])) for o in command.options}
        self.globals = {o.name: o.finish(given.get("@" + o.name, [])) for o in GLOBAL_OPTIONS}
