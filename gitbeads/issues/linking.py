"""Linking an issue to commits by hand."""

from __future__ import annotations

from collections.abc import Sequence

from gitbeads.engine.lifecycle.linking import link_to, link_to_commit
from gitbeads.errors import InvalidInput, NotFound
from gitbeads.git import log
from gitbeads.git.revisions import listed
from gitbeads.index.commits import own_commits
from gitbeads.issues.edit import Edit
from gitbeads.issues.read import commits_of
from gitbeads.model import links, times
from gitbeads.model.shapes import Commit
from gitbeads.model.text import count


def link(edit: Edit, revisions: Sequence[str]) -> list[Commit]:
    repo, final = edit.transaction.context.repo, edit.transaction.position.final
    shas = dict.fromkeys(_commit(edit, revision) for revision in revisions)
    unlanded = {*listed(repo, *shas, f"^{final}")} if final and shas else shas
    for commit in log.these(repo, list(shas)):
        held = edit.draft.get(key := links.COMMIT + commit.sha)
        is_held = isinstance(held, dict) and not held.get("removed")
        if not is_held or links.is_automatic(edit.draft.record, commit.sha):
            flags = {"unlanded": True} if commit.sha in unlanded else {}
            edit.draft.stamp(key, link_to_commit(edit.transaction, commit) | flags)
    edit.save(f"Link {edit.name} to {count(len(shas), 'commit')}")
    return commits_of(edit.transaction.context.repo, edit.db, edit.uid, edit.name)


def unlink(edit: Edit, revisions: Sequence[str]) -> list[Commit]:
    """It also overrules a trailer. This clone need not have the commit."""
    held = {one["sha"]: one for one in own_commits(edit.db, edit.uid, edit.name)}
    for revision in revisions:
        start = edit.transaction.context.repo.resolve(revision) or revision
        fitting = [sha for sha in held if sha.startswith(start)]
        if len(fitting) != 1 or len(start) < 4:
            raise NotFound(
                f"{revision!r} names no one commit of {edit.name}",
                f"`git beads show {edit.name}` lists them. Take a duplicate's off that issue.",
            )
        commit = held[fitting[0]]
        made = times.instant(commit["created_at"]) or 0
        gone = link_to(edit.transaction, made, commit["author"], commit["subject"])
        edit.draft.set(links.COMMIT + fitting[0], gone | {"removed": True})
    edit.save(f"Unlink {edit.name} from {count(len(revisions), 'commit')}")
    return commits_of(edit.transaction.context.repo, edit.db, edit.uid, edit.name)


def _commit(edit: Edit, revision: str) -> str:
    repo, issues = edit.transaction.context.repo, edit.transaction.tip
    if not (sha := repo.resolve(revision)) or (issues and log.is_ancestor(repo, sha, issues)):
        raise InvalidInput(
            f"{revision!r} is not a commit of the code that this clone has; nothing was linked",
            "Fetch it first. For a range, give `$(git rev-list A..B)`.",
        )
    return sha
