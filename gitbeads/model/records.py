"""The one kind of record, its one merge, and edits to it."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.model import limits, times
from gitbeads.model.codec import encode
from gitbeads.model.types import Document, Record, Register, Value

#: A stamp that lies further ahead than this was made by a wrong clock, theirs or ours.
_SKEW = 5 * times.MINUTE
#: Behind such a stamp, each tick of the real clock counts one microsecond, round a dial.
_TICK = times.SECOND // 10
_DIAL = 2**28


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
    """The time of an edit: after all that its author saw, as far as the clocks nearly agree.

    A stamp that is far ahead is left out of this, so that it stays with the one key that has it.
    """
    return max([now, *(time + 1 for time, _, _ in record.values() if time <= now + _SKEW)])


def time_after(held: int, now: int) -> int:
    """A stamp that beats one which is far ahead, and that is the larger the later it is made.

    So two clones that each overwrite it are put in order by their clocks, and not by chance.
    """
    ahead = (now // _TICK - held) % _DIAL
    is_nearly_now = ahead == 0 or ahead > _DIAL - _SKEW // _TICK
    return held + (1 if is_nearly_now else ahead)


class Draft:
    """A record being edited. Its changes get one stamp, unless a key has a later one."""

    def __init__(self, record: Record, time: int, actor: str) -> None:
        self.original = record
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
        if (held := self.record.get(key)) and held[0] > time:
            time = min(time_after(held[0], times.now()), limits.MAX_TIME)
            if time == held[0]:  # no stamp is later, and of two equal ones the larger actor wins
                actor = f"{held[1]}, {actor}"
        self.record[key] = (time, actor, value)
        self.changed.append(key)

    def stamp_as_before(self, key: str, earlier: Record) -> None:
        """Write an earlier value anew, under the name of its author."""
        _, author, value = earlier[key]
        editor, self.actor = self.actor, author
        self.stamp(key, value)
        self.actor = editor

    def set_weakly(self, key: str, value: Value, after: int = 0) -> None:
        """Write a value that only just beats the one that is there, and the time `after`.

        So it loses to any edit that its author has not seen.
        """
        if not same(self.get(key), value):
            self.stamp_weakly(key, value, after)

    def stamp_weakly(self, key: str, value: Value, after: int) -> None:
        """`set_weakly`, even if the value is the one that is there."""
        time = max(after, self.record.get(key, (0,))[0]) + 1
        self.record[key] = (min(time, limits.MAX_TIME), self.actor, value)
        self.changed.append(key)

    def members(self, prefix: str) -> Iterator[tuple[str, Value]]:
        """The live keys of one set, such as `label/`, with their values."""
        for key, (_, _, value) in sorted(self.record.items()):
            if value is not None and key.startswith(prefix):
                yield key, value

    def clear(self, prefix: str) -> None:
        for key, _ in self.members(prefix):
            self.set(key, None)
