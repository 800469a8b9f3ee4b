"""Which overlays a move of the code may concern, told without a look at each.

For each overlay a file keeps its signs: the ids of its branch's commits and patches. A branch can
have landed only if one of them is among the commits that are new. The file is only a cache.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress

from gitbeads.git import log
from gitbeads.git.repo import Repo, read_text, write_text
from gitbeads.model import quickjson
from gitbeads.model.types import Oid
from gitbeads.store import layout

_DIGITS = 12


class WatchList:
    def __init__(self, repo: Repo, default_tips: list[Oid], tips: dict[str, Oid]) -> None:
        self._repo = repo
        self._tips = tips
        self._default_tips = default_tips
        self._path = os.path.join(repo.state_dir, "overlays-seen.json")
        self._heads: dict[str, list[str]] = {}
        for ref, oid in sorted(repo.refs("refs/heads/", "refs/remotes/").items()):
            name = ref.split("/", 3 if ref.startswith("refs/remotes/") else 2)[-1]
            self._heads.setdefault(name, []).append(oid)
        try:
            before, known = quickjson.loads(read_text(self._path))
            self._before: list[str] = [*map(str, before)]
            #: By ref: where it and its branch were, and its signs.
            self._known = {ref: (str(at), str(signs)) for ref, (at, signs) in known.items()}
        except (ValueError, TypeError, AttributeError):
            self._before, self._known = [], {}

    def _place(self, ref: str) -> str:
        return " ".join([self._tips[ref], *self._heads.get(layout.branch_of(ref), ())])

    def concerned(self, head: Oid | None) -> list[str]:
        """The overlays that are new or have moved, or whose work may be in a default or `head`."""
        refs = sorted(ref for ref in self._tips if ref.startswith(layout.BRANCHES))
        quiet = {ref for ref in refs if self._known.get(ref, ("",))[0] == self._place(ref)}
        news: set[str] = set()
        if any(self._known[ref][1] for ref in quiet):
            news = self.signs(set(self._default_tips) - set(self._before), self._before)
            news |= self.signs([head] if head else [], self._default_tips)
        return [
            ref
            for ref in refs
            if ref not in quiet or news.intersection(self._known[ref][1].split())
        ]

    def signs(self, tips: Iterable[str], without: Iterable[str]) -> set[str]:
        """Of the commits that `tips` have and `without` lack, and of those that they merge."""
        if not (tips := [*tips]):
            return set()
        revisions = ["--ignore-missing", *tips, *(f"^{oid}" for oid in without)]
        listed = self._repo.try_git("rev-list", "--parents", *revisions, "--").stdout
        lines = map(str.split, listed.splitlines())
        commits = [oid for commit, *parents in lines for oid in (commit, *parents[1:])]
        patches = log.patch_ids_of(self._repo, revisions) if commits else ()
        return {sign[:_DIGITS] for sign in (*commits, *patches)}

    def note(self, ref: str, signs: Iterable[str]) -> None:
        self._known[ref] = self._place(ref), " ".join(sorted({s[:_DIGITS] for s in signs if s}))

    def forget(self, ref: str) -> None:
        self._known.pop(ref, None)

    def save(self) -> None:
        known = {ref: entry for ref, entry in self._known.items() if ref in self._tips}
        with suppress(OSError):
            write_text(self._path, quickjson.dumps([self._default_tips, known]))
