"""The work that is approved, in the order in which it is to land."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from gitbeads.engine.lifecycle import proof
from gitbeads.engine.workspace import Workspace
from gitbeads.index import awaited, documents, queries, requests
from gitbeads.index.database import Database
from gitbeads.landing.stacks import Others
from gitbeads.model import times
from gitbeads.model.code import code_of
from gitbeads.model.shapes import Request
from gitbeads.model.types import Document, Uid
from gitbeads.model.walks import reach


@dataclass(eq=False)
class Piece:
    """One issue's approved code."""

    id: str
    uid: Uid
    title: str
    author: str
    code: Document
    #: The request by which it waits for its merge. Each approval has another.
    gate: Request
    #: Its priority, and when its review was asked for.
    rank: tuple[int, int, str]
    #: The ids of the issues that block it.
    blockers: list[str]
    #: The isolated branch on which alone its issue can be seen; else "".
    view: str
    #: Whether its id must stay out of commit messages.
    is_ephemeral: bool
    #: Whether its code is on the default branch, and it lacks the proof to close.
    is_stuck: bool
    #: The pieces that have to land before it.
    after: list[Piece] = field(default_factory=list)

    @property
    def tip(self) -> str:
        return str(self.code["tip"])


@contextmanager
def viewing(space: Workspace, branch: str) -> Iterator[None]:
    """See the issues as that branch does. With "", nothing changes."""
    before, space.named_branch = space.named_branch, branch or space.named_branch
    try:
        yield
    finally:
        space.named_branch = before


def approved(space: Workspace) -> list[Piece]:
    """In no order."""

    def in_view(db: Database) -> tuple[list[Piece], list[Request]]:
        gates = [one for one in requests.pending(db) if one["details"].get("closes")]
        unseen = [gate for gate in gates if not requests.subject(db, gate["uid"])]
        return [piece for gate in gates if (piece := _piece(gate, "", db))], unseen

    pieces, unseen = space.read(in_view)
    for gate in unseen:
        with viewing(space, branch := code_of(gate["details"]).get("branch", "")):
            if piece := space.read(partial(_piece, gate, branch)):
                pieces.append(piece)
    return pieces


def _piece(gate: Request, view: str, db: Database) -> Piece | None:
    uid, code = requests.subject(db, gate["uid"]), code_of(gate["details"])
    n = uid and queries.row_of(db, uid)
    if not (uid and n and "tip" in code):
        return None
    asked = requests.about(db, n)
    review = proof.approval([one for one in asked if one["kind"] == "review"] + [gate])
    # A review that is open beside it was asked for later, by a clone that had not seen this one.
    if not review or any(one["open"] and one["kind"] == "review" for one in asked):
        return None
    [issue] = documents.load(db, [n])
    waits = awaited.load(db, issue=uid)
    return Piece(
        id=issue.id,
        uid=uid,
        title=issue.title,
        author=review["by"],
        code=code,
        gate=gate,
        rank=(issue.priority, times.instant(review["created_at"]) or 0, issue.id),
        blockers=[edge["depends_on_id"] for edge in issue.dependencies if edge["type"] == "blocks"],
        view=view,
        is_ephemeral=bool(issue.fields.get("ephemeral")),
        is_stuck=any(wait.uid == gate["uid"] and wait.unproven() for wait in waits),
    )


def ordered(
    pieces: Sequence[Piece],
    wanted: Sequence[Piece],
    parents: Mapping[str, list[str]],
    others: Others,
) -> list[Piece]:
    """The `wanted` ones, each after those that it was built on. This sets their `after`.

    `parents` has the commits of all the pieces that the default branch lacks.
    """
    pieces = sorted(pieces, key=lambda piece: piece.rank)
    own = {piece: reach([piece.tip], parents).keys() & parents.keys() for piece in pieces}
    by_id = {piece.id: piece for piece in pieces}
    # Work that has a rejected version of other work waits for the version that mends that.
    mended_by = {
        piece: [
            by_id[one.issue_id]
            for one in others.unapproved_among(own[piece], but=piece.id)
            if one.issue_id in by_id and by_id[one.issue_id].tip not in own[piece]
        ]
        for piece in pieces
    }
    for piece in pieces:
        below = [one for one in pieces if one.tip != piece.tip and one.tip in own[piece]]
        piece.after = [one for one in below if piece not in mended_by[one]] + mended_by[piece]
    needed = reach(wanted, {piece: piece.after for piece in pieces})
    order: dict[Piece, None] = {}
    for first in (piece for piece in pieces if piece in needed):
        path = [first]
        while path:
            blockers = [by_id[name] for name in path[-1].blockers if by_id.get(name) in needed]
            # Its blocker cannot go first if that was built on it.
            earlier = [*path[-1].after, *(one for one in blockers if path[-1] not in one.after)]
            if waiting := [one for one in earlier if one not in order and one not in path]:
                path.append(waiting[0])
            else:
                order[path.pop()] = None
    return list(order)
