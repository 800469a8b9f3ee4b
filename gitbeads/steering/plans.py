"""Making an epic, with its children, edges and gates, from a plan."""

from __future__ import annotations

import glob
import os
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, partial

from gitbeads import files
from gitbeads.engine.lifecycle import proof
from gitbeads.engine.transaction import Transaction
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError
from gitbeads.formats.plans import formulas as plan_files
from gitbeads.formats.plans.steps import Step, waves_of
from gitbeads.formats.report import ImportReport
from gitbeads.index import documents, graph, names, queries
from gitbeads.index.database import Database
from gitbeads.issues import read, write
from gitbeads.issues.edit import Edit
from gitbeads.model import bd_gates, dropping, ids, schema
from gitbeads.model.schema import EXEMPT_LABEL, Issue
from gitbeads.model.text import some
from gitbeads.model.types import Document, Uid
from gitbeads.steering import gates


@dataclass
class Plan:
    epic: Issue
    #: Every step, each after its parent.
    issues: list[Issue]
    #: The ids of the steps that can run side by side, each wave after those before it.
    waves: list[list[str]]
    dry_run: bool = False
    #: The id of each step, by its name in the formula or its line in the list.
    steps: dict[str, str] = field(default_factory=dict)
    #: The ids of the issues that this call made. Under a key, the others were there before.
    created: list[str] = field(default_factory=list)


def plan(
    space: Workspace,
    source: str | bytes,
    variables: Mapping[str, str],
    key: str | None,
    dry_run: bool,
    encoding: str | None,
) -> Plan:
    if isinstance(source, bytes):
        path, data = "", source
    else:
        path = source if os.path.isfile(source) else _formula_files(space).get(source, source)
        data = files.read(path, plan_files.MOST_BYTES + 1)
    steps = plan_files.read(data, path, variables, report := ImportReport(), encoding)
    waves = waves_of(steps)
    for problem in report.problems:
        space.notify((f"line {problem.line}: " if problem.line else "") + problem.message)

    def work(transaction: Transaction) -> Plan:
        made, new = _make(transaction, steps, key)
        epic, *issues = made.values()
        named = {key: issue.id for key, issue in made.items() if key}
        in_waves = [[named[step] for step in wave] for wave in waves]
        return Plan(epic, issues, in_waves, dry_run, named, new)

    if dry_run:
        with space.writer.rehearse() as transaction:
            return work(transaction)
    return space.write(work)


def _formula_files(space: Workspace) -> dict[str, str]:
    """The file of each formula, by name: the project's, and then the user's."""
    found: dict[str, str] = {}
    for home in (space.repo.cwd, os.path.expanduser("~")):
        for ending in (".formula.toml", ".formula.json"):
            for path in sorted(glob.glob(f"{glob.escape(home)}/.beads/formulas/*{ending}")):
                found.setdefault(os.path.basename(path).removesuffix(ending), path)
    return found


def formulas(space: Workspace) -> dict[str, Document]:
    found = {}
    for name, path in sorted(_formula_files(space).items()):
        try:
            data = files.read(path, plan_files.MOST_BYTES + 1)
            table = plan_files.formula(data, path, ImportReport())
            found[name] = table | {"source": path}
        except BeadsError as error:
            space.notify(error.message)
    return found


def stored_plan(db: Database, typed: str) -> Plan:
    """What lies under an issue, in the order in which it can be done."""
    top = names.resolve_live(db, typed)
    below = queries.Selection(db).under(top, deep=True).live().without([top])
    epic, *issues = read.page(below, [top, *below.rows("oldest")], None, False, explained=True)
    inside = {issue.id for issue in issues}

    def targets(issue: Issue, *kinds: str) -> list[str]:
        ends = (edge["depends_on_id"] for edge in issue.dependencies if edge["type"] in kinds)
        return [end for end in ends if end in inside]

    steps = [Step("", {})] + [
        Step(i.id, {}, "".join(targets(i, schema.PARENT)[:1]), targets(i, *schema.BLOCKERS))
        for i in issues
    ]
    waves = waves_of(steps)
    place = {id: number for number, wave in enumerate(waves) for id in wave}
    return Plan(epic, sorted(issues, key=lambda issue: place.get(issue.id, -1)), waves)


def _make(
    transaction: Transaction, steps: list[Step], key: str | None
) -> tuple[dict[str, Issue], list[str]]:
    """Each step's issue, and the ids of those that are new. With a key, the others are left be."""
    db, parents = transaction.db, {step.parent for step in steps}
    uids: dict[str, Uid] = {}
    new: dict[str, None] = {}
    children = cache(partial(_children_by_title, db))
    for step, name in zip(steps, _names(steps), strict=True):
        keyed = key and f"{key}/{name}"
        if found := keyed and _made_before(transaction, keyed, step, uids, children):
            uids[step.key] = found
            continue
        fields = {name: value for name, value in step.fields.items() if value not in (None, "")}
        labels, kind = step.labels, schema.type_name(str(fields.pop("issue_type", "")))
        if kind and kind not in schema.WORK_TYPES:  # such as `human`
            labels, kind = [*labels, kind], ""
        # It was done, or given up, before the plan. What was only begun is anybody's to take.
        status, section = fields.pop("status", None), fields.pop("section", None)
        if status == "closed" and proof.required(db):
            labels = [*labels, EXEMPT_LABEL]
        fields = {
            "title": "",
            "issue_type": kind or ("epic" if step.key in parents else "task"),
        } | fields
        relations = write.Relations(uids[step.parent] if step.key else None, (), (), labels, None)
        uids[step.key] = write.create(transaction, None, fields, relations, keyed).uid
        edit = Edit(transaction, uids[step.key])
        edit.draft.set("extra/section", section)
        if status == "closed":
            edit.close(None, no_code=True)
        elif status == "cancelled":
            edit.close(dropping.NOT_PLANNED, move="drop")
        edit.save("")
        new[step.key] = None
    for step in steps:
        edit = Edit(transaction, uids[step.key])
        for need in step.needs:
            was_made = schema.edge_key("blocks", uids[need]) in edit.draft.record
            if was_made and not (step.key in new or need in new):  # one that was removed stays so
                continue
            source, target = (queries.row_of(db, uids[one]) or 0 for one in (step.key, need))
            if "" not in new and graph.cycle_through(db, source, target):
                edit.warn(f"the plan's order has changed, and {edit.name} keeps its old place")
            else:
                edit.add_edge("blocks", uids[need])
        edit.save("")
        gates_had = [one for one in edit.requests() if one["kind"] == "gate"]
        if (gate := step.gate) and not gates_had and edit.state not in ("closed", "deleted"):
            name = gate.get("await_id") or gate.get("id") or step.key
            awaited = bd_gates.arguments(gate.get("type", "human"), name, gate.get("timeout"))
            gates.add(Edit(transaction, edit.uid), **awaited, key=key)
    rows = [queries.row_of(db, uid) or 0 for uid in uids.values()]
    issues = dict(zip(uids, documents.load(db, rows), strict=True))
    if "" not in new:
        _warn_of_differences(transaction, steps, issues)
    return issues, [issues[step].id for step in new]


def _names(steps: list[Step]) -> list[str]:
    """What stands for each step under a key, whichever line of the plan it is on."""
    names: dict[str, str] = {}
    repeats: Counter[str] = Counter()
    for step in steps:
        names[step.key] = step.key
        if step.is_numbered:
            path = ids.derive_uid("step", names[step.parent], step.fields["title"])
            repeats[path] += 1
            names[step.key] = f"{path}/{repeats[path]}"
    return [*names.values()]


def _made_before(
    transaction: Transaction,
    key: str,
    step: Step,
    uids: dict[str, Uid],
    children: Callable[[Uid], dict[str, list[Uid]]],
) -> Uid | None:
    """The issue under that key; or failing that, the parent's other child with that title."""
    edit = Edit(transaction, write.uid_for_key(key))
    if edit.draft.get("id"):  # `create` refuses an epic that was deleted
        is_refused = edit.state == "deleted" and not step.key
        return None if edit.was_undone or is_refused else edit.uid
    alike = children(uids[step.parent]).get(str(step.fields.get("title")), []) if step.key else []
    return next((uid for uid in alike if uid not in uids.values()), None)


def _children_by_title(db: Database, parent: Uid) -> dict[str, list[Uid]]:
    below = queries.Selection(db).under(queries.row_of(db, parent) or 0, deep=False)
    found: dict[str, list[Uid]] = {}
    for issue in documents.load(db, below.live().rows("oldest")):
        found.setdefault(issue.title, []).append(issue.uid)
    return found


def _warn_of_differences(
    transaction: Transaction, steps: list[Step], issues: dict[str, Issue]
) -> None:
    db, planned = transaction.db, {issue.uid for issue in issues.values()}
    below = queries.Selection(db).under(queries.row_of(db, issues[""].uid) or 0, deep=True)
    differences = {
        "were deleted since, and stay so": [i for i in issues.values() if i.status == "tombstone"],
        "are not in the plan, and were left as they are": [
            i for i in documents.load(db, below.unfinished().rows()) if i.uid not in planned
        ],
        "differ from the plan in their text, and were left as they are": [
            issues[step.key]
            for step in steps
            if any(
                (step.fields.get(name) or "") != issues[step.key].fields.get(name, "")
                for name in ("title", "description")
            )
        ],
    }
    for what, found in differences.items():
        if found:
            transaction.notices.append(f"these {what}: {some([issue.id for issue in found])}")
