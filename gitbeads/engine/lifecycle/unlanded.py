"""Commits that a trailer or `link` tied to an issue before they landed, and what they land as."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from gitbeads.engine.branching import landing, trailers
from gitbeads.engine.branching.landed_commits import Landed
from gitbeads.engine.lifecycle import linking
from gitbeads.engine.lifecycle.work import Work
from gitbeads.engine.transaction import Transaction
from gitbeads.git import log, merging, revisions
from gitbeads.git.log import Logged
from gitbeads.git.repo import Repo
from gitbeads.index import commits
from gitbeads.model import links
from gitbeads.model.records import Draft
from gitbeads.model.types import Uid
from gitbeads.store.layout import ISSUES

#: How many of the commits with trailers are looked for as the default branch moves.
_MOST_NAMED = 100


def follow(transaction: Transaction, target: str, before: str) -> None:
    """The default branch has moved from `before` to `target`."""
    db = transaction.db
    tied: dict[Uid, set[str]] = {}
    for uid, sha in commits.unlanded_links(db):
        tied.setdefault(uid, set()).add(sha)
    for name, change, sha, made, author, _ in commits.unlanded(db)[:_MOST_NAMED]:
        if len(meant := commits.issues_meant(db, name, change, made, author)) == 1:
            tied.setdefault(meant[0], set()).add(sha)
    if not (every := {sha for shas in tied.values() for sha in shas}):
        return
    fates = _Fates(transaction.context.repo, every, target, [before])
    for uid, shas in tied.items():
        if not fates.became.keys().isdisjoint(shas):
            fates.link(transaction, uid, draft := transaction.draft(ISSUES, uid), shas)
            linking.save(transaction, uid, draft)
    commits.forget(db, fates.became)


def forget_abandoned(transaction: Transaction) -> None:
    """Or one that was taken back would be found in what lands in its place."""
    shas = (row[2] for row in commits.unlanded(transaction.db))
    commits.forget(transaction.db, revisions.abandoned(transaction.context.repo, shas))


def on_closing(work: Work) -> None:
    """For work that is closed with no code in hand: link what has landed for it unseen."""
    transaction = work.transaction
    repo, target = transaction.context.repo, transaction.position.final
    if target is None:
        return
    if not transaction.has_followed_branches:
        trailers.follow_branches(work.db, repo, transaction.position)
        transaction.has_followed_branches = True
    linking.by_earlier_code(work, target)
    own = (commit["sha"] for commit in commits.own_commits(work.db, work.uid, work.name))
    if shas := [sha for sha in own if not links.is_automatic(work.draft.record, sha)]:
        _Fates(repo, shas, target, []).link(transaction, work.uid, work.draft, shas)


class _Fates:
    """What some commits have become in `target`, which they had not reached by `since`."""

    def __init__(self, repo: Repo, shas: Iterable[str], target: str, since: Sequence[str]) -> None:
        self._repo = repo
        present = log.these(repo, merging.commits(repo, shas))
        self._commits: dict[str, Logged] = {commit.sha: commit for commit in present}
        apart = set(revisions.listed(repo, *self._commits, f"^{target}")) if present else set()
        #: By sha: the commit itself, its rebased or amended copy, or the squash that has it.
        self.became = {sha: one for sha, one in self._commits.items() if sha not in apart}
        if unmerged := [one for one in present if one.sha in apart and one.parents]:
            self._find_copies(unmerged, target, since)
            self._find_squashes(unmerged, target, since)
        self._abandoned = revisions.abandoned(repo, self.became.keys() & apart)

    def _find_copies(self, unmerged: list[Logged], target: str, since: Sequence[str]) -> None:
        seen = (f"^{commit}" for commit in (*since, *(one.sha for one in unmerged)))
        news = log.commits(self._repo, "--ignore-missing", f"-{landing.MOST_NEWS}", target, *seen)
        by_change = {trailers.change_of(commit): commit for commit in news}
        for commit in unmerged:
            if copy := by_change.get(trailers.change_of(commit)):
                self.became[commit.sha] = copy

    def _find_squashes(self, unmerged: list[Logged], target: str, since: Sequence[str]) -> None:
        codes = [{"tip": c.sha, "base": c.parents[0]} for c in unmerged if c.sha not in self.became]
        found = landing.landed(self._repo, codes, target, since)
        if codes := [code for code in codes if code["tip"] in found]:
            landed = Landed(self._repo, codes, target)
            self.became |= {c["tip"]: squash for c in codes if (squash := landed.squash(c))}

    def link(self, transaction: Transaction, uid: Uid, draft: Draft, shas: Iterable[str]) -> None:
        marks = links.marks(draft.record)
        linked = {sha for what, sha, _, _ in marks if what in commits.HOLDING}
        removed = {change for what, _, change, _ in marks if what == "unlinked"}
        for sha in sorted(self.became.keys() & shas):
            key, landed = links.COMMIT + sha, self.became[sha]
            if sha not in linked:
                is_removed = trailers.change_of(self._commits[sha]) in removed
                if is_removed or self._is_corrected(transaction, uid, sha):
                    continue
            elif sha in self._abandoned:
                draft.set_weakly(key, None)
            elif draft.get(key).get("unlanded"):
                draft.set_weakly(key, links.facts_of(draft.get(key)))
            if landed.sha != sha:
                new = {str(landed.sha): linking.link_to_commit(transaction, landed)}
                linking.add(transaction, draft, new)

    def _is_corrected(self, transaction: Transaction, uid: Uid, sha: str) -> bool:
        """Whether a commit that named the issue has landed by itself, and no longer names it."""
        commit, landed = self._commits[sha], self.became[sha]
        [named] = trailers.named(transaction.db, [landed])
        if uid in named:
            return False
        if not named:
            return trailers.change_of(commit) == trailers.change_of(landed)
        is_amended = (commit.author, commit.authored) == (landed.author, landed.authored)
        return is_amended or len({*log.patch_ids(self._repo, "--no-walk", sha, landed.sha)}) == 1
