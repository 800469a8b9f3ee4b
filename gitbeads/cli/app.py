"""What a command is given: the tracker, the global options, and the standard streams."""

from __future__ import annotations

import os
import sys
import time

from gitbeads.api.reading import Reading
from gitbeads.cli.output import warn, write_now
from gitbeads.errors import BeadsError, InvalidInput, LimitExceeded
from gitbeads.model import limits
from gitbeads.model.hook_calls import CALLER
from gitbeads.model.schema import Issue
from gitbeads.model.types import Document

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from gitbeads.api.tracker import Tracker
#: Text lists stop here unless told otherwise, to spare an agent's context. JSON has no limit.
TEXT_LIMIT = 50
_QUIET_SECONDS = 0.3
#: The parameters, of any command, that hold a text which may be long.
_TEXTS = (
    *("description", "design", "acceptance_criteria", "notes", "append_notes", "reason", "note"),
    *("words", "text", "message", "thread", "next", "summary", "topic", "questions", "decisions"),
    *("directives", "dispatches", "missions"),
)


class App:
    def __init__(self, options: Document) -> None:
        self.options = options
        self.json: bool = options["json"] or bool(options["fields"])
        self.read_only = False
        #: Whether whoever does the session's work sees what this command prints.
        self.is_read = not {"BEADS_BACKGROUND", CALLER} & os.environ.keys()
        self._tracker: Tracker | None = None
        self._reader: Reading | None = None
        self._next_progress = time.monotonic() + _QUIET_SECONDS
        self._progress_shown = False
        self._stdin_was_read = False
        if (folder := options["directory"]) is not None:
            try:
                os.chdir(folder)
            except OSError as error:
                raise InvalidInput(
                    f"cannot enter {folder}: {error.strerror}", "Check -C."
                ) from None

    @property
    def tracker(self) -> Tracker:
        if self._tracker is None:
            self._tracker = self.open(self.warn, interactive=_is_attended())
        return self._tracker

    @property
    def reader(self) -> Reading:
        """The part of the tracker that finds issues, for a command that need load no more."""
        if self._tracker or self.options["sources"]:
            return self.tracker
        if self._reader is None:
            self._reader = Reading(**self._arguments(self.warn, _is_attended()))
        return self._reader

    def open(
        self, on_notice: Callable[[str], None] | None = None, *, interactive: bool = False
    ) -> Tracker:
        """A new tracker, with the view that the global options ask for."""
        options = self.options
        if not options["sources"]:
            from gitbeads.api.tracker import Tracker

            return Tracker(**self._arguments(on_notice, interactive))
        from gitbeads.api.portfolio import Portfolio

        return Portfolio.from_remotes(
            options["sources"], at=options["at"], branch=options["branch"], on_notice=on_notice
        )

    def _arguments(self, on_notice: Callable[[str], None] | None, interactive: bool) -> Document:
        options = self.options
        return {name: options[name] for name in ("actor", "session", "at", "branch")} | {
            "path": None if options["directory"] is None else ".",
            "interactive": interactive,
            "read_only": self.read_only,
            "on_notice": on_notice,
            "on_progress": self._progress if on_notice and os.isatty(2) else None,
        }

    def page(self, limit: int | None) -> Document:
        """The arguments of a listing. Text is cut short by default, so it needs the total."""
        if self.json:
            return {"limit": limit}
        return {"limit": TEXT_LIMIT if limit is None else limit, "count": True}

    def for_each(self, ids: list[str], change: Callable[[str], Issue]) -> list[Issue]:
        """Change several issues in one commit, or none of them."""
        return self.tracker.atomically(lambda: [change(id) for id in dict.fromkeys(ids)])

    def with_stdin(self, values: Document) -> Document:
        """A command's values, with standard input in place of a lone `-` for a text."""
        dashes = [name for name in _TEXTS if values.get(name) in ("-", ["-"])]
        for name in dashes:
            text = self.read_text("-").rstrip("\r\n")
            values = values | {name: text if values[name] == "-" else [text]}
        return values

    def read_bytes(self, path: str, most: int = -1) -> bytes:
        """A file's content; for `-`, that of standard input, which must not be a terminal."""
        from gitbeads import files

        if path != "-":
            return files.read(path, most)
        if sys.stdin is None or sys.stdin.isatty():
            raise InvalidInput(
                "nothing is piped in", "`-` stands for standard input. Pipe the text in."
            )
        if self._stdin_was_read:
            raise InvalidInput("standard input is already in use", "Name a file.")
        self._stdin_was_read = True
        return sys.stdin.buffer.read(most)

    def read_text(self, path: str, most: int = 2 * limits.VALUE_BYTES + 2) -> str:
        from gitbeads import files

        what = "the input" if path == "-" else path
        data = self.read_bytes(path, most + 1)
        if len(data) > most:
            raise LimitExceeded(
                f"{what} is past the limit of {most // 2 // limits.MIB} MiB of text",
                "Commit it as a file, and name the file in the issue.",
            )
        return files.decode(data, what)

    def tell_news(self) -> None:
        """After a command. It is told only once, so not where it may well go unread.

        Agents often cut or filter a command's output, and so hooks are the better way.
        """
        reader = self._tracker or self._reader
        if reader is None or self.options["sources"] or not self.is_read:
            return
        try:
            if not (os.path.samestat(os.fstat(2), os.stat(os.devnull)) or reader.has_hooks):
                sys.stdout.flush()
                reader.news(tell=lambda found: write_now(sys.stderr, found.text))
        except (BeadsError, OSError):  # the command's own answer matters more
            pass

    def warn(self, message: str) -> None:
        self.clear_progress()
        warn(message)

    def clear_progress(self) -> None:
        if self._progress_shown:
            sys.stderr.write("\r\x1b[K")
            sys.stderr.flush()
            self._progress_shown = False

    def _progress(self, task: str, done: int, total: int) -> None:
        if (now := time.monotonic()) >= self._next_progress:
            self._next_progress = now + 0.1
            self._progress_shown = True
            sys.stderr.write(f"\r{task}: {100 * done // total}% ({done:,}/{total:,})\x1b[K")
            sys.stderr.flush()


def _is_attended() -> bool:
    return os.isatty(0) and os.isatty(2)
