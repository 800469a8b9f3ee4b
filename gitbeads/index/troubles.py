"""Issues that need a person: failing, abandoned, adrift or damaged."""

from __future__ import annotations

from gitbeads.index.database import Database
from gitbeads.index.queries import WORKED_ON
from gitbeads.model.origins import PLAN
from gitbeads.model.schema import BLOCKERS, GIVING_WAY, ORDERING_EDGES, PARENT, SYSTEM_TYPES
from gitbeads.model.types import Uid

_ADRIFT = f"""
    SELECT id, status, assignee, type, updated FROM issues WHERE n IN (
        SELECT n FROM issues INDEXED BY planned WHERE active AND NOT workable AND held <= :now)
    AND (NOT blocked OR status = 'blocked') AND session IS NULL
    AND (assignee IN ('', :me) OR updated < :idle_since)
    AND NOT EXISTS (SELECT 1 FROM edges WHERE src = n AND live AND edges.type IN {BLOCKERS})
    AND NOT EXISTS (SELECT 1 FROM marks WHERE uid = issues.uid AND +what = 'failing')
    AND NOT EXISTS (SELECT 1 FROM docs WHERE docs.n = issues.n AND request
        AND json_type(doc, '$.metadata.request') = 'object')
    AND (status != 'open' AND type NOT IN {SYSTEM_TYPES}
        AND NOT EXISTS (SELECT 1 FROM edges WHERE dst = n AND live AND edges.type = 'parent-child')
        OR EXISTS (SELECT 1 FROM edges WHERE dst = n AND live AND edges.type IN {BLOCKERS})
        OR status = 'blocked' OR type = 'gate')
    ORDER BY updated, id
"""
_IS_PLANS = f"json_extract(e.detail, '$.created_by') IS '{PLAN}'"
_ONWARD = "CROSS JOIN edges e CROSS JOIN issues t WHERE e.src = row AND t.n = e.dst"
_PASSED_OVER = f"""
    WITH RECURSIVE gap (row, planned) AS (
        SELECT t.n, {_IS_PLANS} FROM (SELECT :n AS row) {_ONWARD}
            AND e.type IN {ORDERING_EDGES} AND iif(:ending, t.n = :ending, t.dropped)
        UNION SELECT t.n, planned FROM gap {_ONWARD}
            AND (e.type = '{PARENT}' OR (e.type IN {BLOCKERS} AND t.dropped AND NOT :ending))
    ), own (row) AS (
        SELECT :n
        UNION SELECT t.n FROM own {_ONWARD} AND e.type = '{PARENT}' AND t.active AND t.n != :ending
    )
    SELECT t.uid, t.id, min(planned AND {_IS_PLANS}) FROM gap {_ONWARD}
    AND e.type IN {BLOCKERS} AND NOT t.request AND t.n != :n
    AND (t.active OR (:ending AND t.status = 'closed' AND NOT t.dropped))
    AND t.n NOT IN (SELECT t.n FROM own {_ONWARD} AND e.type IN {BLOCKERS})
    GROUP BY t.n ORDER BY t.id
"""


def failing_or_handed_to(
    db: Database, receiver: str | None
) -> list[tuple[str, str, Uid, str, str]]:
    """(`failing` or `handoff`, id, uid, by whom, text) of each."""
    return db.execute(
        "SELECT what, id, uid, field, detail FROM marks CROSS JOIN issues USING (uid) WHERE active "
        "AND (what = 'failing' OR (what = 'handoff' AND actor = ? AND status = 'open')) "
        "ORDER BY id",
        (receiver,),
    ).fetchall()


def waiting_since(db: Database, uid: str, what: str) -> tuple[int, str]:
    """When that began to call for a person, and whose doing it was."""
    query = "SELECT detail, actor FROM marks INDEXED BY marked WHERE uid = ? AND what = 'since'"
    time, actor = db.execute(f"{query} AND field = ?", (uid, what)).fetchone() or (0, "")
    return int(time), actor


def dropped_for_each_other(db: Database) -> list[tuple[str, str, int]]:
    """Both ids and the time, where two clones each closed one as the other's duplicate."""
    return db.execute(
        "SELECT a.id, b.id, max(a.closed, b.closed) FROM issues a INDEXED BY dropped "
        "CROSS JOIN edges there CROSS JOIN issues b CROSS JOIN edges back "
        f"WHERE a.dropped AND there.src = a.n AND there.type IN {GIVING_WAY} AND b.n = there.dst "
        "AND b.dropped AND a.id < b.id AND back.src = b.n AND back.type = there.type "
        "AND back.dst = a.n"
    ).fetchall()


def waiting_for_duplicates(db: Database) -> list[tuple[str, str, str, int]]:
    """(id, the duplicate, the issue that has its work, time), for an edge that was not moved."""
    return db.execute(
        "SELECT DISTINCT w.id, a.id, b.id, a.closed FROM issues a INDEXED BY dropped "
        "CROSS JOIN edges link CROSS JOIN issues b CROSS JOIN edges need CROSS JOIN issues w "
        f"WHERE a.dropped AND link.src = a.n AND link.type IN {GIVING_WAY} AND b.n = link.dst "
        f"AND b.active AND need.dst = a.n AND need.type IN {BLOCKERS} AND w.n = need.src "
        "AND w.active AND w.n != b.n "
        "AND NOT EXISTS (SELECT 1 FROM edges WHERE src = w.n AND dst = b.n)"
    ).fetchall()


def freed_by_drops(db: Database, rows: set[int]) -> list[tuple[str, str]]:
    """The ids of unfinished work and of a dropped blocker of it, where either is among the rows."""
    return _next_to_drops(db, "w.id, a.id", BLOCKERS, rows)


def after_drops(db: Database, rows: set[int]) -> list[tuple[str, str]]:
    """Likewise the uids, and with dropped parents."""
    return _next_to_drops(db, "w.uid, a.uid", ORDERING_EDGES, rows)


def _next_to_drops(
    db: Database, columns: str, kinds: tuple[str, ...], rows: set[int]
) -> list[tuple[str, str]]:
    query = (
        f"SELECT {columns}, w.n, a.n FROM issues a INDEXED BY dropped CROSS JOIN edges "
        f"CROSS JOIN issues w WHERE a.dropped AND dst = a.n AND edges.type IN {kinds} "
        "AND w.n = src AND w.active AND NOT w.request ORDER BY 1, 2"
    )
    return [(one, other) for one, other, *both in db.execute(query) if rows.intersection(both)]


def passed_over(db: Database, n: int, ending: int) -> list[tuple[Uid, str, bool]]:
    """(uid, id, whether a plan's file says so) of the blockers that an issue has only through the
    row that is `ending`, or with 0 through dropped work. Those of the epics above count too.

    With `ending`, so do finished ones: they may be reopened, and their code may not have landed.
    """
    return db.execute(_PASSED_OVER, {"n": n, "ending": ending}).fetchall()


def lapsed(db: Database) -> list[tuple[str, str, int]]:
    """(id, holder, end of the lease) of each claim that has run out."""
    return db.execute(
        "SELECT id, assignee, leased FROM issues INDEXED BY claimed "
        "WHERE session IS NOT NULL AND leased <= ? AND NOT blocked ORDER BY leased",
        (db.now(),),
    ).fetchall()


def holders(db: Database) -> list[tuple[str, str, int]]:
    """(id, session, last change) of each issue that is worked on under a lease that still runs."""
    return db.execute(
        f"SELECT id, session, updated FROM issues INDEXED BY claimed WHERE {WORKED_ON} "
        "AND leased > ?",
        (db.now(),),
    ).fetchall()


def adrift(db: Database, actor: str, idle_since: int) -> list[tuple[str, str, str, str, int]]:
    """(id, status, assignee, type, last change) of unfinished work that is not ready, held,
    deferred or failing, and that waits for no other issue. Other actors' counts only if it is idle.
    """
    return db.execute(_ADRIFT, {"now": db.now(), "me": actor, "idle_since": idle_since}).fetchall()


def damaged(db: Database, latest_date: int, latest_lease: int) -> list[tuple[Uid, str, str]]:
    """(uid, id, what is wrong) of each."""
    return db.execute(
        """
        SELECT uid, id, 'has a value of the wrong type for ' || field
            FROM marks JOIN issues USING (uid) WHERE what = 'mistyped'
        UNION SELECT uid, id, 'is dated in the future, by a wrong clock or an imported file'
            FROM issues WHERE max(created, updated, coalesce(started, 0), coalesce(closed, 0)) > ?
        UNION SELECT uid, id, 'has a lease that ends far in the future; the clock of its holder '
            || 'may be wrong' FROM issues WHERE leased > ?
        ORDER BY 2, 3
        """,
        (latest_date, latest_lease),
    ).fetchall()
