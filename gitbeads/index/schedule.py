"""What waits behind each unfinished issue: how much work, how urgent, and due when.

An issue is two events, its start (`-n`) and its finish (`n`). A start follows the finish of its
blockers and the start of its parent; a finish follows its start and the finish of its children.
One pass from the last events to the first gives each event its `Outlook`. A parent's deadline so
reaches its children, but its priority does not: they have their own.
"""

from __future__ import annotations

from collections.abc import Iterable

from gitbeads.index.database import EACH, Database, among
from gitbeads.model import times
from gitbeads.model.schema import PARENT, WAITS_FOR
from gitbeads.model.walks import components, dependency_order, reach

#: What an issue without an estimate is taken to need.
USUAL_WORK = times.HOUR

_FACTS = f"""
    SELECT n, priority, due, minutes, workable AND NOT blocked FROM issues INDEXED BY planned
    WHERE active AND n IN {EACH}
"""

#: (source, type, target)
Link = tuple[int, str, int]
#: By row: the row, its priority, when it is due, its minutes, and whether it may be ready.
Facts = dict[int, tuple[int, int, int | None, int, bool]]


def work_of(minutes: int) -> int:
    return minutes * times.MINUTE or USUAL_WORK


def facts_of(db: Database, rows: Iterable[int]) -> Facts:
    """Of those of the rows that are active."""
    return {row[0]: row for row in db.execute(_FACTS, (among(rows),))}


class Outlook:
    """All that cannot happen before one event. Most events keep most of these defaults."""

    #: The work, and the number of issues, on the longest chain.
    chain = (0, 0)
    #: The next event on that chain.
    onward = 0
    #: The most urgent priority, and the row that has it.
    priority = (5, 0)
    #: The last moment for this event if every deadline is to be met, and the row that is due.
    deadline = (times.NEVER, 0)


class Schedule:
    """Of these edges between unfinished issues, and of any further `rows`."""

    def __init__(self, edges: list[Link], facts: Facts, rows: Iterable[int] = ()) -> None:
        self._edges = edges
        self._facts = facts
        families = [(dst, src) for src, kind, dst in edges if kind == PARENT]
        self._link(families, rows)
        #: The issues that have an edge or a deadline.
        self._rows = [-event for event in self._after if event < 0]
        if not self._look_ahead():
            # A child may wait, even through others, for its own parent to close. Readiness obeys
            # that edge, so such a child is not taken to come before the parent's finish.
            knots = enumerate(components(self._after.__getitem__, self._after))
            knot = {event: number for number, events in knots for event in events}
            self._link([pair for pair in families if knot[pair[0]] != knot[pair[1]]], self._rows)
            self._look_ahead()
        #: The work on the longest chain.
        self.longest = max((self._outlooks[-n].chain[0] for n in self.waiters), default=0)

    def of(self, n: int) -> tuple[Outlook, Outlook] | None:
        """From an issue's start, and from its finish. None if it has no edge and no deadline."""
        return (self._outlooks[-n], self._outlooks[n]) if n in self._after else None

    def critical_path(self, through: int | None = None) -> tuple[list[int], list[tuple[int, int]]]:
        """The issues on the longest chain, first to last, and the steps that it takes.

        An issue by itself is not a chain: the path starts with work that another issue, or a
        parent, waits for. With `through`, it is the longest that has that issue on it.
        """
        starts = {*self.waiters, *(n for children in self._children.values() for n in children)}
        if through in self._after and through:
            before = self._leading_to(through)
            starts = {n for n in (*starts, through) if n in before}
            for event in before - {through}:
                self._after[event] = [later for later in self._after[event] if later in before]
            self._look_ahead()
        event = -max(sorted(starts), key=lambda n: self._outlooks[-n].chain, default=0)
        path: list[int] = []
        steps = []
        while event:
            outlook = self._outlooks[event]
            path += [event] if event > 0 else []
            # A parent adds no work, so it lengthens no chain; one in focus is on the path anyway.
            unreached = through in self._after and through not in path
            onward = outlook.onward or (next(iter(self._after[event]), 0) if unreached else 0)
            onward = 0 if onward in path else onward
            if path and onward and abs(onward) != abs(event):
                steps.append((abs(event), abs(onward)))
            event = onward if len(steps) <= len(self._after) else 0
        return path, steps

    def _leading_to(self, finish: int) -> set[int]:
        earlier: dict[int, list[int]] = {event: [] for event in self._after}
        for event, following in self._after.items():
            for later in following:
                earlier[later].append(event)
        return set(reach([finish], earlier))

    def _link(self, families: list[tuple[int, int]], rows: Iterable[int]) -> None:
        """Work out what follows each event. `families` are the (parent, child) that count."""
        after: dict[int, list[int]] = {}
        self._children: dict[int, list[int]] = {}
        #: The issues that each one blocks by an edge of their own.
        self.waiters: dict[int, set[int]] = {}
        for parent, child in families:
            self._children.setdefault(parent, []).append(child)
            after.setdefault(child, []).append(parent)
        for src, kind, dst in self._edges:
            if kind == PARENT:
                after.setdefault(-dst, []).append(-src)
                continue
            for blocker in self._children.get(dst, ()) if kind == WAITS_FOR else (dst,):
                after.setdefault(blocker, []).append(-src)
                self.waiters.setdefault(blocker, set()).add(src)
        linked = [abs(event) for first, rest in after.items() for event in (first, *rest)]
        for n in dict.fromkeys([*linked, *rows]):
            after.setdefault(-n, []).append(n)
            after.setdefault(n, [])
        self._after = after

    def _look_ahead(self) -> bool:
        """Give each event its outlook, the last first. False if there is a cycle."""
        self._outlooks: dict[int, Outlook] = {}
        acyclic = True
        for event in dependency_order([-n for n in self._rows], self._after):
            _, priority, due, minutes, _ = self._facts[n := abs(event)]
            outlook = Outlook()
            if event < 0:
                outlook.priority = (priority, n)
            elif due is not None:
                outlook.deadline = (due, n)
            for later in self._after[event]:
                if (ahead := self._outlooks.get(later)) is None:
                    acyclic = False
                    continue
                chain, deadline = ahead.chain, ahead.deadline
                if event < 0 < later and n not in self._children:  # the issue's own work
                    work = work_of(minutes)
                    chain = (chain[0] + work, chain[1] + 1)
                    if deadline[1]:
                        deadline = (deadline[0] - work, deadline[1])
                if chain > outlook.chain:
                    outlook.chain, outlook.onward = chain, later
                if ahead.priority < outlook.priority:
                    outlook.priority = ahead.priority
                if deadline < outlook.deadline:
                    outlook.deadline = deadline
            self._outlooks[event] = outlook
        return acyclic
