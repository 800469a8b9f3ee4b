"""The credentials in what this clone has written and no remote has seen."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from gitbeads.engine import credentials
from gitbeads.git import log, state
from gitbeads.git.objects import Objects
from gitbeads.git.repo import Repo, read_text, write_text
from gitbeads.model import quickjson
from gitbeads.model.records import value_of
from gitbeads.model.types import Oid, Record, Uid, Value
from gitbeads.store import layout, trees

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.model.secrets import Secret

#: We write these ourselves. The last two only quote what another record has.
_NOT_TYPED = ("claim/", "closes/", "landed/", "steps", "unheard")
#: The user names these keys, and the name may be all that shows a value to be a secret.
_NAMED = ("metadata/", "extra/", "custom.")
#: What a search of this many records found is kept for the next try at a push.
_WORTH_KEEPING = 100
_SHORTEST_PURGED = 8


class Held(NamedTuple):
    """Something that looks like a credential."""

    #: The record that it is in, as an override names that.
    name: str
    field: str
    #: Enough of it for a person to find it by.
    start: str


def purged_here(repo: Repo) -> list[Secret]:
    """The purged secrets that this clone knows. They count as credentials, whatever their shape."""
    if not os.path.exists(state.PURGED.path(repo)):
        return []
    from gitbeads.store import known_secrets

    return [secret for secret in known_secrets.secrets(repo) if secret.length >= _SHORTEST_PURGED]


def in_values(
    name: str, values: Iterable[tuple[str, Value]], purged: Sequence[Secret]
) -> dict[Held, str]:
    """Each credential in some keys and their values, with its text."""
    found = {}
    for key, value in values:
        if value is not None and not key.startswith(_NOT_TYPED):
            for text in _texts(key, value):
                again = (secret.as_in(text) for secret in purged if key != "id")
                for secret in (*credentials.found_in(text), *filter(_is_no_word, again)):
                    start = secret[: min(len(secret) // 4, 6)]
                    found[Held(name, key.partition("/")[0], start)] = secret
    return found


def has_purged(text: str, purged: Sequence[Secret]) -> bool:
    return any(_is_no_word(secret.as_in(text)) for secret in purged)


def _is_no_word(text: str) -> bool:
    """A purged `postgres` must not hold back every later mention of it."""
    return bool(text) and not (len(text) < 12 and text.isalpha() and text.islower())


def is_in_record(secret: str, record: Record) -> bool:
    return any(secret in text for key, one in record.items() for text in _strings([key, one[2]]))


def warning(name: str) -> str:
    return (
        f"{name} now holds what looks like a credential. If it is one, pipe it to "
        "`git beads purge --yes`. Until then nothing is pushed"
    )


def _texts(key: str, value: Value) -> Iterator[str]:
    if key.startswith("label/"):
        yield key.removeprefix("label/")
    elif key.startswith(_NAMED):
        yield f"{quickjson.dumps(key.partition('/')[2] or key)}: {quickjson.dumps(value)}"
    yield from _strings(value)


def _strings(value: Value) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
    elif isinstance(value, str):
        yield value


def in_commits(objects: Objects, tips: Iterable[Oid], known: Sequence[Oid]) -> list[Held]:
    """In every version of each record, since the history goes along. `known` has left already."""
    repo = objects.project
    if not (new := sorted(set(tips) - set(known))):
        return []
    try:
        kept = quickjson.loads(read_text(state.SEARCHED.path(repo)))
    except (ValueError, OSError):
        kept = {}
    search = _Search(objects, known)
    found: dict[str, list[Held]] = {}
    for commit in log.commits(objects.repo, *new, *(f"^{tip}" for tip in known)):
        if commit.sha in kept:
            found[commit.sha] = [Held(*one) for one in kept[commit.sha]]
        else:
            found[commit.sha] = list(search.commit(commit))
    if search.records >= _WORTH_KEEPING:
        with suppress(OSError):
            write_text(state.SEARCHED.path(repo), quickjson.dumps(found))
    return sorted({one for held in found.values() for one in held})


class _Search:
    def __init__(self, objects: Objects, known: Sequence[Oid]) -> None:
        self._objects = objects
        self._known = list(dict.fromkeys(objects.root(tip) for tip in known))
        self._purged = purged_here(objects.project)
        self.records = 0

    def commit(self, commit: log.Logged) -> Iterator[Held]:
        objects = self._objects
        tree = objects.root(commit.sha)
        parents = [objects.root(parent) for parent in commit.parents]
        for path, _, blob in trees.diff(objects, next(iter(parents), None), tree):
            earlier = {trees.find(objects, root, path) for root in (*parents, *self._known)}
            place = layout.identify(path)
            if place and place[0] not in layout.OF_PURGES and blob and blob not in earlier:
                self.records += 1
                olds = [trees.load(objects, old)[0] for old in earlier]
                yield from self._record(place, trees.load(objects, blob)[0], olds, path)

    def _record(
        self, place: tuple[str, str], record: Record, olds: list[Record], path: str
    ) -> Iterator[Held]:
        objects = self._objects
        new = [
            (key, register[2])
            for key, register in record.items()
            if all(old.get(key) != register for old in olds)
        ]
        if found := in_values("", new, self._purged):
            # A review or a question quotes the issue that it is about.
            linked = [Uid(key[-32:]) for key in record if key.startswith("dep/")]
            paths = [path, *(layout.record_path(layout.ISSUES, uid) for uid in linked)]
            shared = [trees.read(objects, root, one) for root in self._known for one in paths]
            # An overlay has only what its branch changed, so the name may be in main alone.
            name = next(filter(None, map(_name, [record, *olds])), "")
            # A memory's key is its first words.
            if not name or any(secret.lower()[:8] in name.lower() for secret in found.values()):
                name = f"{place[0]}-{place[1][:8]}"
            for held, secret in found.items():
                if not any(is_in_record(secret, old) for old in shared):
                    yield held._replace(name=name.rstrip("-"))


def _name(record: Record) -> str:
    names = (value_of(record, key) for key in ("id", "key", "session"))
    return next((name for name in names if isinstance(name, str)), "")
