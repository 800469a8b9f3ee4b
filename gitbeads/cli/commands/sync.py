"""`sync`: exchange changes with a remote."""

from __future__ import annotations

from gitbeads.cli.app import App
from gitbeads.cli.spec import Argument, Option, Result, command
from gitbeads.model.text import count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads import SyncReport


@command(
    Argument("remote", required=False),
    Option("pull", kind=bool, help="Only take the remote's changes."),
    Option("push", kind=bool, help="Only send ours, unless the remote has moved on."),
    Option("debounced", kind=bool, hidden=True, help="Wait for writes to pause first."),
)
def sync(app: App, remote: str | None, pull: bool, push: bool, debounced: bool) -> Result:
    """Exchange changes with the remote.

    Edits merge field by field, so this never stops on a conflict. Where both sides changed one
    field, the later edit wins and the other is reported. REMOTE may also be a URL, or a file
    that `git bundle` made.

    Examples:
      git beads sync
      git beads sync origin --pull
    """
    if debounced and not app.tracker.wait_to_sync():
        return Result({}, lambda _: [])
    report = app.tracker.sync(remote, pull=pull or not push, push=push or not pull)
    return Result(report, lambda style: [style(describe(report))])


def describe(report: SyncReport) -> str:
    said = (
        f"{report.remote}: {report.created} created, {report.updated} updated, "
        f"{report.unchanged} unchanged; {report.pushed} pushed"
    )
    if report.published:
        said += " (published: it had no issue data)"
    if report.conflicts:
        said += f"; {count(len(report.conflicts), 'value')} displaced by a later edit"
    return said


COMMAND = sync
