"""Edges that lead into other projects: `external:PROJECT:ID`."""

from __future__ import annotations

from gitbeads.index.database import Database
from gitbeads.model.schema import BLOCKERS

#: Rows that are held up, each with (blocker, reason) pairs.
Held = dict[int, list[tuple[str, str]]]

_BLOCKERS = (
    "FROM edges e CROSS JOIN issues WHERE loose AND name BETWEEN 'external:' AND 'external;' "
    f"AND dst IS NULL AND e.type IN {BLOCKERS} AND n = src AND active"
)


def any_blockers(db: Database) -> bool:
    return bool(db.execute(f"SELECT 1 {_BLOCKERS} LIMIT 1").fetchone())


def blockers(db: Database) -> list[tuple[int, str]]:
    """(row, target) of each edge that could hold an issue up."""
    return db.execute(f"SELECT src, name {_BLOCKERS} ORDER BY name").fetchall()
