"""The graph as an outline, for a terminal: each issue once, under one that comes before it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from gitbeads.drawing.graph import Graph
from gitbeads.model.schema import PARENT

#: A longer chain starts again at the margin.
_DEEPEST = 12


class Row(NamedTuple):
    node: int
    #: The lines that lead to it.
    lead: str
    #: The issues that it waits for, and its parents, which those lines do not show.
    after: list[int]
    inside: list[int]


def outline(graph: Graph) -> list[list[Row]]:
    """The rows of each connected group."""
    blockers: dict[int, list[int]] = defaultdict(list)
    parents: dict[int, list[int]] = defaultdict(list)
    for tail, head, kind in graph.edges:
        if tail not in (known := (parents if kind == PARENT else blockers)[head]):
            known.append(tail)

    above: dict[int, int] = {}
    below = defaultdict(list)
    depth = [0] * len(graph.nodes)
    #: The epic in whose part of the outline a node is.
    within: dict[int, int | None] = {}
    for n in range(len(graph.nodes)):
        # Under a sibling that it follows, else under its parent, else under any blocker.
        siblings = [b for b in blockers[n] if parents[b] == parents[n]]
        choices = ([c for c in found if c < n] for found in (siblings, parents[n], blockers[n]))
        best = max(
            next(filter(None, choices), []),
            key=lambda c: (frozenset((c, n)) in graph.steps, depth[c]),
            default=None,
        )
        if best is not None and depth[best] < _DEEPEST:
            above[n], depth[n] = best, depth[best] + 1
            within[n] = best if best in parents[n] else within.get(best)
            below[best].append(n)

    def rows(root: int) -> Iterator[Row]:
        pending = [(root, "", "")]
        while pending:
            n, lead, indent = pending.pop()
            after = [b for b in blockers[n] if b != above.get(n)]
            yield Row(n, lead, after, [p for p in parents[n] if p != within.get(n)])
            # An epic's children come before what waits for it.
            under = sorted(below[n], key=lambda child: n in blockers[child])
            for position, child in enumerate(reversed(under)):
                joint = ("├" if position else "└") + ("─" if n in blockers[child] else "┄")
                pending.append((child, indent + joint, indent + ("│ " if position else "  ")))

    return [[row for n in group if n not in above for row in rows(n)] for group in graph.groups()]
