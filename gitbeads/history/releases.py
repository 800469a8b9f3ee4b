"""The work that was finished between two releases."""

from __future__ import annotations

from functools import cached_property

from gitbeads.engine import at_time
from gitbeads.engine.workspace import Workspace
from gitbeads.git import revisions
from gitbeads.git.repo import Repo
from gitbeads.index import awaited, commits, documents, statistics
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.model import dropping, times
from gitbeads.model.schema import SYSTEM_TYPES, Issues


class _Release:
    """A tag, a commit or a date."""

    def __init__(self, repo: Repo, name: str) -> None:
        self._repo = repo
        self.second = at_time.moment(repo, name)
        commit = repo.resolve(name)
        is_code = commit and not name.startswith(("refs/beads/", "beads/"))
        self._commit = commit if is_code else None
        #: The commits that are checked out and that it lacks, each with its time.
        self.later: dict[str, int] = {}
        if self._commit and repo.resolve("HEAD"):
            self.second = max(self.second, revisions.tag_time(repo, name))
            self.later = {sha: at for at, sha, _ in revisions.dated(repo, f"{commit}..HEAD")}

    @cached_property
    def _commits(self) -> set[str]:
        return {*revisions.listed(self._repo, self._commit)} if self._commit else set()

    def has(self, spells: list[tuple[int, int]], named: set[str], landed: set[str]) -> bool:
        """Of work that was done from and until these seconds, the last time last.

        `named` are the commits that name it, and `landed` is the code that it closed with.
        """
        if any(began <= self.second < ended for began, ended in spells[:-1]):
            return True
        closed, ended = spells[-1]
        if not self.later.keys().isdisjoint(named | landed):
            return False
        if closed <= self.second:
            return self.second < ended
        # It was closed after the release. But its code may all have been there by then.
        went_on = any(self.second < second <= closed for second in self.later.values())
        is_whole = landed or (named and not went_on)
        return bool(is_whole) and named | landed <= self._commits


def finished(space: Workspace, old: str, new: str | None) -> Issues:
    before, after = _Release(space.repo, old), new and _Release(space.repo, new)

    def work(db: Database) -> Issues:
        landed = {w.issue: {w.tip} for w in (*awaited.load(db), *awaited.load(db, "built"))}
        done = Selection(db).finished().work().not_of_type(*SYSTEM_TYPES)
        # Work is closed at the earliest when its first commit is written.
        start = min([before.second, *before.later.values()]) * times.SECOND
        reopened = statistics.earlier_closings(db)
        rows = done.closed_since(start).rows("closed", reverse=True)
        rows = [
            *dict.fromkeys(
                [*(Selection(db).among([*reopened]).live().work().rows() if after else ()), *rows]
            )
        ]
        progress = statistics.progress(db, rows, 0, 0)
        found = Issues()
        for n, issue in zip(rows, documents.load(db, rows), strict=True):
            spells = reopened.get(n, [])
            if issue.status == "closed" and not dropping.verdict(issue.close_reason):
                spells = [*spells, (times.instant(issue.closed_at) or 0, times.NEVER)]
            seconds = [(began // times.SECOND, ended // times.SECOND) for began, ended in spells]
            named = {one["sha"] for one in commits.commits_of(db, issue.id)}
            known = (seconds if after else seconds[-1:], named, landed.get(issue.uid, set()))
            is_new = not before.has(*known) and (not after or after.has(*known))
            # An epic whose children were all dropped has brought nothing.
            is_empty = (
                issue.issue_type == "epic"
                and n not in progress
                and Selection(db).under(n, deep=False).closed().count()
            )
            if is_new and not (issue.ephemeral or is_empty):
                found.append(issue)
        return found

    return space.read(work)
