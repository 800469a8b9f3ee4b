"""Which ready issue to do next, and why. docs/planning.md has the table of points."""

from __future__ import annotations

import heapq
from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from gitbeads.engine.context import Context
from gitbeads.engine.workspace import Workspace
from gitbeads.index import documents, merits, queries
from gitbeads.index.clusters import Cluster, clusters, longest
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.index.schedule import USUAL_WORK, Outlook
from gitbeads.issues.read import select
from gitbeads.model import limits, times
from gitbeads.model.fields import listed
from gitbeads.model.schema import Issues
from gitbeads.model.text import count, one_line
from gitbeads.model.types import Uid
from gitbeads.planning import foundations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Unpack

    from gitbeads.model.arguments import Filters

# The bonuses add up to less than 20, so a deadline never lowers a score, and nothing but P0 work
# or what it waits for comes before P0 work.
_PRIORITY = (60, 30, 20, 10, 0)
_INHERITED = -2
_UNBLOCKS, _MOST_UNBLOCKED = 2, 2
_CHAIN = 10
_AGE, _OLD = 2, 60 * times.DAY
_RECENT = 3
_FAILURE, _MOST_FAILURES = -6, 3
#: What a score rises to as the time to spare runs out: for P0 work, and for the rest.
_DUE_P0, _DUE = 80, 50
_HORIZON = 7 * times.DAY
#: A chain earns all its points only if it is the longest, and at least this long.
_LONG_CHAIN = 4 * USUAL_WORK
_FIRST_PAGE = 16
#: Keeps a ceiling above a score that is the same sum, taken in another order.
_ROUNDING = 1e-6
#: (-score, priority, created, id, row): the best sorts first, and ties go to the older.
_Entry = tuple[float, int, int, str, int]

_NEARNESS = (
    "this session changed it lately",
    "linked to {}, which this session changed",
    "has the same parent as {}, which this session changed",
)


class Ranked:
    """A row of the index, with its score and the reasons for it in words."""

    def __init__(self, row: int, score: float, reasons: list[str]) -> None:
        self.row = row
        self.score = score
        self.reasons = reasons


def next_issues(
    space: Workspace,
    *,
    limit: int | None = None,
    recent: Sequence[Uid] = (),
    **filters: Unpack[Filters],
) -> Issues:
    """Ready work, the best first, each with `score` and `reasons`."""

    limits.check_count("limit", limit)

    def work(db: Database) -> Issues:
        ranked = rank(db, offered(space, db, filters), limit, recent)
        if not ranked and not filters.get("ids") and (excuse := foundations.excuse(space, db)):
            space.notify(excuse)
        page = Issues(documents.load(db, [choice.row for choice in ranked]))
        for issue, choice in zip(page, ranked, strict=True):
            issue.data |= {"score": round(choice.score, 1), "reasons": choice.reasons}
        return page

    return space.read(work)


def offered(context: Context, db: Database, filters: Filters) -> Selection:
    """The ready leaves, less those assigned to somebody else, unless the filters ask for them."""
    found = select(db, filters, deep=True).ready(db.now()).leaves()
    if lacking := foundations.lacking(context, db, on_default=bool(filters.get("unattended"))):
        found = found.without(lacking)
    if full := queries.oversized(db):  # nobody could record their work on those
        found = found.without(full)
    # Decisions, and questions for a person, go only to whoever asks for them.
    if not filters.get("issue_type"):
        found = found.not_of_type("decision")
    named = (*listed(filters.get("labels")), *listed(filters.get("any_labels")))
    if "human" not in named or filters.get("unattended"):
        found = found.not_labelled("human")
    # Finding out who is acting runs git, so it is done only where it matters.
    if filters.get("assignee") or not queries.has_assigned_work(db):
        return found
    return found.not_assigned_to_others(context.actor)


def rank(
    db: Database,
    selection: Selection,
    limit: int | None,
    recent: Sequence[Uid] = (),
    *,
    now: int | None = None,
) -> list[Ranked]:
    """The best `limit` of a selection of ready leaves; all of them for 0 or None."""
    if not selection.rows(limit=1):
        return []
    judge = _Judge(db, recent, db.now() if now is None else now)
    ordered = heapq.merge(_special(selection, judge), _ordinary(selection, judge))
    return [
        Ranked(entry[-1], -entry[0], list(judge.reasons(entry, failures)))
        for entry, failures in islice(_demote_failed(db, ordered), min(limit or 2**62, 2**62))
    ]


def _special(selection: Selection, judge: _Judge) -> Iterator[_Entry]:
    """Those for which more may count. Each is read only if it could be the best that is left."""
    hopeful = judge.hopeful()
    judged: list[_Entry] = []
    upcoming, wanted = next(hopeful, None), _FIRST_PAGE
    while upcoming:
        page = [n for _, n in (upcoming, *islice(hopeful, wanted))]
        judged = sorted([*judged, *judge.entries(selection.among(page).rows())], reverse=True)
        upcoming, wanted = next(hopeful, None), wanted * 4
        while judged and (upcoming is None or judged[-1][0] < upcoming[0]):
            yield judged.pop()


def _ordinary(selection: Selection, judge: _Judge) -> Iterator[_Entry]:
    """Those that only priority and age speak for. Most are so, and few of them are ever read."""
    for priority in range(len(_PRIORITY)):
        alike = selection.with_priority(priority)
        done, wanted = 0, _FIRST_PAGE
        while rows := alike.rows("oldest", wanted)[done:]:
            yield from judge.entries([n for n in rows if n not in judge.special])
            if (done := done + len(rows)) < wanted:
                break
            wanted *= _FIRST_PAGE


def _demote_failed(db: Database, ordered: Iterator[_Entry]) -> Iterator[tuple[_Entry, list[str]]]:
    """Failed attempts only lower a score, so they are looked up when an issue reaches the front."""
    demoted: list[tuple[_Entry, list[str]]] = []
    for entry in ordered:
        while demoted and demoted[0][0] < entry:
            yield heapq.heappop(demoted)
        if failures := merits.failures(db, entry[-1]):
            cost = entry[0] - _FAILURE * min(len(failures), _MOST_FAILURES)
            heapq.heappush(demoted, ((cost, *entry[1:]), failures))
        else:
            yield entry, []
    yield from sorted(demoted)


class _Judge:
    def __init__(self, db: Database, recent: Sequence[Uid], now: int) -> None:
        self._db = db
        self._now = now
        self._clusters = clusters(db)
        self._cluster_of = {n: cluster for cluster in self._clusters for n in cluster.rows}
        self._longest = longest(self._clusters)
        self._full_chain = max(self._longest, _LONG_CHAIN)
        self._freed: dict[int, list[int]] = {}
        self._judged: set[int] = set()
        self._near = merits.near(db, recent) if recent else {}
        #: The issues for which more than priority and age may count.
        self.special = {*self._cluster_of, *self._near}

    def entries(self, rows: list[int]) -> list[_Entry]:
        waiters = {w for n in rows for w in self._waiters(n)} - self._judged
        self._judged |= waiters
        for blocker, waiter in merits.last_blockers(self._db, waiters, self._now):
            self._freed.setdefault(blocker, []).append(waiter)
        return sorted(
            (
                -self._score(n, priority, created, len(self._freed.get(n, ()))),
                priority,
                created,
                name,
                n,
            )
            for n, priority, created, name in merits.standings(self._db, rows)
        )

    def hopeful(self) -> Iterator[tuple[float, int]]:
        """(-score, row) of the special issues, by the score that each could have at most."""
        # A cluster stands for its issues until it reaches the front. Its number is not positive.
        waiting = [(-self._ceiling(one), -number) for number, one in enumerate(self._clusters)]
        alone = merits.standings(self._db, self._near.keys() - self._cluster_of.keys())
        waiting += [(-self._at_most(n, priority), n) for n, priority, _, _ in alone]
        heapq.heapify(waiting)
        while waiting:
            score, n = heapq.heappop(waiting)
            if n > 0:
                yield score, n
                continue
            for row, priority in self._clusters[-n].startable().items():
                heapq.heappush(waiting, (-self._at_most(row, priority), row))

    def _ceiling(self, cluster: Cluster) -> float:
        """No issue of a cluster scores more than this."""
        score: float = _PRIORITY[cluster.priority] + _AGE + _UNBLOCKS * _MOST_UNBLOCKED
        score += _RECENT * (not self._near.keys().isdisjoint(cluster.rows))
        score += _CHAIN * cluster.work / self._full_chain
        if cluster.due - cluster.work - self._now < _HORIZON:
            score = max(score, _DUE if cluster.priority else _DUE_P0)
        return score + _ROUNDING

    def _at_most(self, n: int, priority: int) -> float:
        """The score of an issue, were it old and the last blocker of all that wait."""
        return self._score(n, priority, self._now - _OLD, len(self._waiters(n)))

    def _waiters(self, n: int) -> Collection[int]:
        return self._cluster_of[n].schedule.waiters.get(n, ()) if n in self._cluster_of else ()

    def _outlooks(self, n: int) -> tuple[Outlook, Outlook] | None:
        return self._cluster_of[n].schedule.of(n) if n in self._cluster_of else None

    def _score(self, n: int, priority: int, created: int, freed: int) -> float:
        score = _PRIORITY[priority] + _AGE * min(1, max(0, self._now - created) / _OLD)
        if n in self._near:
            score += _RECENT
        if (outlooks := self._outlooks(n)) is None:
            return score
        start, finish = outlooks
        if (urgency := start.priority[0]) < priority:
            score += _PRIORITY[urgency] - _PRIORITY[priority] + _INHERITED
        score += _UNBLOCKS * min(freed, _MOST_UNBLOCKED)
        if finish.chain[1]:
            score += _CHAIN * start.chain[0] / self._full_chain
        if (spare := max(0, start.deadline[0] - self._now)) < _HORIZON:
            score += ((_DUE if urgency else _DUE_P0) - score) * (1 - spare / _HORIZON)
        return score

    def reasons(self, entry: _Entry, failures: list[str]) -> Iterator[str]:
        _, priority, created, _, n = entry
        yield f"priority P{priority}"
        if outlooks := self._outlooks(n):
            start, finish = outlooks
            if start.deadline[0] - self._now < _HORIZON:
                yield self._deadline(n, *start.deadline)
            if start.priority[0] < priority:
                yield f"{self._name(start.priority[1])}, a P{start.priority[0]}, waits for it"
            if freed := self._freed.get(n):
                names = ", ".join(sorted(map(self._name, freed[:3])))
                yield f"unblocks {names}" + (f" and {len(freed) - 3:,} more" if freed[3:] else "")
            if finish.chain[1]:
                critical = start.chain[0] == self._longest
                chain = f"a chain of {count(start.chain[1], 'issue')}"
                yield f"starts the critical path, {chain}" if critical else f"starts {chain}"
        if near := self._near.get(n):
            yield _NEARNESS[near[1]].format(self._name(near[0]))
        if (age := self._now - created) >= 7 * times.DAY:
            yield f"open for {times.in_words(age)}"
        if failures:
            tries = count(len(failures), "failed attempt")
            yield f"ranked lower for {tries} (last: {one_line(failures[-1], 80)})"

    def _deadline(self, n: int, latest_start: int, due_row: int) -> str:
        due = merits.due(self._db, due_row)
        left = due - self._now
        said = (
            f"due in {times.in_words(left)}" if left > 0 else f"overdue by {times.in_words(-left)}"
        )
        if due_row != n:
            said = f"needed for {self._name(due_row)}, {said}"
        return said + (", with no time to spare" if latest_start <= self._now < due else "")

    def _name(self, n: int) -> str:
        return queries.identity(self._db, n)[1]
