"""Which of the approved work was asked for, and which cannot even be tried."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from gitbeads.engine.workspace import Workspace
from gitbeads.errors import InvalidInput
from gitbeads.git.repo import Repo
from gitbeads.index import awaited, documents, names, requests
from gitbeads.index.database import Database
from gitbeads.landing.queue import Piece
from gitbeads.landing.report import LANDED, Landing


def named(
    space: Workspace, pieces: Sequence[Piece], ids: Sequence[str] | None
) -> tuple[list[Landing], list[Piece]]:
    """Those of the ids that have landed before, and the pieces of the others. None is all."""
    if ids is None:
        return [], list(pieces)
    done: dict[str, Landing] = {}
    wanted = []

    def find(db: Database) -> None:
        for typed in ids:
            if exact := [piece for piece in pieces if typed in (piece.id, piece.gate["id"])]:
                wanted.extend(exact)
                continue
            [issue] = documents.load(db, [names.resolve_live(db, typed)])
            if requests.of(issue) and (uid := requests.subject(db, issue.uid)):
                [issue] = documents.load(db, [names.resolve_live(db, uid)])
            if found := [piece for piece in pieces if piece.uid == issue.uid]:
                wanted.extend(found)
            elif built := awaited.load(db, "built", issue.uid):
                facts = (issue.assignee, built[0].branch, built[0].tip, "", "it had landed already")
                done[issue.uid] = Landing(issue.id, issue.title, LANDED, *facts)
            else:
                raise InvalidInput(
                    f"{issue.id} is not approved work that waits to land; nothing was landed",
                    f"See `git beads show {issue.id}`. Work lands after `review request` and "
                    "`review approve`.",
                )

    space.read(find)
    return list(done.values()), wanted


def obstacle(
    repo: Repo, piece: Piece, main: str, lacking: Collection[str], unproven: str | None
) -> str:
    """Why a piece has to wait, whatever the others do; or ""."""
    if piece.is_stuck:
        return "it was merged without the proof that it needs; see `git beads inbox`"
    if unproven:
        return f"it lacks the {unproven} that this project requires"
    if piece.tip in lacking:
        where = piece.code.get("branch") or "it"
        return f"no remote has the approved commit {piece.tip[:12]}; its author must push {where}"
    if not repo.merge_base(main, piece.tip):
        return "it shares no history with the default branch"
    return ""
