"""Blockers and parents between two synced issues.

The link's `edge/TYPE/UID` holds each edge that the forge last had, which tells one that was added
on one side from one that was removed on the other.
"""

from __future__ import annotations

from collections.abc import Container, Mapping

from gitbeads.github.pairs import Pair, write
from gitbeads.index import graph, queries
from gitbeads.model import schema
from gitbeads.model.schema import PARENT
from gitbeads.model.types import Uid

#: The type, and the target.
Edge = tuple[str, Uid]
_SEEN = "edge/"


def seen(pair: Pair) -> set[Edge]:
    parts = (key.split("/") for key, _ in pair.link.members(_SEEN))
    return {(part[1], Uid(part[2])) for part in parts if len(part) == 3}


def _ours(pair: Pair) -> dict[Edge, list[str]]:
    """Each edge of the issue, with its keys. One made before its target existed has another."""
    db = pair.transaction.db
    pair.transaction.index.link()
    found: dict[Edge, list[str]] = {}
    for kind, uid, _, dst in graph.edges_from(db, queries.row_of(db, pair.uid) or 0):
        if dst:
            edge = kind, queries.identity(db, dst)[0]
            found.setdefault(edge, []).append(schema.edge_key(kind, Uid(uid)))
    return found


def unsent(pair: Pair, kinds: tuple[str, ...], numbers: Mapping[Uid, int]) -> dict[Edge, bool]:
    """The edges that were added here, with True, and those that were removed."""
    ours, there = (
        {edge for edge in side if edge[0] in kinds and edge[1] in numbers}
        for side in (_ours(pair), seen(pair))
    )
    has_parents = sum(kind == PARENT for kind, _ in ours) > 1  # there, it could have only one
    added = (edge for edge in ours - there if not (edge[0] == PARENT and has_parents))
    return dict.fromkeys(sorted(there - ours), False) | dict.fromkeys(sorted(added), True)


def merge(
    pair: Pair, found: Mapping[str, set[int]], uids: Mapping[int, Uid], linked: Container[Uid]
) -> None:
    """Take in the forge's changes. An edge to an issue that is not synced is left out."""
    db = pair.transaction.db
    time = pair.link.record.get("time", (0,))[0]
    theirs = {(kind, uids[n]) for kind, numbers in found.items() for n in numbers if n in uids}
    before = {edge for edge in seen(pair) if edge[0] in found and edge[1] in linked}
    ours = _ours(pair)
    for edge in sorted(theirs ^ before):
        kind, target = edge
        is_new = edge in theirs
        write(pair.link, f"{_SEEN}{kind}/{target}", is_new or None, time)
        if is_new == (edge in ours):
            continue
        if is_new and (n := queries.row_of(db, target)):
            write(pair.issue, schema.edge_key(*edge), {"id": queries.identity(db, n)[1]}, time)
        for key in () if is_new else ours[edge]:
            write(pair.issue, key, None, time)
        pair.taken.append(kind)
