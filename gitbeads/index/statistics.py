"""Counts and times over the work, each from the one index that holds all its columns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from gitbeads.index.database import EACH, Database, among
from gitbeads.index.queries import FORGOTTEN, LIVE, UNFINISHED, WORK
from gitbeads.model import quickjson, times
from gitbeads.model.schema import PARENT
from gitbeads.model.types import Document, Value
from gitbeads.model.walks import components, dependency_order

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.model.spells import Spell

#: How to read the table, and a condition that allows it.
_Part = tuple[str, str]
_LIVE = ("NOT INDEXED", LIVE)
_UNFINISHED = ("INDEXED BY unfinished", UNFINISHED)
_BY_KIND = ("INDEXED BY kinds", UNFINISHED)
_CLOSED = ("INDEXED BY finished", "status = 'closed'")
_FINISHED = ("INDEXED BY finished", "status = 'closed' AND NOT dropped")
_DROPPED = ("INDEXED BY finished", "status = 'closed' AND dropped")
_DATED = ("INDEXED BY dated", "due IS NOT NULL AND active")
_EPICS = ("INDEXED BY epics", "active AND heading IS NOT NULL")

_TALLIED = ("status", "type", "priority", "assignee")
#: It goes below none of the second list of rows, and names those that it has met.
_PROGRESS = f"""
    WITH RECURSIVE below (top, n) AS (
        SELECT dst, src FROM edges WHERE dst IN (SELECT value FROM json_each(?1))
            AND type = '{PARENT}'
        UNION SELECT top, src FROM below CROSS JOIN edges WHERE dst = n AND type = '{PARENT}'
            AND n NOT IN (SELECT value FROM json_each(?2)))
    SELECT top, count(*), sum(status = 'closed'), sum(status = 'in_progress'), sum(blocked),
        count(CASE WHEN closed BETWEEN ?3 AND ?4 THEN 1 END), min(created),
        json_group_array(n) FILTER (WHERE n IN (SELECT value FROM json_each(?2)))
    FROM below CROSS JOIN issues USING (n)
    WHERE n != top AND (active OR status = 'closed') AND NOT dropped GROUP BY top
"""
_TWO_PARENTS = f"""
    SELECT 1 FROM edges WHERE type = '{PARENT}' GROUP BY src HAVING count(DISTINCT dst) > 1
"""
_CHILDREN = f"""
    SELECT epic.n, count(DISTINCT child.n),
        count(DISTINCT CASE WHEN child.status = 'closed' THEN child.n END)
    FROM issues epic CROSS JOIN edges e CROSS JOIN issues child
    WHERE epic.type = 'epic' AND epic.status NOT IN ('closed', 'tombstone')
    AND e.dst = epic.n AND e.type = '{PARENT}' AND child.n = e.src AND child.status != 'tombstone'
    AND NOT child.dropped GROUP BY epic.n ORDER BY epic.priority, epic.id
"""

#: How many issues there are, and (id, title, priority, time) of the earliest.
Earliest = tuple[int, list[tuple[str, str, int, int]]]


class Scope:
    """The issues in some rows; or for None, all the work."""

    def __init__(self, db: Database, rows: Iterable[int] | None) -> None:
        self.db = db
        self._chosen = () if rows is None else (among(rows),)

    def closed_and_lead_time(self) -> tuple[int, float]:
        """How many are closed, and how long those took on average that were done."""
        columns = "count(*), avg(iif(dropped, NULL, max(0, closed - created)))"
        [(closed, lead)] = self._query(_CLOSED, columns, "1")
        return closed, lead or 0

    def tallies(self, *, with_closed: bool) -> dict[str, Counter[str]]:
        """How many issues have each status, type, priority and assignee."""
        found: dict[str, Counter[str]] = {name: Counter() for name in _TALLIED}
        part, names = _LIVE if with_closed else _BY_KIND, ", ".join(_TALLIED)
        for *values, number in self._query(part, f"{names}, count(*)", f"1 GROUP BY {names}"):
            for name, value in zip(_TALLIED, values, strict=True):
                found[name][str(value)] += number
        return found

    def closing_times(self, since: int, *, dropped: bool) -> list[int]:
        return self._sorted([_DROPPED if dropped else _FINISHED], "closed", "closed >= ?", since)

    def creation_times(self, since: int) -> list[int]:
        return self._sorted([_UNFINISHED, _CLOSED], "created", "created >= ?", since)

    def spells(self, since: int) -> list[tuple[int, list[Spell]]]:
        """When it was created, and its spells, of each issue with any that has changed since."""
        chosen = f"n IN {EACH}" if self._chosen else WORK
        query = (
            "SELECT n, created, field, CAST(actor AS INT), CAST(detail AS INT) FROM marks "
            f"CROSS JOIN issues USING (uid) WHERE what = 'spell' AND {chosen} AND updated >= ?"
        )
        found: dict[int, tuple[int, list[Spell]]] = {}
        for n, created, state, began, ended in self.db.execute(query, (*self._chosen, since)):
            found.setdefault(n, (created, []))[1].append((state, began, ended))
        return list(found.values())

    def durations(self, start: str, since: int, until: int) -> list[int]:
        """From `created` or `started` to closing, for what was closed in a period."""
        condition = f"closed BETWEEN ? AND ? AND {start} <= closed"
        return self._sorted([_FINISHED], f"closed - {start}", condition, since, until)

    def epics(self) -> list[tuple[int, str, str, int, int | None]]:
        """(row, id, title, priority, due) of the unfinished epics and milestones."""
        return self._query(_EPICS, "n, id, heading, priority, due", "1 ORDER BY priority, id")

    def forgotten(self, since: int, now: int, limit: int) -> Earliest:
        return self._earliest(_UNFINISHED, "updated", limit, FORGOTTEN, since, now, now)

    def overdue(self, now: int, limit: int) -> Earliest:
        return self._earliest(_DATED, "due", limit, "due < ?", now)

    def _earliest(
        self, part: _Part, column: str, limit: int, condition: str, *values: int
    ) -> Earliest:
        first = f"{condition} ORDER BY +{column}, id, n LIMIT {limit}"
        title = "SELECT json_extract(doc, '$.title') FROM docs WHERE n = ?"
        found = self._query(part, f"n, id, priority, {column}", first, *values)
        [(count,)] = self._query(part, "count(*)", condition, *values)
        return count, [
            (name, self.db.execute(title, (n,)).fetchone()[0], priority, time)
            for n, name, priority, time in found
        ]

    def _sorted(self, parts: list[_Part], column: str, condition: str, *values: int) -> list[int]:
        return sorted(x for part in parts for (x,) in self._query(part, column, condition, *values))

    def _query(self, part: _Part, columns: str, rest: str, *values: object) -> list[Value]:
        index, condition = part
        source = f"NOT INDEXED WHERE n IN {EACH}" if self._chosen else f"{index} WHERE {WORK}"
        query = f"SELECT {columns} FROM issues {source} AND {condition} AND {rest}"
        return self.db.execute(query, (*self._chosen, *values)).fetchall()


def progress(
    db: Database, epics: Iterable[int], since: int, until: int
) -> dict[int, tuple[int, ...]]:
    """Of each epic's descendants: how many there are, are closed, in progress, blocked, and were
    closed in a period; and when the first was created.

    An epic under another is counted once, and added to that. Only in a tree does this add up.
    """
    rows = among(epics)
    found = db.execute(_PROGRESS, (rows, rows, since, until)).fetchall()
    counts = {row[0]: row[1:-1] for row in found}
    inner: dict[int, list[int]] = {row[0]: quickjson.loads(row[-1]) for row in found}
    if not any(inner.values()):
        return counts
    is_tree = not db.execute(_TWO_PARENTS).fetchone()
    if not is_tree or any(len(knot) > 1 for knot in components(lambda n: inner.get(n, ()), inner)):
        return {row[0]: row[1:-1] for row in db.execute(_PROGRESS, (rows, "[]", since, until))}
    for epic in dependency_order(inner, inner):
        if parts := [counts[n] for n in (epic, *inner.get(epic, ())) if n in counts]:
            *numbers, created = zip(*parts, strict=True)
            counts[epic] = (*map(sum, numbers), min(created))
    return counts


def earlier_closings(db: Database) -> dict[int, list[tuple[int, int]]]:
    """By row: from when until when it was done, before it was reopened. The earliest first."""
    query = (
        "SELECT n, CAST(actor AS INT) AS began, CAST(detail AS INT) AS ended FROM marks CROSS JOIN "
        "issues USING (uid) WHERE what = 'spell' AND field = 'closed' AND ended < ? ORDER BY began"
    )
    found: dict[int, list[tuple[int, int]]] = {}
    for n, began, ended in db.execute(query, (times.NEVER,)):
        found.setdefault(n, []).append((began, ended))
    return found


def has_only_dropped_children(db: Database, n: int) -> bool:
    """Of an epic, which has then brought nothing."""
    query = (
        "SELECT min(child.dropped) FROM issues epic CROSS JOIN edges CROSS JOIN issues child "
        f"WHERE epic.n = ? AND epic.type = 'epic' AND dst = epic.n AND edges.type = '{PARENT}' "
        f"AND child.n = src AND child.{LIVE}"
    )
    return bool(db.execute(query, (n,)).fetchone()[0])


def children_of_epics(db: Database) -> list[tuple[int, int, int]]:
    """(row, children, closed children) of each unfinished epic that has any."""
    return db.execute(_CHILDREN).fetchall()


def tries(db: Database, since: int, until: int) -> list[tuple[int, str, str, Document]]:
    """(row, id, actor, facts) of each try that ended in a period, the earliest first."""
    query = (
        "SELECT n, id, actor, detail FROM marks CROSS JOIN issues USING (uid) "
        "WHERE what = 'try' AND CAST(field AS INT) BETWEEN ? AND ? ORDER BY CAST(field AS INT)"
    )
    found = db.execute(query, (since, until))
    return [(n, name, actor, quickjson.loads(facts)) for n, name, actor, facts in found]
