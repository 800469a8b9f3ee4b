"""A graph that is ready to be drawn."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from gitbeads.model.schema import PARENT
from gitbeads.model.types import Document
from gitbeads.model.walks import connected


class Node(NamedTuple):
    id: str
    #: What names it and nothing else: its id, or its uid where two issues share the id.
    key: str
    title: str
    status: str
    stage: str
    priority: int
    issue_type: str


class Edge(NamedTuple):
    """From a blocker to what waits for it, or from a parent to its child. Ends are positions."""

    tail: int
    head: int
    kind: str


@dataclass
class Graph:
    #: Connected issues are together, and but for cycles each is after all that it depends on.
    nodes: list[Node]
    edges: list[Edge]
    #: The issues on the critical path, first to last.
    path: list[int]
    #: The pairs of issues, in either order, between which that path runs.
    steps: set[frozenset[int]]
    focus: int | None = None
    #: How many issues a limit left out.
    omitted: int = 0

    def is_critical(self, edge: Edge) -> bool:
        return frozenset(edge[:2]) in self.steps

    def parents(self) -> dict[int, int]:
        return {edge.head: edge.tail for edge in self.edges if edge.kind == PARENT}

    def lines(self) -> list[Edge]:
        """The edges worth drawing: one for a pair, and none to a child that follows its sibling.

        Without the second rule, the lines from an epic to its children cross all the others.
        """
        parents = self.parents()
        waits = {edge[:2]: edge for edge in self.edges if edge.kind != PARENT}
        followers = {head for tail, head in waits if parents.get(tail, -1) == parents.get(head)}
        return [*waits.values()] + [
            edge
            for edge in self.edges
            if edge.kind == PARENT
            and edge[:2] not in waits
            and (
                edge.head not in followers
                or edge.tail != parents[edge.head]
                or self.is_critical(edge)
            )
        ]

    def groups(self) -> list[list[int]]:
        """The connected parts, in order."""
        near = neighbours(self.edges)
        return [sorted(group) for group in connected(range(len(self.nodes)), near)]

    def data(self) -> Document:
        """The JSON form. Edges are spelled as they are in an issue's `dependencies`."""
        ids = [node.id for node in self.nodes]
        fields = [name for name in Node._fields if name != "key"]
        return {
            "nodes": [{name: getattr(node, name) for name in fields} for node in self.nodes],
            "edges": [
                {"issue_id": ids[head], "depends_on_id": ids[tail], "type": kind}
                for tail, head, kind in self.edges
            ],
            "ready": [node.id for node in self.nodes if node.stage == "ready"],
            "critical_path": [ids[n] for n in self.path],
            "omitted": self.omitted,
        }


def neighbours(edges: Iterable[Edge]) -> dict[int, list[int]]:
    near: dict[int, list[int]] = {}
    for tail, head, _ in edges:
        near.setdefault(tail, []).append(head)
        near.setdefault(head, []).append(tail)
    return near
