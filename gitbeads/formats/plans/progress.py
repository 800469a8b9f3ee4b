"""Which tasks of a plan are done: by their boxes, or by what the plan says of them."""

from __future__ import annotations

import re

from gitbeads.formats.plans import marks, mentions
from gitbeads.formats.plans.mentions import Names
from gitbeads.formats.plans.order import Task
from gitbeads.formats.plans.outline import Node

_STATUS = re.compile(r"(?i)(?:[^|]{1,200}\|){0,5}[\s*_-]*status[*_]*:[*_]*(.*)")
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


def _has_words(task: Task, before: Node, prose: dict[int, str]) -> bool:
    return any(prose.get(number, "")[:1].isalpha() for number in task.text if number < before.line)


def _is_of_finished_work(node: Node) -> bool:
    return node.kind == "heading" and marks.said_status(node.written) == "closed"


def read(epic: Task, prose: dict[int, str], names: Names) -> set[int]:
    """Set each task's status. Returns the lines of lists and tables that say how tasks stand."""
    lines, told = _told(epic, prose, names)

    def settle(task: Task, inherited: str) -> None:
        node, top = task.node, [prose.get(number, "") for number in task.text[:_TOP_LINES]]
        stated = next(
            (marks.said_status(found[1]) for found in map(_STATUS.match, top) if found), ""
        )
        said = {node.marks.status, told.get(task), stated, inherited}
        if node.written.startswith("~~"):  # and the next line may say why
            said.add(marks.said_status(next(filter(None, top), "")))
        if not node.box and any(map(_is_of_finished_work, node.above())):
            said.add("closed")
        status = next((one for one in ("cancelled", "closed") if one in said), "")
        for child in task.children:
            settle(child, status)
        own = node.box
        if own == "cancelled" and node.marks.name and not node.marks.word:
            own = "in_progress"  # so Kiro marks what it has begun or queued
        if status == "cancelled":
            task.status = "closed" if inherited and "closed" in (own, *said) else status
        elif task.is_group:
            undone = [child for child in task.children if not child.is_over]
            is_ticked = own == "closed" and all("optional" in n.node.marks.labels for n in undone)
            own = "open" if own == "closed" and not is_ticked else own
            task.status = own or ("open" if undone else "closed")
        else:
            small = _small_steps(node) if node.kind != "item" else []
            # One box after a task's own words is more often a note than all of its work.
            if len(small) == 1 and not small[0].marks.word and _has_words(task, small[0], prose):
                small = []
            is_done = small and all("closed" in (one.box, one.marks.status) for one in small)
            task.status = own or ("closed" if is_done or (status and not task.children) else "open")

    for task in epic.children:
        settle(task, "")
    if epic.children and all(task.is_over for task in epic.below()):
        epic.status = "closed"
    return lines


def drop_counts(parent: Task) -> None:
    """Take `(1/3)` off the titles of its phases, unless any of those means more.

    A bare `(50%)` stays, as nothing tells a share of the work from one of the traffic.
    """
    phases = [task for task in parent.children if task.children]
    bare = [title for task in phases if (title := marks.uncounted(task.node.marks.title))]
    are_counts = len({*bare}) == len(bare) and all(
        is_count(task.node.marks.title, task) for task in phases
    )
    for task in (one for one in parent.children if one.children or one.node.kind != "item"):
        said = task.node.marks
        if found := marks.COUNT.search(said.title):
            is_fitting = are_counts and task.children and not found["percent"]
            if is_fitting or found["word"] or not found.start():
                said.title = marks.uncounted(said.title) or said.name or said.title
        drop_counts(task)


def is_count(title: str, task: Task) -> bool:
    """Whether a number at its end can be of the work that is done. It may be out of date."""
    if not (found := marks.COUNT.search(title)) or found["word"]:
        return True
    work = [one for one in task.below() if not one.is_group]
    if not found["percent"]:
        return int(found["part"]) <= int(found["whole"]) <= 2 * len(work)
    shares = (100 * done / len(work) for done in range(1, sum(one.is_over for one in work) + 1))
    return any(abs(share - int(found["percent"])) < 1 for share in (0, *shares))


def _told(epic: Task, prose: dict[int, str], names: Names) -> tuple[set[int], dict[Task, str]]:
    """The lines of lists and tables of progress, and the status that they give each task."""
    lines, told, header = set(), dict[Task, str](), list[str]()
    for number in epic.text:
        line = prose.get(number, "")[:500]
        cells = mentions.cells_of(line)
        header = (header or [cell.lower() for cell in cells]) if cells else []
        entry, word = _ENTRY.match(line), "".join(header[:1])
        said = marks.read(entry[2] if entry else "".join(cells[:1]) + ". x", is_heading=False)
        is_named = said.number and (said.word or re.fullmatch(marks.WORD, word))
        task = names.one(said.word or word, said.number) if is_named else None
        if task := task or (names.titled(cells[0]) if re.fullmatch(marks.WORD, word) else None):
            states = [cell for name, cell in zip(header, cells, strict=False) if name in _COLUMNS]
            states += [f"[{entry[1]}]"] if entry else []
            lines.add(number)
            told[task] = told.get(task) or next(filter(None, map(marks.said_status, states)), "")
    for item in (node for node in epic.node.below() if _is_report(node)):
        if task := names.one(item.marks.word, item.marks.number):
            told[task] = told.get(task) or item.marks.status or marks.said_status(item.marks.title)
    return lines, told


def _is_report(node: Node) -> bool:
    """As `- Task 1: done` is, under Progress. Elsewhere a tick may say that it is covered."""
    is_under = node.parent and re.fullmatch(r"(?i)(\w+ )?(progress|status)\W*", node.parent.written)
    return bool(is_under and node.kind == "item" and node.marks.word and not node.box)
