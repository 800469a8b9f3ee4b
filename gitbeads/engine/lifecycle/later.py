"""Noting what a branch went on to, after its code was put up for review or began to be waited for.

That is kept with the issue. So any clone can tell when it lands, even once the branch is gone, and
whether it has changes that no verdict covers.
"""

from __future__ import annotations

import re
from functools import cache

from gitbeads.engine.branching import landing, made_here, trailers
from gitbeads.engine.transaction import Transaction
from gitbeads.git import log, merging, revisions
from gitbeads.git.repo import Repo
from gitbeads.index import awaited, database, queries
from gitbeads.index.awaited import Awaited
from gitbeads.model import times
from gitbeads.model.code import subjects
from gitbeads.store.layout import ISSUES

_SEEN = "heads seen"


def note(transaction: Transaction, waits: list[Awaited]) -> None:
    """Look at each head of their branches once."""
    repo, position = transaction.context.repo, transaction.position
    seen = set(database.get_state(transaction.db, _SEEN).split())
    moves = cache(lambda: log.reflog(repo, "HEAD"))
    looked = set()
    position.heads_of(*(name for wait in waits for name in wait.branches))  # all in one go
    for wait in awaited.last_on_their_branches(waits):
        names = [name for name in wait.branches if name != position.default]
        heads = position.heads_of(*names)
        if names and not position.heads_of(wait.branch, local_only=True):
            heads += made_here.last_made(made_here.while_on(moves(), wait.branch))
        for head in dict.fromkeys(heads):
            looked.add(mark := f"{wait.uid}{head}")
            if mark not in seen:
                note_head(transaction, wait, head)
    database.set_state(transaction.db, _SEEN, " ".join(looked))


def note_merged(transaction: Transaction, wait: Awaited, target: str) -> None:
    if head := merged_head(transaction.context.repo, wait, target):
        note_head(transaction, wait, head)


def merged_head(repo: Repo, wait: Awaited, target: str) -> str | None:
    """For code that has landed: the head of its branch, if a merge commit names that."""
    span = ("--merges", "--ancestry-path", "--ignore-missing", target, f"^{wait.tip}")
    for merge in log.commits(repo, *span)[-1:] if repo.resolve(wait.tip) else []:
        names = "|".join(map(re.escape, wait.branches))
        is_named = re.search(rf"(?<![\w-])({names})(?![\w/-])", merge.subject)
        if is_named and not log.is_ancestor(repo, wait.tip, merge.parents[0]):
            return merge.parents[1]
    return None


def note_head(transaction: Transaction, wait: Awaited, head: str) -> None:
    repo, position = transaction.context.repo, transaction.position
    known = {wait.tip, *(code["tip"] for code in wait.later)}
    if head in known:
        return
    is_ours = head in position.heads_of(wait.branch, local_only=True)
    if is_ours and repo.merge_base(head, *position.default_tips) == head:
        # It may only have caught up with the default branch. What was made on it is what counts.
        made = made_here.last_made(log.reflog(repo, f"refs/heads/{wait.branch}"))
        head = made[0] if made else wait.tip
    if head in known or not repo.resolve(head) or _is_earlier(repo, head, wait):
        return
    own = revisions.listed(repo, head, *(f"^{tip}" for tip in position.default_tips))
    below = [
        one.tip
        for one in awaited.load(transaction.db)
        if one.issue != wait.issue and one.tip in own[1:]
    ]
    is_same = landing.is_same_work(repo, wait.code, head, [*position.default_tips, *below])
    if is_same or _continues(repo, wait, head):
        code = landing.describe(repo, position, head, wait.branch) | {"same": is_same}
        code["other"] = _is_anothers(transaction, wait, head)
        code["at"] = times.format_utc(times.now())
        draft = transaction.draft(ISSUES, wait.issue)
        draft.set_weakly(f"later/{wait.tip}/{head}", code)
        summary = f"Note that {wait.branch} went on to {head[:12]}"
        transaction.save(ISSUES, wait.issue, draft, summary, to_main=True)
        wait.later.append(code)


def _is_earlier(repo: Repo, head: str, wait: Awaited) -> bool:
    """As the copy of a branch is that somebody left behind before it was rebased or amended."""
    [theirs] = log.commits(repo, "-1", head)
    if not repo.resolve(tip := wait.tip):
        return bool(theirs.committed <= wait.code.get("committed", theirs.committed))
    if log.is_ancestor(repo, tip, head):
        return False
    [ours] = log.commits(repo, "-1", tip)
    if theirs.committed != ours.committed:
        return theirs.committed < ours.committed or log.is_ancestor(repo, head, tip)
    trees = merging.trees(repo, [tip, head])
    return trees[tip] != trees[head] and merging.merged(repo, [(tip, head)]) == [trees[tip]]


def _is_anothers(transaction: Transaction, wait: Awaited, head: str) -> bool:
    """Whether it was built on that code, and it closes another issue and not this one."""
    repo, db = transaction.context.repo, transaction.db
    if not log.is_ancestor(repo, wait.tip, head):
        return False
    added = log.commits(repo, "--first-parent", head, f"^{wait.tip}")
    said = (pair for found in trailers.read([c.message for c in added]) for pair in found)
    names = [name for word, name in said if word == "closes"]
    named = {uid for name in names for uid in queries.named(db, name)}
    return bool(named) and wait.issue not in named


def _continues(repo: Repo, wait: Awaited, head: str) -> bool:
    """Whether it goes on with that work or amends it, and is not new work under an old name."""
    base = repo.resolve(str(wait.code.get("base")))
    theirs = log.changed_files(repo, head, *([f"^{base}"] if base else []))
    if not repo.resolve(wait.tip):
        return any(change.subject in subjects(wait.code) for change in theirs.values())
    if merging.merged(repo, [(head, wait.tip)]) == [merging.trees(repo, [head])[head]]:
        return True
    # An amended or rebased commit keeps the time at which it was first made.
    ours = log.changed_files(repo, wait.tip, f"^{base or head}").values()
    begun = {(change.authored, path) for change in ours for path in change.files}
    return any((one.authored, path) in begun for one in theirs.values() for path in one.files)
