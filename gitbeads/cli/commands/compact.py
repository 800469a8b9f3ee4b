"""`compact`: old closed issues shrink to a summary."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.cli import render
from gitbeads.cli.app import App
from gitbeads.cli.spec import Argument, Filter, Option, Result, command
from gitbeads.cli.style import Style
from gitbeads.errors import UsageError
from gitbeads.model import limits
from gitbeads.model.text import count
from gitbeads.model.types import Document

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads import CompactReport

_PREVIEWED = 5
_CAUSES = {
    "pinned": "pinned",
    "referenced": "that unfinished work points to",
    "short": "too short to gain",
    "restored": "restored before",
    "compacted": "already compacted",
}


@command(
    Argument("ids", "ID", many=True, required=False, names_issue=True),
    Option("days", "-d", "--days", kind=int, help="Closed and untouched for N days; 30."),
    Option("limit", "-n", "--limit", kind=int, help="At most N issues, the oldest first."),
    Option("dry_run", kind=bool, help="Say what would be saved, and change nothing."),
    Option("candidates", "--candidates", "--analyze", kind=bool, help="List what it would take."),
    Option("apply", kind=bool, help="Keep summaries of your own, from stdin or --summary."),
    Option(
        "file",
        "--summary",
        metavar="FILE",
        help="JSON with id and summary; with an ID, plain text.",
    ),
    Option("restore", kind=bool, help="Show the whole text again."),
    Option("all", kind=bool, help="With --restore: of every issue."),
    Option("force", kind=bool, help="Redo summaries; take a named issue that work points to."),
    Filter("named", "--id", kind=list, hidden=True, names_issue=True, help="An ID, as an option."),
)
def compact(
    app: App,
    ids: list[str],
    named: list[str] | None,
    days: int | None,
    limit: int | None,
    dry_run: bool,
    candidates: bool,
    apply: bool,
    file: str | None,
    restore: bool,
    all: bool,
    force: bool,
) -> Result:
    """Shrink old closed issues to a summary.

    Reads then give the summary. Nothing is erased: `search`, `export` and `show --full` have the
    whole text, and an edit to it brings it back. Pinned issues, and those that unfinished work
    points to, are left whole. Summaries are extracted from the text, unless the setting
    compact.command names a program that writes them.

    Examples:
      git beads compact --dry-run
      git beads compact --candidates --limit 20 --json > old.json
      git beads compact --apply --summary rewritten.json
      git beads compact --restore app-k3x9q2
    """
    ids = ids + (named or [])
    if candidates + apply + restore > 1:
        raise UsageError("--candidates, --apply and --restore are separate steps", "Give one.")
    if file is not None and not apply:
        raise UsageError("--summary goes with --apply", "Add --apply.")
    if restore:
        if bool(ids) == all:
            raise UsageError("--restore takes either ids or --all", "Say what to restore.")
        issues = app.tracker.uncompact(ids or None, dry_run=dry_run)
        said = render.changed("Would restore" if dry_run else "Restored", issues)
        return Result(issues, lambda style: said(style) or ["Nothing to restore."])
    if apply:
        if len(ids) > 1:
            raise UsageError("plain text can summarise only one issue", "Give JSON, and no ids.")
        text = app.read_text(file or "-")
        given = [{"id": ids[0], "summary": text}] if ids else text
        report = app.tracker.apply_summaries(given, force=force, dry_run=dry_run)
        return Result(report, lambda style: _report(style, report, "Nothing to compact."))

    days = limits.QUIET_DAYS if days is None else days
    none = "Nothing to compact."
    if not ids:
        none += f" It takes issues that were closed, and last changed, {count(days, 'day')} ago."
    if candidates:
        found = app.tracker.compact_candidates(ids or None, days=days, limit=limit, force=force)
        return Result(found, lambda style: list(_previews(style, found, "--json")) or [none])
    report = app.tracker.compact(ids or None, days=days, limit=limit, force=force, dry_run=dry_run)
    return Result(report, lambda style: _report(style, report, none))


def _previews(style: Style, issues: list[Document], how: str) -> Iterator[str]:
    for issue in issues[:_PREVIEWED]:
        yield f"{style(issue['id'], 'cyan')} {style(issue['title'])}"
        yield from style.block(issue["summary"])
    if more := len(issues[_PREVIEWED:]):
        yield style(f"... and {more:,} more; {how} shows all", "dim")


def _report(style: Style, report: CompactReport, none: str) -> Iterator[str]:
    if report.dry_run:
        yield from _previews(style, report.issues, "--json")
    if report.compacted:
        effect = "saving" if report.tokens_saved >= 0 else "adding"
        yield (
            f"{'Would compact' if report.dry_run else 'Compacted'} "
            f"{count(report.compacted, 'issue')} from {report.size_before:,} to "
            f"{report.size_after:,} characters, {effect}"
            f" about {count(abs(report.tokens_saved), 'token')}."
        )
    else:
        yield none
    left = [
        f"{report.skipped[key]:,} {why}" for key, why in _CAUSES.items() if key in report.skipped
    ]
    if left:
        yield f"Left as they were: {', '.join(left)}."


COMMAND = compact
