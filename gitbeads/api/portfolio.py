"""Several projects read as one."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from gitbeads.api.tracker import Tracker
from gitbeads.errors import UsageError
from gitbeads.model import times
from gitbeads.model.fields import listed
from gitbeads.model.limits import ENOUGH_MATCHES
from gitbeads.model.schema import Issue, Issues


class Portfolio(Tracker):
    """`ready`, `issues`, `blocked` and `search` over several trackers, given by name.

    Each issue's data has its `project`. An `external:NAME:ID` edge between them blocks.
    """

    def __init__(self, trackers: Mapping[str, Tracker]) -> None:
        self.notices = []
        self._trackers = dict(trackers)
        for tracker in trackers.values():
            tracker._wiring.projects = {name: other._space for name, other in trackers.items()}

    @classmethod
    def from_remotes(
        cls,
        sources: Sequence[str],
        *,
        at: str | None = None,
        branch: str | None = None,
        on_notice: Callable[[str], None] | None = None,
    ) -> Tracker:
        """Remotes, each given as `URL` or `NAME=URL`, to read. For one, it is a plain tracker."""
        from gitbeads.sync.projects import split_source

        sources = listed(sources)
        urls = dict(map(split_source, sources))
        if not urls:
            raise UsageError("no remote was given", "Give the address of one or more.")
        if len(urls) != len(sources):
            raise UsageError("two projects have one name", "Name them, as in --from web=URL.")
        trackers = {
            name: Tracker.from_remote(url, at=at, branch=branch, on_notice=on_notice)
            for name, url in urls.items()
        }
        return cls(trackers) if len(trackers) > 1 else trackers.popitem()[1]

    def __getattr__(self, name: str) -> Any:
        if name not in ("_space", "_wiring", "_folder", "_opened_in"):
            raise AttributeError(name)
        raise UsageError(
            "only ready, list, blocked and search read several projects", "Give one --from."
        )

    def ready(self, **options: Any) -> Issues:
        return self._gather(lambda tracker: tracker.ready(**options), options)

    def issues(self, **options: Any) -> Issues:
        return self._gather(lambda tracker: tracker.issues(**options), options)

    def blocked(self, **options: Any) -> Issues:
        return self._gather(lambda tracker: tracker.blocked(**options), options)

    def search(self, text: str, **options: Any) -> Issues:
        options["sort"] = options.get("sort") or "priority"
        exact: dict[str, Any] = options | {"exact": True, "count": True}
        found = self._gather(lambda tracker: tracker.search(text, **exact), exact)
        if options.get("exact") or (found.total or 0) >= ENOUGH_MATCHES:
            found.total = found.total if options.get("count") else None
            return found
        return self._gather(lambda tracker: tracker.search(text, **options), options)

    def is_empty(self) -> bool:
        return all(tracker.is_empty() for tracker in self._trackers.values())

    def _gather(self, ask: Callable[[Tracker], Issues], options: dict[str, Any]) -> Issues:
        if options.get("sort") not in (None, "priority"):
            raise UsageError("several projects are listed by priority", "Leave out --sort.")
        found: list[Issue] = []
        total = 0
        for name, tracker in self._trackers.items():
            issues = ask(tracker)
            total += issues.total or 0
            found += [Issue(issue.uid, issue.fields | {"project": name}) for issue in issues]
        found.sort(
            key=lambda issue: (issue.priority, -(times.instant(issue.created_at) or 0), issue.id)
        )
        found.sort(key=lambda issue: "near_match" in issue.data)
        page = Issues(found[: options.get("limit") or None])
        page.total = total if options.get("count") else None
        return page
