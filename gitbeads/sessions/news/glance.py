"""Whether a closer look for news is worth it. It may say yes wrongly.

Every hook and every command asks, so this imports next to nothing.
"""

from __future__ import annotations

import os

from gitbeads.engine import listeners
from gitbeads.engine.listeners import Listener, Pulse
from gitbeads.git import state
from gitbeads.git.repo import Repo, read_text
from gitbeads.model import quickjson
from gitbeads.model.types import Document, Oid


class Glance:
    """`session` is "" for the worktree's. With `adopts`, a named one hears of that one's work."""

    def __init__(
        self, repo: Repo, session: str, refs: dict[str, Oid] | None = None, *, adopts: bool = False
    ) -> None:
        self._repo = repo
        self._refs = refs
        self._pulse: Pulse | None = None
        self._own = [Listener.of(repo, session)] if session else listeners.in_worktree(repo)
        self._can_adopt = bool(session and adopts) and any(
            one.heard.keys() - self._own[0].adopted.keys() for one in listeners.in_worktree(repo)
        )
        self.has_work = any(one.heard for one in self._own)

    @property
    def pulse(self) -> Pulse:
        self._pulse = self._pulse or Pulse(self._repo, self._refs)
        return self._pulse

    def may_have_news(self) -> bool:
        """Of its issues; or of an overlap that the last survey found."""
        if self._can_adopt or any(one.token != self.pulse.token(one) for one in self._own):
            return True
        return any(unseen_overlaps(self._repo, one)[1] for one in self._own or [Listener("")])

    def may_overlap(self, paths: list[str]) -> list[str]:
        """Of files that it has just changed: those that other work may have changed too."""
        known = {path for one in self._own for path in one.changed}
        paths = [path for path in paths if path not in known and not path.startswith("/")]
        if not paths or not self.pulse.work:
            return []
        head, _, listed = read_text(state.SURVEY.path(self._repo)).partition("\n")
        if (survey := _parsed(head)).get("work") != self.pulse.work:
            return paths
        others = [
            top for top in state.worktree_folders(self._repo).values() if top != self._repo.cwd
        ]
        own = f"{self._repo.cwd}\0"
        return [
            path
            for path in paths
            if listed.count(f"\0{path}\1") > listed.count(f"\0{path}\1{own}")
            or any(_changed_at(f"{top}/{path}") > survey["at"] for top in others)
        ]


def unseen_overlaps(repo: Repo, listener: Listener) -> tuple[float, list[str]]:
    """The last survey's time, and the files in which it found what this worktree's listener may
    not know.
    """
    try:
        with open(state.SURVEY.path(repo), "rb") as file:
            survey = _parsed(file.readline().decode().strip())
    except (OSError, UnicodeError):
        return 0, []
    if survey.get("at", 0) == listener.surveyed:
        return listener.surveyed, []
    found, known = survey.get("overlaps", {}).get(repo.cwd, {}), set(listener.overlaps)
    return survey.get("at", 0), [path for name, path in found.items() if name not in known]


def _parsed(head: str) -> Document:
    try:
        return dict(quickjson.loads(head))
    except (ValueError, TypeError):
        return {}


def _changed_at(path: str) -> float:
    try:
        return os.lstat(path).st_ctime
    except OSError:
        return 0
