"""Which files two places have both changed, and whether their changes would conflict."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache
from itertools import permutations
from typing import NamedTuple

from gitbeads.engine import keys
from gitbeads.engine.branching import landing
from gitbeads.engine.workspace import Workspace
from gitbeads.git import log, merging, text_merge, uncommitted, worktree
from gitbeads.git.file_trees import Reader
from gitbeads.git.repo import Repo
from gitbeads.index import documents
from gitbeads.sessions.news import places
from gitbeads.sessions.news.places import Place

#: Files that everybody touches: by their names, in lower case; ...
_USUAL = (
    *("*.lock", "*.lockb", "*-lock.*", "*.lock.*", "*.lockfile", "npm-shrinkwrap.json", "go.sum"),
    *("changelog", "changelog.md", "changelog.rst", "changelog.txt", "changes", "changes.md"),
    *("changes.rst", "changes.txt", "news", "news.md", "news.rst", "history.md", "history.rst"),
    *(".gitignore", ".ds_store", "*.pyc"),
)
#: ... if so many of the default branch's last hundred commits did; or if so many places do now.
_HOT_COMMITS, _HOT_SHARE, _CROWD = 10, 0.3, 6
#: A larger file is not merged to see: any two changes to it count as a conflict.
_MOST_BYTES = 4 << 20


class Shared(NamedTuple):
    """The files that two places have both changed, each with whether the changes conflict."""

    one: Place
    other: Place
    files: dict[str, bool]


def find(space: Workspace, only: Sequence[str] = ()) -> tuple[str, list[Place]]:
    """`places.find`, less the files that everybody touches."""
    target, found = places.find(space, only)
    common = _everybodys(space, target, found)
    for place in found:
        place.files -= common
    return target, found


def _everybodys(space: Workspace, target: str, found: list[Place]) -> set[str]:
    """Of the files that several places have changed."""
    counts = Counter(path for place in found if place.is_live for path in place.files)
    shared = [path for path, n in Counter(f for p in found for f in p.files).items() if n > 1]
    if not shared:
        return set()
    options = ("--first-parent", "--diff-merges=first-parent", "-100")
    commits = log.changed_files(space.repo, *options, target).values()
    touches = Counter(path for commit in commits for path in commit.files)
    patterns = space.read(documents.settings).get(keys.OVERLAP_IGNORE, "").split()
    ours = [space.repo.setting(key) for key in (keys.EXPORT, keys.MEMORY)] + [".beads"]
    patterns += [path for path in ours if path]
    patterns += [f"{pattern.rstrip('/')}/*" for pattern in patterns]
    return {
        path
        for path in shared
        if counts[path] >= _CROWD
        or touches[path] >= max(_HOT_COMMITS, _HOT_SHARE * len(commits))
        or any(fnmatchcase(os.path.basename(path).lower(), name) for name in _USUAL)
        or any(fnmatchcase(end, one) for one in patterns for end in (path, path.split("/")[-1]))
    }


def pairs(space: Workspace, target: str, found: list[Place], of: str = "") -> Iterator[Shared]:
    """Each pair, both ways round; or only the pairs that start with the worktree `of`."""
    candidates = [
        (one, other, sorted(both))
        for one, other in permutations(found, 2)
        if (one.folder == of if of else one.is_live) and other.is_live
        if not (one.issue and other.issue and one.issue.uid == other.issue.uid)
        if (both := one.files & other.files)
    ]
    tips = {place.tip for one, other, _ in candidates for place in (one, other) if place.tip}
    landed = landing.landed(space.repo, [{"tip": tip} for tip in tips], target)
    with Reader(space.repo) as reader:
        comparing = _Comparing(space.repo, reader, target, landed)
        for one, other, files in candidates:
            if compared := comparing.files(one, other, files):
                yield Shared(one, other, compared)


class _Comparing:
    def __init__(self, repo: Repo, reader: Reader, target: str, landed: set[str]) -> None:
        self._repo = repo
        self._reader = reader
        self._target = target
        self._landed = landed
        self._base = cache(repo.merge_base)
        self._conflicts = cache(_conflicts)
        self._moves = cache(log.reflog)

    def files(self, one: Place, other: Place, paths: list[str]) -> dict[str, bool]:
        """Less those that one has from the other, as in a stack, and those that have landed."""
        if self._is_copy(one, of=other) or self._is_copy(other, of=one):
            return {}
        if not (base := self._base(*sorted([one.tip, other.tip]))):
            return {}
        commits = (base, self._target, one.tip, other.tip)
        blobs = merging.objects(self._repo, (f"{c}:{path}" for path in paths for c in commits))

        def at(commit: str, path: str) -> str | None:
            name = f"{commit}:{path}"
            if path not in paths:  # its new name
                blobs.update(merging.objects(self._repo, [name]))
            oid = blobs.get(name)
            if oid and (self._reader.size(oid) or 0) <= _MOST_BYTES:
                return _as_text(self._reader.read(oid))
            return oid and f"\0{oid}"

        def of(place: Place, path: str, *, on_disk: bool = False) -> str | None:
            if on_disk or path in place.uncommitted:
                return _on_disk(os.path.join(place.folder, path))
            return at(self._target if place.tip in self._landed else place.tip, path)

        found = {}
        for path in paths:
            before, texts = at(base, path), [of(one, path), of(other, path)]
            if {before, at(self._target, path)}.intersection(texts):
                continue
            for number, place in enumerate((one, other)):
                if texts[number] is None and (moved := self._renames(place, base).get(path)):
                    texts[number] = of(place, moved, on_disk=bool(place.checkout))
            found[path] = self._conflicts(before, *sorted(texts, key=repr))
        united = uncommitted.merged_by_union(self._repo, [path for path in found if found[path]])
        return found | dict.fromkeys(united, False)

    def _is_copy(self, place: Place, of: Place) -> bool:
        """Whether a branch only keeps a commit that a worktree has moved on from."""
        if place.checkout or place.issue or not of.checkout:
            return False
        return any(move.to == place.tip for move in self._moves(of.checkout, "HEAD"))

    def _renames(self, place: Place, base: str) -> dict[str, str]:
        if place.checkout:
            return worktree.renames(place.checkout, base)
        return worktree.renames(self._repo, base, place.tip)


def _as_text(content: bytes) -> str:
    """Only to compare and merge, so any encoding will do, and line endings do not count."""
    return content.decode("latin-1").replace("\r\n", "\n")


def _on_disk(path: str) -> str | None:
    with suppress(OSError):
        if os.path.islink(path):
            return os.readlink(path)
        if os.path.isfile(path):
            with open(path, "rb") as file:
                content = file.read(_MOST_BYTES + 1)
            return _as_text(content) if len(content) <= _MOST_BYTES else f"\0{path}"
    return None


def _conflicts(base: str | None, one: str | None, other: str | None) -> bool:
    if one is None or other is None or base is None:
        return one != other
    return text_merge.merged(*(text.removesuffix("\n") for text in (base, one, other))) is None
