"""The declared commands as click sees them: for help, usage errors and unusual spellings."""

from __future__ import annotations

import difflib
import inspect
import re
from typing import Any

import click

from gitbeads import __version__
from gitbeads.cli import hints, registry
from gitbeads.cli.spec import GLOBAL_OPTIONS, Argument, Call, Command, Group, Option
from gitbeads.errors import UsageError
from gitbeads.model.types import Value

PROGRAM = "git beads"
_SHARED = "shared_"


class _Say(Exception):
    """Stops parsing, with text for the user."""


def parse(words: list[str]) -> Call | str:
    root = Root()
    if [word for word in words if word != "--json"][:1] == ["help"]:
        words = [*words, "-h"]
        words.remove("help")
    if "diff" in words and (ago := [w for w in words if re.fullmatch(r"-(\d+[a-z]+)+", w)]):
        words = [f" {word}" if word in ago else word for word in words]  # a date, and no option
    try:
        with root.make_context(PROGRAM, list(words), max_content_width=100) as context:
            call: Call = root.invoke(context)
            return call
    except _Say as said:
        return str(said)
    except click.UsageError as error:
        path = error.ctx.command_path if error.ctx else PROGRAM
        message = error.format_message()
        hint = f"See `{path} -h`."
        if isinstance(error, click.NoSuchOption) and any(" " in w and w[0] == "-" for w in words):
            hint = f"Put `--` before text that starts with a hyphen. {hint}"
        raise UsageError(message[0].lower() + message[1:], hint) from None


def summary(spec: Command | Group) -> str:
    return spec.help.partition("\n")[0]


def _saying(text: Any) -> Any:
    def callback(context: click.Context, _: click.Parameter, wanted: bool) -> None:
        if wanted and not context.resilient_parsing:
            raise _Say(text(context))

    return callback


def _option(spec: Option, prefix: str = "") -> click.Option:
    declared = [*spec.flags, prefix + spec.name]
    hidden = spec.hidden or bool(prefix)
    if spec.kind is bool:
        return click.Option(declared, is_flag=True, help=spec.help, hidden=hidden)
    kind = click.IntRange(min=0) if spec.kind is int else click.STRING
    return _Repeatable(
        declared, type=kind, multiple=True, metavar=spec.metavar, help=spec.help, hidden=hidden
    )


class _Repeatable(click.Option):
    def get_help_extra(self, ctx: click.Context) -> Any:
        return {}


def _argument(spec: Argument) -> click.Argument:
    return click.Argument(
        [spec.name], nargs=-1 if spec.many else 1, required=spec.required, metavar=spec.usage
    )


def _common(taken: list[Option]) -> list[click.Parameter]:
    """The global options, less any flag that the command has its own use for, and help."""
    used = {flag for option in taken for flag in option.flags}
    shared = [_option(spec, _SHARED) for spec in GLOBAL_OPTIONS if not used & set(spec.flags)]
    return [*shared, _eager(["-h", "--help"], click.Context.get_help)]


def _eager(flags: list[str], text: Any) -> click.Option:
    return click.Option(
        flags, is_flag=True, is_eager=True, expose_value=False, hidden=True, callback=_saying(text)
    )


def _given(context: click.Context | None) -> dict[str, list[Value]]:
    """Every value of every option, from the root down."""
    if context is None:
        return {}
    given = _given(context.parent)
    for name, value in context.params.items():
        values = list(value) if isinstance(value, tuple) else [value]
        given.setdefault(name.replace(_SHARED, "@"), []).extend(values)
    return given


class _Documented(click.Command):
    """Keeps the examples of a docstring as they are written, after the options."""

    text = ""

    def format_help_text(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write_paragraph()
        with formatter.indentation():
            formatter.write_text(inspect.cleandoc(self.text).partition("\nExamples:\n")[0].strip())

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if examples := inspect.cleandoc(self.text).partition("\nExamples:\n")[2]:
            formatter.write(f"\nExamples:\n{examples}\n")


class _Leaf(_Documented):
    def __init__(self, name: str, spec: Command) -> None:
        params = [*map(_argument, spec.arguments), *map(_option, spec.options)]
        super().__init__(name, params=[*params, *_common(spec.options)], add_help_option=False)
        self.spec = spec
        self.text = spec.help
        self.short_help = summary(spec)

    def invoke(self, ctx: click.Context) -> Call:
        values = {
            argument.name: list(ctx.params[argument.name])
            if argument.many
            else ctx.params[argument.name]
            for argument in self.spec.arguments
        }
        return Call(self.spec, values, _given(ctx))


class _Branch(_Documented, click.Group):
    def __init__(self, name: str, spec: Group) -> None:
        super().__init__(
            name,
            params=_common([]),
            add_help_option=False,
            invoke_without_command=True,
            no_args_is_help=False,
        )
        self.spec = spec
        self.text = spec.help
        self.short_help = summary(spec)
        self.subcommand_metavar = "COMMAND ..."

    def find(self, name: str) -> Command | Group | None:
        return self.spec.commands.get(name)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.spec.commands)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        spec = self.find(cmd_name)
        if isinstance(spec, Group):
            return _Branch(cmd_name, spec)
        return _Leaf(cmd_name, spec) if spec else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if self.spec.default and not {*self.spec.commands, "-h", "--help"} & set(args):
            args = [self.spec.default, *args]
        return super().parse_args(ctx, args)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if self.find(args[0]) is None and not ctx.resilient_parsing:
            if not self.spec.commands and (instead := hints.COMMANDS.get(args[0])):
                ctx.fail(f"there is no command called {args[0]!r}; use `{PROGRAM} {instead}`")
            close = difflib.get_close_matches(args[0], self.list_commands(ctx), n=2)
            guess = f"; did you mean {' or '.join(close)}?" if close else ""
            ctx.fail(f"there is no command called {args[0]!r}{guess}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        if (call := super().invoke(ctx)) is None:
            if any(_given(ctx)["@json"]):
                ctx.fail("a command is missing")
            raise _Say(ctx.get_help())
        return call


class Root(_Branch):
    def __init__(self) -> None:
        super().__init__(PROGRAM, Group(registry.HELP, {}))
        self.params.append(_eager(["-V", "--version"], lambda _: f"gitbeads {__version__}"))

    def find(self, name: str) -> Command | Group | None:
        return registry.load(name)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in registry.SECTIONS.values() for name in names]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in registry.SECTIONS.items():
            with formatter.section(title):
                specs = ((name, registry.load(name)) for name in names)
                formatter.write_dl(
                    [(name.ljust(10), summary(spec)) for name, spec in specs if spec]
                )
        with formatter.section("Options of every command"):
            rows = (_option(spec).get_help_record(ctx) for spec in GLOBAL_OPTIONS)
            formatter.write_dl([row for row in rows if row])
