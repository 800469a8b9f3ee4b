"""`wip`: snapshots of uncommitted work."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.cli import render
from gitbeads.cli.app import App
from gitbeads.cli.options import LIMIT
from gitbeads.cli.spec import Argument, Group, Option, Result, command
from gitbeads.cli.style import Style
from gitbeads.model.text import count, some

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads import LeftOut, RestoreReport, Snapshot

_WHICH = Argument("snapshot", required=False)


def _line(style: Style, one: Snapshot) -> str:
    place = f"on {one['branch'] or 'a detached HEAD'}" + ("" if one["here"] else ", made elsewhere")
    files = some(one["files"]) or "nothing uncommitted"
    about = f"{render.when(one['created_at'])} {place} ({one['reason']}): {files}"
    if one["left_out"]:
        about += f"; {one['left_out']:,} left out: {_named(one['left_out_files']) or 'too large'}"
    return f"{style(one['id'], 'yellow')} {style(about)}"


def _named(left_out: list[LeftOut]) -> str:
    return some([f"{one['path']} ({one['reason']})" for one in left_out])


def _outcome(report: RestoreReport) -> Iterator[str]:
    id = report.snapshot["id"]
    if report.files:
        yield f"Restored {count(len(report.files), 'file')} of {id}: {some(report.files)}"
    elif not (report.staged or report.unstaged or report.conflicts):
        yield f"No file had to change for {id}."
    if report.staged:
        yield f"Staged again, as some of this work was only in the index: {some(report.staged)}"
    if report.unstaged:
        yield f"Taken back in the index: {some(report.unstaged)}"
    if report.left_out:
        yield f"Left out: {_named(report.left_out)}"
    elif too_large := report.snapshot["left_out"]:
        yield f"Left out: {count(too_large, 'file')} that had been too large."
    for path in report.conflicts:
        yield f"CONFLICT in {path}"
    if report.conflicts:
        yield "Resolve each conflict and `git add` the file; `git status` shows them."
    if report.previous:
        yield f"To take this back: `git beads wip restore {report.previous['id']}`."


@command(
    Option("fetch", kind=bool, help="First fetch those that you shared from other clones."), LIMIT
)
def list_all(app: App, fetch: bool, limit: int | None) -> Result:
    """List the snapshots, the latest first.

    Examples:
      git beads wip list
    """
    found = app.tracker.snapshots(fetch=fetch)
    shown = found[: app.page(limit)["limit"] or None]

    def text(style: Style) -> Iterator[str]:
        yield from (_line(style, one) for one in shown)
        yield from render.rest(style, len(found) - len(shown)) if found else ["No snapshots."]
        if not found and not fetch:
            yield "`git beads wip list --fetch` looks for those that you shared from other clones."

    return Result(shown, text)


@command()
def save(app: App) -> Result:
    """Take a snapshot now.

    Examples:
      git beads wip save
    """
    one = app.tracker.save_snapshot()
    return Result(one, lambda style: [_line(style, one) if one else "Nothing is uncommitted."])


@command(_WHICH)
def diff(app: App, snapshot: str | None) -> Result:
    """Show a snapshot's changes; by default, those of this branch's latest here.

    Examples:
      git beads wip diff
    """
    patch = app.tracker.snapshot_diff(snapshot)
    return Result({"text": patch}, lambda _: patch)


@command(_WHICH)
def restore(app: App, snapshot: str | None) -> Result:
    """Merge a snapshot's changes into today's files; by default, this branch's latest here.

    Later commits and today's edits are kept. A conflict is marked as git marks one, and the exit
    code is then 1. It first takes a snapshot of what it changes, which takes the restore back.

    Examples:
      git beads wip restore
    """
    report = app.tracker.restore_snapshot(snapshot)
    exit_code = 1 if report.conflicts else 0
    return Result(report, lambda style: map(style, _outcome(report)), exit_code)


COMMAND = Group(
    """Get uncommitted work back.

    A snapshot is taken at the end of an agent's turn, before a compaction and at a checkpoint.
    It stays in this clone for 14 days, unless the setting wip.share sends it to the remote.

    Examples:
      git beads wip list
      git beads wip restore
    """,
    {"list": list_all, "diff": diff, "restore": restore, "save": save},
    default="list",
)
