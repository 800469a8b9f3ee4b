"""Values that lost to a concurrent edit, kept in their record until somebody settles the field.

The key is `displaced/<field>/<hash>`, and the register is the loser's own with its value in a
list. So every clone that meets the conflict writes the same, and a settling edit beats them all.
"""

from typing import NamedTuple

from gitbeads.model.ids import derive_uid
from gitbeads.model.records import Draft, same, value_of
from gitbeads.model.schema import LONG_TEXTS
from gitbeads.model.types import Record, Register, Value

PREFIX = "displaced/"


class Displaced(NamedTuple):
    key: str
    field: str
    actor: str
    value: Value


def called(field: str, *, is_request: bool) -> str:
    """What its author would call the value that lost."""
    if field == "closed":
        return "answer" if is_request else "closing or reopening"
    return field


def entry(field: str, lost: Register) -> Record:
    time, actor, value = lost
    key = f"{PREFIX}{field}/{derive_uid('displaced', str(time), actor)[:16]}"
    return {key: (time, actor, [value])}


def unsettled(record: Record) -> list[Displaced]:
    found = (
        Displaced(key, key[len(PREFIX) :].rpartition("/")[0], actor, value[0])
        for key, (_, actor, value) in record.items()
        if key.startswith(PREFIX) and isinstance(value, list) and value
    )
    return sorted(
        (
            one
            for one in found
            if one.field in record and not same(one.value, value_of(record, one.field))
        ),
        key=lambda one: one.key,
    )


def settle(draft: Draft, *, decided: bool = False) -> None:
    """Writing a field drops the values that were displaced from it.

    Somebody else's long text stays until its author writes the field, or somebody has `decided`.
    """
    for key, (_, author, _) in [
        item for item in draft.record.items() if item[0].startswith(PREFIX)
    ]:
        field = key[len(PREFIX) :].rpartition("/")[0]
        is_text = field in (*LONG_TEXTS, "value")
        is_settled = decided or author == draft.actor or not is_text
        if field in draft.changed and key not in draft.changed and is_settled:
            draft.set(key, None)


def unsettle(draft: Draft, before: Record, after: Record) -> None:
    """For an undo: bring back the values that a change settled."""
    for lost in unsettled(before):
        is_as_it_was = same(draft.get(lost.field), value_of(before, lost.field))
        if is_as_it_was and value_of(after, lost.key) is None:
            draft.stamp_as_before(lost.field, before)
            draft.stamp_as_before(lost.key, before)
