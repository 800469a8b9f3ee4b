"""Finding issues."""

from __future__ import annotations

import os
from collections.abc import Callable

from gitbeads.api import types
from gitbeads.api.base import Base, checked, operation
from gitbeads.git import state
from gitbeads.index import documents, queries
from gitbeads.index.database import Database
from gitbeads.issues import read
from gitbeads.model import limits
from gitbeads.model.schema import Issue, Issues

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


class Reading(Base):
    @operation
    def get(self, id: str) -> Issue:
        """One issue, with its edges in both directions and what blocks it.

        `id` may be any unambiguous start of an id, with or without its prefix, or a uid.
        """
        return self._space.read(lambda db: read.with_commits(self._space.repo, db, id))

    @operation
    def issues(
        self,
        *,
        all: bool = False,
        sort: str = "priority",
        limit: int | None = None,
        count: bool = False,
        reverse: bool = False,
        **filters: types.Unpack[types.Filters],
    ) -> Issues:
        """Unfinished issues; closed ones too with `all`. Deleted ones have status `tombstone`."""

        def work(db: Database) -> Issues:
            found = read.scope(db, filters, all=all)
            return read.page(found, found.rows(sort, limit, reverse), limit, count)

        return self._space.read(work)

    @operation
    def ready(
        self,
        *,
        sort: str = "priority",
        limit: int | None = None,
        count: bool = False,
        reverse: bool = False,
        deferred: bool = False,
        **filters: types.Unpack[types.Filters],
    ) -> Issues:
        """Open work that nothing blocks: by priority, then newest first.

        Work that is deferred is left out, unless `deferred`.
        """

        def work(db: Database) -> Issues:
            found = read.select(db, filters, deep=True).ready(db.now(), deferred=deferred)
            return read.page(found, found.rows(sort, limit, reverse), limit, count)

        return self._space.read(work)

    @operation
    def blocked(
        self,
        *,
        sort: str = "priority",
        limit: int | None = None,
        count: bool = False,
        **filters: types.Unpack[types.Filters],
    ) -> Issues:
        """Issues that are held up, each with `blocked_by` and `blocked_reasons`."""

        def work(db: Database) -> Issues:
            found = read.select(db, filters, deep=True).blocked(db.now())
            return read.page(found, found.rows(sort, limit), limit, count, explained=True)

        return self._space.read(work)

    @operation
    def search(
        self,
        text: str,
        *,
        sort: str | None = None,
        limit: int | None = None,
        count: bool = False,
        reverse: bool = False,
        exact: bool = False,
        **filters: types.Unpack[types.Filters],
    ) -> Issues:
        """Issues, closed ones too, whose text or comments hold every word. Title matches lead.

        Unless `exact`, fewer than five are followed by those that nearly match. The data of these
        has `near_match`, and a notice says how the search was loosened.
        """
        from gitbeads.index.matches import Matches

        def work(db: Database) -> tuple[Issues, str]:
            scope = read.scope(db, filters, all=True)
            matches = Matches(scope, text, sort, limit, reverse=reverse, exact=exact)
            issues = matches.issues()
            issues.total = matches.count() if count else None
            return issues, matches.told

        issues, told = self._space.read(work)
        if told:
            self._space.notify(told)
        return issues

    @checked
    def news(
        self, *, fetch: bool = False, tell: Callable[[types.Recap], None] | None = None
    ) -> types.Recap | None:
        """What has happened to this session's work since it was last told; None if nothing has.

        Its data has `news`, a list of `News`. It waits for no network, and now and then starts a
        fetch in the background. With `fetch`, it first fetches and looks at every worktree.
        `tell` is called with the news, which stays unheard if that raises OSError.
        """
        space = self._space
        folder = state.LISTENERS.path(space.repo)
        if fetch:
            from gitbeads.steering import refreshing

            space.require_data()
            refreshing.refresh(space, force=True)
        elif space.transaction or not (space.is_writable and os.path.isdir(folder)):
            return None
        from gitbeads.engine import pacing
        from gitbeads.sessions.news.glance import Glance

        glance = Glance(space.repo, space.named_session)
        if glance.has_work and not fetch and pacing.is_due(state.REFRESH_DUE, space.repo):
            from gitbeads.engine import background

            background.refresh_soon(space)
        if not (fetch or (glance.has_work and glance.may_have_news())):
            return None
        from gitbeads.sessions.news import telling

        return telling.news(space, tell=tell)

    @property
    def has_hooks(self) -> bool:
        """Whether this session is that of an agent whose host's hooks tell it the news."""
        if not (session := self._space.named_session):
            return False
        from gitbeads.engine import processes
        from gitbeads.sessions.marks import Marks

        process, worktree = Marks(self._space.repo, session).home()
        return bool(worktree) and not processes.is_gone(process)

    @operation
    def related(self, id: str, limit: int = 10) -> Issues:
        """The issues, closed ones too, whose text is closest to one's. Edges play no part."""
        from gitbeads.issues import recall

        limits.check_count("limit", limit)
        return self._space.read(lambda db: recall.related(db, id, min(limit or 2**31, 2**31)))

    @operation
    def duplicates(self, *, alike: bool = False) -> list[list[Issue]]:
        """Groups of unfinished issues with one parent and the same texts, the oldest first.

        With `alike`, they are the pairs whose titles nearly agree, as `create` warns of.
        """
        from gitbeads.issues.duplicates import groups

        return groups(self._space, alike)

    @operation
    def dependency_tree(
        self, id: str, *, reverse: bool = False, max_depth: int | None = None
    ) -> list[Issue]:
        """What an issue waits for, depth first; with `reverse`, what waits for it.

        Each issue's data has `depth`, `parent_id`, `edge_from_parent`, `repeated`, `truncated`.
        """
        return self._space.read(lambda db: read.dependency_tree(db, id, reverse, max_depth))

    @operation
    def cycles(self) -> list[list[Issue]]:
        """Issues that wait for each other: each for the next, and the last for the first."""
        from gitbeads.index import graph

        return self._space.read(lambda db: [documents.load(db, c[:-1]) for c in graph.cycles(db)])

    @operation
    def dangling_edges(self) -> list[types.Dependency]:
        """The edges to issues of this project that do not exist."""
        from gitbeads.index import graph

        found = self._space.read(graph.dangling)
        return [{"issue_id": id, "depends_on_id": to, "type": kind} for id, to, kind in found]

    @operation
    def labels(self) -> dict[str, int]:
        """Every label, with how many issues have it."""
        return self._space.read(queries.label_counts)

    @operation
    def is_empty(self) -> bool:
        """Whether there is no issue at all, not even a closed or deleted one."""
        return self._space.read(queries.size) == 0

    @checked
    def suggest_ids(self, start: str, status: str | None = None) -> dict[str, str]:
        """Ids that begin so, with their titles. Unfinished ones, or those with `status`, lead."""
        from gitbeads.index import suggestions

        return self._space.read(lambda db: suggestions.ids(db, start, status))

    @operation
    def consistently(self, work: Callable[[], types.T]) -> types.T:
        """Run `work`, all of whose reads see one state of the issues. It may be run again."""
        return self._space.hold(work)
