"""What waits to land, what has landed, and what went back. It runs nothing and asks nobody."""

from __future__ import annotations

from dataclasses import dataclass

from gitbeads.engine import at_time
from gitbeads.engine.workspace import Workspace
from gitbeads.index import awaited, documents, requests
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.landing import choosing, queue
from gitbeads.landing.queue import Piece
from gitbeads.landing.report import LANDED, SENT_BACK, WAITS, Landing
from gitbeads.model import times
from gitbeads.model.code import code_of


@dataclass
class LandingEntry(Landing):
    #: When it was approved, landed or went back.
    at: str = ""
    #: The id of its review; "" if it had none.
    review: str = ""
    #: The isolated branch on which alone its issue can be seen; else "".
    view: str = ""


def landings(space: Workspace, since: str) -> list[LandingEntry]:
    """What waits, by rank; then what has landed and what went back, each the latest first."""
    start = at_time.moment(space.repo, since) * times.SECOND
    pieces = sorted(queue.approved(space), key=lambda piece: piece.rank)

    def work(db: Database) -> list[LandingEntry]:
        waiting = [_waiting(db, piece) for piece in pieces]
        return [*waiting, *_landed(db, start), *_sent_back(db, start)]

    return space.read(work)


def _waiting(db: Database, piece: Piece) -> LandingEntry:
    reasons = [choosing.STUCK] if piece.is_stuck else list(piece.blockers.values())
    if not piece.is_stuck and any(wait.changes for wait in awaited.load(db, issue=piece.uid)):
        reasons.append("its branch has later changes, which are not approved and will not land")
    found = piece.result(WAITS, "; ".join(reasons))
    at = piece.gate["created_at"]
    return LandingEntry(**vars(found), at=at, review=piece.review, view=piece.view)


def _landed(db: Database, start: int) -> list[LandingEntry]:
    found, rows = [], Selection(db).closed().closed_since(start).work().rows("closed")
    here_alone = awaited.closed_here_alone(db)
    for n in awaited.built_among(db, rows):
        [issue] = documents.load(db, [n])
        [built, *_] = awaited.load(db, "built", issue.uid)
        passed = [one["id"] for one in requests.about(db, n) if one["details"].get("approved")]
        is_unpushed = issue.id in here_alone
        found.append(
            LandingEntry(
                *(issue.id, issue.title, LANDED, issue.assignee, built.branch, built.tip),
                commit=built.landed.get(built.tip, ""),
                reason=choosing.UNPUSHED if is_unpushed else issue.close_reason,
                at=issue.closed_at,
                review=next(iter(passed[::-1]), ""),
            )
        )
    return found


def _sent_back(db: Database, start: int) -> list[LandingEntry]:
    found, judged = [], Selection(db).of_type("merge-request").closed().closed_since(start)
    for one in documents.load(db, judged.rows("closed")):
        if (review := requests.of(one)) and review["details"].get("approved") is False:
            code, name = code_of(review["details"]), review["issue_id"]
            about = documents.load(db, Selection(db).with_id(name).live().rows(limit=1))
            found.append(
                LandingEntry(
                    *(name, about[0].title if about else "", SENT_BACK, review["by"]),
                    *(code.get("branch", ""), code.get("tip", "")),
                    reason=review["outcome"],
                    at=one.closed_at,
                    review=one.id,
                )
            )
    return found
