"""Walking the edges. Nothing here recurses, so depth is no limit."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator

from gitbeads.index.database import EACH, Database, among
from gitbeads.index.queries import LIVE
from gitbeads.model.schema import BLOCKERS, ORDERING_EDGES, PARENT
from gitbeads.model.types import Uid
from gitbeads.model.walks import components

Step = Callable[[int], Iterable[int]]


def neighbours(db: Database, n: int, *, incoming: bool = False) -> list[tuple[int, str]]:
    """The live issues that `n` depends on, or that depend on it, each with the edge's type."""
    near, far = ("dst", "src") if incoming else ("src", "dst")
    return db.execute(
        f"SELECT DISTINCT n, e.type FROM edges e CROSS JOIN issues "
        f"WHERE {near} = ? AND n = {far} AND e.type IN {ORDERING_EDGES} AND {LIVE} "
        f"ORDER BY id, e.type",
        (n,),
    ).fetchall()


def dependents(db: Database, n: int) -> list[str]:
    """The ids of the unfinished issues that have this one as a blocker."""
    query = f"""SELECT DISTINCT id FROM edges e CROSS JOIN issues
        WHERE dst = ? AND n = src AND e.type IN {BLOCKERS} AND active ORDER BY id"""
    return [name for (name,) in db.execute(query, (n,))]


def edges_from(db: Database, n: int) -> list[tuple[str, str, str, int | None]]:
    """(type, target uid, target name, target row) of each of an issue's edges."""
    return db.execute("SELECT type, uid, name, dst FROM edges WHERE src = ?", (n,)).fetchall()


def linked(db: Database, n: int) -> list[int]:
    """The rows at the far end of an issue's edges, of any type and in either direction."""
    query = "SELECT dst FROM edges WHERE src = ?1 UNION SELECT src FROM edges WHERE dst = ?1"
    return [other for (other,) in db.execute(query, (n,)) if other]


def links(db: Database, n: int) -> list[tuple[str, bool, int | None, str]]:
    """(type, is incoming, far row, far name) of each edge, the most urgent far end first."""
    found = db.execute(
        "SELECT DISTINCT e.type, e.src != :n, t.n, coalesce(t.id, e.name), t.status = 'closed', "
        "t.priority FROM edges e LEFT JOIN issues t ON t.n = iif(e.src = :n, e.dst, e.src) "
        f"WHERE (e.src = :n OR e.dst = :n) AND (t.n IS NULL OR t.{LIVE}) ORDER BY 5, 6, 4",
        {"n": n},
    )
    return [(kind, bool(incoming), far, name) for kind, incoming, far, name, _, _ in found]


def ordering_edges(db: Database, sources: Iterable[int]) -> list[tuple[int, int, str]]:
    """(target, source, type) of each edge from these rows that orders work."""
    return db.execute(
        f"SELECT DISTINCT dst, src, type FROM edges WHERE src IN {EACH} "
        f"AND type IN {ORDERING_EDGES} AND src != dst",
        (among(sources),),
    ).fetchall()


def target_uids(
    db: Database, source: int | None, kind: str, target: int | None, uid: str, name: str
) -> list[Uid]:
    """The uids under which an edge is kept. One that was made before its target has another."""
    found = db.execute(
        "SELECT uid FROM edges WHERE src = :src AND type = :type AND uid = :uid UNION "
        "SELECT uid FROM edges INDEXED BY by_dst WHERE dst = :dst AND type = :type AND src = :src "
        "UNION SELECT uid FROM edges INDEXED BY by_target_name "
        "WHERE loose AND name = :name AND dst IS NULL AND type = :type AND src = :src",
        {"src": source, "type": kind, "dst": target, "uid": uid, "name": name},
    )
    return [uid for (uid,) in found]


def authors_of_edges_to(db: Database, uid: Uid) -> set[str]:
    query = "SELECT json_extract(detail, '$.created_by') FROM edges WHERE uid = ?"
    return {str(actor) for (actor,) in db.execute(query, (uid,)) if actor}


def _step(db: Database, incoming: bool = False) -> Step:
    return lambda n: [other for other, _ in neighbours(db, n, incoming=incoming)]


def _search(step: Step, start: int, came_from: dict[int, int]) -> Iterator[int]:
    """Breadth first: each issue that can be reached from `start` by one edge or more."""
    queue = deque([start])
    while queue:
        here = queue.popleft()
        for there in step(here):
            if there not in came_from:
                came_from[there] = here
                queue.append(there)
                yield there


def _way_round(step: Step, start: int) -> list[int]:
    came_from: dict[int, int] = {}
    if start not in _search(step, start, came_from):
        return []
    path = [start, came_from[start]]
    while path[-1] != start:
        path.append(came_from[path[-1]])
    return path[::-1]


def cycle_through(db: Database, source: int, target: int) -> list[int]:
    """The cycle that the edge from `source` to `target` is part of, if it is part of one."""
    forward = _step(db)

    def by_that_edge(n: int) -> Iterable[int]:
        return [target] if n == source else forward(n)

    # Search both ways in step: when either runs dry there is no cycle, which makes adding to
    # either end of a long chain cheap.
    for ahead, behind in zip(
        _search(by_that_edge, source, {}), _search(_step(db, True), source, {}), strict=False
    ):
        if source == ahead or target == behind:
            return _way_round(by_that_edge, source)
    return []


def cycles(
    db: Database, starts: Iterable[int] | None = None, step: Step | None = None
) -> list[list[int]]:
    """One cycle from each knot of issues that wait for each other: all, or those with `starts`.

    Each begins and ends with the same issue.
    """
    if starts is None:
        starts = [n for (n,) in db.execute("SELECT DISTINCT src FROM edges")]
    wanted = set(starts)
    step = step or _step(db)
    found = []
    for knot in components(step, wanted):
        if knot & wanted and (len(knot) > 1 or knot <= set(step(*knot))):
            first = min(knot, key=lambda n: _name(db, n))
            found.append(_way_round(_within(step, knot), first))
    return sorted(found, key=lambda path: _name(db, path[0]))


def live_cycles(db: Database) -> list[list[int]]:
    """As `cycles`, among unfinished issues alone."""
    onward: dict[int, list[int]] = {}
    for src, dst in db.execute("SELECT src, dst FROM edges INDEXED BY live WHERE live"):
        onward.setdefault(src, []).append(dst)
    return cycles(db, onward, lambda n: onward.get(n, ()))


def describe(db: Database, path: list[int]) -> str:
    """A path as `a -> b -> a`, without the middle of a long one."""
    if len(path) > 24:
        return (
            f"{describe(db, path[:10])} -> ({len(path) - 20:,} more) -> {describe(db, path[-10:])}"
        )
    return " -> ".join(_name(db, n) for n in path)


def _name(db: Database, n: int) -> str:
    return str(db.execute("SELECT id FROM issues WHERE n = ?", (n,)).fetchone()[0])


def _within(step: Step, knot: set[int]) -> Step:
    return lambda n: [other for other in step(n) if other in knot]


def spanning_tree(
    db: Database, root: int, *, incoming: bool, depth: int | None
) -> Iterator[tuple[int, int, int | None, str, bool, bool]]:
    """Depth first from `root`: (row, depth, row above, edge type, seen before, cut short)."""
    seen: set[int] = set()
    pending: list[tuple[int, int, int | None, str]] = [(root, 0, None, "")]
    while pending:
        n, level, above, kind = pending.pop()
        repeated = n in seen
        onward = [] if repeated else neighbours(db, n, incoming=incoming)
        cut = bool(onward) and depth is not None and level >= depth
        yield n, level, above, kind, repeated, cut
        if not cut:
            seen.add(n)
            pending += [(other, level + 1, n, edge) for other, edge in reversed(onward)]


def dangling(db: Database) -> list[tuple[str, str, str]]:
    """(id, target, type) of each edge to an issue of this project that does not exist."""
    return db.execute(
        "SELECT DISTINCT id, name, edges.type FROM edges JOIN issues ON n = src WHERE dst IS NULL "
        f"AND {LIVE} AND name NOT LIKE 'external:%' ORDER BY id, name"
    ).fetchall()


def waiting_on(db: Database, rows: Iterable[int]) -> list[int]:
    """The issues that the end of these could help to free, through their parents too."""
    query = f"""
        WITH RECURSIVE above (n) AS (
            SELECT value FROM json_each(?)
            UNION SELECT dst FROM above CROSS JOIN edges WHERE src = n AND type = '{PARENT}'
        ), waiting (n) AS (
            SELECT src FROM above CROSS JOIN edges WHERE dst = n AND live AND type != '{PARENT}'
            UNION SELECT src FROM waiting CROSS JOIN edges WHERE dst = n AND live
        )
        SELECT n FROM waiting"""
    return [n for (n,) in db.execute(query, (among(rows),))]
