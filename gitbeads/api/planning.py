"""Choosing work, and seeing how it stands."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from gitbeads.api import types
from gitbeads.api.base import Base, for_people, operation
from gitbeads.index import names
from gitbeads.model import limits
from gitbeads.model.schema import Issue, Issues
from gitbeads.model.types import Document, Value


class Planning(Base):
    @operation
    def next(self, *, limit: int | None = None, **filters: types.Unpack[types.Filters]) -> Issues:
        """Ready work, the best first. Each issue's data has its `score` and `reasons`."""
        from gitbeads.planning import ranking
        from gitbeads.sessions import activity

        recent = activity.recent_work(self._space)
        return ranking.next_issues(self._space, limit=limit, recent=recent, **filters)

    @operation
    def stats(
        self,
        *,
        days: int = limits.QUIET_DAYS,
        all: bool = False,
        listed: int = limits.LISTED,
        **filters: types.Unpack[types.Filters],
    ) -> types.Stats:
        """Counts, throughput, lead and cycle times, the progress of epics, and what is late.

        Priorities, types and assignees are counted over unfinished issues; with `all`, closed too.
        So many of the stale and of the overdue issues are `listed`; with 0, all of them.
        """
        from gitbeads.planning import stats

        return stats.stats(self._space, days=days, all=all, listed=listed, **filters)

    @operation
    def stale(
        self,
        *,
        days: int = limits.QUIET_DAYS,
        limit: int | None = None,
        count: bool = False,
        **filters: types.Unpack[types.Filters],
    ) -> Issues:
        """Unfinished issues that nobody has changed for `days`, the longest untouched first."""
        from gitbeads.planning import stats

        return stats.stale(self._space, days=days, limit=limit, count=count, **filters)

    @operation
    def epics(self) -> list[types.Epic]:
        """The unfinished epics that have children, and how many of those are closed."""
        from gitbeads.planning.epics import epics

        return self._space.read(epics)

    @operation
    def graph(
        self,
        id: str | None = None,
        *,
        all: bool = False,
        depth: int | None = None,
        limit: int | None = None,
        **filters: types.Unpack[types.Filters],
    ) -> types.Graph:
        """Unfinished issues, or with `all` closed ones too, and the edges that order them.

        With `id`, it is the part within `depth` steps of that issue. `gitbeads.drawing` draws it.
        """
        from gitbeads.planning.graph import graph

        return graph(self._space, id, all=all, depth=depth, limit=limit, filters=filters)

    @for_people("compact issues")
    @operation
    def compact(
        self,
        ids: Sequence[str] | None = None,
        *,
        days: int = limits.QUIET_DAYS,
        limit: int | None = None,
        force: bool = False,
        dry_run: bool = False,
    ) -> types.CompactReport:
        """Summarise these closed issues; by default, all that have been quiet for `days`."""
        from gitbeads.planning.compaction import compact

        return compact(self._space, ids, days=days, limit=limit, force=force, dry_run=dry_run)

    @operation
    def compact_candidates(
        self,
        ids: Sequence[str] | None = None,
        *,
        days: int = limits.QUIET_DAYS,
        limit: int | None = None,
        force: bool = False,
    ) -> list[Document]:
        """What `compact` would take: each with its whole text, a `basis`, and a `summary`."""
        from gitbeads.planning.compaction import candidates

        return candidates(self._space, ids, days=days, limit=limit, force=force)

    @for_people("compact issues")
    @operation
    def apply_summaries(
        self,
        summaries: str | Sequence[Mapping[str, Value]],
        *,
        force: bool = False,
        dry_run: bool = False,
    ) -> types.CompactReport:
        """Keep your own summaries, all or none: objects with `id` and `summary`, or their JSON."""
        from gitbeads.planning import compaction, summarisers

        given = summarisers.read_summaries(summaries) if isinstance(summaries, str) else summaries
        return compaction.apply(self._space, given, force=force, dry_run=dry_run)

    @operation
    def uncompact(self, ids: Sequence[str] | None, *, dry_run: bool = False) -> list[Issue]:
        """Show these issues whole again, or with None all of them."""
        from gitbeads.planning.compaction import restore

        return restore(self._space, ids, dry_run=dry_run)

    @operation
    def page(
        self,
        stage: str | None = None,
        text: str = "",
        *,
        sort: str | None = None,
        number: int = 1,
        all: bool = True,
        as_column: bool = False,
        **filters: types.Unpack[types.Filters],
    ) -> types.Page:
        """One page of the issues in a stage, such as `ready`, `blocked` or `unfinished`.

        `text` is words, as for `search`, or a query. With neither words nor a stage, `all` is as
        for `issues`. With `as_column`, a search is loosened only as it is for all stages together.
        """
        from gitbeads.issues import board

        return self._space.read(
            lambda db: board.page(
                db, filters, text, stage, sort, number, all=all, as_column=as_column
            )
        )

    @operation
    def move(self, id: str, stage: str, reason: str | None = None) -> types.Card:
        """Put an issue in a stage, as dragging its card does. `reason` is for closing it."""
        from gitbeads.issues import moving

        return self._space.write(lambda transaction: moving.move(transaction, id, stage, reason))

    @operation
    def order(self, sort: str = "priority", **filters: types.Unpack[types.Filters]) -> list[str]:
        """The uids of the issues, closed ones and requests too, in the order of `page`."""
        from gitbeads.issues import board

        return self._space.read(lambda db: board.uids(db, filters, sort))

    @operation
    def cards(self, ids: Sequence[str]) -> list[types.Card]:
        """These issues, each with its stage."""
        from gitbeads.issues import board

        return self._space.read(lambda db: board.cards(db, [names.resolve(db, id) for id in ids]))

    @operation
    def issue_page(self, id: str) -> types.IssuePage:
        """An issue's card, with the cards at the far ends of its edges."""
        from gitbeads.issues import board

        return self._space.read(lambda db: board.issue_page(self._space.repo, db, id))

    @operation
    def stages(self) -> list[str]:
        """The columns of a board, in order."""
        from gitbeads.issues import board

        return self._space.read(board.stages)

    @operation
    def choices(self, field: str) -> list[str]:
        """The values of `status`, `type`, `assignee` or `label` that are known or in common use."""
        from gitbeads.issues import board

        return self._space.read(lambda db: board.choices(db, field))

    @operation
    def known_ids(self, words: Sequence[str]) -> set[str]:
        """Those of the words that are the whole id of one issue."""
        from gitbeads.issues import board

        return self._space.read(lambda db: board.known_ids(db, words))
