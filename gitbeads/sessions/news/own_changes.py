"""What a session's own write means for its news. Most mean nothing, and load no more than this."""

from __future__ import annotations

from collections.abc import Sequence

from gitbeads.engine.listeners import Listener
from gitbeads.engine.workspace import Workspace
from gitbeads.model.types import Uid


def note_claims(space: Workspace, uids: Sequence[Uid]) -> None:
    note(space, [(uid, ["claim/"]) for uid in uids])


def note(space: Workspace, saved: Sequence[tuple[Uid, list[str]]]) -> None:
    """A session hears of the work that it begins, but not of what it has done itself."""
    changed: dict[str, set[str]] = {}
    for uid, written in saved:
        changed.setdefault(uid, set()).update(written)
    begun = [uid for uid, written in changed.items() if _may_begin_work(written)]
    if begun or not changed.keys().isdisjoint(Listener.of(space.repo, space.session).heard):
        from gitbeads.sessions.news import hearing

        hearing.note_own(space, changed, begun)


def _may_begin_work(written: set[str]) -> bool:
    is_moved = "status" in written and ("started_at" in written or "created_at" not in written)
    return is_moved or any(key.startswith(("claim/", "metadata/request")) for key in written)
