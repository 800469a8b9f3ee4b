"""Walks over any graph of numbers. Nothing here recurses, so depth is no limit."""

from __future__ import annotations

from collections import deque

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Mapping

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    Node = TypeVar("Node")


def reach(
    starts: Iterable[Node], onward: Mapping[Node, list[Node]], most: int | None = None
) -> dict[Node, int]:
    """What is within `most` steps of `starts`, nearest first, each with its distance."""
    distance = dict.fromkeys(starts, 0)
    queue = deque(distance)
    while queue:
        here = queue.popleft()
        for there in onward.get(here, ()) if distance[here] != most else ():
            if there not in distance:
                distance[there] = distance[here] + 1
                queue.append(there)
    return distance


def connected(nodes: Iterable[int], near: Mapping[int, list[int]]) -> Iterator[list[int]]:
    seen: set[int] = set()
    for start in nodes:
        if start not in seen:
            group = list(reach([start], near))
            seen.update(group)
            yield group


def dependency_order(nodes: Iterable[int], needs: Mapping[int, list[int]]) -> list[int]:
    """Each node after all that it needs, except for one edge of each cycle."""
    order: list[int] = []
    seen: set[int] = set()
    walk = [(0, iter(nodes))]
    while walk:
        for there in walk[-1][1]:
            if there not in seen:
                seen.add(there)
                if further := needs.get(there):
                    walk.append((there, iter(further)))
                    break
                order.append(there)
        else:
            order.append(walk.pop()[0])
    return order[:-1]


def components(step: Callable[[int], Iterable[int]], starts: Iterable[int]) -> Iterator[set[int]]:
    """Tarjan's strongly connected components."""
    order: dict[int, int] = {}
    low: dict[int, int] = {}  # holds exactly the nodes that are on the stack
    stack: list[int] = []
    walk: list[tuple[int, Iterator[int]]] = []

    def enter(n: int) -> None:
        order[n] = low[n] = len(order)
        stack.append(n)
        walk.append((n, iter(step(n))))

    for start in starts:
        if start not in order:
            enter(start)
        while walk:
            here, onward = walk[-1]
            there = next(onward, None)
            if there is None:
                walk.pop()
                if walk:
                    low[walk[-1][0]] = min(low[walk[-1][0]], low[here])
                if low[here] == order[here]:
                    knot: set[int] = set()
                    while here not in knot:
                        knot.add(member := stack.pop())
                        del low[member]
                    yield knot
            elif there not in order:
                enter(there)
            elif there in low:
                low[here] = min(low[here], order[there])
