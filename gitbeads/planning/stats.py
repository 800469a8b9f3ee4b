"""The state of the work in numbers. docs/planning.md describes the result, key by key."""

from __future__ import annotations

import math
from collections import Counter
from datetime import timedelta

from gitbeads.engine.workspace import Workspace
from gitbeads.errors import InvalidInput
from gitbeads.index import documents, statistics
from gitbeads.index.database import Database
from gitbeads.index.statistics import Earliest, Scope
from gitbeads.issues.read import select, statuses_named
from gitbeads.model import limits, times, tries
from gitbeads.model.schema import Issues
from gitbeads.model.types import Value
from gitbeads.planning.throughput import throughput

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Unpack

    from gitbeads.model.arguments import Filters
    from gitbeads.model.shapes import EpicProgress, Neglected, Spread, Stats

_MOST_DAYS = 3660
#: A tenth of a normal distribution lies more than this many deviations above its mean.
_DECILE = 1.2816


def stats(
    space: Workspace,
    *,
    days: int = limits.QUIET_DAYS,
    all: bool = False,
    listed: int = limits.LISTED,
    **filters: Unpack[Filters],
) -> Stats:
    """Counts, flow over the last `days`, epics, and stale and overdue work, ready for JSON.

    Priorities, types and assignees are counted over unfinished issues; with `all`, closed too.
    """
    if not 1 <= days <= _MOST_DAYS:
        raise InvalidInput(f"cannot report on {days} days", f"Give 1 to {_MOST_DAYS:,}.")
    limits.check_count("number to list", listed)
    most = min(listed or 2**31, 2**31)

    def work(db: Database) -> Stats:
        db.expect_scattered_reads()
        now = db.now()
        found = select(db, filters, deep=True)
        filtered = any(value is not False for value in filters.values())
        rows = set(found.live().rows()) if filtered else None
        scope, with_deleted = Scope(db, rows), Scope(db, found.rows() if filtered else None)
        today = times.day_of(now)
        dates = [today - timedelta(days=back) for back in range(days - 1, -1, -1)]
        since = times.midnight(dates[0])
        closed, lead = scope.closed_and_lead_time()
        counted = scope.tallies(with_closed=all or bool(statuses_named(filters)))
        counted["status"]["closed"] = closed
        by_status, by_priority = _ranked(counted["status"]), counted["priority"]
        unfinished = sum(by_status.values()) - closed
        epics = _epics(scope, since, now)
        forgotten = scope.forgotten(now - limits.QUIET_DAYS * times.DAY, now, most)
        return {
            "summary": {
                "total_issues": sum(by_status.values()),
                "open_issues": by_status.get("open", 0),
                "in_progress_issues": by_status.get("in_progress", 0),
                "closed_issues": by_status.get("closed", 0),
                "deferred_issues": by_status.get("deferred", 0),
                "pinned_issues": by_status.get("pinned", 0),
                "blocked_issues": found.blocked(now).count(),
                "ready_issues": found.ready(now).count(),
                "epics_eligible_for_closure": sum(0 < e["total"] == e["closed"] for e in epics),
                "average_lead_time_hours": _hours(lead),
            },
            "by_status": by_status,
            "by_priority": {str(p): by_priority.get(str(p), 0) for p in range(5)},
            "by_type": _ranked(counted["type"]),
            "by_assignee": _ranked(counted["assignee"]),
            "days": days,
            "throughput": throughput(scope, with_deleted, dates, now, unfinished),
            "lead_time": _spread(scope, "created", since, now),
            "cycle_time": _spread(scope, "started", since, now),
            "epics": epics,
            "stale": _brief(forgotten, "updated_at"),
            "overdue": _brief(scope.overdue(now, most), "due_at"),
            "cost": tries.add_up(
                facts
                for n, _, _, facts in statistics.tries(db, since, now)
                if rows is None or n in rows
            ),
        }

    return space.read(work)


def stale(
    space: Workspace,
    *,
    days: int = limits.QUIET_DAYS,
    limit: int | None = None,
    count: bool = False,
    **filters: Unpack[Filters],
) -> Issues:
    """Unfinished issues that nobody has changed for `days`, the longest untouched first."""
    limits.check_count("number of days", days)
    limits.check_count("limit", limit)

    def work(db: Database) -> Issues:
        now = db.now()
        before = max(0, now - days * times.DAY)
        found = select(db, filters, deep=True).unfinished()
        if statuses_named(filters):
            found = found.unchanged_since(before)
        else:
            found = found.forgotten_since(before, now)
        rows = found.rows("updated")[::-1]
        page = Issues(documents.load(db, rows[: limit or None]))
        page.total = len(rows) if count else None
        return page

    return space.read(work)


def _ranked(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted((+counts).items(), key=lambda pair: (-pair[1], pair[0])))


def _hours(length: float) -> float:
    return round(length / times.HOUR, 2)


def _spread(scope: Scope, start: str, since: int, now: int) -> Spread:
    """How long from `start` to closing, for what was closed in the period."""
    lengths = scope.durations(start, since, now)
    median = most = None
    if lengths:
        middle = len(lengths) // 2
        median = _hours((lengths[middle] + lengths[~middle]) / 2)
        most = _hours(lengths[math.ceil(len(lengths) * 85 / 100) - 1])
    return {"count": len(lengths), "median_hours": median, "p85_hours": most}


def _epics(scope: Scope, since: int, now: int) -> list[EpicProgress]:
    found = scope.epics()
    progress = statistics.progress(scope.db, [row[0] for row in found], since, now)
    epics = []
    for n, name, title, priority, due in found:
        total, closed, started, blocked, lately, began = progress.get(n, (0, 0, 0, 0, 0, now))
        ahead = forecast(total - closed, lately, now - max(since, began))
        epic: Value = {"id": name, "title": title, "priority": priority, "total": total}
        epic |= {"closed": closed, "in_progress": started, "blocked": blocked}
        epic["due_at"] = None if due is None else _spell(due)
        epic["forecast"] = {key: _spell(now + n) for key, n in ahead.items()} if ahead else None
        epics.append(epic)
    return epics


def forecast(left: int, closed: int, elapsed: int) -> dict[str, int] | None:
    """How long `left` issues will take, given that `closed` took `elapsed`: 10%, 50% and 90%.

    Closings are taken to come at random, at a steady but unknown rate. The time is then `elapsed`
    times a ratio of two gamma variables, whose logarithm is close to normal.
    """
    if left < 1 or closed < 2 or elapsed <= 0:
        return None
    (mean_left, var_left), (mean_closed, var_closed) = (
        (math.log(k) - 1 / (2 * k) - 1 / (12 * k**2), 1 / k + 1 / (2 * k**2) + 1 / (6 * k**3))
        for k in (left, closed)
    )
    reach = _DECILE * math.sqrt(var_left + var_closed)
    return {
        name: int(elapsed * math.exp(mean_left - mean_closed + side * reach))
        for name, side in (("earliest", -1), ("likely", 0), ("latest", 1))
    }


def _spell(instant: int) -> str:
    return times.format_utc(instant - instant % times.SECOND)


def _brief(earliest: Earliest, time_key: str) -> Neglected:
    count, found = earliest
    issues: list[Value] = [
        {"id": name, "title": title, "priority": priority, time_key: _spell(moment)}
        for name, title, priority, moment in found
    ]
    return {"count": count, "issues": issues}
