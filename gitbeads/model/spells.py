"""When an issue was closed or deleted. Undoing that today must not change what a past day saw."""

from __future__ import annotations

from gitbeads.model import dropping, times
from gitbeads.model.records import Draft, value_of
from gitbeads.model.types import Record, Value

PREFIX = "was/"
_STATES = ("closed", "deleted")

#: `closed`, `dropped` or `deleted`, from when, and until when.
Spell = tuple[str, int, int]


def _began(register: Value) -> int | None:
    return times.instant(register.get("at")) if isinstance(register, dict) else None


def _kind(state: str, register: Value) -> str:
    return "dropped" if state == "closed" and dropping.verdict(register.get("reason")) else state


def keep(draft: Draft) -> None:
    """Note the spells that a draft ends. The stamp says when."""
    for state in _STATES:
        began = _began(ended := value_of(draft.original, state))
        if began is not None and not draft.get(state):
            draft.stamp(f"{PREFIX}{_kind(state, ended)}/{began}", True)


def of(record: Record) -> list[Spell]:
    """All of them; none for an issue that was at most closed once, whose own times say it all."""
    found = []
    for key, (ended, _, value) in record.items():
        if key.startswith(PREFIX) and value:
            state, _, began = key.removeprefix(PREFIX).partition("/")
            is_time = began.isascii() and began.isdigit() and len(began) < 19
            if state in (*_STATES, "dropped") and is_time:
                found.append((state, int(began), ended))
    if found or value_of(record, "deleted"):
        for state in _STATES:
            if (since := _began(register := value_of(record, state))) is not None:
                found.append((_kind(state, register), since, times.NEVER))
    return found
