"""The issues that a search gives: those that match exactly, and after them those that nearly do."""

from __future__ import annotations

from gitbeads.index import documents, forgiving, search
from gitbeads.index.queries import Selection
from gitbeads.model.limits import ENOUGH_MATCHES
from gitbeads.model.schema import Issues


class Matches:
    def __init__(self, scope: Selection, text: str, *, exact: bool = False) -> None:
        self._scope = scope
        self._text = text
        self.near = forgiving.Near()
        #: All the exact matches, if they are few.
        self._few: list[int] | None = None
        first = [] if exact else scope.some_containing(text, ENOUGH_MATCHES)
        if not exact and len(first) < ENOUGH_MATCHES:
            self._few = first
            fitting = scope.with_uncut(search.uncut_terms(text))
            self.near = forgiving.near(
                scope.db, text, self._few, lambda rows: fitting.among(rows).any_order()
            )

    def count(self, part: Selection | None = None) -> int:
        """`part` narrows the scope, and has no say in whether the search is loosened."""
        near = part.among(self.near.rows).count() if part else len(self.near.rows)
        return self._exact(part or self._scope).count() + near

    def rows(
        self,
        sort: str | None,
        limit: int | None,
        reverse: bool = False,
        part: Selection | None = None,
    ) -> list[int]:
        """With no `sort`, the best matches lead."""
        scope = part or self._scope
        exact = self._exact(scope)
        if sort:
            rows = exact.rows(sort, limit, reverse)
        else:
            rows = (scope if self._few is None else exact).best_matches(self._text, limit)
        for group in [self.near.rows] if sort else self.near.groups:
            if limit and len(rows) == limit:
                break
            near, most = scope.among(group), limit and limit - len(rows)
            rows += near.rows(sort, most, reverse) if sort else near.unfinished_first(most)
        return rows

    def load(self, rows: list[int]) -> Issues:
        issues, near = Issues(documents.load(self._scope.db, rows)), set(self.near.rows)
        for n, issue in zip(rows, issues, strict=True):
            if n in near:
                issue.data["near_match"] = True
        return issues

    def _exact(self, scope: Selection) -> Selection:
        return scope.containing(self._text) if self._few is None else scope.among(self._few)
