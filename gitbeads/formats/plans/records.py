"""The steps of a plan as records to import. Reading the file again gives the same issues."""

from __future__ import annotations

import os
import re
from collections import Counter

from gitbeads.errors import NotAnExport
from gitbeads.formats import columns, dialects
from gitbeads.formats.dialects import Incoming
from gitbeads.formats.plans import markdown, marks
from gitbeads.formats.plans.outline import Node
from gitbeads.formats.plans.steps import waves_of
from gitbeads.formats.report import ImportReport
from gitbeads.model import ids
from gitbeads.model.types import Document, Uid

_COVERS = frozenset(("closed", "description", "acceptance_criteria", "dep/parent-child/"))


def read(lines: list[str], path: str, report: ImportReport, prefix: str) -> list[Incoming]:
    """An item of a plain list is known by its place, and a task by its plan and its title or id."""
    plan = markdown.read(lines, path, report, bullets=False)
    epic, *steps = plan.steps
    if not steps:
        raise NotAnExport(
            "the file has no tasks and no checklist items",
            "Write each like `- [ ] Title` or `### Task 1: Title`. Nothing was changed.",
        )
    listed = _by_place(plan, prefix)
    by_title = _slug(epic.fields["title"])
    folder = re.search(r"(?i)specs/(\d+-[\w-]+)", epic.fields["description"])
    folder = folder or re.search(r"/(\d+-[\w-]+)/[^/]+$", os.path.abspath(path) if path else "")
    feature = folder[1].lower()[:60] if folder else by_title
    has_ids = any(node.box and node.marks.word == "t" for node in plan.nodes.values())
    parents = {step.parent for step in steps}
    places = {step.key: (step.key and step.parent, step.fields["title"]) for step in plan.steps}
    by_place = dialects.Identities(prefix, places.values())
    known: dict[str, Document] = {}
    former: dict[str, list[Uid]] = {}
    seen: Counter[str] = Counter()
    for step in plan.steps:
        node, earlier = plan.nodes.get(step.key), []
        if has_ids:
            seen[mark := re.sub(r"[^\w.]", "", node.marks.name).lower() if node else ""] += 1
            mark += f"-{seen[mark]}" if seen[mark] > 1 else ""
            known[step.key] = {"id": f"{feature}-{mark}".rstrip("-")}
            earlier.append(ids.uid_for_name(f"{by_title}-{mark}".rstrip("-")))
        elif node in listed and not any(one.marks.name for one in (node, *node.above())):
            known[step.key] = listed[node]
        else:
            words = ("plan", known[step.parent]["id"] if node else "", step.fields["title"])
            text = node.marks.name + step.fields["description"] if node else ""
            known[step.key] = by_place.next(places[step.key], words, text)
        former[known[step.key]["id"]] = earlier + ([listed[node]["_uid"]] if node in listed else [])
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
    for issue in found:
        issue.former, issue.is_followed = tuple(former[issue.name]), True
    return found


def _slug(title: str) -> str:
    return columns.word(title).replace("_", "-")[:60]


def _by_place(plan: markdown.Reading, prefix: str) -> dict[Node, Document]:
    """The identity of each item by its text, and by the item or the headings above it."""
    texts = {plan.nodes[step.key]: step.fields["description"] for step in plan.steps[1:]}
    places: dict[Node, tuple[Node | None, tuple[str, ...]]] = {}
    for node in (node for node in texts if node.kind == "item"):
        parent = next((above for above in node.above() if above in places), None)
        headings = [one.written for one in node.above() if one.kind == "heading" and one.parent]
        words = (*([] if parent else headings[::-1]), marks.without_status(node.written)[0])
        places[node] = parent, tuple(map(dialects.plain, words))
    identities, found = dialects.Identities(prefix, places.values()), dict[Node, Document]()
    for node, (parent, words) in places.items():
        above = (found[parent]["_uid"],) if parent else ()
        found[node] = identities.next(places[node], (*above, *words), texts[node])
    return found
