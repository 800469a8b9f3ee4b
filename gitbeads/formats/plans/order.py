"""What each task of a plan waits for: by its number and its phase, unless it says otherwise."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from gitbeads.formats.plans.marks import TASKS
from gitbeads.formats.plans.outline import Node
from gitbeads.formats.plans.steps import require_few_edges


@dataclass(eq=False)
class Task:
    node: Node
    parent: Task | None
    children: list[Task] = field(default_factory=list)
    #: The numbers of the lines of its description, and of its criteria.
    text: list[int] = field(default_factory=list)
    criteria: list[int] = field(default_factory=list)
    status: str = "open"
    needs: list[Task] = field(default_factory=list)
    #: What its text says that it waits for, and whether it says that this is all.
    named: list[Task] = field(default_factory=list)
    is_all_named: bool = False
    #: Its children that none of the others waits for.
    last: list[Task] = field(default_factory=list)

    @property
    def key(self) -> str:
        return str(self.node.line + 1) if self.parent else ""

    @property
    def is_over(self) -> bool:
        return self.status in ("closed", "cancelled")

    @property
    def is_group(self) -> bool:
        """Whether it only holds its children, as a phase does, and has no work of its own."""
        return bool(self.children) and bool(self.node.marks.name or self.node.kind != "item")

    def above(self) -> list[Task]:
        return [self.parent, *self.parent.above()] if self.parent else []

    def below(self) -> Iterator[Task]:
        for child in self.children:
            yield child
            yield from child.below()

    def ends(self) -> list[Task]:
        """What to wait for in its place, as nobody may ever close a group."""
        return [end for child in self.last for end in child.ends()] if self.is_group else [self]


def put_in_order(parent: Task) -> None:
    """A numbered task waits for all before it, except for those that it may run beside.

    1. A numbered list that starts again in another section is a chain of its own.
    2. Parallel tasks that follow one another in a section, and user stories, start together.
    3. What a task says that it needs beats its place, and none waits by place for one that looks
       ahead, or for an optional one.
    4. A task that is done does not stand for the undone ones before it.
    5. Among phases, a section of items without numbers is one more phase.
    """
    chain: dict[Task, None] = {}
    before: Task | None = None
    start: list[Task] = []
    edges = 0
    has_phases = any(task.node.kind != "item" and task.node.marks.name for task in parent.children)
    for task in _oldest_first(parent.children):
        put_in_order(task)
        node = task.node
        looks_ahead = any(one.node.line > node.line for one in task.named)
        is_numbered = node.marks.name or node.ordinal is not None
        if not (is_numbered or has_phases):
            parent.last.append(task)
            continue
        is_elsewhere = before and before.node.parent is not node.parent
        if is_elsewhere and not (node.marks.name or has_phases) and (node.ordinal or 0) <= 1:
            parent.last += chain
            chain = {}
        is_beside = before and (
            node.marks.is_beside
            or not (is_numbered or is_elsewhere or before.node.kind != "item")
            or (_is_story(task) and _is_story(before))
            or (_is_parallel(task) and _is_parallel(before) and not is_elsewhere)
        )
        start = start if is_beside else [*chain]
        task.needs = [] if task.is_all_named else [*start]
        before, edges = task, edges + len(task.needs)
        require_few_edges(edges, len(parent.children))
        if looks_ahead:
            parent.last.append(task)
        elif "optional" not in node.marks.labels:
            for need in (*task.needs, *task.named):
                if need.is_over or not task.is_over:
                    chain.pop(need, None)
            chain[task] = None
    parent.last = [*parent.last, *chain] or parent.children[-1:]


def _oldest_first(tasks: list[Task]) -> list[Task]:
    """Sprints and the like are often written with the newest on top."""
    phases = [task for task in tasks if task.node.marks.word not in ("", *TASKS)]
    numbers = [[*map(int, re.findall(r"\d+", task.node.marks.number))] for task in phases]
    if not all(one > then for one, then in pairwise(numbers)):
        return tasks
    turned = dict(zip(phases, reversed(phases), strict=True))
    return [turned.get(task, task) for task in tasks]


def _is_parallel(task: Task) -> bool:
    """The mark of a group is about its children."""
    above = task.parent.node.marks if task.parent else None
    if above and (above.word == "wave" or "parallel" in above.labels):
        return True
    return "parallel" in task.node.marks.labels and (task.node.kind == "item" or not task.children)


def _is_story(task: Task) -> bool:
    marks = task.node.marks
    if not task.children:
        return False
    is_named = marks.word == "us" or re.search(r"(?i)user\sstor(?!ies)|\bUS\d", marks.title)
    labels = (child.node.marks.labels for child in task.children)
    return bool(is_named) or all(any(word[:2] == "us" for word in some) for some in labels)
