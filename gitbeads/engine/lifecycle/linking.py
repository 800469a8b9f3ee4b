"""Linking an issue to the commits that have landed for it, so that every clone knows of them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from gitbeads.engine import credentials
from gitbeads.engine.branching import landing, trailers
from gitbeads.engine.branching.landed_commits import Landed
from gitbeads.engine.lifecycle.work import Work
from gitbeads.engine.transaction import Transaction
from gitbeads.git import revisions
from gitbeads.git.log import Logged
from gitbeads.index import awaited, commits
from gitbeads.index.awaited import Awaited
from gitbeads.model import links, times
from gitbeads.model.secrets import out_of
from gitbeads.model.types import Document, Uid
from gitbeads.store import known_secrets
from gitbeads.store.layout import ISSUES

_SUBJECT_CHARS = 200


def link_to(transaction: Transaction, made: int, author: str, subject: str) -> Document:
    """The value of a link. A commit's message may hold what must not be in the issues."""
    purged = known_secrets.secrets(transaction.context.repo)
    subject = credentials.redact(out_of(purged, subject))[:_SUBJECT_CHARS]
    return {"created_at": times.format_utc(made), "author": author, "subject": subject}


def link_to_commit(transaction: Transaction, commit: Logged) -> Document:
    return link_to(transaction, commit.authored * times.SECOND, commit.author, commit.subject)


def by_trailers(transaction: Transaction, rows: Sequence[commits.Row]) -> None:
    settled = commits.settled(transaction.db) if rows else set()
    found: dict[Uid, dict[str, Document]] = {}
    for name, change, sha, made, author, subject in rows:
        for uid in commits.issues_meant(transaction.db, name, made, author):
            if settled.isdisjoint([(uid, sha), (uid, change)]):
                link = link_to(transaction, made, author, subject) | {"trailer": True}
                found.setdefault(uid, {})[sha] = link
    for uid, new in found.items():
        _keep(transaction, uid, new)


def by_code(
    transaction: Transaction, arrived: Iterable[tuple[Awaited, Document]], target: str
) -> None:
    """For the code of work that was done on a branch, and is in `target`."""
    db, default = transaction.db, transaction.position.default
    pieces = [
        (wait.issue, code)
        for wait, code in arrived
        if wait.kind != "gate" and wait.branch != default and code.get("patch") and "base" in code
    ]
    if not pieces:
        return
    work = [wait for wait in (*awaited.load(db), *awaited.load(db, "built")) if wait.kind != "gate"]
    codes = [code for _, code in pieces]
    landed = Landed(transaction.context.repo, codes, target, {wait.tip for wait in work})
    own = [landed.own(code) for code in codes]
    everything = list({one.sha: one for some in own for one in some}.values())
    named = dict(zip((one.sha for one in everything), trailers.named(db, everything), strict=True))
    for (uid, code), some in zip(pieces, own, strict=True):
        mine = [one for one in some if uid in named[one.sha] or not named[one.sha]]
        mine += filter(None, [landed.squash(code)])
        _keep(transaction, uid, {one.sha: link_to_commit(transaction, one) for one in mine})


def after_squash(work: Work) -> None:
    """For work that is closed after its branch has landed: link what its commits have become."""
    transaction = work.transaction
    repo = transaction.context.repo
    if not transaction.has_followed_branches:
        trailers.follow_branches(work.db, repo, transaction.position)
        transaction.has_followed_branches = True
    shas = commits.unlanded(work.db, work.uid, work.name)
    if not (shas and (target := transaction.position.final)):
        return
    tips = revisions.latest(repo, [*shas, f"^{target}"], 1)
    base = repo.merge_base(tips[0], target) if tips else None
    code: Document = {"tip": tips[0], "base": base} if base else {}
    if code and landing.landed(repo, [code], target):
        commit = Landed(repo, [code], target, ()).squash(code)
        if commit and links.COMMIT + commit.sha not in work.draft.record:
            work.draft.set(links.COMMIT + commit.sha, link_to_commit(transaction, commit))


def _keep(transaction: Transaction, uid: Uid, new: dict[str, Document]) -> None:
    """All clones write the same registers, and these lose to anybody's `link --remove`."""
    draft = transaction.draft(ISSUES, uid)
    for sha, link in new.items():
        if links.COMMIT + sha not in draft.record:
            draft.actor = link["author"]
            draft.set_weakly(links.COMMIT + sha, link)
    transaction.save(ISSUES, uid, draft, f"Link {draft.get('id')} to its code", to_main=True)
