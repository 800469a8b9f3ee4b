"""Which code an issue is closed with. It is what is checked out, unless that is known not to be."""

from __future__ import annotations

from gitbeads.engine.branching import landing, made_here
from gitbeads.engine.branching.made_here import Stint
from gitbeads.engine.lifecycle.work import Work
from gitbeads.git import log
from gitbeads.index import awaited, commits, queries
from gitbeads.index.queries import Selection
from gitbeads.model import times
from gitbeads.model.types import Document


def at_close(work: Work, here: Document) -> tuple[Document, Document]:
    """The code to close it with; and other code to link if it lands, for which nothing waits.

    `here` is `work.code()`.
    """
    transaction, branch = work.transaction, here.get("branch")
    if work.handed_in() or not branch or transaction.context.named_branch:
        return as_merged(work, here), {}
    branches, is_default = transaction.claimed_branches, branch == transaction.position.default
    own = branches.of(work.uid)
    if own and branches.current in own:
        return as_merged(work, here), {}
    holders = [] if is_default else [n for uid, n in branches.holders.items() if uid != work.uid]
    if own and (is_default or holders or _is_anothers(work, here) or not _goes_on(work, own, here)):
        return _away(work, own, here)
    if holders and work.draft.get("assignee") not in (None, transaction.context.actor):
        return {}, {}
    if holders and not work.draft.get("started_at") and not _is_under(work, holders):
        return here | {"borrowed": True}, {}
    return as_merged(work, here), {}


def as_merged(work: Work, here: Document) -> Document:
    """`here`; or, if its branch has been merged, the code that it had until then.

    An old branch that is still checked out is not the code of whatever is closed next.
    """
    position = work.transaction.position
    if position.branch in ("", position.default) or here.get("branch") != position.branch:
        return here
    # Where its lower commits have landed as copies, the last of those is its base.
    is_whole = here.get("patch") and here.get("base") == work.transaction.claimed_branches.fork
    code = {} if is_whole else work.transaction.claimed_branches.merged
    started, created = (times.instant(work.draft.get(key)) for key in ("started_at", "created_at"))
    if not code or (started or created or 0) // times.SECOND > code["committed"]:
        return here
    return code if started or not _is_anothers(work, code) else here


def _goes_on(work: Work, own: list[Stint], here: Document) -> bool:
    """Whether the checkout has its commits, or has had others made in it since the claim."""
    current = work.transaction.claimed_branches.current
    return bool(current and current.ended >= own[0].begun) or _has_any(work, here, own)


def _away(work: Work, own: list[Stint], here: Document) -> tuple[Document, Document]:
    """`at_close`, for work whose branch is not checked out. That may be a try that was dropped."""
    position = work.transaction.position
    expected = Document()
    if len(own) == 1 and _may_be_its_own(work, stint := own[0]):
        merged = made_here.merged_code(position, stint)
        code = merged or landing.describe(position.repo, position, stint.tip, stint.branch)
        if code.get("patch") and not _was_done_on_default(work, code):
            if merged:
                return merged, {}
            expected = code
    if here["branch"] == position.default:
        return here, expected
    if _has_any(work, here, own):
        return expected or here | {"borrowed": True}, {}
    return {}, expected


def _may_be_its_own(work: Work, stint: Stint) -> bool:
    position, made = work.transaction.position, work.transaction.claimed_branches.stints
    if not position.repo.resolve(stint.tip) or _is_anothers(work, {"tip": stint.tip}):
        return False
    return not made_here.is_others_work(position, made, stint.start)


def _was_done_on_default(work: Work, code: Document) -> bool:
    """Whether more than the squash of that code was committed there, which may be the real work."""
    made = work.transaction.claimed_branches.on_default(work.uid)
    patches = log.patch_ids(work.transaction.context.repo, "--no-walk", *made) if made else []
    return any(patch != code["patch"] for patch in patches)


def _has_any(work: Work, here: Document, stints: list[Stint]) -> bool:
    repo = work.transaction.context.repo
    return any(log.is_ancestor(repo, stint.tip, here["tip"]) for stint in stints)


def _is_under(work: Work, parents: list[int]) -> bool:
    own = Selection(work.db).among([queries.row_of(work.db, work.uid) or 0])
    return any(own.under(parent, deep=True).count() for parent in parents)


def _is_anothers(work: Work, code: Document) -> bool:
    having = awaited.handed_in_at(work.db, code["tip"])
    having.update(uid for uid, _, _, holds in commits.links_to(work.db, [code["tip"]], []) if holds)
    return bool(having) and work.uid not in having
