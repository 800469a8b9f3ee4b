"""The steps of a plan as records to import. Reading the file again gives the same issues."""

from __future__ import annotations

import re
from collections import Counter

from gitbeads.errors import NotAnExport
from gitbeads.formats import columns, dialects
from gitbeads.formats.dialects import Incoming
from gitbeads.formats.plans import markdown
from gitbeads.formats.plans.outline import Node
from gitbeads.formats.plans.steps import waves_of
from gitbeads.formats.report import ImportReport
from gitbeads.model.types import Document

_COVERS = frozenset(("closed", "description", "dep/parent-child/"))


def read(lines: list[str], path: str, report: ImportReport, prefix: str) -> list[Incoming]:
    """An item of a plain list is known by its place, and a task by its plan and its title or id."""
    plan = markdown.read(lines, path, report, bullets=False)
    epic, *steps = plan.steps
    if not steps:
        raise NotAnExport(
            "the file has no tasks and no checklist items",
            "Write each like `- [ ] Title` or `### Task 1: Title`. Nothing was changed.",
        )
    listed = _by_place([*plan.nodes.values()], prefix)
    folder = re.search(r"(?i)specs/(\d+-[\w-]+)", epic.fields["description"])
    feature = (folder[1] if folder else columns.word(epic.fields["title"])).replace("_", "-")
    has_ids = any(node.box and node.marks.word == "t" for node in plan.nodes.values())
    parents = {step.parent for step in steps}
    known: dict[str, Document] = {}
    seen: Counter[tuple[str, ...]] = Counter()
    for step in plan.steps:
        node = plan.nodes.get(step.key)
        if has_ids:
            mark = re.sub(r"[^\w.]", "", node.marks.name) if node else ""
            seen[(name := f"{feature[:60]}-{mark}".lower().rstrip("-"),)] += 1
            known[step.key] = {"id": f"{name}-{seen[name,]}" if seen[name,] > 1 else name}
        elif node and node in listed and not node.marks.name and node.parent and _is_loose(node):
            known[step.key] = listed[node]
        else:
            seen[place := (known[step.parent]["id"] if node else "", step.fields["title"])] += 1
            known[step.key] = dialects.identity_of(prefix, "plan", *place, str(seen[place]))
    objects = []
    for step in steps if plan.is_checklist else plan.steps:
        has_parent = step.parent or (step.key and not plan.is_checklist)
        is_epic = step.key in parents and not plan.is_checklist
        raw = {key: value for key, value in step.fields.items() if value != ""} | known[step.key]
        raw |= {"labels": step.labels, "depends_on": [known[key]["id"] for key in step.needs]}
        raw |= {"parent": known[step.parent]["id"]} if has_parent else {}
        objects.append((int(step.key or 1), raw | ({"issue_type": "epic"} if is_epic else {})))
    report.rows += len(objects)
    report.waves = [[known[key]["id"] for key in wave] for wave in waves_of(plan.steps)]
    found = dialects.read_parts(objects, report, lambda _: _COVERS)
    former = {
        known[key]["id"]: listed[node]["_uid"] for key, node in plan.nodes.items() if node in listed
    }
    for issue in found:
        issue.former = former.get(issue.name) if former.get(issue.name) != issue.uid else None
    return found


def _is_loose(node: Node) -> bool:
    return not any(above.marks.name for above in node.above())


def _by_place(nodes: list[Node], prefix: str) -> dict[Node, Document]:
    """The identity of each item by its text, and by the item or the headings above it."""
    found: dict[Node, Document] = {}
    seen: Counter[tuple[str, ...]] = Counter()
    for node in (node for node in nodes if node.kind == "item"):
        parent = [found[above]["_uid"] for above in node.above() if above in found][:1]
        headings = [one.written for one in node.above() if one.kind == "heading" and one.parent]
        path = tuple(map(dialects.plain, (*(parent or headings[::-1]), node.written)))
        found[node] = dialects.identity_of(prefix, *path, str(seen[path]))
        seen[path] += 1
    return found
