"""`sync`: exchange changes with a remote."""

from __future__ import annotations

from gitbeads.cli.app import App
from gitbeads.cli.spec import Argument, Option, Result, command
from gitbeads.model.text import count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads import SyncReport


ALLOW = Option(
    "allow",
    kind=tuple,
    metavar="ID",
    help="Let this record leave, although it seems to hold a credential.",
)
JOIN = Option("join", kind=bool, help="Merge with another project's issues, on both sides.")

_NOUNS = {
    "memories": ("memory", "memories"),
    "journal": ("note", "notes"),
    "settings": ("change of settings", "changes of settings"),
    "sessions": ("session", "sessions"),
    "snapshots": ("snapshot", "snapshots"),
    "purges": ("purge", "purges"),
    "summaries": ("summary", "summaries"),
    "branch": ("branch's state", "branches' states"),
    "github": ("link to the forge", "links to the forge"),
    "history": ("ref with only history", "refs with only history"),
}


@command(
    Argument("remote", required=False),
    Option("pull", kind=bool, help="Only take the remote's changes."),
    Option("push", kind=bool, help="Only send ours, unless the remote has moved on."),
    JOIN,
    ALLOW,
    Option("debounced", kind=bool, hidden=True, help="Wait for writes to pause first."),
)
def sync(
    app: App,
    remote: str | None,
    pull: bool,
    push: bool,
    join: bool,
    allow: list[str],
    debounced: bool,
) -> Result:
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
    report = app.tracker.sync(
        remote, pull=pull or not push, push=push or not pull, join=join, allow=allow
    )
    return Result(report, lambda style: [style(describe(report))])


def describe(report: SyncReport) -> str:
    said = (
        f"{report.remote}: {report.created} created, {report.updated} updated, "
        f"{report.unchanged} unchanged"
    )
    if report.others_received:
        said += f"; {_others(report.others_received)} received"
    said += f"; {pushed(report.pushed, report.others_pushed)}"
    if report.published:
        said += " (published: it had no issue data)"
    if report.conflicts:
        said += f"; {count(len(report.conflicts), 'value')} displaced by a later edit"
    return f"{said} (a dry run: nothing moved)" if report.dry_run else said


def pushed(issues: int, others: dict[str, int]) -> str:
    if issues and others:
        return f"{issues} pushed, with {_others(others)}"
    return f"{_others(others) or issues} pushed"


def _others(counts: dict[str, int]) -> str:
    unknown = ("other record", "other records")
    return ", ".join(count(number, *_NOUNS.get(kind, unknown)) for kind, number in counts.items())


COMMAND = sync
