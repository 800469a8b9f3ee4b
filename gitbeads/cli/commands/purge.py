"""`purge`: remove a secret."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.cli.app import App
from gitbeads.cli.spec import Option, Result, command
from gitbeads.cli.style import Style
from gitbeads.errors import UsageError


@command(
    Option("file", "-f", "--file", metavar="FILE", help="Read the secret from FILE, not stdin."),
    Option("dry_run", kind=bool, help="Say where it is, and change nothing."),
    Option("yes", kind=bool, help="Confirm that the whole history of the issues is to go."),
)
def purge(app: App, file: str | None, dry_run: bool, yes: bool) -> Result:
    """Remove a secret from the issues and their history.

    The secret is read from stdin, so that it is in no shell history. It is overwritten wherever
    it is, and the issues start a new history. Revoke it first: others may have read it.

    Examples:
      echo not-a-real-token | git beads purge --dry-run
      echo not-a-real-token | git beads purge --yes
    """
    if not (yes or dry_run):
        raise UsageError(
            "a purge discards the whole history of the issues",
            "Look with --dry-run; then add --yes.",
        )
    report = app.tracker.purge(app.read_text(file or "-").strip("\r\n"), dry_run=dry_run)

    def text(style: Style) -> Iterator[str]:
        where = ", ".join(report.records) or "the history alone"
        if not (report.records or report.in_history):
            yield "It was found nowhere in this clone, so the history stays. Check its spelling."
            if not dry_run:
                yield "If a sync brings it, it will be purged then."
            return
        yield style(f"{'It is in' if dry_run else 'Purged it from'} {where}.")
        if not dry_run and app.tracker.default_remote():
            yield "A new history has begun. Run `git beads sync`, then `git gc --prune=now` here,"
            yield "on the remote, and in each other clone once that has synced."
        elif not dry_run:
            yield "A new history has begun. Run `git gc --prune=now` to remove the old one."

    return Result(report, text)


COMMAND = purge
