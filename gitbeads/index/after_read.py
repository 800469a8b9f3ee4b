"""Noting something in the index at the end of a read, which holds no lock."""

from __future__ import annotations

from gitbeads.index import database
from gitbeads.index.database import Database


def set_states_if_free(db: Database, states: dict[str, str]) -> None:
    """Commit them without waiting. If anybody has written since the read began, leave it."""
    try:
        db.execute("PRAGMA busy_timeout = 0")
        for key, value in states.items():
            database.set_state(db, key, value)
        db.execute("COMMIT")
    except database.FAULTS:
        pass
