"""`answer`: reply to a question."""

from __future__ import annotations

from gitbeads.cli import render
from gitbeads.cli.app import App
from gitbeads.cli.options import ID
from gitbeads.cli.spec import Argument, Result, command


@command(ID, Argument("words", "TEXT", many=True), batch=True)
def answer(app: App, id: str, words: list[str]) -> Result:
    """Answer a question, or the one that an issue has.

    The answer is in the asker's recap, and in the brief of whoever takes the issue.

    Examples:
      git beads ask app-k3x9q2 "Is a week long enough?"
      git beads answer app-k3x9q2 "Yes"
    """
    asked = app.tracker.answer(id, " ".join(words))
    return Result(asked, lambda style: render.request(style, asked))


COMMAND = answer
