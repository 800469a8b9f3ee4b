"""Which issues are blocked or held back, kept current as records change.

An active issue is blocked when its status says so, a blocker of it is active, something that it
waits for has active children, or its parent is blocked. It is held until the latest deferral
of itself and its active ancestors. Time is left to the query, so nothing here goes stale.
"""

from __future__ import annotations

from gitbeads.index.database import EACH, Database, among
from gitbeads.model.schema import BLOCKERS, ORDERING_EDGES, PARENT, WAITS_FOR

_CHILDREN = f"""
    SELECT 1 FROM edges kin JOIN issues child ON child.n = kin.src
    WHERE kin.dst = e.dst AND kin.type = '{PARENT}'
"""
#: True when the edge `e`, whose target is `t`, holds its source up by itself.
HOLDS_UP = f"""(
    (e.type IN {BLOCKERS} AND t.active)
    OR (e.type = '{WAITS_FOR}' AND EXISTS ({_CHILDREN} AND child.active)
        AND NOT (e.any_child AND EXISTS (
            {_CHILDREN} AND child.status = 'closed' AND NOT child.dropped)))
)"""

#: Of the issue `i`, once the live edges are marked. It costs the same however many blockers it has.
_IS_STOPPED = f"""(i.active AND (
    i.status = 'blocked'
    OR EXISTS (SELECT 1 FROM edges INDEXED BY holding
        WHERE src = i.n AND live AND type IN {BLOCKERS})
    OR EXISTS (SELECT 1 FROM edges e JOIN issues t ON t.n = e.dst
        WHERE e.src = i.n AND e.type = '{WAITS_FOR}' AND e.dst NOT IN finished AND {HOLDS_UP})
))"""
# A change is followed only where it can make a difference: not past a parent that others still
# hold open, a waiter that is as blocked as it was, or an ended issue that had held nothing back.
_AFFECTED = f"""
    WITH RECURSIVE
    changed (n) AS {EACH},
    parents (n) AS (
        SELECT dst FROM edges up CROSS JOIN issues child ON child.n = up.src
        WHERE up.src IN changed AND up.type = '{PARENT}' AND up.dst IS NOT NULL AND (
            child.active
            OR NOT EXISTS (SELECT 1 FROM edges INDEXED BY live
                WHERE live AND type = '{PARENT}' AND dst = up.dst)
            OR EXISTS (SELECT 1 FROM edges INDEXED BY eager WHERE any_child AND dst = up.dst))
    ),
    finished (n) AS (
        SELECT dst FROM (SELECT DISTINCT n AS dst FROM parents) e
        WHERE NOT EXISTS ({_CHILDREN} AND child.active)
    ),
    waiters (n) AS (
        SELECT src FROM edges WHERE dst IN changed AND type IN {(*BLOCKERS, WAITS_FOR)}
        UNION SELECT src FROM edges WHERE dst IN parents AND type = '{WAITS_FOR}'
    ),
    affected (n) AS (
        SELECT n FROM changed CROSS JOIN issues USING (n) WHERE active OR blocked OR held
        UNION SELECT n FROM waiters CROSS JOIN issues i USING (n) WHERE blocked != {_IS_STOPPED}
        UNION SELECT src FROM affected CROSS JOIN edges WHERE dst = n AND type = '{PARENT}'
    )
    SELECT i.n, i.active, i.blocked, i.held, i.deferred, {_IS_STOPPED}
    FROM affected CROSS JOIN issues i USING (n)
"""


_IS_LIVE = f"""coalesce(edges.type IN {ORDERING_EDGES} AND (SELECT active FROM issues WHERE n = src)
    AND (SELECT active OR edges.type = '{WAITS_FOR}' FROM issues WHERE n = dst), 0)"""
_MARK_LIVE = f"""
    UPDATE edges SET live = NOT live
    WHERE (src IN (SELECT value FROM json_each(?1)) OR dst IN (SELECT value FROM json_each(?1)))
    AND live != {_IS_LIVE}
"""


def recompute(db: Database, changed: set[int]) -> list[int]:
    """Update all that a change to these issues can affect. Returns the active ones set free."""
    db.execute(_MARK_LIVE, (among(changed),))
    before: dict[int, tuple[int, int]] = {}
    after: dict[int, tuple[int, int]] = {}
    active: set[int] = set()
    for n, is_active, blocked, held, deferred, own_block in db.execute(
        _AFFECTED, (among(changed),)
    ):
        before[n] = (blocked, held)
        after[n] = (own_block, deferred) if is_active else (0, 0)
        if is_active:
            active.add(n)

    # The affected set includes all its descendants, so a parent outside it is already right.
    children: dict[int, list[int]] = {}
    for child, parent, blocked, held in db.execute(
        f"SELECT src, dst, blocked, held FROM edges CROSS JOIN issues ON n = dst "
        f"WHERE src IN {EACH} AND edges.type = '{PARENT}'",
        (among(active),),
    ):
        children.setdefault(parent, []).append(child)
        after.setdefault(parent, (blocked, held))

    # Values only rise, so this ends on cycles too. The largest go first, and so go once.
    pending = sorted(children, key=lambda n: after[n][::-1])
    while pending:
        blocked, held = after[parent := pending.pop()]
        for child in children.get(parent, ()):
            inherited = (after[child][0] or blocked, max(after[child][1], held))
            if inherited != after[child]:
                after[child] = inherited
                pending.append(child)

    moved = [n for n in before if before[n] != after[n]]
    db.executemany(
        "UPDATE issues SET blocked = ?, held = ? WHERE n = ?", ((*after[n], n) for n in moved)
    )
    return [n for n in moved if n in active and before[n][0] and not after[n][0]]
