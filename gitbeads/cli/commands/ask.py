"""`ask`: put a question to somebody."""

from __future__ import annotations

from gitbeads.cli import render
from gitbeads.cli.app import App
from gitbeads.cli.options import ID, KEY, TO
from gitbeads.cli.spec import Argument, Option, Result, command


@command(
    ID,
    Argument("words", "TEXT", many=True),
    TO,
    Option("blocking", kind=bool, help="Keep the issue out of `ready` until it is answered."),
    KEY,
    batch=True,
)
def ask(
    app: App, id: str, words: list[str], to: str | None, blocking: bool, key: str | None
) -> Result:
    """Ask a question about an issue.

    Examples:
      git beads ask app-k3x9q2 "May the old cookie be dropped?" --blocking
    """
    asked = app.tracker.ask(id, " ".join(words), to=to, blocking=blocking, key=key)
    return Result(asked, lambda style: render.request(style, asked))


COMMAND = ask
