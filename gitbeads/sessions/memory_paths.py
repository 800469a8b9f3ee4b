"""Keeping the file of `scopes` in step with the memories."""

from __future__ import annotations

from contextlib import suppress

from gitbeads.git.repo import Repo
from gitbeads.index import memories
from gitbeads.index.database import Database
from gitbeads.model import ids
from gitbeads.sessions import scopes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.model.shapes import Memory


def mark_of(memory: Memory) -> str:
    """Names a memory as it now reads, so that a changed one is told again."""
    return ids.derive_uid("told", memory["key"], memory["value"])[:16]


def publish(repo: Repo, db: Database) -> None:
    placed = memories.load(db, memories.placed(db)).values()
    with suppress(OSError):
        scopes.publish(repo, {mark_of(m): m["paths"] for m in placed if m["paths"]})
