"""Where a secret stood in an old history. That tells it only to a clone which has that history."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gitbeads.git import revisions
from gitbeads.git.objects import Objects
from gitbeads.model import ids
from gitbeads.model.secrets import REPLACEMENT, SHORTEST, Secret, any_in
from gitbeads.model.types import Oid, Record, Register, Value
from gitbeads.store import layout, scrubbing, trees


class Place(NamedTuple):
    """One text of one version of a register. Nothing in it depends on the secret, or its length."""

    #: The record's path and the register's key; only the start of one that a purge drops.
    path: str
    key: str
    time: int
    #: Which of the register's texts it is.
    text: int
    #: How many characters stand before the secret, between its copies, and after it.
    kept: tuple[int, ...]
    #: Two digits of a hash of those characters, since two clones can give one stamp to two texts.
    check: str

    def stored(self) -> list[Value]:
        return [*self[:4], list(self.kept), self.check]


def parse(value: Value) -> Place | None:
    """One that was fetched may be anything."""
    if type(value) is not list or list(map(type, value)) != [str, str, int, int, list, str]:
        return None
    path, key, time, text, kept, check = value
    is_sound = len(kept) > 1 and text >= 0 and all(type(n) is int and n >= 0 for n in kept)
    return Place(path, key, time, text, tuple(kept), check) if is_sound else None


def _texts(key: str, register: Register) -> list[str]:
    def inside(value: Value) -> Iterator[str]:
        if isinstance(value, dict):
            value = [part for item in sorted(value.items()) for part in item]
        if isinstance(value, list):
            for item in value:
                yield from inside(item)
        elif isinstance(value, str):
            yield value

    return [key, register[1], *inside(register[2])]


def _check(pieces: Iterable[str]) -> str:
    return ids.derive_uid("place", *pieces)[:2]


def of(objects: Objects, secrets: Sequence[Secret], commits: Iterable[str]) -> set[Place]:
    """In every version of every record. A commit that is given as `^ID` is left out."""
    found: set[Place] = set()
    files = _records(objects, commits)
    for (blob, path), data in zip(files, objects.read_ahead([b for b, _ in files]), strict=True):
        data = objects.read(blob) if data is None else data
        if any_in(secrets, data):
            found.update(_in_record(path, trees.load(objects, blob, data)[0], secrets))
    return found


def _records(objects: Objects, commits: Iterable[str]) -> list[tuple[Oid, str]]:
    return [
        (blob, path)
        for blob, path in revisions.files(objects.repo, commits)
        if (place := layout.identify(path)) and place[0] not in layout.OF_PURGES
    ]


def _in_record(path: str, record: Record, secrets: Sequence[Secret]) -> Iterator[Place]:
    clean = scrubbing.scrubbed(record, secrets)
    if path.startswith(layout.MEMORIES) and scrubbing.key_hints_at(record, clean, secrets):
        path = layout.MEMORIES + "/"
    for key, register in record.items():
        texts = _texts(key, register) if clean.get(key) != register else []
        for number, text in enumerate(texts):
            if number == 0 and key in clean:
                continue
            if secret := next(filter(None, (one.as_in(text) for one in secrets)), ""):
                pieces = text.split(secret)
                named = key if key in clean else key[: key.find("/") + 1]
                kept = tuple(map(len, pieces))
                yield Place(path, named, register[0], number, kept, _check(pieces))


def read(
    objects: Objects,
    places: Iterable[Place],
    commits: Iterable[str],
    clean: Oid,
    earlier: Sequence[Secret],
) -> set[str]:
    """The secrets that stand at those places in some commits. `clean` is a tree without them.

    A place may be in a text as the purge of an `earlier` secret left it, under a later stamp.
    """
    by_path: dict[str, list[Place]] = {}
    for place in places:
        by_path.setdefault(place.path, []).append(place)
    found = set()
    #: For each place, the last text before its time that such a purge would have changed.
    purged: dict[Place, tuple[int, str]] = {}
    for blob, path in _records(objects, commits) if by_path else ():
        if here := by_path.get(path, []) + by_path.get(path.partition("/")[0] + "/", []):
            record, now = trees.load(objects, blob)[0], trees.read(objects, clean, path)
            for place, time, text in _at(here, record, now):
                if time == place.time:
                    found.add(_between(text, place))
            later = scrubbing.scrubbed(record, earlier)
            changed = {key: one for key, one in later.items() if record.get(key) != one}
            for place, time, text in _at(here, changed, now):
                if time <= place.time:
                    purged[place] = max(purged.get(place, (0, "")), (time, text))
    return (found | {_between(text, place) for place, (_, text) in purged.items()}) - {""}


def _at(places: list[Place], record: Record, clean: Record) -> Iterator[tuple[Place, int, str]]:
    """Each text that has a place's key and is no longer there, with its time."""
    for key, register in record.items():
        for place in places:
            if place.key.endswith("/") or not place.key:  # the purge dropped that key
                fits = key.startswith(place.key) and key not in clean
            else:
                fits = key == place.key
            if fits and clean.get(key) != register:
                for text in _texts(key, register)[place.text : place.text + 1]:
                    yield place, register[0], text


def _between(text: str, place: Place) -> str:
    length, rest = divmod(len(text) - sum(place.kept), len(place.kept) - 1)
    if rest or length < SHORTEST:
        return ""
    secret = text[place.kept[0] : place.kept[0] + length]
    pieces = text.split(secret)
    is_right = tuple(map(len, pieces)) == place.kept and _check(pieces) == place.check
    # This clone may have purged that text itself.
    return secret if is_right and secret != REPLACEMENT else ""
