"""`checkpoint`: say where you are."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.cli import hints
from gitbeads.cli.app import App
from gitbeads.cli.spec import Argument, Option, Result, command
from gitbeads.cli.style import Style
from gitbeads.errors import UsageError
from gitbeads.model.fields import listed
from gitbeads.model.types import Value

_TEXTS = {
    "working_on": "The issue, or in any words.",
    "thread": "The line of thought so far.",
    "next": "The very next step.",
    "topic": "The last topic with the user.",
    "summary": "What has been done.",
}
_LISTS = {
    "questions": ("--question", "An open question."),
    "decisions": ("--decision", "A decision still to be made."),
    "directives": ("--directive", "Something that you were told to do."),
    "dispatches": ("--dispatch", "Work handed to somebody else."),
    "missions": ("--mission", "A wider goal."),
}


@command(
    Argument("text", required=False),
    *(Option(name, help=help) for name, help in _TEXTS.items()),
    *(Option(name, flag, kind=tuple, help=help) for name, (flag, help) in _LISTS.items()),
    Option("resolve", kind=tuple, help="Drop the questions, decisions and so on that hold TEXT."),
    Option("clear", kind=bool, help="Start from an empty checkpoint."),
)
def checkpoint(app: App, text: str | None, **fields: Value) -> Result:
    """Save where you are; with no option, show it.

    The first five options replace what was there. The next five add to a list. TEXT by itself
    is the thread.
    Examples:
      git beads checkpoint --working-on app-k3x9q2 --next "Test the retry path"
      git beads checkpoint --question "Is the cookie shared?"
      git beads checkpoint --resolve cookie
    """
    if text is not None:
        hints.refuse_verb([text], listing="checkpoint", adding="checkpoint --next TEXT")
        if fields["thread"] is not None:
            raise UsageError("TEXT and --thread both give the thread", "Use one.")
        fields["thread"] = text
    saved = app.tracker.checkpoint(**fields)

    def lines(style: Style) -> Iterator[str]:
        if any(value not in (None, [], False) for value in fields.values()):
            yield "Checkpoint saved."
            return
        shown = [
            (name, entry)
            for name in (*_TEXTS, *_LISTS)
            for entry in listed(saved.get(name))
            if entry
        ]
        shown += [("last step", step["text"]) for step in saved["steps"][-1:]]
        yield from (
            f"{style(name.replace('_', ' ') + ':', 'bold')} {style(entry)}" for name, entry in shown
        )
        if not shown:
            yield "No checkpoint yet. Save one with `git beads checkpoint --next TEXT`."

    return Result(saved, lines)


COMMAND = checkpoint
