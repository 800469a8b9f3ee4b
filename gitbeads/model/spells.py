"""When an issue was closed or deleted. Undoing that today must not change what a past day saw."""

from __future__ import annotations

from gitbeads.model import times
from gitbeads.model.records import Draft, value_of
from gitbeads.model.types import Record, Value

PREFIX = "was/"
_STATES = ("closed", "deleted")

#: `closed` or `deleted`, from when, and until when.
Spell = tuple[str, int, int]


def _began(register: Value) -> int | None:
    return times.instant(register.get("at")) if isinstance(register, dict) else None


def keep(draft: Draft) -> None:
    """Note the spells that a draft ends. The stamp says when."""
    for state in _STATES:
        began = _began(value_of(draft.original, state))
        if began is not None and not draft.get(state):
            draft.stamp(f"{PREFIX}{state}/{began}", True)


def of(record: Record) -> list[Spell]:
    """All of them; none for an issue that was at most closed once, whose own times say it all."""
    found = []
    for key, (ended, _, value) in record.items():
        if key.startswith(PREFIX) and value:
            state, _, began = key.removeprefix(PREFIX).partition("/")
            if state in _STATES and began.isascii() and began.isdigit() and len(began) < 19:
                found.append((state, int(began), ended))
    if found or value_of(record, "deleted"):
        lasting = ((state, _began(value_of(record, state))) for state in _STATES)
        found += [(state, since, times.NEVER) for state, since in lasting if since is not None]
    return found
