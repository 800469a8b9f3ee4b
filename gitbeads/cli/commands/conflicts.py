"""`conflicts`: values that concurrent edits displaced."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.cli import changes
from gitbeads.cli.app import App
from gitbeads.cli.options import LIMIT
from gitbeads.cli.spec import Argument, Group, Result, command
from gitbeads.cli.style import Style
from gitbeads.errors import NotFound, UsageError
from gitbeads.model.text import count

_WHICH = (Argument("id", "ID-OR-NUMBER"), Argument("field", required=False))


@command(Argument("id", required=False), LIMIT)
def list_all(app: App, id: str | None, limit: int | None) -> Result:
    """List the displaced values.

    One leaves the list when its field is next written.

    Examples:
      git beads conflicts list app-k3x9q2
    """
    found = app.tracker.conflicts(id)

    def text(style: Style) -> Iterator[str]:
        for number, c in enumerate(found[: app.page(limit)["limit"] or None], 1):
            yield f"{'' if id else f'{number}. '}{style(c.id, 'cyan')} {style(c.field)}"
            yield f"  kept      {style(changes.short(c.kept), 'green')} ({style(c.kept_by)})"
            displaced = style(changes.short(c.displaced), "red")
            yield f"  displaced {displaced} ({style(c.displaced_by)})"
        yield (
            f"{count(len(found), 'conflict')}. Next: `git beads conflicts restore|keep ID`"
            if found
            else "No conflicts."
        )

    return Result(found[: limit or None], text)


@command(*_WHICH)
def restore(app: App, id: str, field: str | None) -> Result:
    """Put a displaced value back.

    Examples:
      git beads conflicts restore app-k3x9q2 title
    """
    return _settle(app, id, field, keep=False)


@command(*_WHICH)
def keep(app: App, id: str, field: str | None) -> Result:
    """Accept the value that won.

    Examples:
      git beads conflicts keep app-k3x9q2 title
    """
    return _settle(app, id, field, keep=True)


def _settle(app: App, id: str, field: str | None, *, keep: bool) -> Result:
    everything = app.tracker.conflicts()
    found = [c for c in everything if c.id == id] or [
        c for n, c in enumerate(everything, 1) if str(n) == id
    ]
    found = [c for c in found or app.tracker.conflicts(id) if field in (None, c.field)]
    if not found:
        raise NotFound(f"{id} has no such conflict", "See `git beads conflicts`.")
    if len(found) > 1:
        raise UsageError(
            f"{id} has {len(found)} conflicts",
            "Name the field, or give a number from `git beads conflicts`.",
        )
    [conflict] = found
    value = changes.short(app.tracker.resolve_conflict(conflict, keep=keep))
    return Result(
        conflict, lambda style: [style(f"The {conflict.field} of {conflict.id} is {value}")]
    )


COMMAND = Group(
    """List values that concurrent edits displaced.

    Examples:
      git beads conflicts
      git beads conflicts restore app-k3x9q2 title
    """,
    {"list": list_all, "restore": restore, "keep": keep},
    default="list",
)
