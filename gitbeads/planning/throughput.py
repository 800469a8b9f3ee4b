"""For each local day: what was created, what was closed, and what was left at its end.

A day is counted as things stood at its end, whatever was reopened, deleted or restored later.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import pairwise

from gitbeads.index.statistics import Scope
from gitbeads.model import times

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.model.shapes import Day, Throughput
    from gitbeads.model.spells import Spell


def throughput(
    scope: Scope, with_deleted: Scope, dates: list[date], now: int, unfinished: int
) -> Throughput:
    bounds = [*map(times.midnight, dates), now + 1]
    created = scope.creation_times(bounds[0])
    closed, dropped = (scope.closing_times(bounds[0], dropped=flag) for flag in (False, True))
    came, went, let_go = (
        [bisect_left(at, end) - bisect_left(at, start) for start, end in pairwise(bounds)]
        for at in (created, closed, dropped)
    )
    growth = [new - done - gone for new, done, gone in zip(came, went, let_go, strict=True)]
    # What is dated ahead has not happened yet.
    left = unfinished - (len(created) - len(closed) - len(dropped) - sum(growth))
    for born, spells in with_deleted.spells(bounds[0]):
        lasting = [spell for spell in spells if spell[2] == times.NEVER]
        # The sums so far have the issue as if it had only the spells that last.
        for sign, counted in ((1, spells), (-1, lasting)):
            if sign == 1 or all(state != "deleted" for state, _, _ in lasting):
                for day, is_new, is_done, grew in _eventful_days(born, counted, bounds):
                    came[day] += sign * is_new
                    went[day] += sign * is_done
                    growth[day] += sign * grew
    left -= sum(growth)
    daily: list[Day] = []
    for when, new, done, grew in zip(dates, came, went, growth, strict=True):
        left += grew
        daily.append({"date": str(when), "created": new, "closed": done, "open": max(0, left)})
    per_week = round(7 * sum(went) / len(dates), 1)
    return {
        "created": sum(came),
        "closed": sum(went),
        "dropped": sum(let_go),
        "closed_per_week": per_week,
        "daily": daily,
    }


def _eventful_days(
    born: int, spells: Sequence[Spell], bounds: list[int]
) -> Iterator[tuple[int, bool, bool, int]]:
    """Of one issue: (day, was it created, was it closed, what it added to the unfinished)."""

    def states(moment: int) -> dict[str, int]:
        """Those that it was in just before then, each with its start."""
        found = {state: began for state, began, ended in spells if began < moment <= ended}
        return found if born < moment else {"deleted": born}

    moments = [born, *(moment for _, *both in spells for moment in both)]
    for day in {bisect_right(bounds, moment) - 1 for moment in moments}:
        if 0 <= day < len(bounds) - 1:
            start, end = bounds[day : day + 2]
            before, after = states(start), states(end)
            exists = "deleted" not in after
            is_done = exists and after.get("closed", -1) >= start
            yield day, exists and start <= born, is_done, bool(before) - bool(after)
