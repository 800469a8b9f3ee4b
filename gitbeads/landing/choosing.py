"""Which of the approved work was asked for, and why a piece of it cannot land."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from gitbeads.engine.workspace import Workspace
from gitbeads.errors import InvalidInput
from gitbeads.git.repo import Repo
from gitbeads.index import awaited, documents, names, requests
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.landing import stacks
from gitbeads.landing.queue import Piece
from gitbeads.landing.report import LANDED, SENT_BACK, WAITS, Landing
from gitbeads.landing.stacks import Ground, Stacks
from gitbeads.model.schema import Issue

STUCK = "it was merged without the proof that it needs; see `git beads inbox`"
UNPUSHED = "it is merged in this clone alone; push that, or back it out"
#: By its verdict: what became of a version that is not to land.
_FATES = {
    False: "that was rejected",
    None: "whose review was withdrawn or replaced",
    True: "whose approval no longer stands, as the issue was reopened or put up anew",
}


def named(
    space: Workspace, pieces: Sequence[Piece], ids: Sequence[str] | None
) -> tuple[list[Landing], list[Piece]]:
    """What there is nothing to do for, and the pieces that the other ids name. None is all."""
    done: dict[str, Landing] = {}
    wanted = list(pieces) if ids is None else []

    def settled(db: Database, issue: Issue) -> Landing | None:
        if not (built := awaited.load(db, "built", issue.uid)):
            return None
        outcome, reason = LANDED, "it had landed already"
        if issue.id in awaited.closed_here_alone(db):
            outcome, reason = WAITS, UNPUSHED
        facts = (issue.assignee, built[0].branch, built[0].tip)
        return Landing(issue.id, issue.title, outcome, *facts, reason=reason)

    def find(db: Database) -> None:
        here_alone = sorted(awaited.closed_here_alone(db)) if ids is None else []
        for name in here_alone:
            for issue in documents.load(db, Selection(db).with_id(name).rows()):
                if result := settled(db, issue):
                    done[issue.uid] = result
        for typed in ids or ():
            if exact := [piece for piece in pieces if typed in (piece.id, piece.gate["id"])]:
                wanted.extend(exact)
                continue
            [issue] = documents.load(db, [names.resolve_live(db, typed)])
            if requests.of(issue) and (uid := requests.subject(db, issue.uid)):
                [issue] = documents.load(db, [names.resolve_live(db, uid)])
            if found := [piece for piece in pieces if piece.uid == issue.uid]:
                wanted.extend(found)
            elif result := settled(db, issue):
                done[issue.uid] = result
            else:
                raise InvalidInput(
                    f"{issue.id} is not approved work that waits to land; nothing was landed",
                    f"See `git beads show {issue.id}`. Work lands after `review request` and "
                    "`review approve`.",
                )

    space.read(find)
    return list(done.values()), wanted


def obstacle(
    repo: Repo, piece: Piece, main: str, lacking: Collection[str], unproven: Sequence[str]
) -> str:
    """Why a piece has to wait, whatever the others do; or ""."""
    if piece.is_stuck:
        return STUCK
    if unproven:
        return f"it lacks the {unproven[0]} that this project requires"
    if piece.tip in lacking:
        where = piece.code.get("branch") or "it"
        return f"no remote has the approved commit {piece.tip[:12]}; its author must push {where}"
    if not repo.merge_base(main, piece.tip):
        return "it shares no history with the default branch"
    return ""


def objection(piece: Piece, ground: Ground, known: Stacks, target: str) -> tuple[str, str] | None:
    """The outcome and the reason, for a piece that would take along what nobody has approved."""
    for version, commit in reversed(ground.unapproved):
        name, standing = version.issue_id, known.standing(version.issue_id)
        if standing == stacks.LANDED:
            what = f"it is built on a version of {name} that did not land"
            rebase = f"git rebase --onto {target} {commit[:12]}"
            return SENT_BACK, f"{what}. Fetch, and leave that out: `{rebase}`"
        what = f"a version of {name} ({commit[:12]}) {_FATES[version.verdict]}"
        if version.is_in_review:
            what = f"{name}, which is not approved"
        elif standing == stacks.DROPPED:
            what = f"{name}, which has ended without landing"
        way_out = "Land that work, reject this to have it rebased, or land both with --force"
        return WAITS, f"it is built on {what}. {way_out}"
    base = piece.code.get("base", "")
    if not ground.restores and any(commit.sha == base for commit in ground.own):
        return WAITS, (
            f"it is built on commits that {target} lacks, up to {base[:12]}, which are no part of "
            "its review. If they were taken off that branch, reject it to have it rebased"
        )
    return None
