"""The work that was finished between two releases."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

from gitbeads.engine import at_time
from gitbeads.engine.branching import trailers
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import InvalidInput
from gitbeads.git import log, revisions, shallow
from gitbeads.git.repo import Repo
from gitbeads.index import awaited, commits, documents, queries, statistics
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.model import dropping, times
from gitbeads.model.schema import SYSTEM_TYPES, Issue, Issues


class _Work(NamedTuple):
    #: From when until when it was done, in seconds, with the last time last.
    spells: list[tuple[int, int]]
    #: The commits that name it.
    named: set[str]
    #: The last commit of the code that it closed with, and one that has that code, if it landed.
    code: set[str]
    is_unlanded: bool


class _Release:
    """A tag, a commit or a date."""

    def __init__(self, repo: Repo, name: str) -> None:
        self._repo = repo
        self.second = at_time.moment(repo, name)
        self.commit = None if name.startswith(("refs/beads/", "beads/")) else repo.resolve(name)
        if self.commit:
            tips = [self.commit, *filter(None, [repo.resolve("HEAD")])]
            shallow.require_all_of(repo, tips, f"what {name} has")
        #: The commits that are checked out and that it lacks, each with its time.
        self.later: dict[str, int] = {}
        if self.commit and repo.resolve("HEAD"):
            self.second = max(self.second, revisions.tag_time(repo, name))
            self.later = {sha: at for at, sha, _ in revisions.dated(repo, f"{self.commit}..HEAD")}

    @cached_property
    def _commits(self) -> set[str]:
        return {*revisions.listed(self._repo, self.commit)} if self.commit else set()

    def has(self, work: _Work) -> bool:
        *earlier, (closed, ended) = work.spells
        if any(began <= self.second < until for began, until in earlier):
            return True
        if work.code and not work.code.isdisjoint(self._commits):
            return self.second < ended
        if (self.commit and work.is_unlanded) or self.later.keys() & (work.named | work.code):
            return False
        if closed <= self.second:
            return self.second < ended
        # It was closed after the release. But its commits may all have been there by then.
        went_on = any(self.second < second <= closed for second in self.later.values())
        return bool(work.named) and not went_on and work.named <= self._commits


def finished(space: Workspace, old: str, new: str | None) -> Issues:
    space.triggers.fetch_copy(whole=True)  # either may be a commit of the issues
    before, after = _Release(space.repo, old), _Release(space.repo, new) if new else None
    if (
        after
        and after.second < before.second
        and (not after.commit or before.commit in after.later)
    ):
        raise InvalidInput(f"{new} is earlier than {old}", "Name the older one first.")
    span = f"{before.commit}..{after.commit}" if after and before.commit and after.commit else ""
    # A backport has a commit of its own, which the index may never have seen.
    said = trailers.read([one.message for one in log.commits(space.repo, span)] if span else [])
    closed_in_span = {name for found in said for word, name in found if word == "closes"}

    def work(db: Database) -> Issues:
        waits = {w.issue: w for w in (*awaited.load(db), *awaited.load(db, "built"))}
        reopened = statistics.earlier_closings(db) if after else {}
        # Work is closed at the earliest when its first commit is written.
        start = min([before.second, *before.later.values()]) * times.SECOND
        done = Selection(db).finished().work().not_of_type(*SYSTEM_TYPES)
        rows = {*done.closed_since(start).any_order(), *reopened}
        rows.update(done.among([queries.row_of(db, uid) or 0 for uid in waits]).any_order())
        rows.update(done.one_of("id", [*closed_in_span, ""]).any_order())
        ordered = Selection(db).among([*rows]).live().work().rows("closed", reverse=True)
        found = Issues()
        for n, issue in zip(ordered, documents.load(db, ordered), strict=True):
            named = {one["sha"] for one in commits.commits_of(db, issue.uid, issue.id)}
            wait = waits.get(issue.uid) if issue.status == "closed" else None
            code = {wait.tip, *wait.landed.values()} if wait else set()
            is_unlanded = bool(wait and not (wait.landed or wait.code.get("merged")))
            one = _Work(_spells(issue, reopened.get(n, [])), named, code, is_unlanded)
            is_new = not before.has(one) and (not after or after.has(one))
            is_new |= issue.id in closed_in_span
            if is_new and not (issue.ephemeral or statistics.has_only_dropped_children(db, n)):
                found.append(issue)
        return found

    return space.read(work)


def _spells(issue: Issue, earlier: list[tuple[int, int]]) -> list[tuple[int, int]]:
    is_done = issue.status == "closed" and not dropping.verdict(issue.close_reason)
    lasting = [(times.instant(issue.closed_at) or 0, times.NEVER)] if is_done else []
    return [(began // times.SECOND, ended // times.SECOND) for began, ended in earlier + lasting]
