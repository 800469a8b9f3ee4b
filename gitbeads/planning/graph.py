"""Choosing the part of the graph to show."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from gitbeads.drawing.graph import Edge, Graph, Node, neighbours
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import InvalidInput
from gitbeads.index import names, queries
from gitbeads.index.database import Database
from gitbeads.index.graph import linked, ordering_edges
from gitbeads.index.schedule import Schedule, facts_of
from gitbeads.index.stages import outlines
from gitbeads.issues import read
from gitbeads.model import limits
from gitbeads.model.arguments import Filters
from gitbeads.model.schema import PARENT
from gitbeads.model.walks import connected, dependency_order, reach


def graph(
    space: Workspace,
    id: str | None = None,
    *,
    all: bool = False,
    depth: int | None = None,
    limit: int | None = None,
    filters: Filters | None = None,
) -> Graph:
    """Unfinished issues, or with `all` closed ones too, and the edges that order them.

    With `id`: what that issue waits for and what waits for it, to `depth` steps. Under a
    `limit`, what is nearest to that issue, or else to the critical path, is kept.
    """
    limits.check_count("depth", depth)
    limits.check_count("limit", limit)
    if depth is not None and id is None:
        raise InvalidInput("a depth needs an issue to count from", "Name an issue.")

    def work(db: Database) -> Graph:
        found = read.select(db, filters or {}, deep=True).live()
        shown = found if all or read.statuses_named(filters or {}) else found.unfinished()
        rows = shown.rows()
        focus = None if id is None else names.resolve_live(db, id)
        if focus is not None:
            # Its own edges are shown even to what is closed: they say how far along it is.
            rows += [*found.among([*linked(db, focus), focus]).rows(), focus]
            around = _around(focus, _edges(db, rows), depth)
            rows = [n for n in dict.fromkeys(rows) if n in around]
        return _assemble(db, rows, focus, limit)

    return space.read(work)


def _edges(db: Database, rows: list[int]) -> list[Edge]:
    """The edges among these rows, in the rows' order, which is the same on every clone."""
    place = {n: position for position, n in enumerate(rows)}
    edges = (Edge(*row) for row in ordering_edges(db, rows) if row[0] in place)
    return sorted(edges, key=lambda edge: (place[edge.head], place[edge.tail], edge.kind))


def _onward(pairs: Iterable[tuple[int, int]]) -> dict[int, list[int]]:
    onward = defaultdict(list)
    for here, there in pairs:
        onward[here].append(there)
    return onward


def _around(focus: int, edges: list[Edge], depth: int | None) -> set[int]:
    """All that an issue waits for, and all that waits for it, by way of parents too.

    An epic that is waited for, or that waits, brings its children. One that is reached from a child
    brings no siblings, and goes by its negative row for that.
    """
    family = [(parent, child) for parent, child, kind in edges if kind == PARENT]
    up = [(start, -parent) for parent, child in family for start in (child, -child)]
    after = [(tail, head) for tail, head, kind in edges if kind != PARENT]
    found: set[int] = set()
    for steps in (after, [(head, tail) for tail, head in after]):
        onward = _onward([*family, *up, *steps, *((-here, there) for here, there in steps)])
        found.update(map(abs, reach([focus], onward, depth)))
    return found


def _critical_path(
    db: Database, edges: list[Edge], focus: int | None
) -> tuple[list[int], list[tuple[int, int]]]:
    active = facts_of(db, {n for edge in edges for n in edge[:2]})
    waits = [(head, kind, tail) for tail, head, kind in edges if tail in active and head in active]
    return Schedule(waits, active).critical_path(focus)


def _assemble(db: Database, rows: list[int], focus: int | None, limit: int | None) -> Graph:
    edges = _edges(db, rows)
    path, steps = _critical_path(db, edges, focus)
    # A blocker in another project has no row, and is given a negative one.
    abroad: dict[str, int] = {}
    for n in rows:
        for name, _ in db.outside.get(n, ()):
            if name.startswith("external:"):
                edges.append(Edge(abroad.setdefault(name, -1 - len(abroad)), n, "blocks"))
    rows = [*rows, *abroad.values()]
    near = neighbours(edges)
    first = list(reach(path if focus is None else [focus], near))
    taken = set(first)
    others = connected((n for n in rows if n not in taken), near)
    groups = [first, *sorted(others, key=len, reverse=True)]
    kept = set([n for group in groups for n in group][: limit or None])

    group_of = {n: number for number, group in enumerate(groups) for n in group}
    edges = [edge for edge in edges if edge.tail in kept and edge.head in kept]
    order = dependency_order(
        sorted((n for n in rows if n in kept), key=group_of.__getitem__),
        _onward((edge.head, edge.tail) for edge in edges),
    )
    place = {n: position for position, n in enumerate(order)}
    return Graph(
        nodes=_nodes(db, order, abroad),
        edges=[Edge(place[tail], place[head], kind) for tail, head, kind in edges],
        path=[place[n] for n in path if n in kept],
        steps={frozenset((place[a], place[b])) for a, b in steps if a in kept and b in kept},
        focus=None if focus is None else place[focus],
        omitted=len(rows) - len(kept),
    )


def _nodes(db: Database, rows: list[int], abroad: dict[str, int]) -> list[Node]:
    shared = set(queries.shared_names(db, set(rows)))
    nodes = {
        n: Node(id, uid if id in shared else id, title, status, stage, priority, kind)
        for n, id, uid, title, status, stage, priority, kind in outlines(db, rows)
    }
    for name, n in abroad.items():
        nodes[n] = Node(name, name, "In another project", "open", "external", 2, "task")
    return [nodes[n] for n in rows]
