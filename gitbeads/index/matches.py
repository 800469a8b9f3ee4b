"""The issues that a search gives: those that match exactly, and after them those that nearly do."""

from __future__ import annotations

from gitbeads.index import documents, search
from gitbeads.index.queries import Selection
from gitbeads.model.limits import ENOUGH_MATCHES, check_count
from gitbeads.model.schema import Issues


class Matches:
    """The first `limit` of them, in the order `sort`; with none, the best lead."""

    def __init__(
        self,
        scope: Selection,
        text: str,
        sort: str | None,
        limit: int | None,
        *,
        reverse: bool = False,
        exact: bool = False,
        whole: Selection | None = None,
    ) -> None:
        """With a `whole`, of which the scope is a part, it is loosened only as that would be."""
        check_count("limit", limit)
        self._scope, self._text = scope, text
        self._near: list[int] = []
        #: How the search was loosened, if it was.
        self.told = ""
        most = limit and max(limit, ENOUGH_MATCHES)
        holding = scope.containing(text)
        rows = holding.rows(sort, most, reverse) if sort else scope.best_matches(text, most)
        few = rows if whole is None else whole.containing(text).any_order(ENOUGH_MATCHES)
        groups = [] if exact or len(few) >= ENOUGH_MATCHES else self._loosen(whole or scope, few)
        self._near = [n for group in groups for n in group]
        for group in [self._near] if sort else groups:
            if limit and len(rows) >= limit:
                break
            near, left = scope.among(group), limit and limit - len(rows)
            rows += near.rows(sort, left, reverse) if sort else near.unfinished_first(left)
        self.rows = rows[: limit or None]
        self._is_cut = bool(limit) and len(self.rows) == limit
        self._is_part = whole is not None

    def _loosen(self, scope: Selection, exact: list[int]) -> list[list[int]]:
        from gitbeads.index import forgiving

        fitting = scope.with_uncut(search.uncut_terms(self._text))
        near = forgiving.near(
            scope.db, self._text, exact, lambda rows: fitting.among(rows).any_order()
        )
        self.told = near.told
        return near.groups

    def count(self) -> int:
        if not self._is_cut:
            return len(self.rows)
        near = self._scope.among(self._near).count() if self._is_part else len(self._near)
        return self._scope.containing(self._text).count() + near

    def issues(self) -> Issues:
        issues, near = Issues(documents.load(self._scope.db, self.rows)), set(self._near)
        for n, issue in zip(self.rows, issues, strict=True):
            if n in near:
                issue.data["near_match"] = True
        return issues
