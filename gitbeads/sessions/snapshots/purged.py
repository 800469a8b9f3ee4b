"""Learning what somebody purged, by comparing a shared snapshot with this clone's copy of it."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.git.file_trees import Reader
from gitbeads.git.private_repo import PrivateRepo
from gitbeads.git.repo import Repo
from gitbeads.model.secrets import REPLACEMENT, SHORTEST
from gitbeads.sessions.snapshots import store
from gitbeads.sessions.snapshots.contents import Contents, is_pointer
from gitbeads.sessions.snapshots.store import Stored

_ENCODINGS = ("utf-8", "utf-16-le", "utf-16-be")


def secrets_taken_from(repo: Repo, source: PrivateRepo, shared: list[Stored]) -> list[str]:
    """What this clone's snapshots have where their `shared` copies in `source` say `[purged]`."""
    found = []
    with store.locked(repo) as kept, Reader(kept) as ours, Reader(source) as theirs:
        local = {one.facts.origin: one for one in store.listed(repo)}
        for one in shared:
            original = local.get(one.facts.origin)
            if original is None or original.tip.commit == one.tip.commit:
                continue
            old, new = original.read(kept), one.read(source)
            for old_oid, new_oid in _changed_blobs(old, new):
                found += _replaced_in_bytes(ours.read(old_oid), theirs.read(new_oid))
            found += _replaced_in_names(_names(old), _names(new))
    return list(dict.fromkeys(found))


def _changed_blobs(old: Contents, new: Contents) -> set[tuple[str, str]]:
    pairs = set()
    for old_files, new_files in zip(old.versions, new.versions, strict=True):
        for path in old_files.keys() & new_files.keys():
            before, after = old_files[path], new_files[path]
            if before.oid != after.oid and not is_pointer(before) and not is_pointer(after):
                pairs.add((before.oid, after.oid))
    return pairs


def _names(saved: Contents) -> set[str]:
    return {saved.facts.branch, *saved.paths(), *saved.facts.omitted}


def _replaced_in_names(old: set[str], new: set[str]) -> Iterator[str]:
    for after in new - old:
        for before in old - new:
            yield from replaced(before, after)


def _replaced_in_bytes(old: bytes, new: bytes) -> list[str]:
    for encoding in _ENCODINGS:
        errors = "surrogateescape" if encoding == "utf-8" else "replace"
        if found := replaced(old.decode(encoding, errors), new.decode(encoding, errors)):
            return found
    return []


def replaced(old: str, new: str) -> list[str]:
    """The texts whose purge turns `old` into `new`; none, if no such texts are found."""
    if REPLACEMENT not in new:
        return []
    kept = new.split(REPLACEMENT)
    for gaps in (_gaps_of_one_length(old, kept), _shortest_gaps(old, kept)):
        secrets = [gap for gap in dict.fromkeys(gaps) if gap != REPLACEMENT]
        purged = old
        for secret in sorted(secrets, key=len, reverse=True):
            purged = purged.replace(secret, REPLACEMENT)
        if purged == new and all(len(secret) >= SHORTEST for secret in secrets):
            return secrets
    return []


def _gaps_of_one_length(old: str, kept: list[str]) -> list[str]:
    """If there was one secret, the lengths of the two texts say how long it is."""
    earlier = old.count(REPLACEMENT)
    places = len(kept) - 1 - earlier
    if places < 1:
        return []
    length = (len(old) - sum(map(len, kept)) - earlier * len(REPLACEMENT)) // places
    position = 0
    for piece in kept:
        position += len(piece)
        if not old.startswith(REPLACEMENT, position):
            break
        position += len(REPLACEMENT)
    return [old[position : position + length]]


def _shortest_gaps(old: str, kept: list[str]) -> list[str]:
    gaps, position = [], len(kept[0])
    for piece in kept[1:-1]:
        end = old.find(piece, position + SHORTEST)
        if end < 0:
            return []
        gaps.append(old[position:end])
        position = end + len(piece)
    return [*gaps, old[position : len(old) - len(kept[-1])]]
