"""The one kind of record, its one merge, and edits to it."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.model import limits
from gitbeads.model.codec import encode
from gitbeads.model.types import Document, Record, Register, Value

#: About the year 4250.
_ABSURD = 2**56


def merge(ours: Record, theirs: Record) -> Record:
    """Per key, keep the larger (time, actor, encoded value).

    That is a maximum over a total order: commutative, associative and idempotent.
    """
    merged = dict(ours)
    for key, register in theirs.items():
        held = merged.get(key)
        if held is None or _beats(register, held):
            merged[key] = register
    return merged


def _beats(one: Register, other: Register) -> bool:
    if one[:2] != other[:2]:
        return one[:2] > other[:2]
    return not same(one[2], other[2]) and encode(one[2]) > encode(other[2])


def same(one: Value, other: Value) -> bool:
    """Equality as stored: Python's own takes 1, 1.0 and True for one value."""
    return bool(one == other) and (type(one) is str or encode(one) == encode(other))


def values(record: Record) -> Document:
    """The record without its stamps and its removed keys."""
    return {key: register[2] for key, register in record.items() if register[2] is not None}


def value_of(record: Record, key: str) -> Value:
    register = record.get(key)
    return None if register is None else register[2]


def latest(record: Record) -> int:
    return max((register[0] for register in record.values()), default=-1)


def next_time(record: Record, now: int) -> int:
    """The hybrid clock: an edit beats everything that its author saw, whatever the wall says.

    An absurd stamp is left out of this, so that it stays with the one key that has it.
    """
    return max([now, *(time + 1 for time, _, _ in record.values() if time < _ABSURD)])


class Draft:
    """A record being edited. All of its changes get one stamp."""

    def __init__(self, record: Record, time: int, actor: str) -> None:
        self.record = dict(record)
        self.time = time
        self.actor = actor
        self.changed: list[str] = []

    def get(self, key: str) -> Value:
        return value_of(self.record, key)

    def set(self, key: str, value: Value) -> None:
        """Write a value, or remove it with None. An equal value keeps its stamp."""
        if not same(self.get(key), value):
            self.stamp(key, value)

    def stamp(self, key: str, value: Value) -> None:
        """Write a value even if it is the one that is there."""
        limits.check_value(key, key)
        limits.check_value(key, value)
        time, actor = self.time, self.actor
        if (held := self.record.get(key)) and held[0] >= _ABSURD:
            time = min(held[0] + 1, limits.MAX_TIME)
            if time == held[0]:  # no stamp is later, and of two equal ones the larger actor wins
                actor = f"{held[1]}, {actor}"
        self.record[key] = (time, actor, value)
        self.changed.append(key)

    def members(self, prefix: str) -> Iterator[tuple[str, Value]]:
        """The live keys of one set, such as `label/`, with their values."""
        for key, (_, _, value) in sorted(self.record.items()):
            if value is not None and key.startswith(prefix):
                yield key, value

    def clear(self, prefix: str) -> None:
        for key, _ in self.members(prefix):
            self.set(key, None)
