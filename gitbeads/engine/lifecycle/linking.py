"""Linking an issue to the commits that have landed for it, so that every clone knows of them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import groupby

from gitbeads.engine import credentials
from gitbeads.engine.branching import landing, trailers
from gitbeads.engine.branching.landed_commits import Landed
from gitbeads.engine.branching.position import WITH_TRAILERS
from gitbeads.engine.lifecycle.work import Work
from gitbeads.engine.transaction import Transaction
from gitbeads.git import log
from gitbeads.git.log import Logged
from gitbeads.index import awaited, commits
from gitbeads.index.awaited import Awaited
from gitbeads.model import links, times
from gitbeads.model.claims import first_claimed
from gitbeads.model.code import code_of
from gitbeads.model.records import Draft, value_of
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
        if wait.kind != "gate"
        and not wait.code.get("borrowed")
        and _is_of_a_branch(transaction, code)
    ]
    _by_pieces(transaction, pieces, target)


def by_expected_code(transaction: Transaction, target: str, since: Sequence[str]) -> None:
    """For work that was closed away from its branch, if that has come to `target`."""
    keys = commits.expected_code(transaction.db)
    held = [(uid, key, value_of(transaction.record(ISSUES, uid), key)) for uid, key in keys]
    found = landing.landed(transaction.context.repo, [code for _, _, code in held], target, since)
    pieces = []
    for uid, key, code in held:
        if code_of(code).get("tip") in found and _is_of_a_branch(transaction, code_of(code)):
            (draft := transaction.draft(ISSUES, uid)).set_weakly(key, code_of(code))
            save(transaction, uid, draft)
            pieces.append((uid, code_of(code)))
    _by_pieces(transaction, pieces, target)


def _by_pieces(transaction: Transaction, pieces: list[tuple[Uid, Document]], target: str) -> None:
    for uid in dict(pieces):
        pieces += _earlier(Work(transaction, uid), target)
    found, outdone = _links(transaction, pieces, target)
    for uid, new in found.items():
        _keep(transaction, uid, new)
    _withdraw(transaction, found, outdone)


def by_earlier_code(work: Work, target: str) -> None:
    found, _ = _links(work.transaction, _earlier(work, target), target)
    _add(work.transaction, work.draft, found.get(work.uid, {}))


def _is_of_a_branch(transaction: Transaction, code: Document) -> bool:
    is_own = code.get("branch") != transaction.position.default
    return is_own and bool(code.get("patch")) and "base" in code


def _earlier_codes(work: Work) -> list[Document]:
    held = (code for _, code in work.draft.members("earlier/") if isinstance(code, dict))
    return [code_of(code) for code in held if not code.get("borrowed")]


def _earlier(work: Work, target: str) -> list[tuple[Uid, Document]]:
    """The code of earlier closings that has landed. Nothing waited for it once it was reopened."""
    codes = [code for code in _earlier_codes(work) if _is_of_a_branch(work.transaction, code)]
    found = landing.landed(work.transaction.context.repo, codes, target)
    return [(work.uid, code) for code in codes if code.get("tip") in found]


def _links(
    transaction: Transaction, pieces: list[tuple[Uid, Document]], target: str
) -> tuple[dict[Uid, dict[str, Document]], set[tuple[Uid, str]]]:
    """For codes that are in `target`: the links, by issue and commit.

    Second is each (issue, commit) where the commit is in that issue's code, and is another's.
    """
    if not pieces:
        return {}, set()
    landed = Landed(transaction.context.repo, [code for _, code in pieces], target)
    is_owner = _ownership(transaction, landed, pieces)
    found: dict[Uid, dict[str, Document]] = {}
    for uid, code in sorted(pieces, key=lambda piece: not piece[1].get("late")):
        mine = [commit for commit in landed.commits(code) if is_owner[uid, commit.sha]]
        late = {"late": True} if code.get("late") else {}
        new = {str(commit.sha): link_to_commit(transaction, commit) | late for commit in mine}
        if squash := landed.squash(code):
            new[squash.sha] = link_to_commit(transaction, squash)
        if new:
            found.setdefault(uid, {}).update(new)
    outdone = (pair for pair, owns in is_owner.items() if not owns)
    return found, {(uid, sha) for uid, sha in outdone if sha not in found.get(uid, ())}


def _ownership(
    transaction: Transaction, landed: Landed, pieces: list[tuple[Uid, Document]]
) -> dict[tuple[Uid, str], bool]:
    """For each issue and each commit of its code: whether the commit was made for it.

    That is so if its trailers name the issue; or, if they name none, if no less code has it. Work
    has the commits of all that it was built on, so the least is what each was made for. What was
    written before an issue was first claimed is not its own, unless all of its code was.
    """
    db = transaction.db
    waits = [*awaited.load(db), *awaited.load(db, "built")]
    waits = [wait for wait in waits if wait.kind != "gate" and not wait.code.get("borrowed")]
    codes = pieces + [(wait.issue, wait.code) for wait in waits if landed.commits(wait.code)]
    claimed = {}
    for uid in dict(codes):  # as they were first handed in
        work = Work(transaction, uid)
        reviewed = [code_of(one["details"]) for one in work.requests() if one["kind"] == "review"]
        codes += [(uid, code) for code in (*_earlier_codes(work), *reviewed)]
        claimed[uid] = first_claimed(work.draft.record) // times.SECOND
    least: dict[str, dict[Uid, tuple[int, bool, int]]] = {}
    is_owner: dict[tuple[Uid, str], bool] = {}
    commits_by_sha = {}
    for uid, code in codes:
        found = landed.commits(code)
        size = max(len(found), len(code.get("commits", ())), len(code.get("patches", ())))
        since = claimed[uid] if any(one.authored > claimed[uid] for one in found) else 0
        own = [commit for commit in found if commit.authored >= since]
        rank = size, bool(code.get("late")), len(own)
        for commit in own:
            ranks = least.setdefault(commit.sha, {})
            ranks[uid] = min(rank, ranks.get(uid, rank))
            commits_by_sha[commit.sha] = commit
        is_owner |= {(uid, str(commit.sha)): False for commit in found}
    named = trailers.named(db, list(commits_by_sha.values()))
    for (sha, ranks), uids in zip(least.items(), named, strict=True):
        fewest = min(ranks.values())
        for uid, rank in ranks.items():
            is_owner[uid, sha] = uid in uids if uids else rank == fewest
    return is_owner


def _withdraw(
    transaction: Transaction, found: dict[Uid, dict[str, Document]], outdone: set[tuple[Uid, str]]
) -> None:
    """Work has the commits under and after its own only until other work is known to have them."""
    taken = {sha for new in found.values() for sha, link in new.items() if not link.get("late")}
    held = commits.links_to(transaction.db, taken, []) if taken else []
    for uid, its_links in groupby(held, key=lambda link: link[0]):
        draft = transaction.draft(ISSUES, uid)
        for _, sha, _, _ in its_links:
            if sha not in found.get(uid, ()) and links.is_automatic(draft.record, sha):
                link = draft.get(links.COMMIT + sha)
                if link.get("late") or ((uid, sha) in outdone and not link.get("trailer")):
                    draft.actor = str(link.get("author"))
                    draft.set_weakly(links.COMMIT + sha, None)
        save(transaction, uid, draft)


def before_renumbering(transaction: Transaction, draft: Draft, name: str) -> None:
    """For an issue that only this clone knew by that id: link what was committed here for it."""
    repo, position = transaction.context.repo, transaction.position
    remote = ["--not", position.final] if position.final else []
    made = log.commits(repo, *WITH_TRAILERS, "--branches", *remote)
    for commit, found in zip(made, trailers.read([one.message for one in made]), strict=True):
        if any(name == named or name.endswith(f"-{named}") for _, named in found):
            link = link_to_commit(transaction, commit) | {"unlanded": True}
            draft.set(links.COMMIT + commit.sha, link)


def add_commit(transaction: Transaction, draft: Draft, commit: Logged) -> None:
    _add(transaction, draft, {commit.sha: link_to_commit(transaction, commit)})


def _add(transaction: Transaction, draft: Draft, new: dict[str, Document]) -> None:
    """All clones write the same registers, and these lose to anybody's `link --remove`."""
    marks = links.marks(draft.record)
    landed = [(sha, change) for what, sha, change, _ in marks if what in ("linked", "trailer")]
    repo, final, actor = transaction.context.repo, transaction.position.final or "HEAD", draft.actor
    for sha, link in new.items():
        if draft.get(links.COMMIT + sha):
            continue
        draft.actor = link["author"]
        draft.set_weakly(links.COMMIT + sha, link)
        change = links.change_of(**links.facts_of(link))
        for old in (old for old, its_change in landed if its_change == change):
            if not log.is_ancestor(repo, old, final):  # it was amended or rebased into this one
                draft.set_weakly(links.COMMIT + old, None)
    draft.actor = actor


def save(transaction: Transaction, uid: Uid, draft: Draft) -> None:
    transaction.save(ISSUES, uid, draft, f"Link {draft.get('id')} to its code", to_main=True)


def _keep(transaction: Transaction, uid: Uid, new: dict[str, Document]) -> None:
    _add(transaction, draft := transaction.draft(ISSUES, uid), new)
    save(transaction, uid, draft)
