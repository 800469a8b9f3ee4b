"""What speaks for or against doing a ready issue next."""

from __future__ import annotations

from collections.abc import Iterable

from gitbeads.index.database import EACH, Database, among
from gitbeads.index.readiness import HOLDS_UP
from gitbeads.model import quickjson
from gitbeads.model.schema import BLOCKERS, PARENT
from gitbeads.model.types import Uid

_FREED = f"""
    SELECT min(e.dst), i.n FROM issues i CROSS JOIN edges e CROSS JOIN issues t
    WHERE i.n IN {EACH} AND i.workable AND i.held <= ? AND e.src = i.n AND t.n = e.dst
    AND ({HOLDS_UP} OR (e.type = '{PARENT}' AND t.blocked))
    GROUP BY i.n HAVING count(DISTINCT e.dst) = 1 AND min(e.type IN {BLOCKERS})
"""
_NEAR = f"""
    WITH recent (n) AS (SELECT n FROM issues WHERE uid IN {EACH})
    SELECT kin.src, n, 2 FROM recent CROSS JOIN edges up CROSS JOIN edges kin
        WHERE up.src = n AND up.type = '{PARENT}' AND kin.dst = up.dst AND kin.type = '{PARENT}'
    UNION SELECT src, n, 1 FROM recent CROSS JOIN edges WHERE dst = n
    UNION SELECT dst, n, 1 FROM recent CROSS JOIN edges WHERE src = n AND dst IS NOT NULL
    UNION SELECT n, n, 0 FROM recent
    ORDER BY 3 DESC
"""


def last_blockers(db: Database, waiters: Iterable[int], now: int) -> list[tuple[int, int]]:
    """(blocker, waiter) where nothing else holds the waiter up."""
    return db.execute(_FREED, (among(waiters), now)).fetchall()


def near(db: Database, recent: Iterable[Uid]) -> dict[int, tuple[int, int]]:
    """For each row that is next to recent work: the closest such work, and how close it is.

    That is 0 for the work itself, 1 across an edge, and 2 under the same parent.
    """
    return {n: (other, nearness) for n, other, nearness in db.execute(_NEAR, (among(recent),))}


def standings(db: Database, rows: Iterable[int]) -> list[tuple[int, int, int, str]]:
    """(row, priority, created, id) of each."""
    query = f"SELECT n, priority, created, id FROM issues WHERE n IN {EACH}"
    return db.execute(query, (among(rows),)).fetchall()


def due(db: Database, n: int) -> int:
    return int(db.execute("SELECT due FROM issues WHERE n = ?", (n,)).fetchone()[0])


def failures(db: Database, n: int) -> list[str]:
    """The texts of an issue's failed attempts."""
    query = "SELECT json_extract(doc, '$.attempts') FROM docs WHERE n = ? AND instr(doc, ?)"
    found = db.execute(query, (n, '"failed":true')).fetchone()
    attempts = quickjson.loads(found[0] or "[]") if found else ()
    return [attempt["text"] for attempt in attempts if attempt["failed"]]
