"""A Markdown plan as steps. Every line of it ends up in one of them, or in their epic."""

from __future__ import annotations

import os
import re
import textwrap
from dataclasses import dataclass
from itertools import groupby, pairwise

from gitbeads.formats import columns, front_matter
from gitbeads.formats.plans import mentions, order, outline, progress, shape
from gitbeads.formats.plans.marks import Marks, uncounted, without_status
from gitbeads.formats.plans.order import Task
from gitbeads.formats.plans.outline import Node, Outline
from gitbeads.formats.plans.steps import Step, require_few_edges
from gitbeads.formats.report import ImportReport
from gitbeads.model.text import count, one_line, some
from gitbeads.model.types import Document

_LONGEST_TITLE = 200
_GENERIC = re.compile(r"(?i)(implementation )?(plan|tasks?|task list)")
_GOAL = re.compile(r"(?i)\W*(goal|constraints?)\W*:")
_CRITERION = re.compile(r"(?im)^[ *_-]*(?:acceptance(?: criteria)?|done when)[*_]*:[*_]* +(?=\w|`)")
_TODO_STATUSES = {"completed": "closed", "in_progress": "in_progress", "cancelled": "cancelled"}


@dataclass
class Reading:
    #: The epic, and then each step after its parent.
    steps: list[Step]
    #: Where each step is written, by its key.
    nodes: dict[str, Node]
    #: Whether it is only a list of items, with no text or numbers that make it a plan.
    is_checklist: bool
    #: That of its file, or of its folder where all plans have one file name.
    name: str
    #: Its first heading, if that stands over the rest.
    title: str
    #: Whether its tasks have spec-kit's ids.
    has_ids: bool


def read(lines: list[str], path: str, report: ImportReport, *, bullets: bool) -> Reading:
    """`bullets` is as for `Shape`. A problem of one line goes into `report`."""
    top, start = front_matter.read(lines)
    page = outline.parse(lines, start)
    heading, epic = _take_title(page), Task(page.root, None)
    form = shape.Shape(page, bullets=bullets)
    if not (has_todos := _add_todos(epic, top, page)):
        _add_parts(epic, form.top(), form)
    tasks = [*epic.below()]
    _share_out(page, epic, heading)
    prose = {n: line for n, line in enumerate(page.lines) if not page.is_quoted[n]}
    names = mentions.Names(epic)
    told_of = progress.read(epic, prose, names)
    _check(page, epic, told_of, report)
    _name_tables(epic, prose, names, told_of, report)
    mentions.read_needs(epic, prose, names, report)
    order.put_in_order(epic)
    progress.drop_counts(epic)
    if heading and progress.is_count(heading.written, epic):
        heading.written = uncounted(heading.written)
    steps = [_step(task, page) for task in (epic, *tasks)]
    require_few_edges(sum(len(step.needs) for step in steps), len(steps))
    first = steps[1].fields["title"] if tasks else ""
    steps[0].fields["title"] = _title(heading, top, name := _name(path) if path else "", first)
    sections = {node.line for task in tasks for node in task.node.above() if node.kind == "heading"}
    # A section whose items have all gone is no text of a plan's either.
    holders = {node.parent for task in tasks for node in task.node.above() if node.line in sections}
    sections.update(
        n.line for n in page.root.below() if n.kind == "heading" and n.parent in holders
    )
    has_text = epic.criteria or any(page.lines[n].strip("-= ") for n in {*epic.text} - sections)
    is_plan = has_text or any(step.fields["spec_id"] for step in steps)
    is_plan = is_plan or any(task.node.kind != "item" for task in tasks)
    nodes = {task.key: task.node for task in tasks}
    title = without_status(heading.written)[0][:_LONGEST_TITLE] if heading else ""
    return Reading(steps, nodes, not is_plan, name, title, form.has_ids and not has_todos)


def _take_title(page: Outline) -> Node | None:
    """The first heading, if it stands over the rest. It is then no task, and no aside."""
    headings = [node for node in page.root.children if node.kind == "heading"]
    if not headings:
        return None
    first, is_alone = headings[0], len(headings) == 1
    if first.depth > 1:
        is_title = is_alone and not (first.marks.name or first.marks.topic)
    else:
        has_items = any(node.kind == "item" for node in first.children)
        is_title = is_alone or not (first.marks.name or has_items)
    if not is_title:
        return None
    first.marks = Marks(first.written)
    return first


def _name(path: str) -> str:
    folder, name = os.path.split(os.path.abspath(path))
    name = os.path.splitext(name)[0]
    if _GENERIC.fullmatch(name) and not os.path.exists(os.path.join(folder, ".git")):
        return re.sub(r"^\d{4}-\d\d-\d\d-", "", os.path.basename(folder))  # as archived
    return name


def _title(heading: Node | None, top: Document, name: str, first_task: str) -> str:
    """Where all of a tool's plans have one title, the name or the first task tells them apart."""
    title = heading.written if heading else str(top.get("name") or top.get("title") or "")
    title = re.sub(r"(?i)^(implementation )?tasks:\s*", "", without_status(title)[0])
    title, name = title or name or "Plan", name or first_task
    is_generic = _GENERIC.fullmatch(title) and not _GENERIC.fullmatch(name)
    return f"{title}: {name}" if is_generic else title


def _add_todos(epic: Task, top: Document, page: Outline) -> bool:
    """Cursor lists the tasks in the front matter, and its text is about them all."""
    given = top["todos"] if isinstance(top.get("todos"), list) else []
    todos = [one for one in given if isinstance(one, dict) and one.get("content")]
    for number, todo in enumerate(todos, 1):
        text, status = str(todo["content"]), _TODO_STATUSES.get(str(todo.get("status")), "open")
        # They have no lines of their own, so each stands for one of the front matter.
        node = Node("item", number - 1, 0, text, Marks(text), status, number, page.root)
        epic.children.append(Task(node, epic))
    by_id = {str(todo.get("id")): task for todo, task in zip(todos, epic.children, strict=True)}
    has_edges = any(todo.get("dependencies") for todo in todos)
    for todo, task in zip(todos, epic.children, strict=True):
        task.named = [by_id[id] for id in map(str, todo.get("dependencies", ())) if id in by_id]
        task.is_all_named = has_edges
    return bool(todos)


def _add_parts(parent: Task, nodes: list[Node], form: shape.Shape) -> None:
    """`2.1` is a part of `2` also where it is not indented under it."""
    numbered: dict[str, Task] = {}
    for node, parts in zip(nodes, form.parts(nodes), strict=True):
        above = numbered.get(node.marks.number.rpartition(".")[0] or "none")
        # A `Task 2.5` with no `2.1` before it is one that was put in later.
        is_part = above and (above.children or node.marks.number.endswith(".1"))
        if not (above and is_part) or node.marks.word not in ("", above.node.marks.word):
            above = parent
        above.children.append(task := Task(node, above))
        numbered |= {} if parts and node.marks.word else {node.marks.number: task}
        _add_parts(task, parts, form)


def _share_out(page: Outline, epic: Task, title: Node | None) -> None:
    """Give each line to the task that it lies in. The epic gets its goal and constraints first."""
    tasks = {task.node: task for task in (epic, *epic.below())}
    goes_on = {
        one
        for parent in tasks.values()
        for one, then in pairwise(parent.children)
        if one.node.parent is then.node.parent
        and (then.node.marks.name or (then.node.ordinal or 0) > 1)
    }
    goal, last = [], epic
    for number, (owner, line) in enumerate(zip(page.owners, page.lines, strict=True)):
        path = [owner, *owner.above()]
        task = next(tasks[node] for node in path if node in tasks)
        inside = path[: path.index(task.node)]
        topics = [*map(shape.topic, inside)]
        is_after_item = last.node.kind == "item" and owner is last.node.parent
        # Text that is not indented is still an item's, if it is code or the numbers go on.
        is_code = line.startswith("```") or page.is_inside[number]
        if is_after_item and (not line or is_code or last in goes_on):
            task = last
        last = task
        if owner.line == number and owner in (task.node, title):
            continue
        listed = inside[: topics.index("criteria")] if "criteria" in topics else []
        is_criterion = _CRITERION.match(line) and not page.is_quoted[number]
        if is_criterion or any(node.kind == "item" for node in listed):
            task.criteria.append(number)
        elif task is epic and ("goal" in topics or _GOAL.match(line)):
            goal += [number] if "goal" in topics else [number, outline.BLANK]
        else:
            task.text.append(number)
    epic.text[:0] = goal


def _check(page: Outline, epic: Task, told_of: set[int], report: ImportReport) -> None:
    """Name what looks like work and is not taken for it."""
    tasks = [task.node for task in epic.below()]
    for parent in dict.fromkeys(node.parent for node in tasks if node.box and node.parent):
        for node in parent.children:
            if not node.box and re.match(r"\[[^P]\]\s", node.written):
                report.unreadable(
                    node.line + 1, f"{node.written[:3]} is not a box; write [ ] or [x]"
                )
    lines = (n for task in (epic, *epic.below()) if task.is_group for n in task.text)
    loose = [page.owners[n] for n in lines if page.owners[n].line == n and n not in told_of]
    if boxes := [node for node in loose if node.box]:
        message = f"{count(len(boxes), 'box', 'boxes')} from here on taken as text, not as tasks"
        report.notice(boxes[0].line + 1, message)
    lists = {node.parent for node in tasks if node.box}
    boxed = {node.line for node in tasks if node.box}
    beside = (node for node in loose if node.kind == "item" and node.parent in lists)
    # Only one that touches a task's lines is in the same list.
    bare = [n for n in beside if {page.owners[n.line + step].line for step in (-1, 1)} & boxed]
    if bare := [n for n in bare if not (n.box or n.written.startswith("[") or shape.topic(n))]:
        message = f"{count(len(bare), 'item')} without a box from here on taken as text"
        report.notice(bare[0].line + 1, f"{message}; write `- [ ]` for a task")
    first = {(node.parent, node.depth): node.line for node in reversed(tasks)}
    holders = {above for node in tasks for above in node.above()}
    # Where the tasks have no names such as `Task 1`, any other section may hold more of them.
    is_unsure = not any(task.node.marks.word or task.children for task in epic.children)
    headings = [
        node
        for node in loose
        if node.kind == "heading" and node not in holders
        if not node.marks.topic or (node.marks.topic == "maybe" and node.depth > 2)
        if first.get((node.parent, node.depth), node.line) < node.line
        or (node.marks.name and node.parent in holders)
        or (is_unsure and node.parent in holders and node.children)
    ]
    if headings:
        listed = some([repr(one_line(node.written, 50)) for node in headings])
        report.notice(headings[0].line + 1, f"these headings are taken as text: {listed}")


def _name_tables(
    epic: Task,
    prose: dict[int, str],
    names: mentions.Names,
    told_of: set[int],
    report: ImportReport,
) -> None:
    """Those that list tasks with a status, none of which is one of the plan's."""
    lines = ((n, mentions.cells_of(prose.get(n, "")[:500])) for n in epic.text)
    for is_table, found in groupby(lines, lambda line: bool(line[1])):
        (top, header), *rows = found
        is_work = (
            is_table and "status" in columns.assign(header) and "task" in map(str.lower, header)
        )
        if is_work and not any(n in told_of or any(map(names.titled, row)) for n, row in rows):
            report.notice(
                top + 1, "this table is taken as text; `import --format csv` reads its rows"
            )


def _step(task: Task, page: Outline) -> Step:
    node = task.node
    title = node.marks.title
    lines = [page.lines[number] for number in task.text]
    is_wrapped = node.kind == "item" and len(title) > 50
    while is_wrapped and title[-1] not in ".:" and lines and re.match(r" *(`?[a-z]|\()", lines[0]):
        title += " " + lines.pop(0).strip()
    while lines and not lines[-1].strip("- "):
        lines.pop()
    text = re.sub(r"\A(\n|[-=]{3,}\n)+", "", textwrap.dedent("\n".join(lines)))
    text = f"{text}\n\n{node.marks.note}".strip("\n")
    if len(title) > _LONGEST_TITLE:
        text = f"{title}\n\n{text}".strip()
        start = re.match(r"(?:`[^`]*`|[^`]){30,}?(?=[.:] | [\u2014-] )", title[:_LONGEST_TITLE])
        title = start[0] if start else one_line(title, _LONGEST_TITLE)
    criteria = textwrap.dedent("\n".join(page.lines[number] for number in task.criteria))
    criteria = _CRITERION.sub("- ", criteria)
    ranks = [one.node.marks.priority for one in (task, *task.above())]
    section = next((one for one in node.above() if one.kind == "heading"), None)
    is_section = section and task.parent and section is not task.parent.node
    fields: Document = {
        "title": title,
        "description": text,
        "acceptance_criteria": re.sub(
            r"(?m)^(?:[-*+]|\d+[.)]) +(?![ \[])", "- [ ] ", criteria.strip("\n")
        ),
        "status": task.status if task.status != "open" else None,
        "priority": next((rank for rank in ranks if rank is not None), None),
        "spec_id": node.marks.name if node.marks.name != title else None,
        "section": section.written if section and is_section else None,
    }
    needs = dict.fromkeys(end.key for need in (*task.needs, *task.named) for end in need.ends())
    parent = task.parent.key if task.parent else ""
    return Step(task.key, fields, parent, [*needs], node.marks.labels, is_numbered=bool(task.key))
