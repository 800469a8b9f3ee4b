"""`land`: take approved work to the default branch."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.cli import output
from gitbeads.cli.app import App
from gitbeads.cli.spec import Argument, Option, Result, command
from gitbeads.cli.style import Style
from gitbeads.errors import BeadsError
from gitbeads.model.text import count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads import Landing, LandReport

#: For each outcome: what is said of it, what a dry run says, and its colour.
_WORDS = {
    "landed": ("Landed", "Would land", "green"),
    "sent back": ("Sent back", "Would send back", "red"),
    "waits": ("Waits:", "Would wait:", "yellow"),
}


@command(
    Argument("ids", "ID", many=True, required=False, names_issue=True),
    Option("check", metavar="COMMAND", help="Test each commit with this, and not check.command."),
    Option("no_check", kind=bool, help="Land the work untested."),
    Option("setup", metavar="COMMAND", help="Run this before each check, and not worktree.setup."),
    Option("force", kind=bool, help="Land the named work whatever it waits for or is built on."),
    Option("dry_run", kind=bool, help="Say what would land and what conflicts, and run nothing."),
)
def land(
    app: App,
    ids: list[str],
    check: str | None,
    no_check: bool,
    setup: str | None,
    force: bool,
    dry_run: bool,
) -> Result:
    """Take approved work to the default branch, tested.

    For each piece it makes the commit, tests that commit in a worktree of its own, and pushes
    it. A conflict or a failed check sends that piece back to its author, and the rest still lands.
    The check runs the approved code. The exit code is 1 unless all of the work has landed.

    Examples:
      git beads land --dry-run
      git beads land --check true
    """
    report = app.tracker.land(
        ids or None, check=check, no_check=no_check, setup=setup, force=force, dry_run=dry_run
    )
    if report.error and not app.json:
        app.clear_progress()
        output.show(Result(None, lambda style: _text(style, report)), False, [])
        raise BeadsError(report.error["message"], report.error["hint"])
    is_whole = all(result.outcome == "landed" for result in report.results)
    exit_code = 0 if (is_whole or dry_run) and not report.error else 1
    return Result(report, lambda style: _text(style, report), exit_code)


def _text(style: Style, report: LandReport) -> Iterator[str]:
    for result in report.results:
        yield from _outcome(style, result, report.dry_run)
    if not report.results:
        yield "No approved work waits to land. `git beads inbox` lists reviews and other merges."
    elif report.dry_run:
        yield style(f"This was a dry run against {report.target}, with no check.", "dim")
    elif made := [result for result in report.results if result.commit]:
        tested = "tested" if report.check else "untested"
        yield style(
            f"{report.target} is at {report.tip[:12]}, with {count(len(made), 'piece')} of "
            f"{tested} work."
        )


def _outcome(style: Style, result: Landing, dry_run: bool) -> Iterator[str]:
    done, would, colour = _WORDS[result.outcome]
    where = f" as {result.commit[:12]}" if result.commit else ""
    if result.outcome == "sent back":
        where = f" to {result.author}"
    verb = style(would if dry_run else done, colour)
    yield f"{verb} {style(result.id, 'cyan')}{style(where)}: {style(result.title)}"
    if result.reason:
        yield from style.block(result.reason)
    if result.unblocked:
        yield "  " + style(f"This unblocked {', '.join(result.unblocked)}.")


COMMAND = land
