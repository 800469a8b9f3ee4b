"""Commits that a trailer or a link ties to an issue, and the other commits that they land as."""

from __future__ import annotations

from collections.abc import Sequence

from gitbeads.engine.branching.fates import Branches, Fates
from gitbeads.engine.lifecycle import linking
from gitbeads.engine.lifecycle.work import Work
from gitbeads.engine.transaction import Transaction
from gitbeads.git import revisions
from gitbeads.index import commits
from gitbeads.model import links, times
from gitbeads.model.records import Draft
from gitbeads.model.types import Uid
from gitbeads.store.layout import ISSUES

#: How long a branch that is gone is still looked for in what lands.
_REMEMBERED = 90 * times.DAY


def note_heads(transaction: Transaction) -> None:
    """So that this checkout's branches are known to the others, and once it is removed."""
    db = transaction.db
    default = transaction.position.default
    made = (stint for stint in transaction.claimed_branches.stints if stint.branch != default)
    commits.note_heads(db, ((stint.branch, stint.tip, stint.ended) for stint in made))
    commits.forget_heads(db, (times.now() - _REMEMBERED) // times.SECOND)


def follow(transaction: Transaction, target: str, before: str) -> None:
    """The default branch has moved from `before` to `target`. To a new index, `before` is ""."""
    db, repo = transaction.db, transaction.context.repo
    since, linked = [before] if before else [], commits.unlanded_links(db)
    # It may have been rewritten, as it is by an amend where there is no remote.
    if before and (left := revisions.abandoned(repo, revisions.only_in(repo, before, target))):
        commits.forget(db, left)
        linked += [(uid, sha) for uid, sha, _, holds in commits.links_to(db, left, []) if holds]
    if before or linked or commits.has_unlanded(db):
        _link(transaction, target, since, linked)
        linking.by_expected_code(transaction, target, since)


def on_closing(work: Work) -> None:
    """For work that is closed with no code in hand: link what has landed for it unseen."""
    transaction = work.transaction
    if (target := transaction.position.final) is None:
        return
    linking.by_earlier_code(work, target)
    marks = links.marks(work.draft.record)
    by_hand = [
        (work.uid, sha)
        for what, sha, _, _ in marks
        if what in ("linked", "unlanded") and not links.is_automatic(work.draft.record, sha)
    ]
    _link(transaction, target, [], by_hand, work)


def _link(
    transaction: Transaction,
    target: str,
    since: Sequence[str],
    linked: Sequence[tuple[Uid, str]],
    work: Work | None = None,
) -> None:
    """Follow these links, and the trailers on this clone's branches: all, or those of `work`."""
    db = transaction.db
    if transaction.branches is None:
        note_heads(transaction)
        transaction.branches = Branches(transaction.position, commits.heads(db), target)
    named = [
        (uid, row) for uid, row in transaction.branches.named(db) if not work or uid == work.uid
    ]
    if not (named or linked):
        return
    shas = [sha for _, sha in linked], [row[2] for _, row in named]
    fates = Fates(transaction.branches, *shas, since)
    named = [(uid, row) for uid, row in named if row[2] in fates.of_named]
    uids = dict.fromkeys(uid for uid, _ in (*linked, *named))
    drafts = {uid: work.draft if work else transaction.draft(ISSUES, uid) for uid in uids}
    for uid, sha in linked:
        _move_link(transaction, drafts[uid], sha, fates)
    for uid, row in named:
        if row[1] not in links.removed_changes(drafts[uid].record):
            linking.add_commit(transaction, drafts[uid], fates.of_named[row[2]])
        commits.note_squashed(db, row)
    for uid, draft in () if work else drafts.items():
        linking.save(transaction, uid, draft)


def _move_link(transaction: Transaction, draft: Draft, sha: str, fates: Fates) -> None:
    held, landed = draft.get(key := links.COMMIT + sha), fates.of_linked.get(sha)
    if held and held.get("trailer"):  # if the new commit has the trailer, that has linked it
        draft.set_weakly(key, None)
    elif held and landed:
        if sha in fates.abandoned:
            draft.set_weakly(key, None)
        elif held.get("unlanded"):
            draft.set_weakly(key, links.facts_of(held))
        linking.add_commit(transaction, draft, landed)
