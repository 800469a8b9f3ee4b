"""Results and errors onto the standard streams, and errors into exit codes."""

from __future__ import annotations

import sys

from gitbeads import errors
from gitbeads.cli.spec import Result
from gitbeads.cli.style import Style, is_unicode
from gitbeads.model.schema import COMPOUNDS, DERIVED, FIELDS, Issue
from gitbeads.model.text import lines, to_json
from gitbeads.model.types import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO, AnyStr

_EXIT_CODES = (
    (errors.InvalidInput, 2),
    (errors.NotFound, 3),
    (errors.LostRace, 4),
    (errors.RemoteUnreachable, 5),
)
_SOMETIMES_ABSENT = ("labels", "dependencies", "comments", "attempts", "metadata")


def write(stream: IO[AnyStr], text: AnyStr) -> None:
    """A reader that has gone, as after `| head -1`, changes neither the work nor the exit code."""
    try:
        stream.write(text)
    except BrokenPipeError:
        pass


def write_now(stream: IO[str], text: str) -> None:
    """It raises if the text does not get out."""
    stream.write(text)
    stream.flush()


def show(result: Result, as_json: bool, fields: list[str]) -> None:
    if as_json:
        data = plain(result.data)
        write_json(_trim(data, fields) if fields else data)
    elif isinstance(text := result.text(Style(1)), str):
        if sys.stdout.isatty():
            write(sys.stdout, "\n".join(lines(text)))
        else:
            write(sys.stdout.buffer, text.encode())
    else:
        write(sys.stdout, "".join(line + "\n" for line in text))


def write_json(data: Value) -> None:
    write(sys.stdout, to_json(data, ascii_only=not is_unicode()) + "\n")


def plain(data: Value) -> Value:
    """Issues and reports as the dicts and lists of their JSON."""
    if isinstance(data, Issue):
        return data.brief
    if isinstance(data, list):
        return [plain(item) for item in data]
    if hasattr(data, "__dataclass_fields__"):
        return {name: plain(getattr(data, name)) for name in data.__dataclass_fields__}
    return data


def _trim(data: Value, fields: list[str]) -> Value:
    items = [
        item for item in (data if isinstance(data, list) else [data]) if isinstance(item, dict)
    ]
    known = {
        *FIELDS,
        *DERIVED,
        *_SOMETIMES_ABSENT,
        *(n for c in COMPOUNDS.values() for n in c.values()),
    }
    for name in fields:
        if items and name not in known and all(name not in item for item in items):
            warn(f"there is no field called {name!r}; the first result has: {', '.join(items[0])}")
    return only(data, fields)


def only(data: Value, fields: list[str]) -> Value:
    if isinstance(data, list):
        return [only(item, fields) for item in data]
    return {name: data[name] for name in fields if name in data} if isinstance(data, dict) else data


def warn(message: str) -> None:
    style = Style(2)
    write(sys.stderr, f"{style('warning:', 'yellow')} {style(message)}\n")


def fail(error: errors.BeadsError, as_json: bool) -> int:
    """Report an error. Returns the exit code."""
    if as_json:
        write_json({"error": error.data()})
    else:
        style = Style(2)
        write(
            sys.stderr,
            f"{style('error:', 'red', 'bold')} " + "\n".join(lines(error.message)) + "\n",
        )
        if error.hint:
            write(sys.stderr, f"{style('hint:', 'cyan')} {style(error.hint)}\n")
    return next((code for kind, code in _EXIT_CODES if isinstance(error, kind)), 1)
