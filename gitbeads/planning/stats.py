"""The state of the work in numbers. docs/planning.md describes the result, key by key."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import Counter
from datetime import date, timedelta

from gitbeads.engine.workspace import Workspace
from gitbeads.errors import InvalidInput
from gitbeads.index import documents
from gitbeads.index.database import EACH, Database, among
from gitbeads.index.queries import LIVE, UNFINISHED, WORK
from gitbeads.issues.read import select, statuses_named
from gitbeads.model import limits, times
from gitbeads.model.schema import PARENT, Issues
from gitbeads.model.types import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Unpack

    from gitbeads.model.arguments import Filters
    from gitbeads.model.shapes import (
        Day,
        EpicProgress,
        Neglected,
        Spread,
        Stats,
        Throughput,
    )

_MOST_DAYS = 3660
_LISTED = 10
#: A tenth of a normal distribution lies more than this many deviations above its mean.
_DECILE = 1.2816

#: Work that was put off, or is held under a lease, is not forgotten.
_STALE = "active AND updated <= ? AND held <= ? AND leased <= ?"
_CLOSED = "status = 'closed'"
_DATED = "due IS NOT NULL AND active"
_EPICS = "active AND heading IS NOT NULL"
#: The unfinished issues, by another index.
_BY_KIND = f"({UNFINISHED})"
_INDEXES = {
    _BY_KIND: "INDEXED BY kinds WHERE",
    UNFINISHED: "INDEXED BY unfinished WHERE",
    _CLOSED: "INDEXED BY finished WHERE",
    _DATED: "INDEXED BY dated WHERE",
    _EPICS: "INDEXED BY epics WHERE",
    LIVE: "NOT INDEXED WHERE",
}
_TALLIED = ("status", "type", "priority", "assignee")
_TITLE = "(SELECT json_extract(doc, '$.title') FROM docs WHERE docs.n = issues.n)"
_PROGRESS = f"""
    WITH RECURSIVE below (top, n) AS (
        SELECT dst, src FROM edges WHERE dst IN {EACH} AND type = '{PARENT}'
        UNION SELECT top, src FROM below CROSS JOIN edges WHERE dst = n AND type = '{PARENT}')
    SELECT top, count(*), sum(status = 'closed'), sum(status = 'in_progress'), sum(blocked),
        count(CASE WHEN closed BETWEEN ? AND ? THEN 1 END), min(created)
    FROM below CROSS JOIN issues USING (n)
    WHERE n != top AND (active OR status = 'closed') GROUP BY top
"""


def stats(
    space: Workspace,
    *,
    days: int = limits.QUIET_DAYS,
    all: bool = False,
    **filters: Unpack[Filters],
) -> Stats:
    """Counts, flow over the last `days`, epics, and stale and overdue work, ready for JSON.

    Priorities, types and assignees are counted over unfinished issues; with `all`, closed too.
    """
    if not 1 <= days <= _MOST_DAYS:
        raise InvalidInput(f"cannot report on {days} days", f"Give 1 to {_MOST_DAYS:,}.")

    def work(db: Database) -> Stats:
        db.expect_scattered_reads()
        now = db.now()
        found = select(db, filters, deep=True)
        filtered = any(filters.values()) or filters.get("priority") == 0
        scope = _Scope(db, among(found.where(LIVE).rows()) if filtered else None)
        today = date.fromtimestamp(now // times.SECOND)
        dates = [today - timedelta(days=back) for back in range(days - 1, -1, -1)]
        since = times.midnight(dates[0])
        [(closed, lead)] = scope.query(_CLOSED, "count(*), avg(max(0, closed - created))", "1")
        counted = scope.tallies(LIVE if all or statuses_named(filters) else _BY_KIND)
        counted["status"]["closed"] = closed
        by_status, by_priority = _ranked(counted["status"]), counted["priority"]
        epics = _epics(scope, since, now)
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
                "average_lead_time_hours": _hours(lead or 0),
            },
            "by_status": by_status,
            "by_priority": {str(p): by_priority.get(str(p), 0) for p in range(5)},
            "by_type": _ranked(counted["type"]),
            "by_assignee": _ranked(counted["assignee"]),
            "days": days,
            "throughput": _throughput(scope, dates, now, sum(by_status.values()) - closed),
            "lead_time": _spread(scope, "created", since, now),
            "cycle_time": _spread(scope, "started", since, now),
            "epics": epics,
            "stale": _brief(
                scope,
                UNFINISHED,
                "updated",
                "updated_at",
                _STALE,
                now - limits.QUIET_DAYS * times.DAY,
                now,
                now,
            ),
            "overdue": _brief(scope, _DATED, "due", "due_at", "due < ?", now),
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
        found = select(db, filters, deep=True).where(UNFINISHED)
        if statuses_named(filters):
            found = found.where("updated <= ?", before)
        else:
            found = found.where(_STALE, before, now, now)
        rows = found.rows("updated")[::-1]
        page = Issues(documents.load(db, rows[: limit or None]))
        page.total = len(rows) if count else None
        return page

    return space.read(work)


class _Scope:
    """Columns of the issues that the filters chose."""

    def __init__(self, db: Database, chosen: str | None) -> None:
        self.db = db
        self._chosen = () if chosen is None else (chosen,)

    def query(self, part: str, columns: str, rest: str, *values: object) -> list[tuple[int, ...]]:
        """`part` is one of the conditions that have an index."""
        source = f"NOT INDEXED WHERE n IN {EACH}" if self._chosen else f"{_INDEXES[part]} {WORK}"
        query = f"SELECT {columns} FROM issues {source} AND {part} AND {rest}"
        return self.db.execute(query, (*self._chosen, *values)).fetchall()

    def column(self, part: str, name: str, rest: str = "1", *values: object) -> list[int]:
        return [value for (value,) in self.query(part, name, rest, *values)]

    def tallies(self, part: str) -> dict[str, Counter[str]]:
        """How many issues have each value of each of four columns."""
        found: dict[str, Counter[str]] = {name: Counter() for name in _TALLIED}
        names = ", ".join(_TALLIED)
        for *values, number in self.query(part, f"{names}, count(*)", f"1 GROUP BY {names}"):
            for name, value in zip(_TALLIED, values, strict=True):
                found[name][str(value)] += number
        return found


def _ranked(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted((+counts).items(), key=lambda pair: (-pair[1], pair[0])))


def _hours(length: float) -> float:
    return round(length / times.HOUR, 2)


def _throughput(scope: _Scope, dates: list[date], now: int, unfinished: int) -> Throughput:
    """For each local day: what was created, what was closed, and what was left at its end."""
    bounds = [*map(times.midnight, dates), now + 1]
    closed = sorted(scope.column(_CLOSED, "closed", "closed >= ?", bounds[0]))
    created = sorted(
        moment
        for part in (UNFINISHED, _CLOSED)
        for moment in scope.column(part, "created", "created >= ?", bounds[0])
    )
    left = unfinished - len(created) + len(closed)
    daily: list[Day] = []
    for day, start, end in zip(dates, bounds, bounds[1:], strict=False):
        came, went = (bisect_left(at, end) - bisect_left(at, start) for at in (created, closed))
        left += came - went
        daily.append({"date": str(day), "created": came, "closed": went, "open": max(0, left)})
    came, went = (bisect_left(at, now + 1) for at in (created, closed))
    per_week = round(7 * went / len(dates), 1)
    return {"created": came, "closed": went, "closed_per_week": per_week, "daily": daily}


def _spread(scope: _Scope, start: str, since: int, now: int) -> Spread:
    """How long from `start` to closing, for what was closed in the period."""
    condition = f"closed BETWEEN ? AND ? AND {start} <= closed"
    lengths = sorted(scope.column(_CLOSED, f"closed - {start}", condition, since, now))
    median = most = None
    if lengths:
        middle = len(lengths) // 2
        median = _hours((lengths[middle] + lengths[~middle]) / 2)
        most = _hours(lengths[math.ceil(len(lengths) * 85 / 100) - 1])
    return {"count": len(lengths), "median_hours": median, "p85_hours": most}


def _epics(scope: _Scope, since: int, now: int) -> list[EpicProgress]:
    found = scope.query(_EPICS, "n, id, heading, priority, due", "1 ORDER BY priority, id")
    wanted = (among(row[0] for row in found), since, now)
    progress = {row[0]: row[1:] for row in scope.db.execute(_PROGRESS, wanted)}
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


def _brief(
    scope: _Scope, part: str, column: str, key: str, condition: str, *values: int
) -> Neglected:
    """How many issues meet a condition, and the few for which `column` is earliest."""
    first = f"{condition} ORDER BY +{column}, id, n LIMIT {_LISTED}"
    found: list[Value] = scope.query(part, f"{column}, id, priority, n", first, *values)
    title = f"SELECT {_TITLE} FROM issues WHERE n = ?"
    issues: list[Value] = [
        {
            "id": name,
            "title": scope.db.execute(title, (n,)).fetchone()[0],
            "priority": priority,
            key: _spell(moment),
        }
        for moment, name, priority, n in found
    ]
    return {"count": scope.column(part, "count(*)", condition, *values)[0], "issues": issues}
