"""The entry point of our `bd`: its errors, its exit codes, and when the real one runs instead."""

from __future__ import annotations

import os
import sys

from gitbeads.api.tracker import Tracker
from gitbeads.bd import flags
from gitbeads.bd.context import Context, WritingCommand
from gitbeads.cli import output
from gitbeads.cli.main import launch
from gitbeads.cli.spec import Result
from gitbeads.errors import EXPECTED, BeadsError, NotInitialized, explained
from gitbeads.model.text import lines, one_line
from gitbeads.model.types import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn


def main() -> NoReturn:
    launch(run)


def run(words: list[str]) -> int:
    """Run one of bd's command lines. As in bd, every failure has the exit code 1."""
    as_json = "--json" in words
    try:
        folder = _folder(words)
        if not _has_our_data(folder):
            _become_the_real_one(words)
        call = flags.parse(words)
        if isinstance(call, flags.HelpRequest):
            from gitbeads.bd import manual

            output.write(sys.stdout, manual.help_for(call.path, call.command) + "\n")
            return 0
        context = Context(call.globals, folder)
        as_json = context.json
        if isinstance(call.command, WritingCommand):
            context.require_writable()
        result = call.command.run(context, **call.values)
        context.clear_progress()
        if context.json:
            output.write_json(_versioned(output.plain(result.data)))
        elif not (call.globals["quiet"] and isinstance(call.command, WritingCommand)):
            output.show(Result(None, result.text), False, [])
        if not context.json:  # which bd's clients ask for, and they drop all else
            context.tell_news()
        return min(result.exit_code, 1)
    except NotInitialized as error:
        failure: BeadsError = NotInitialized(error.message, "Run `git beads up`, or `bd init`.")
    except BrokenPipeError:
        raise
    except EXPECTED as error:
        failure = explained(error)
    # bd's clients show what is on stderr, and its scripts read the JSON.
    from gitbeads.bd import wording

    message = wording.message(failure)
    output.write(sys.stderr, "Error: " + "\n".join(lines(message)) + "\n")
    output.write(sys.stderr, f"Hint: {one_line(failure.hint)}\n" if failure.hint else "")
    if as_json:
        said = {"error": message, "code": failure.code, "hint": failure.hint}
        output.write_json(_versioned(said))
    return 1


def _versioned(data: Value) -> Value:
    if os.environ.get("BD_JSON_ENVELOPE") == "1":
        return {"schema_version": 1, "data": data}
    return data | {"schema_version": 1} if isinstance(data, dict) else data


def _folder(words: list[str]) -> str | None:
    """Where to work, if not here. A database or `.beads` folder stands for its repository."""
    given = flags.locating(words)
    if "directory" in given:
        return given["directory"]
    database = given.get("db") or os.environ.get("BEADS_DB")
    folder = None if "db" in given else os.environ.get("BEADS_DIR")
    folder = folder or (database and os.path.dirname(os.path.abspath(database)))
    if not folder:
        return None
    if os.path.basename(folder := os.path.abspath(folder)) == ".beads":
        folder = os.path.dirname(folder)
    here, there = _tracker(None), _tracker(folder)
    return None if here and there and here.root == there.root else folder


def _tracker(folder: str | None) -> Tracker | None:
    try:
        return Tracker(folder)
    except BeadsError:
        return None


def _has_our_data(folder: str | None) -> bool:
    tracker = _tracker(folder)
    return tracker is not None and tracker.is_initialized


def _become_the_real_one(words: list[str]) -> None:
    """A project that has not moved keeps the bd that it had."""
    # A wrapper that calls us back must not be called again.
    real = Tracker.real_bd(os.environ.get("GITBEADS_BD", ""))
    if real and os.environ.get("GITBEADS_BD_PASSED") != str(words):
        os.execve(real, ["bd", *words], os.environ | {"GITBEADS_BD_PASSED": str(words)})
