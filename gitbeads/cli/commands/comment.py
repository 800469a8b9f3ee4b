"""`comment`: add a comment."""

from __future__ import annotations

from gitbeads.cli.app import App
from gitbeads.cli.options import ID
from gitbeads.cli.spec import Argument, Option, Result, command
from gitbeads.errors import UsageError


@command(
    ID,
    Argument("words", "TEXT", many=True, required=False),
    Option(
        "file",
        "-f",
        "--file",
        "--body-file",
        metavar="FILE",
        help="Read it from FILE, or - for stdin.",
    ),
    Option("message", "-m", "-b", "--message", "--body", hidden=True, help="The text."),
    batch=True,
)
def comment(app: App, id: str, words: list[str], file: str | None, message: str | None) -> Result:
    """Add a comment to an issue.

    Examples:
      git beads comment app-k3x9q2 "Only happens behind the proxy"
    """
    words = [*words, message] if message else words
    if id in ("add", "list") and words:
        instead = "comment ID TEXT" if id == "add" else "comments ID"
        raise UsageError(f"{id!r} is not a subcommand here", f"Use `git beads {instead}`.")
    if bool(words) == bool(file):
        raise UsageError("comment takes its text, or --file", "Give one of them.")
    added = app.tracker.comment(id, app.read_text(file) if file else " ".join(words))
    return Result(added, lambda style: [f"Commented on {style(added['issue_id'], 'cyan')}"])


COMMAND = comment
