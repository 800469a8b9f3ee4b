"""The entry point of `git-beads` and `beads`."""

from __future__ import annotations

import gc
import io
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn


def main() -> NoReturn:
    launch(run)


def launch(program: Callable[[list[str]], int]) -> NoReturn:
    """Run a program on this process's arguments and streams, and exit with its code."""
    # Few of our objects form cycles, and looking for them slows imports and bulk work.
    gc.set_threshold(200_000, 20, 100)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    code = 0
    try:
        code = program(sys.argv[1:])
        sys.stdout.flush()
        sys.stderr.flush()
    except BrokenPipeError:  # from a command that prints as it goes, or from the flush
        pass
    except KeyboardInterrupt:
        code = 130
    except OSError as error:
        sys.stderr.write(f"error: cannot write the output: {error.strerror}\n")
        code = 1
    # Everything is flushed and closed by now; tearing the interpreter down would only cost time.
    os._exit(code)


def run(words: list[str]) -> int:
    """Run one command line. Returns its exit code."""
    if words[:2] == ["hooks", "agent"] and len(words) in (3, 4) and "".join(words).isalpha():
        return _answer_host(*words[2:])
    from gitbeads import errors
    from gitbeads.cli import output, parser
    from gitbeads.cli.app import App

    as_json = "--json" in words[: words.index("--") if "--" in words else None]
    app = None
    try:
        call = parser.parse([_as_text(word) for word in words])
        if isinstance(call, str):
            output.write(sys.stdout, call + "\n")
            return 0
        as_json = call.globals["json"] or bool(call.globals["fields"])
        app = App(call.globals)
        result = call.command.run(app, **app.with_stdin(call.values))
    except BrokenPipeError:
        raise
    except errors.EXPECTED as error:
        failure = errors.explained(error)
    else:
        app.clear_progress()
        output.show(result, as_json, call.globals["fields"])
        app.tell_news()
        return result.exit_code
    if app is None:
        return output.fail(failure, as_json)
    app.clear_progress()
    code = output.fail(failure, as_json)
    app.tell_news()
    return code


def _answer_host(host: str, scope: str | None = None) -> int:
    from gitbeads.hosts import hook
    from gitbeads.model import quickjson

    sys.stdout.write(quickjson.dumps(hook.reply(host, scope)) + "\n")
    return 0


def _as_text(word: str) -> str:
    """Under LANG=C, UTF-8 arguments arrive as escaped bytes. File names are left as they are."""
    if word.isascii() or sys.getfilesystemencoding() == "utf-8" or os.path.lexists(word):
        return word
    try:
        return os.fsencode(word).decode()
    except UnicodeError:
        return word
