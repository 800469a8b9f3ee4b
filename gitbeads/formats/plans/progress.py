"""Which tasks of a plan are done: by their boxes, or by what the plan says of them."""

from __future__ import annotations

import re

from gitbeads.formats.plans import marks, mentions
from gitbeads.formats.plans.mentions import Names
from gitbeads.formats.plans.order import Task
from gitbeads.formats.plans.outline import Node

_STATUS = re.compile(r"(?i)[\s*_-]*status[*_]*:[*_]*(.*)")
_ENTRY = re.compile(r"\s*[-*+] \[(.)\] (?:\([^)]*\) )?(.*)")
_COLUMNS = ("status", "state", "done", "progress")
#: A `Status:` further down in a task than this is about something else.
_TOP_LINES = 8


def _small_steps(task: Node) -> list[Node]:
    """Its boxes, unless all of them are under labels such as `Preconditions:`."""
    boxes = [node for node in task.below() if node.box or node.marks.word == "step"]
    places = (node.parent for node in boxes if node.parent)
    is_work = any(one is task or one.marks.topic == "work" or one.marks.word for one in places)
    return boxes if is_work or any(node.marks.word for node in boxes) else []


def read(epic: Task, prose: dict[int, str]) -> set[int]:
    """Set each task's status. Returns the lines of lists and tables that say how tasks stand."""
    names, header = Names(epic), list[str]()
    told: dict[int, Task | None] = {}
    for number in epic.text:
        line = prose.get(number, "")[:500]
        cells = mentions.cells_of(line)
        header = (header or [cell.lower() for cell in cells]) if cells else []
        entry, word = _ENTRY.match(line), "".join(header[:1])
        said = marks.read(entry[2] if entry else "".join(cells[:1]) + ". x", is_heading=False)
        is_named = said.number and (said.word or re.fullmatch(marks.WORD, word))
        if task := is_named and names.one(said.word or word, said.number):
            states = [cell for name, cell in zip(header, cells, strict=False) if name in _COLUMNS]
            is_done = entry[1] in "xX" if entry else any(map(marks.SAYS_DONE.match, states))
            told[number] = task if is_done else None
    done = set(told.values())

    def settle(task: Task, is_done: bool) -> None:
        node, lines = task.node, [prose.get(number, "") for number in task.text]
        stated = next(filter(None, map(_STATUS.match, lines[:_TOP_LINES])), None)
        is_done |= node.marks.status == "closed" or task in done
        is_done |= bool(stated and marks.SAYS_DONE.match(stated[1]))
        for child in task.children:
            settle(child, is_done)
        if task.children:
            is_done = task.is_group and all(child.is_over for child in task.children)
        elif node.kind != "item" and (small := _small_steps(node)):
            is_done |= all("closed" in (one.box, one.marks.status) for one in small)
        task.status = node.box or ("closed" if is_done else "open")
        if node.marks.status == "cancelled":
            for one in (task, *task.below()):
                one.status = one.status if one.is_over else "cancelled"
        if node.box == "cancelled" and node.marks.name and not node.marks.word:
            task.status = "in_progress"  # so Kiro marks what it has begun or queued

    for task in epic.children:
        settle(task, False)
    if epic.children and all(task.is_over for task in epic.below()):
        epic.status = "closed"
    return set(told)
