"""The work that is approved, in the order in which it is to land."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from gitbeads.engine.lifecycle import proof
from gitbeads.engine.workspace import Workspace
from gitbeads.git import log
from gitbeads.git.log import Logged
from gitbeads.git.repo import Repo
from gitbeads.index import awaited, documents, queries, requests
from gitbeads.index.database import Database
from gitbeads.issues.read import explain
from gitbeads.landing.report import Landing
from gitbeads.landing.stacks import Stacks
from gitbeads.model import times
from gitbeads.model.code import code_of
from gitbeads.model.schema import Issue
from gitbeads.model.shapes import Request
from gitbeads.model.text import one_line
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
    #: The uid of its review.
    review: str
    #: What else it waits for, by id: blockers, gates and blocking questions, each with a reason.
    blockers: dict[str, str]
    #: The questions about it that are open, and do not block.
    questions: list[str]
    #: The isolated branch on which alone its issue can be seen; else "".
    view: str
    #: Whether its id must stay out of commit messages.
    is_ephemeral: bool
    #: Whether its code is on the default branch, and it lacks the proof to close.
    is_stuck: bool
    #: The pieces that have to land before it.
    after: list[Piece] = field(default_factory=list)
    #: Those whose approved commits it has; and the ids of those that have its own.
    carries: list[Piece] = field(default_factory=list)
    built_on_it: set[str] = field(default_factory=set)

    @property
    def tip(self) -> str:
        return str(self.code["tip"])

    def result(self, outcome: str, reason: str) -> Landing:
        branch = self.code.get("branch", "")
        return Landing(self.id, self.title, outcome, self.author, branch, self.tip, reason=reason)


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
        review=review["uid"],
        blockers=_blockers(db, n, issue, asked),
        questions=[one["text"] for one in asked if one["open"] and one["kind"] == "question"],
        view=view,
        is_ephemeral=bool(issue.fields.get("ephemeral")),
        is_stuck=any(wait.uid == gate["uid"] and wait.unproven() for wait in waits),
    )


def _blockers(db: Database, n: int, issue: Issue, asked: list[Request]) -> dict[str, str]:
    explain(db, n, issue, times.now())
    found = {name: f"it waits for {name}" for name in issue.blocked_by}
    if issue.parent in found:
        found[issue.parent] = f"its parent {issue.parent} is blocked or deferred"
    for request in (one for one in asked if one["id"] in found):
        found[request["id"]] = f"it waits for the {request['kind']} {request['id']}"
        found[request["id"]] += f" ({one_line(request['text'], 100)})"
        if request["details"].get("closes"):
            del found[request["id"]]
    if times.is_ahead(issue.defer_until):
        until = times.format_local(times.instant(issue.defer_until) or 0)
        found[issue.id] = f"it is deferred until {until}"
    return found


def commits_of(repo: Repo, pieces: Sequence[Piece], main: str) -> list[Logged]:
    """Those that the default branch lacks."""
    asked = "".join(f"{piece.tip}\n" for piece in pieces)
    return log.commits(repo, "--stdin", stdin=f"{asked}^{main}\n".encode()) if pieces else []


def ordered(
    pieces: Sequence[Piece], wanted: Sequence[Piece], new: Sequence[Logged], known: Stacks
) -> list[Piece]:
    """The `wanted` ones, each after those that it was built on. This sets their `after`.

    `new` is what `commits_of` gives.
    """
    pieces = sorted(pieces, key=lambda piece: piece.rank)
    by_id = {piece.id: piece for piece in pieces}
    by_sha = {str(commit.sha): commit for commit in new}
    parents = {sha: [*map(str, commit.parents)] for sha, commit in by_sha.items()}
    below: dict[Piece, list[Piece]] = {}
    # Work that has a version of other work which did not pass waits for the one that mends that.
    mended_by: dict[Piece, list[Piece]] = {}
    for piece in pieces:
        own = [by_sha[sha] for sha in reach([piece.tip], parents) if sha in by_sha]
        carried = [one.version for one in known.carried(own, but=piece.id)]
        versions = [(by_id[one.issue_id], one) for one in carried if one.issue_id in by_id]
        below[piece] = [other for other, version in versions if version.is_awaited]
        mended_by[piece] = [other for other, _ in versions if other not in below[piece]]
    for piece in pieces:
        first = [one for one in below[piece] if piece not in mended_by[one] + below[one]]
        piece.after = sorted({*first, *mended_by[piece]}, key=lambda one: one.rank)
    needed = reach(wanted, {piece: piece.after for piece in pieces})
    for piece in pieces:  # a blocker that was built on it cannot go first
        piece.carries = below[piece]
        piece.built_on_it = {one.id for one in pieces if piece in below[one]}
    order: dict[Piece, None] = {}
    for start in (piece for piece in pieces if piece in needed):
        path = [start]
        while path:
            names = [name for name in path[-1].blockers if name not in path[-1].built_on_it]
            earlier = [*path[-1].after, *(by_id[n] for n in names if by_id.get(n) in needed)]
            if waiting := [one for one in earlier if one not in order and one not in path]:
                path.append(waiting[0])
            else:
                order[path.pop()] = None
    return list(order)
