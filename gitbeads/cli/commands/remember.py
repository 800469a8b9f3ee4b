"""`remember`: keep a fact."""

from __future__ import annotations

from gitbeads.cli import hints
from gitbeads.cli.app import App
from gitbeads.cli.spec import Argument, Option, Result, command
from gitbeads.errors import UsageError


@command(
    Argument("words", "TEXT", many=True, required=False),
    Option("key", help="Its name. A memory of that name is replaced."),
    Option("pin", kind=bool, help="Put it in every recap."),
    Option("unpin", kind=bool, help="Stop doing that."),
    Option(
        "paths",
        "--path",
        kind=tuple,
        metavar="PATH",
        help="A file, folder or glob that it is about, from the top.",
    ),
    Option("labels", "-l", "--label", kind=list, metavar="LABEL", help="It is about such issues."),
    batch=True,
)
def remember(
    app: App,
    words: list[str],
    key: str | None,
    pin: bool,
    unpin: bool,
    paths: list[str],
    labels: list[str],
) -> Result:
    """Keep a fact for later recaps.

    A recap has the memories that bear on its work. One with a path also comes when an agent first
    touches such a file. With --key and no text, only the pin, the paths or the labels change.

    Examples:
      git beads remember "Integration tests need the database up" --key test-db
      git beads remember --key test-db --pin
      git beads remember "Dates here are naive on purpose" --path 'src/calendar/*'
    """
    hints.refuse_verb(words, listing="memories", adding="remember TEXT", removing="forget KEY")
    if pin and unpin:
        raise UsageError("--pin and --unpin contradict each other", "Give one of them.")
    memory = app.tracker.remember(
        " ".join(words) if words else None,
        key,
        pinned=pin or (False if unpin else None),
        paths=[path for path in paths if path] if paths else None,
        labels=labels or None,
    )
    return Result(memory, lambda style: [f"Remembered {style(memory['key'], 'cyan')}"])


COMMAND = remember
