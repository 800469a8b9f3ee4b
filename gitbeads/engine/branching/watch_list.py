"""Which overlays a move of the code may concern, told without a look at each.

For each overlay a file keeps the code that has to land before it can. The file is only a cache.
"""

from __future__ import annotations

from contextlib import suppress

from gitbeads.engine.branching import landing
from gitbeads.git import state
from gitbeads.git.repo import Repo, read_text, write_text
from gitbeads.model import quickjson
from gitbeads.model.types import Document, Oid
from gitbeads.store import layout


class WatchList:
    def __init__(self, repo: Repo, default_tips: list[Oid], tips: dict[str, Oid]) -> None:
        self._repo = repo
        self._tips = tips
        self._default_tips = default_tips
        self._path = state.OVERLAYS_SEEN.path(repo)
        self._heads: dict[str, list[str]] = {}
        for ref, oid in sorted(repo.refs("refs/heads/", "refs/remotes/").items()):
            name = ref.split("/", 3 if ref.startswith("refs/remotes/") else 2)[-1]
            self._heads.setdefault(name, []).append(oid)
        try:
            before, known = quickjson.loads(read_text(self._path))
            self._before: list[str] = [*map(str, before)]
            #: By ref: where it and its branch were, and its code.
            self._known = {ref: (str(at), code | {}) for ref, (at, code) in known.items()}
        except (ValueError, TypeError, AttributeError):
            self._before, self._known = [], {}

    def _place(self, ref: str) -> str:
        return " ".join([self._tips[ref], *self._heads.get(layout.branch_of(ref), ())])

    def concerned(self, head: Oid | None) -> list[str]:
        """The overlays that are new or have moved, or whose work is in a default or `head`."""
        refs = sorted(ref for ref in self._tips if ref.startswith(layout.BRANCHES))
        quiet = [ref for ref in refs if self._known.get(ref, ("",))[0] == self._place(ref)]
        codes = {ref: self._known[ref][1] for ref in quiet}
        found: set[str] = set()
        for tip in set(self._default_tips) - set(self._before):
            found |= landing.landed(self._repo, codes.values(), tip, self._before)
        if head and head not in self._default_tips:
            found |= landing.landed(self._repo, codes.values(), head, self._default_tips)
        return [ref for ref in refs if ref not in codes or codes[ref].get("tip") in found]

    def note(self, ref: str, code: Document) -> None:
        self._known[ref] = self._place(ref), code

    def forget(self, ref: str) -> None:
        self._known.pop(ref, None)

    def save(self) -> None:
        known = {ref: entry for ref, entry in self._known.items() if ref in self._tips}
        with suppress(OSError):
            write_text(self._path, quickjson.dumps([self._default_tips, known]))
