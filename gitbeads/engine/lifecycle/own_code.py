"""Which code an issue is closed with. It is what is checked out, unless that is known not to be."""

from __future__ import annotations

from functools import cache

from gitbeads.engine.branching import landing, made_here
from gitbeads.engine.lifecycle.work import Work
from gitbeads.git import log
from gitbeads.index import awaited, commits, queries
from gitbeads.index.queries import Selection
from gitbeads.model import times
from gitbeads.model.types import Document, Uid
from gitbeads.store.layout import ISSUES

#: Claims that one command makes are no further apart than this.
_AT_ONCE = times.SECOND // 10


def at_close(work: Work, here: Document) -> Document:
    """`here` is `work.code()`."""
    position, actor = work.transaction.position, work.transaction.context.actor
    branches, branch = _Branches(work), here.get("branch", "")
    if work.handed_in() or not branch:
        return as_merged(work, here)
    if branch == position.default:
        code = made_here.merged_code(position, own) if (own := branches.of(work.uid)) else {}
        return code if code and not _is_anothers(work, code) else here
    if branches.is_of_other_work(branch):
        if own := branches.of(work.uid):
            tip = position.commit_of(own)
            return made_here.merged_code(position, own) or (
                landing.describe(position.repo, position, tip, own) if tip else {}
            )
        if work.draft.get("assignee") not in (None, actor):
            return {}
    return as_merged(work, here)


def as_merged(work: Work, here: Document) -> Document:
    """`here`; or, if its branch has been merged, the code that it had until then.

    An old branch that is still checked out is not the code of whatever is closed next.
    """
    position, branch = work.transaction.position, work.transaction.context.branch
    if branch in ("", position.default) or here.get("branch") != branch or not position.final:
        return here
    base = here.get("base", position.final)
    is_rebased = base != position.final and not log.is_ancestor(position.repo, base, position.final)
    code = made_here.merged_code(position, branch) if is_rebased or not here.get("patch") else {}
    started, created = (times.instant(work.draft.get(key)) for key in ("started_at", "created_at"))
    if not code or (started or created or 0) // times.SECOND > code["committed"]:
        return here
    return code if started or not _is_anothers(work, code) else here


def _is_anothers(work: Work, code: Document) -> bool:
    waits = (*awaited.load(work.db), *awaited.load(work.db, "built"))
    having = {wait.issue for wait in waits if wait.tip == code["tip"] and wait.kind != "gate"}
    having.update(uid for uid, _, _, holds in commits.links_to(work.db, [code["tip"]], []) if holds)
    return bool(having) and work.uid not in having


class _Branches:
    """The branches that the actor's work in progress was begun on, in this checkout."""

    def __init__(self, work: Work) -> None:
        self._work = work
        self._actor = work.transaction.context.actor
        self._made = cache(lambda: made_here.commits(work.transaction.position))

    def of(self, uid: Uid) -> str:
        """The first that was begun after its claim, unless that came after another claim too."""
        db = self._work.db
        record = self._work.transaction.record(ISSUES, uid)
        claimed, claimant, status = record.get("status", (0, "", None))
        if (claimant, status) != (self._actor, "in_progress"):
            return ""
        if not (first := made_here.first_of_a_branch(self._made(), claimed // times.SECOND)):
            return ""
        span = claimed - _AT_ONCE, (first.seconds + 1) * times.SECOND
        rivals = Selection(db).one_of("assignee", [self._actor]).started_between(*span)
        return "" if rivals.without([queries.row_of(db, uid) or 0]).count() else first.branch

    def is_of_other_work(self, branch: str) -> bool:
        db = self._work.db
        rows = Selection(db).one_of("assignee", [self._actor]).in_progress().any_order()
        others = {queries.identity(db, n)[0] for n in rows} - {self._work.uid}
        return any(self.of(uid) == branch for uid in others) and self.of(self._work.uid) != branch
