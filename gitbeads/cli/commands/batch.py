"""`batch`: many changes in one commit."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager

from gitbeads.cli.app import App
from gitbeads.cli.commands.create import create
from gitbeads.cli.parser import parse
from gitbeads.cli.spec import Argument, Call, Option, Result, command
from gitbeads.errors import BeadsError, InvalidInput, UsageError
from gitbeads.model import limits
from gitbeads.model.types import Document, Value

#: A comment; or anything up to a line break that is outside quotes.
_LINE = (
    r"(?s)[ \t]*#[^\n]*\n?"
    r"""|(?>(?:[^\n'"\\]++|\\.|'[^']*+'|"(?>(?:[^"\\]++|\\.)*)"|[^\n])*)\n?"""
)
_PIECE = (
    r"""(?s)(?P<gap>[ \t\r\n]++)|(?P<bare>[^ \t\r\n'"\\]++)|\\(?P<escaped>.)"""
    r"""|'(?P<single>[^']*+)'|"(?P<double>(?>(?:[^"\\]++|\\.)*))"|."""
)


@command(
    Option("file", "-f", "--file", metavar="FILE", help="Read the lines from FILE, not stdin.")
)
def batch(app: App, file: str | None) -> Result:
    """Make many changes in one commit, or none.

    Each line is a command that changes issues, without `git beads`: quoted as in a shell, or as
    a JSON array of words. Where an id is wanted, $1 is the first issue that the batch created,
    and $epic is the one made by a line that starts `epic =`.

    Examples:
      git beads batch <<'EOF'
      epic = create "Checkout" -t epic
      create "Payment form" --parent $epic
      ["create", "Receipts", "--parent", "$epic", "--blocked-by", "$2"]
      EOF
    """
    steps = []
    for number, line in logical_lines(app.read_text(file or "-", 2 * limits.IMPORT_LINE_BYTES)):
        with blaming(number):
            steps.append((number, *_parse(line)))

    def work() -> list[Result]:
        made: dict[str, str] = {}
        created = 0
        results = []
        for number, name, call in steps:
            with blaming(number):
                result = call.command.run(app, **app.with_stdin(_with_names(call, made)))
            if call.command is create:
                created += 1
                made[str(created)] = made[name] = result.data.id
            results.append(result)
        return results

    results = app.tracker.atomically(work)
    return Result(
        [result.data for result in results],
        lambda style: (
            [line for result in results for line in result.text(style)] or ["Nothing to do."]
        ),
    )


def logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each command with its line number. A quoted word may run over several lines."""
    number = 1
    for found in re.finditer(_LINE, text.replace("\r\n", "\n")):
        if (line := found[0].strip()) and not line.startswith("#"):
            yield number, line
        number += found[0].count("\n")


def _words(line: str) -> list[str]:
    """As `shlex.split`, which takes time in the square of a word's length."""
    words: list[list[str]] = [[]]
    for found in re.finditer(_PIECE, line):
        kind, text = found.lastgroup, found[found.lastgroup or 0]
        if kind is None:
            raise ValueError("No closing quotation" if text in "'\"" else "No escaped character")
        if kind == "gap":
            words.append([])
        else:
            words[-1].append(re.sub(r'\\(["\\])', r"\1", text) if kind == "double" else text)
    return ["".join(pieces) for pieces in words if pieces]


def _parse(line: str) -> tuple[str, Call]:
    named = re.match(r"\$?([A-Za-z_]\w*)\s*=\s*", line)
    line = line[named.end() :] if named else line
    try:
        words = json.loads(line) if line.startswith("[") else _words(line)
    except (ValueError, RecursionError) as error:
        raise UsageError(str(error).lower(), "Check its quotes.") from None
    if not all(isinstance(word, str) for word in words):
        raise UsageError("the array holds something that is not a string", "Quote every word.")
    call = parse(words[2:] if words[:2] == ["git", "beads"] else words)
    if isinstance(call, str) or not call.command.batch:
        raise UsageError(
            "that is not a command that changes issues",
            "Use create, update, close, reopen, delete, restore, comment, label or dep add|remove.",
        )
    if any(value for option, value in call.globals.items() if option != "json"):
        raise UsageError("a line has an option such as --actor or -C", "Give it to `batch` itself.")
    if named and call.command is not create:
        raise UsageError(f"only `create` makes something to call {named[1]}", "Remove the name.")
    return named[1] if named else "", call


def _with_names(call: Call, made: dict[str, str]) -> Document:
    """The call's values, with `$name` replaced where, and only where, an id is wanted."""

    def lookup(found: re.Match[str]) -> str:
        if found[1] not in made:
            raise InvalidInput(f"no earlier line made {found[0]}", "Create it first.")
        return made[found[1]]

    def substitute(value: Value) -> Value:
        if isinstance(value, list):
            return [substitute(item) for item in value]
        return value and re.sub(r"(?:^|(?<=:))\$(\w+)$", lookup, value)

    params: list[Argument | Option] = [*call.command.arguments, *call.command.options]
    return call.values | {p.name: substitute(call.values[p.name]) for p in params if p.names_issue}


@contextmanager
def blaming(number: int) -> Iterator[None]:
    """Name the line in any error."""
    try:
        yield
    except BeadsError as error:
        raise type(error)(
            f"line {number}: {error.message}", f"{error.hint} No line was applied.".strip()
        ) from None


COMMAND = batch
