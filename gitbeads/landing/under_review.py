"""A review, with all that the issues say of it. It needs neither the code nor the network."""

from __future__ import annotations

from dataclasses import dataclass
from typing import cast

from gitbeads.engine.branching.position import Position
from gitbeads.engine.lifecycle import proof
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import NotFound
from gitbeads.index import awaited, documents, names, queries, requests
from gitbeads.index.database import Database
from gitbeads.issues import board
from gitbeads.issues.board import Card
from gitbeads.landing.queue import viewing
from gitbeads.model.code import code_of
from gitbeads.model.shapes import Attempt, Request
from gitbeads.model.types import Document


@dataclass
class Review:
    #: For work that was merged with changes that nobody has judged, it has the id of the issue.
    request: Request
    #: Of its issue.
    card: Card
    #: The last one before it that was rejected, and the last of all if that is another.
    rejected: Request | None
    later: Request | None
    #: The issue's last check, and whether that ran on this code, as it was committed.
    check: Attempt | None
    check_covers_it: bool


def review(space: Workspace, typed: str) -> Review:
    """An issue's latest, or the one with that id."""

    def isolated_on(db: Database) -> str:
        """An issue that was made on an isolated branch is seen only there."""
        named = (r for r in requests.pending(db) if typed in (r["id"], r["uid"], r["issue_id"]))
        unseen = (one for one in named if not requests.subject(db, one["uid"]))
        return next((code_of(one["details"]).get("branch", "") for one in unseen), "")

    def find(db: Database) -> Review:
        [named] = documents.load(db, [n := names.resolve(db, typed)])
        if requests.of(named) and (uid := requests.subject(db, named.uid)):
            n = queries.row_of(db, uid) or 0
        [card] = board.cards(db, [n])
        reviews = [one for one in requests.about(db, n) if one["kind"] == "review"]
        reviews += _as_merged(db, card)
        if not reviews:
            raise NotFound(
                f"{named.id} was never put up for review", "`git beads inbox` lists what waits."
            )
        uids = [one["uid"] for one in reviews]
        *earlier, request = reviews[: uids.index(named.uid) + 1] if named.uid in uids else reviews
        failed = [one for one in earlier if one["details"].get("approved") is False]
        rejected = next((one for one in failed[::-1] if "tip" in code_of(one["details"])), None)
        later = None if request is reviews[-1] else reviews[-1]
        attempts = cast("list[Document]", card.issue.attempts)
        check = next((one for one in attempts[::-1] if isinstance(one.get("check"), dict)), None)
        code = code_of(request["details"])
        covers_it = bool(check and proof.was_of(Position(space.repo, db, {}), check["check"], code))
        return Review(request, card, rejected, later, cast("Attempt | None", check), covers_it)

    with viewing(space, space.read(isolated_on)):
        return space.read(find)


def _as_merged(db: Database, card: Card) -> list[Request]:
    """The review that `approve` would file and pass, for code that has landed without a verdict."""
    issue, found = card.issue, []
    gates = {one["uid"]: one for one in card.asked if one["kind"] == "gate"}
    for wait in awaited.load(db, issue=issue.uid) if card.stage == "merging" else []:
        if wait.kind == "closing" and (code := wait.unproven()):
            request = gates[wait.uid].copy()
            request |= {"id": issue.id, "kind": "review", "by": issue.assignee, "details": code}
            request["text"] = f"Review {issue.id} as it was merged"
            found.append(request)
    return found
