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
    from gitbeads import Snapshot

_WHICH = Argument("snapshot", required=False)


def _line(style: Style, one: Snapshot) -> str:
    place = f"on {one['branch'] or 'a detached HEAD'}" + ("" if one["here"] else ", made elsewhere")
    left_out = f"; {count(one['left_out'], 'file')} too large" if one["left_out"] else ""
    about = f"{render.when(one['created_at'])} {place} ({one['reason']}): {some(one['files'])}"
    return f"{style(one['id'], 'yellow')} {style(about + left_out)}"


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
    """Show a snapshot's changes; by default, the latest one's.

    Examples:
      git beads wip diff
    """
    patch = app.tracker.snapshot_diff(snapshot)
    return Result({"text": patch}, lambda _: patch)


@command(_WHICH)
def restore(app: App, snapshot: str | None) -> Result:
    """Bring a snapshot's files back; by default, the latest one's.

    It first takes a snapshot of what it would overwrite. It writes files alone: the index, HEAD
    and the stash stay as they are.

    Examples:
      git beads wip restore
    """
    report = app.tracker.restore_snapshot(snapshot)
    files = count(len(report.files), "file")
    said = [f"Restored {files} of {report.snapshot['id']}: {some(report.files)}"]
    if previous := report.previous:
        said.append(f"What was there before: `git beads wip restore {previous['id']}`.")
    return Result(report, lambda style: map(style, said))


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
