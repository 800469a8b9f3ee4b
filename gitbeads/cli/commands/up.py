"""`up`: the one command."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.api.conversations import hear_out
from gitbeads.cli import output
from gitbeads.cli.app import App
from gitbeads.cli.commands.sync import pushed
from gitbeads.cli.options import BUDGET, program
from gitbeads.cli.spec import Option, Result, command
from gitbeads.cli.style import Style
from gitbeads.hosts import hook
from gitbeads.model.limits import RECAP_BYTES


@command(
    BUDGET,
    Option("resume", metavar="SESSION", help="Take over that session's checkpoint and claims."),
)
def up(app: App, budget: int | None, resume: str | None) -> Result:
    """Set up, repair, sync, and say where you were.

    Safe at any time. In a new project it starts a tracker and installs the git hooks; in a fresh
    clone it fetches the issues; in a bd project it imports bd's. Offline it says so, and goes on.
    It edits no tracked file.

    Examples:
      git beads up
      git beads up --json --budget 4000
    """
    hear_out(app.tracker, hook.last_words)
    report = app.tracker.up(
        budget=RECAP_BYTES if budget is None else budget, resume=resume, program=program()
    )

    def text(style: Style) -> Iterator[str]:
        counts = f"{report.created} created, {report.updated} updated, {report.unchanged} unchanged"
        sent = pushed(report.pushed, report.others_pushed)
        link = f"synced with {report.remote}, {sent}" if report.remote else "no remote"
        if report.remote and any(finding.check == "credential" for finding in report.findings):
            link = f"received from {report.remote}, but nothing was sent"
        if report.offline or report.case in ("read-only", "busy"):
            link = "not synced, but your work is safe here"
        yield style(f"gitbeads: {report.case}; {counts}; {link}", "bold")
        said = [f"Working offline: {report.offline}"] if report.offline else []
        said += [
            f"Repaired: {f.message}" if f.fixed else f"Note: {f.message}. {f.advice}"
            for f in report.findings
        ]
        said += [f"Inbox: {report.inbox:,} waiting; see `git beads inbox`"] * bool(report.inbox)
        said += report.migration.lines() if report.migration else []
        yield from map(style, [*said, *(f"Check {warning}" for warning in report.warnings)])
        yield from ("", *report.recap.text.splitlines())

    return Result(output.plain(report) | {"recap": report.recap.data}, text)


COMMAND = up
