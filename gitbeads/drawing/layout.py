"""Where each node goes and each line runs. Work flows from left to right."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from math import sqrt

from fast_sugiyama import from_edges

from gitbeads.drawing.graph import Edge, Graph

Point = tuple[float, float]
WIDTH, HEIGHT = 232, 68
#: From one node to the next.
_ACROSS, _DOWN = WIDTH + 56, HEIGHT + 12
_BETWEEN_GROUPS = 36
#: The library's time grows fast with the bends that long lines need. Past this, they get none.
_MOST_BENDS = 6000


@dataclass
class Layout:
    #: The top left corner of each node.
    corners: dict[int, Point] = field(default_factory=dict)
    #: For each line, the left ends of the lanes in which it passes the columns between its ends.
    lanes: dict[Edge, list[Point]] = field(default_factory=dict)
    width: float = 0
    height: float = 0

    def add(self, part: Layout, left: float, top: float) -> None:
        self.corners |= {n: (x + left, y + top) for n, (x, y) in part.corners.items()}
        for edge, points in part.lanes.items():
            self.lanes[edge] = [(x + left, y + top) for x, y in points]
        self.width = max(self.width, left + part.width)
        self.height = max(self.height, top + part.height)


def arrange(graph: Graph) -> Layout:
    """Each connected group by itself, in rows; then the issues without edges, in a grid."""
    leaving = defaultdict(list)
    for edge in graph.lines():
        leaving[edge.tail].append(edge)
    groups = graph.groups()
    parts = [_layered(g, [e for n in g for e in leaving[n]]) for g in groups if len(g) > 1]
    alone = [group[0] for group in groups if len(group) == 1]
    area = sum(part.width * part.height for part in parts) + len(alone) * _ACROSS * _DOWN
    room = max(sqrt(area), 3 * _ACROSS, *(part.width for part in parts))

    whole = Layout()
    left = top = 0.0
    for part in parts:
        if left + part.width > room:
            left, top = 0, whole.height + _BETWEEN_GROUPS
        whole.add(part, left, top)
        left += part.width + _ACROSS - WIDTH
    top = whole.height + _BETWEEN_GROUPS if parts else 0
    pitch = WIDTH + _DOWN - HEIGHT
    for position, n in enumerate(alone):
        row, column = divmod(position, int(room // pitch))
        whole.add(Layout({n: (0, 0)}, {}, WIDTH, HEIGHT), column * pitch, top + row * _DOWN)
    return whole


def _layered(group: list[int], edges: list[Edge]) -> Layout:
    # The library numbers its bends from where our nodes end. An edge that closes a cycle runs
    # against the nodes' order, and is laid out as if it were turned round.
    local = {n: position for position, n in enumerate(group)}
    ends = {edge: (local[min(edge[:2])], local[max(edge[:2])]) for edge in edges}
    pairs = sorted(set(ends.values()))
    depth = [0] * len(group)
    for tail, head in pairs:
        depth[head] = max(depth[head], depth[tail] + 1)
    bends = sum(depth[head] - depth[tail] - 1 for tail, head in pairs) <= _MOST_BENDS

    layout = Layout(lanes={edge: [] for edge in edges})
    for found, _, _, links in from_edges(
        pairs, vertex_spacing=_DOWN, dummy_vertices=bends, dummy_size=0.15
    ):
        # It draws downwards, with its y axis pointing up.
        levels = sorted({y for _, (_, y) in found}, reverse=True)
        column = {y: number * _ACROSS for number, y in enumerate(levels)}
        least = min(x for _, (x, _) in found)
        at = {int(n): (column[y], x - least) for n, (x, y) in found}
        part = Layout({group[n]: at[n] for n in at if n < len(group)})
        part.width = max(column.values()) + WIDTH
        part.height = max(y for _, y in at.values()) + HEIGHT
        pieces = [(int(tail), int(head)) for tail, head in links or ()]
        onward = dict(pieces)
        routes = {}
        for tail, here in pieces:
            if tail < len(group):
                points: list[Point] = []
                while here >= len(group):
                    points.append((at[here][0], at[here][1] + HEIGHT / 2))
                    here = onward[here]
                routes[tail, here] = points
        part.lanes = {edge: routes[pair] for edge, pair in ends.items() if pair in routes}
        layout.add(part, 0, layout.height and layout.height + _BETWEEN_GROUPS)
    return layout
