"""Linking an issue to the commits that have landed for it, so that every clone knows of them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from gitbeads.engine import credentials
from gitbeads.engine.branching import landing, trailers
from gitbeads.engine.branching.landed_commits import Landed
from gitbeads.engine.branching.position import WITH_TRAILERS
from gitbeads.engine.lifecycle.work import Work
from gitbeads.engine.transaction import Transaction
from gitbeads.git import log, revisions
from gitbeads.git.log import Logged
from gitbeads.index import awaited, commits
from gitbeads.index.awaited import Awaited
from gitbeads.model import links, times
from gitbeads.model.code import code_of
from gitbeads.model.records import Draft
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
        meant = commits.issues_meant(transaction.db, name, change, made, author)
        if len(meant) == 1 and settled.isdisjoint([(meant[0], sha), (meant[0], change)]):
            link = link_to(transaction, made, author, subject) | {"trailer": True}
            found.setdefault(meant[0], {})[sha] = link
    for uid, new in found.items():
        _keep(transaction, uid, new)


def by_code(
    transaction: Transaction, arrived: Iterable[tuple[Awaited, Document]], target: str
) -> None:
    """For the code of work that was done on a branch, and is in `target`."""
    pieces = [
        (wait.issue, code)
        for wait, code in arrived
        if wait.kind != "gate" and _is_of_a_branch(transaction, code)
    ]
    for uid in dict(pieces):
        pieces += _earlier(Work(transaction, uid), target)
    for uid, new in _links(transaction, pieces, target).items():
        _keep(transaction, uid, new)


def after_landing(work: Work) -> None:
    """For work that is closed with no code in hand: link what has landed for it before."""
    transaction = work.transaction
    repo, target = transaction.context.repo, transaction.position.final
    if target is None:
        return
    if not transaction.has_followed_branches:
        trailers.follow_branches(work.db, repo, transaction.position)
        transaction.has_followed_branches = True
    pieces = _earlier(work, target)
    shas = commits.unlanded(work.db, work.uid, work.name)
    tips = revisions.latest(repo, [*shas, f"^{target}"], 1) if shas else []
    if tips and (base := repo.merge_base(tips[0], target)):
        code = {"tip": tips[0], "base": base}
        pieces += [(work.uid, code)] if landing.landed(repo, [code], target) else []
    for sha, link in _links(transaction, pieces, target).get(work.uid, {}).items():
        if links.COMMIT + sha not in work.draft.record and not _is_corrected(work, sha, link):
            work.draft.set(links.COMMIT + sha, link)


def _is_corrected(work: Work, sha: str, link: Document) -> bool:
    """Whether this is one of the work's commits, amended so that it names other issues instead."""
    own = commits.own_commits(work.db, work.uid, work.name)
    if (link["created_at"], link["author"]) not in [(c["created_at"], c["author"]) for c in own]:
        return False
    [named] = trailers.named(work.db, log.commits(work.transaction.context.repo, "-1", sha))
    return bool(named) and work.uid not in named


def _is_of_a_branch(transaction: Transaction, code: Document) -> bool:
    is_own = code.get("branch") != transaction.position.default
    return is_own and bool(code.get("patch")) and "base" in code


def _earlier_codes(work: Work) -> list[Document]:
    return [code_of(code) for _, code in work.draft.members("earlier/") if isinstance(code, dict)]


def _earlier(work: Work, target: str) -> list[tuple[Uid, Document]]:
    """The code of earlier closings that has landed. Nothing waited for it once it was reopened."""
    codes = [code for code in _earlier_codes(work) if _is_of_a_branch(work.transaction, code)]
    found = landing.landed(work.transaction.context.repo, codes, target)
    return [(work.uid, code) for code in codes if code.get("tip") in found]


def _links(
    transaction: Transaction, pieces: list[tuple[Uid, Document]], target: str
) -> dict[Uid, dict[str, Document]]:
    """By issue and commit, for codes that are in `target`."""
    if not pieces:
        return {}
    landed = Landed(transaction.context.repo, [code for _, code in pieces], target)
    owners = _owners(transaction, landed, pieces)
    found: dict[Uid, dict[str, Document]] = {}
    for uid, code in pieces:
        mine = [commit for commit in landed.commits(code) if uid in owners[commit.sha]]
        for commit in filter(None, [*mine, landed.squash(code)]):
            found.setdefault(uid, {})[commit.sha] = link_to_commit(transaction, commit)
    return found


def _owners(
    transaction: Transaction, landed: Landed, pieces: list[tuple[Uid, Document]]
) -> dict[str, list[Uid]]:
    """By commit: the issues that its trailers name, or else those of the least code that has it.

    Work has the commits of all that it was built on, so the least is what each was made for.
    """
    db = transaction.db
    waits = [
        wait for wait in (*awaited.load(db), *awaited.load(db, "built")) if wait.kind != "gate"
    ]
    codes = pieces + [(wait.issue, wait.code) for wait in waits if landed.commits(wait.code)]
    for uid in dict(codes):  # as they were first handed in
        work = Work(transaction, uid)
        reviewed = [code_of(one["details"]) for one in work.requests() if one["kind"] == "review"]
        codes += [(uid, code) for code in (*_earlier_codes(work), *reviewed)]
    least: dict[str, dict[Uid, int]] = {}
    commits_by_sha = {}
    for uid, code in codes:
        found = landed.commits(code)
        size = max(len(found), len(code.get("commits", ())), len(code.get("patches", ())))
        for commit in found:
            sizes = least.setdefault(commit.sha, {})
            sizes[uid] = min(size, sizes.get(uid, size))
            commits_by_sha[commit.sha] = commit
    named = trailers.named(db, list(commits_by_sha.values()))
    return {
        sha: uids or [uid for uid, size in sizes.items() if size == min(sizes.values())]
        for (sha, sizes), uids in zip(least.items(), named, strict=True)
    }


def before_renumbering(transaction: Transaction, draft: Draft, name: str) -> None:
    """For an issue that only this clone knew by that id: link what was committed here for it."""
    repo, position = transaction.context.repo, transaction.position
    remote = ["--not", position.final] if position.final else []
    made = log.commits(repo, *WITH_TRAILERS, "--branches", *remote)
    for commit, found in zip(made, trailers.read([one.message for one in made]), strict=True):
        if any(name == named or name.endswith(f"-{named}") for _, named in found):
            draft.set(links.COMMIT + commit.sha, link_to_commit(transaction, commit))


def _keep(transaction: Transaction, uid: Uid, new: dict[str, Document]) -> None:
    """All clones write the same registers, and these lose to anybody's `link --remove`."""
    draft = transaction.draft(ISSUES, uid)
    held = [mark for mark in links.marks(draft.record) if mark[0] in commits.HOLDING]
    repo, final = transaction.context.repo, transaction.position.final or "HEAD"
    for sha, link in new.items():
        if links.COMMIT + sha in draft.record:
            continue
        draft.actor = link["author"]
        draft.set_weakly(links.COMMIT + sha, link)
        change = links.change_of(**links.facts_of(link))
        for old in (mark[1] for mark in held if mark[2] == change):
            if not log.is_ancestor(repo, old, final):  # it was amended or rebased into this one
                draft.set_weakly(links.COMMIT + old, None)
    transaction.save(ISSUES, uid, draft, f"Link {draft.get('id')} to its code", to_main=True)
