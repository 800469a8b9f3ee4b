"""The steps of a plan, and the waves in which they can be done."""

from __future__ import annotations

from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

from gitbeads.errors import DependencyCycle, LimitExceeded
from gitbeads.model.types import Document

_MOST_EDGES = 10_000


@dataclass
class Step:
    #: Its name within the plan. The plan's own epic is "".
    key: str
    fields: Document
    parent: str = ""
    needs: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    gate: Document | None = None
    #: Whether its key is only the number of its line, which an edit of the plan may change.
    is_numbered: bool = False


def require_few_edges(edges: int, steps: int) -> None:
    """Many tasks that each wait for many others cost the square of their number."""
    if edges > 2 * steps + _MOST_EDGES:
        raise LimitExceeded(
            "the plan's order takes too many edges, as many tasks each wait for many others",
            "Put those that run side by side under phases, or give each its own number.",
        )


def waves_of(steps: list[Step]) -> list[list[str]]:
    """A step starts once its parent may start, and a parent ends once its children have."""
    order: TopologicalSorter[tuple[str, str]] = TopologicalSorter()
    for step in steps[1:]:
        order.add((step.key, "start"), (step.parent, "start"), *((n, "end") for n in step.needs))
        order.add((step.key, "end"), (step.key, "start"))
        order.add((step.parent, "end"), (step.key, "end"))
    try:
        events = list(order.static_order())
    except CycleError as error:
        titles = {step.key: f"line {step.key}" for step in steps if step.is_numbered}
        names = " -> ".join(dict.fromkeys(titles.get(key, key) for key, _ in error.args[1]))
        raise DependencyCycle(
            f"these steps wait for each other: {names}", "Remove one need."
        ) from None
    by_key, parents = {step.key: step for step in steps}, {step.parent for step in steps}
    time: dict[tuple[str, str], int] = {}
    waves: dict[int, list[str]] = {}
    for key, event in events:
        step = by_key[key]
        if event == "start":
            after = [time.get((step.parent, "start"), 0), *(time[n, "end"] for n in step.needs)]
            time[key, "start"] = max(after)
            continue
        is_work = key not in parents and step.fields.get("status") not in ("closed", "cancelled")
        end = time[key, "end"] = max(time.get((key, "end"), 0), time[key, "start"] + is_work)
        time[step.parent, "end"] = max(time.get((step.parent, "end"), 0), end)
        if is_work:
            waves.setdefault(end, []).append(key)
    place = {key: number for number, key in enumerate(by_key)}
    return [sorted(waves[end], key=place.__getitem__) for end in sorted(waves)]
