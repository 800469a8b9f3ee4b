"""The steps of a plan as records to import. Reading the file again gives the same issues."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable

from gitbeads.errors import NotAnExport
from gitbeads.formats import columns, dialects
from gitbeads.formats.dialects import Incoming, Source
from gitbeads.formats.plans import markdown, marks
from gitbeads.formats.plans.outline import Node
from gitbeads.formats.plans.steps import waves_of
from gitbeads.formats.report import ImportReport
from gitbeads.model import ids
from gitbeads.model.types import Document

_COVERS = frozenset(("closed", "description", "acceptance_criteria", "dep/parent-child/"))


def read(lines: list[str], path: str, report: ImportReport, prefix: str) -> list[Incoming]:
    plan = markdown.read(lines, path, report, bullets=False)
    if not plan.nodes:
        raise NotAnExport(
            "the file has no tasks and no checklist items",
            "Write each like `- [ ] Title` or `### Task 1: Title`. For a table, add "
            "`--format csv --map 'COLUMN=title'`. Nothing was changed.",
        )
    listed = _by_place(plan, prefix, marks.uncounted)
    # An earlier release took a count such as `(1/3 done)` for a part of a heading.
    has_counts = any(marks.COUNT.search(line) for line in lines if line.startswith("#"))
    ways = [listed, _by_place(plan, prefix, str)] if has_counts else [listed]
    former = {key: [way[n]["_uid"] for way in ways] for key, n in plan.nodes.items() if n in listed}
    if plan.has_ids:
        epic = plan.steps[0].fields
        folder = re.search(r"(?i)specs/(\d+-[\w-]+)", epic["description"])
        folder = folder or re.search(r"/(\d+-[\w-]+)/[^/]+$", os.path.abspath(path) if path else "")
        by_title = _by_id(plan, columns.slug(epic["title"]))
        known = _by_id(plan, folder[1].lower()[:60]) if folder else by_title
        # An earlier release went by the id alone, and did not look at the file's folder.
        for key, one in (*known.items(), *by_title.items()):
            former.setdefault(key, []).append(ids.uid_for_name(one["id"]))
    else:
        known = _by_title(plan, prefix, listed)
    parents = {step.parent for step in plan.steps}
    objects = []
    for step in plan.steps[1:] if plan.is_checklist else plan.steps:
        has_parent = step.parent or (step.key and not plan.is_checklist)
        is_epic = step.key in parents and not plan.is_checklist
        raw = {key: value for key, value in step.fields.items() if value != ""} | known[step.key]
        raw |= {"labels": step.labels, "depends_on": [known[key]["id"] for key in step.needs]}
        raw |= {"parent": known[step.parent]["id"]} if has_parent else {}
        objects.append((int(step.key or 1), raw | ({"issue_type": "epic"} if is_epic else {})))
    report.rows += len(objects)
    report.waves = [[known[key]["id"] for key in wave] for wave in waves_of(plan.steps)]
    found = dialects.read_parts(objects, report, lambda _: _COVERS)
    source = Source("" if plan.is_checklist else known[""]["id"], plan.title, plan.name)
    keys = {identity["id"]: key for key, identity in known.items()}
    for issue in found:
        issue.former = tuple(former.get(keys[issue.name], ()))
        issue.plan = source
    return found


def _by_id(plan: markdown.Reading, feature: str) -> dict[str, Document]:
    """For spec-kit: `001-login-t004`."""
    known, seen = {"": {"id": feature}}, Counter[str]()
    for key, node in plan.nodes.items():
        name = f"{feature}-{re.sub(r'[^A-Za-z0-9.]', '', node.marks.name).lower()}"
        seen[name] += 1
        known[key] = {"id": f"{name}-{seen[name]}" if seen[name] > 1 else name}
    return known


def _by_title(
    plan: markdown.Reading, prefix: str, listed: dict[Node, Document]
) -> dict[str, Document]:
    """A task by its file, its parents and its title. A checklist's items stay as `listed`."""
    nodes = plan.nodes.values()
    is_list = any(node.box for node in nodes) and not any(node.marks.name for node in nodes)
    places = {
        step.key: (not step.key, step.parent, dialects.plain(step.fields["title"]))
        for step in plan.steps
    }
    identities, known = dialects.Identities(prefix, places.values()), dict[str, Document]()
    for step in plan.steps:
        node = plan.nodes.get(step.key)
        above = known[step.parent]["id"] if node else "" if is_list else plan.name
        text = node.marks.name + step.fields["description"] if node else ""
        own = identities.next(places[step.key], ("plan", above, step.fields["title"]), text)
        known[step.key] = listed[node] if is_list and node in listed else own
    return known


def _by_place(
    plan: markdown.Reading, prefix: str, name_of: Callable[[str], str]
) -> dict[Node, Document]:
    """The identity of each item by its text, and by the item or the headings above it."""
    texts = {plan.nodes[step.key]: step.fields["description"] for step in plan.steps[1:]}
    places: dict[Node, tuple[Node | None, tuple[str, ...]]] = {}
    for node in (node for node in texts if node.kind == "item"):
        parent = next((above for above in node.above() if above in places), None)
        headings = [name_of(n.written) for n in node.above() if n.kind == "heading" and n.parent]
        words = (*([] if parent else headings[::-1]), marks.without_status(node.written)[0])
        places[node] = parent, tuple(map(dialects.plain, words))
    identities, found = dialects.Identities(prefix, places.values()), dict[Node, Document]()
    for node, (parent, words) in places.items():
        above = (found[parent]["_uid"],) if parent else ()
        found[node] = identities.next(places[node], (*above, *words), texts[node])
    return found
