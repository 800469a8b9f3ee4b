"""All unfinished work that is ordered, in clusters that have no edge between them.

Sums over a cluster say how much could wait behind any of its issues. So most clusters of a large
project can be passed over, and only the others get a `Schedule`.
"""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property

from gitbeads.index.database import Database
from gitbeads.index.schedule import Facts, Link, Schedule, facts_of, work_of
from gitbeads.model import times
from gitbeads.model.schema import PARENT
from gitbeads.model.walks import connected

_EDGES = f"""
    SELECT src, e.type, dst FROM edges e INDEXED BY live CROSS JOIN issues INDEXED BY planned
    WHERE live AND active AND n = src AND held < {times.NEVER} ORDER BY +src, +e.type
"""
_DATED = "SELECT n FROM issues INDEXED BY dated WHERE due IS NOT NULL AND active ORDER BY +n"


class Cluster:
    def __init__(self, rows: list[int], edges: list[Link], facts: Facts) -> None:
        self.rows = rows = [n for n in rows if n in facts]
        self._edges = edges
        self._facts = facts
        #: The most urgent priority in it, all of its work, and its first deadline.
        self.priority, self.work, self.due = 4, 0, times.NEVER
        for n in rows:
            _, priority, due, minutes, _ = facts[n]
            self.work += work_of(minutes)
            if priority < self.priority:
                self.priority = priority
            if due is not None and due < self.due:
                self.due = due

    @cached_property
    def schedule(self) -> Schedule:
        dated = sorted(n for n in self.rows if self._facts[n][2] is not None)
        return Schedule(self._edges, self._facts, dated)

    def startable(self) -> dict[int, int]:
        """The rows that may be ready, with their priorities."""
        return {n: self._facts[n][1] for n in self.rows if self._facts[n][4]}


def clusters(db: Database) -> list[Cluster]:
    """A family in which nothing waits, is waited for or is due is left out."""
    edges: list[Link] = db.execute(_EDGES).fetchall()
    near: defaultdict[int, list[int]] = defaultdict(list)
    for src, _, dst in edges:
        near[src].append(dst)
        near[dst].append(src)
    ordered = [src for src, kind, _ in edges if kind != PARENT]
    ordered += [n for (n,) in db.execute(_DATED)]
    groups: list[tuple[list[int], list[Link]]] = [(rows, []) for rows in connected(ordered, near)]
    edges_of: dict[int, list[Link]] = {n: links for rows, links in groups for n in rows}
    for edge in edges:
        if edge[0] in edges_of:
            edges_of[edge[0]].append(edge)
    facts = facts_of(db, edges_of)
    return [Cluster(rows, links, facts) for rows, links in groups]


def longest(found: list[Cluster]) -> int:
    """The work on the longest chain of all: the critical path."""
    best = 0
    for cluster in sorted(found, key=lambda cluster: -cluster.work):
        if cluster.work <= best:
            break
        best = max(best, cluster.schedule.longest)
    return best
