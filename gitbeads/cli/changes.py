"""History as text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from gitbeads.cli.render import when
from gitbeads.cli.style import Style
from gitbeads.model.text import one_line, to_json
from gitbeads.model.types import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads import Change, Entry

_WIDTH = 70


def short(value: Value) -> str:
    if isinstance(value, dict):
        value = next(
            (value[key] for key in ("text", "reason", "id", "actor", "at") if value.get(key)), value
        )
    return "(none)" if value is None else one_line(to_json(value), _WIDTH)


def lines(style: Style, changes: Sequence[Change], most: int | None = None) -> Iterator[str]:
    """One line for each change, and one for all that a new issue started with."""
    created = {change.id for change in changes if change.field == "id" and change.old is None}
    ended = {c.id: c.field for c in changes if c.field in ("closed", "deleted") and c.new}
    shown = [c for c in changes if c.id not in created or c.field == "title"]
    for change in shown[:most]:
        group, _, member = change.field.partition("/")
        name = style(change.id, "cyan")
        if change.id in created:
            what = f"created and {ended[change.id]}" if change.id in ended else "created"
            yield f"{name} {style(what, 'green')} {style(short(change.new))}"
        elif group == "tick":
            yield f"{name} {'ticked' if change.new else 'unticked'} {style(short(change.about))}"
        elif member and None in (change.old, change.new):
            sign, look, value = (
                ("+", "green", change.new) if change.old is None else ("-", "red", change.old)
            )
            told = {
                "label": member,
                "dep": f"{member.partition('/')[0]} {short(value)}",
                "metadata": f"{member} {short(value)}",
                "extra": f"{member} {short(value)}",
            }
            yield f"{name} {style(sign + group, look)} {style(told.get(group, short(value)))}"
        else:
            field = style(
                group if group in ("claim", "comment", "note", "attempt") else change.field
            )
            old, new = style(short(change.old), "red"), style(short(change.new), "green")
            yield f"{name} {field}: {old} -> {new}"
    if most and len(shown) > most:
        yield style(f"... and {len(shown) - most:,} more; --json has all", "dim")


def entry(style: Style, found: Entry) -> Iterator[str]:
    commit, actor = style(found.commit[:10], "yellow"), style(found.actor, "magenta")
    yield f"{commit} {when(found.created_at)} {actor}: {style(found.summary)}"
    yield from ("  " + line for line in lines(style, found.changes, 10))
