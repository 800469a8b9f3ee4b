"""Which code an issue is closed with. It is what is checked out, unless that is known not to be."""

from __future__ import annotations

from functools import cache
from itertools import takewhile

from gitbeads.engine.branching import landing, made_here
from gitbeads.engine.branching.made_here import Stint
from gitbeads.engine.lifecycle.work import Work
from gitbeads.git import log
from gitbeads.index import awaited, commits, queries
from gitbeads.index.queries import Selection
from gitbeads.model import times
from gitbeads.model.types import Document, Uid
from gitbeads.store.layout import ISSUES

#: Claims that one command makes are no further apart than this.
_AT_ONCE = times.SECOND // 10


def at_close(work: Work, here: Document) -> tuple[Document, Document]:
    """The code to close it with; and other code to link if it lands, for which nothing waits.

    `here` is `work.code()`.
    """
    position, actor = work.transaction.position, work.transaction.context.actor
    branches, branch = _Branches(work), here.get("branch", "")
    own = [] if work.handed_in() or not branch else branches.of(work.uid)
    if work.handed_in() or not branch or branches.is_on_one_of(own):
        return as_merged(work, here), {}
    is_default = branch == position.default
    holders = [] if is_default else branches.holders()
    if own and (holders or not branches.was_worked_on() or _is_anothers(work, here)):
        code, is_held = _of_stint(work, own[0], here) if len(own) == 1 else ({}, False)
        return (code, {}) if is_held else (here if is_default else {}, code)
    if holders and work.draft.get("assignee") not in (None, actor):
        return {}, {}
    if holders and not work.draft.get("started_at") and not _is_under(work, holders):
        return here | {"borrowed": True}, {}
    return as_merged(work, here), {}


def _of_stint(work: Work, stint: Stint, here: Document) -> tuple[Document, bool]:
    """Its code, and whether that is merged or in the checkout. If not, it may be a dropped try."""
    position = work.transaction.position
    repo, tip = position.repo, stint.tip
    if _is_anothers(work, {"tip": tip}) or not repo.resolve(tip):
        return {}, False
    if merged := made_here.merged_code(position, stint):
        return merged, True
    code = landing.describe(repo, position, tip, stint.branch)
    return (code, log.is_ancestor(repo, tip, here["tip"])) if code.get("patch") else ({}, False)


def _is_under(work: Work, parents: list[int]) -> bool:
    own = Selection(work.db).among([queries.row_of(work.db, work.uid) or 0])
    return any(own.under(parent, deep=True).count() for parent in parents)


def as_merged(work: Work, here: Document) -> Document:
    """`here`; or, if its branch has been merged, the code that it had until then.

    An old branch that is still checked out is not the code of whatever is closed next.
    """
    position, branch = work.transaction.position, work.transaction.context.branch
    if branch in ("", position.default) or here.get("branch") != branch or not position.final:
        return here
    base = here.get("base", position.final)
    is_rebased = base != position.final and not log.is_ancestor(position.repo, base, position.final)
    stint = made_here.of_branch(position, branch) if is_rebased or not here.get("patch") else None
    code = made_here.merged_code(position, stint) if stint else {}
    started, created = (times.instant(work.draft.get(key)) for key in ("started_at", "created_at"))
    if not code or (started or created or 0) // times.SECOND > code["committed"]:
        return here
    return code if started or not _is_anothers(work, code) else here


def _is_anothers(work: Work, code: Document) -> bool:
    waits = (*awaited.load(work.db), *awaited.load(work.db, "built"))
    owned = (wait for wait in waits if wait.kind != "gate" and not wait.code.get("borrowed"))
    having = {wait.issue for wait in owned if wait.tip == code["tip"]}
    having.update(uid for uid, _, _, holds in commits.links_to(work.db, [code["tip"]], []) if holds)
    return bool(having) and work.uid not in having


class _Branches:
    """The branches that the actor began in this checkout, and the claims that they were for."""

    def __init__(self, work: Work) -> None:
        self._work, self._position = work, work.transaction.position
        self._actor = work.transaction.context.actor
        self._mine = Selection(work.db).one_of("assignee", [self._actor])
        self._stints = cache(lambda: made_here.stints(self._position))

    def _claimed(self, uid: Uid) -> int | None:
        record = self._work.transaction.record(ISSUES, uid)
        claimed, claimant, status = record.get("status", (0, "", None))
        return claimed if (claimant, status) == (self._actor, "in_progress") else None

    def of(self, uid: Uid) -> list[Stint]:
        """Those that were begun after its claim, and before any other."""
        if (claimed := self._claimed(uid)) is None:
            return []
        others = self._mine.without([queries.row_of(self._work.db, uid) or 0])

        def is_its_own(stint: Stint) -> bool:
            end = (stint.begun + 1) * times.SECOND
            return not others.started_between(claimed - _AT_ONCE, end).count()

        since = claimed // times.SECOND
        return list(takewhile(is_its_own, (one for one in self._stints() if one.begun >= since)))

    def _current(self) -> list[Stint]:
        branch = self._work.transaction.context.branch
        return [stint for stint in self._stints() if stint.branch == branch and stint.is_open]

    def is_on_one_of(self, stints: list[Stint]) -> bool:
        return any(stint in self._current() for stint in stints)

    def was_worked_on(self) -> bool:
        """Whether the branch that is checked out has had a commit here since the work's claim."""
        since = (self._claimed(self._work.uid) or 0) // times.SECOND
        return any(stint.ended >= since for stint in self._current())

    def holders(self) -> list[int]:
        """The rows of the other work whose branch is checked out, until that is handed in."""
        db, found = self._work.db, []
        for n in self._mine.in_progress().rows():
            uid = queries.identity(db, n)[0]
            is_held = uid != self._work.uid and self.is_on_one_of(self.of(uid))
            if is_held and not Work(self._work.transaction, uid).handed_in():
                found.append(n)
        return found
