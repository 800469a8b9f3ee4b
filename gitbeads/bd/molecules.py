"""`formula`, `cook`, `mol` and `swarm`: a molecule is a plan, and a swarm its waves."""

from __future__ import annotations

import os

from gitbeads.bd import values
from gitbeads.bd.context import ID, IDS, Context, change, ignored, option, said, switch
from gitbeads.bd.showing import live
from gitbeads.cli.spec import Argument, Command, Group, Result, command
from gitbeads.errors import DependencyCycle, NotFound, UsageError
from gitbeads.model.types import Document

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads import Plan

_NAME = Argument("name", "FORMULA")
_VARIABLES = option("--var", tuple, "pairs")


def _variables(pairs: tuple[str, ...]) -> dict[str, str]:
    for pair in (pair for pair in pairs if "=" not in pair):
        raise UsageError(f"invalid variable format {pair!r}", "Write it like --var name=value.")
    return dict(pair.split("=", 1) for pair in pairs)


def _formula(context: Context, name: str) -> Document:
    known = context.tracker.formulas()
    if (key := name.rpartition("/")[2].partition(".formula.")[0]) not in known:
        raise NotFound(f"formula {name!r} not found", "Formulas are in .beads/formulas.")
    return known[key]


def _listed(table: Document, key: str) -> list[object]:
    return [*found] if isinstance(found := table.get(key), list | dict) else []


@command(option("--type", name="kind"))
def list_formulas(context: Context, kind: str | None) -> Result:
    """List the formulas in `.beads/formulas`, here and in the home folder."""
    found = [
        {"name": name, "type": table.get("type", "workflow")}
        | {"description": str(table.get("description", "")).strip().partition("\n")[0]}
        | {"source": table["source"], "steps": len(_listed(table, "steps"))}
        | {"vars": len(_listed(table, "vars"))}
        for name, table in context.tracker.formulas().items()
        if kind in (None, table.get("type", "workflow"))
    ]
    lines = ["{name} ({steps} steps): {description}".format(**entry) for entry in found]
    return said(lines or ["No formulas found."], found)


@command(_NAME)
def show_formula(context: Context, name: str) -> Result:
    """Show a formula's variables and steps."""
    table = _formula(context, name)
    lines = [f"{table.get('formula', name)}: {table.get('description', '')}".strip()]
    lines += [f"  --var {variable}=..." for variable in _listed(table, "vars")]
    steps = (step for step in _listed(table, "steps") if isinstance(step, dict))
    return said([*lines, *(f"  {s.get('id')}: {s.get('title', '')}" for s in steps)], table)


@command(_NAME, _VARIABLES, switch("--persist"), ignored("--dry-run --force"))
def cook(context: Context, name: str, pairs: tuple[str, ...], persist: bool) -> Result:
    """Show a formula; with --var, its steps as they would be. `mol pour` needs no stored proto."""
    if pairs:
        return _pour(context, name, pairs, dry_run=True)
    shown = show_formula.run(context, name)
    if not persist:
        return shown
    data = {"proto_id": name, "formula": shown.data.get("formula", name), "created": 0}
    data["variables"] = _listed(shown.data, "vars")
    return said([f"✓ Nothing needs storing: run `bd mol pour {name}`"], data)


def _pour(
    context: Context,
    name: str,
    pairs: tuple[str, ...],
    dry_run: bool,
    assignee: str | None = None,
    ephemeral: bool = False,
) -> Result:
    tracker = context.tracker
    path = name if os.path.isfile(name) else _formula(context, name)["source"]

    def work() -> Plan:
        plan = tracker.plan(path, _variables(pairs), dry_run=dry_run)
        if not dry_run:
            tracker.update(plan.epic.uid, issue_type="molecule", assignee=assignee)
            uids = [issue.uid for issue in (plan.epic, *plan.issues)]
            tracker.update_all(uids if ephemeral else [], ephemeral=True)
        return plan

    plan = work() if dry_run else tracker.atomically(work)
    created = len(plan.issues) + 1
    if dry_run:
        lines = [f"Dry run: would make {created} issues", *(f"  - {i.title}" for i in plan.issues)]
        return said(lines, {"dry_run": True, "issues": [*map(values.listed, plan.issues)]})
    lines = [f"✓ {'Created wisp' if ephemeral else 'Poured mol'}: {created} issues created"]
    mapping = {name: plan.epic.id} | {f"{name}.{step}": id for step, id in plan.steps.items()}
    data: Document = {"new_epic_id": plan.epic.id, "id_mapping": mapping, "created": created}
    data["phase"] = "vapor" if ephemeral else "liquid"
    return said([*lines, f"  Root issue: {plan.epic.id}"], data)


@change(_NAME, _VARIABLES, switch("--dry-run"), option("--assignee"))
def pour(
    context: Context, name: str, pairs: tuple[str, ...], dry_run: bool, assignee: str | None
) -> Result:
    """Make a formula's root and steps, with their edges and gates, in one commit."""
    return _pour(context, name, pairs, dry_run, assignee)


@change(_NAME, _VARIABLES, switch("--dry-run"))
def wisp(context: Context, name: str, pairs: tuple[str, ...], dry_run: bool) -> Result:
    """`mol pour`, with every issue ephemeral."""
    return _pour(context, name, pairs, dry_run, ephemeral=True)


@command(switch("--all"))
def list_wisps(context: Context, all: bool) -> Result:
    """List the ephemeral issues."""
    issues = context.tracker.issues(all=all, where="ephemeral=true")
    found = [values.plain(issue) | {"type": issue.issue_type} for issue in issues]
    lines = [*map(values.named, issues)] or ["No wisps found."]
    return said(lines, {"wisps": found, "count": len(found)})


def _outline(plan: Plan) -> list[str]:
    steps = (f"  [{values.step_status(issue)}] {values.named(issue)}" for issue in plan.issues)
    return [values.named(plan.epic), *steps]


@command(ID)
def show(context: Context, id: str) -> Result:
    """Show a molecule's steps, in the order in which they can be done."""
    plan = context.tracker.plan_of(id)
    issues = [plan.epic, *plan.issues]
    data: Document = {"root": values.plain(plan.epic), "issues": [*map(values.plain, issues)]}
    data["dependencies"] = [edge for issue in issues for edge in issue.dependencies]
    return said(_outline(plan), data | {"variables": [], "is_compound": False})


def _progress(plan: Plan) -> Document:
    steps: list[Document] = [
        {"issue": values.plain(issue), "status": (word := values.step_status(issue))}
        | {"is_current": word == "current"}
        for issue in plan.issues
    ]
    data: Document = {"molecule_id": plan.epic.id, "molecule_title": plan.epic.title}
    data |= {"assignee": plan.epic.assignee} if plan.epic.assignee else {}
    work = {id for wave in plan.waves for id in wave}
    for key, word in (("current_step", "current"), ("next_step", "ready")):
        found = [s["issue"] for s in steps if s["status"] == word and s["issue"]["id"] in work]
        data |= {key: found[0]} if found else {}
    done = sum(step["status"] == "done" for step in steps)
    return data | {"steps": steps, "completed": done, "total": len(steps)}


@command(Argument("id", required=False), option("--for", name="actor"))
def current(context: Context, id: str | None, actor: str | None) -> Result:
    """Say where a molecule stands; without an id, each one in which you have work."""
    tracker, roots = context.tracker, {id: None} if id else {}
    for issue in () if id else tracker.issues(assignee=actor or tracker.actor):
        passed = {issue.id}
        while issue.issue_type != "molecule" and issue.parent and issue.parent not in passed:
            passed.add((issue := tracker.get(issue.parent)).id)
        roots |= {issue.id: None} if issue.issue_type in ("molecule", "epic") else {}
    plans = [*map(tracker.plan_of, roots)]
    lines = [line for plan in plans for line in _outline(plan)]
    return said(lines or ["No molecules in progress."], [*map(_progress, plans)])


@change(IDS, switch("--force --yes -y"), switch("--dry-run"))
def burn(context: Context, ids: list[str], force: bool, dry_run: bool) -> Result:
    """Delete molecules with their steps and gates. Without --force, only say which."""
    tracker = context.tracker
    plans = [tracker.plan_of(id) for id in ids]
    doomed = {issue.id: None for plan in plans for issue in (plan.epic, *plan.issues)}
    doomed |= {gate["id"]: None for gate in tracker.gates() if gate["issue_id"] in doomed}
    if dry_run or not force:
        lines = [
            f"Would burn {len(doomed)} issues: {', '.join(doomed)}",
            "To proceed, add --force.",
        ]
        return said(lines, {"would_delete": [*doomed]})
    context.for_each([*doomed], lambda id: tracker.delete(id, "Burned"))
    data = {"molecule_id": plans[0].epic.id, "deleted_ids": [*doomed], "deleted_count": len(doomed)}
    return said([f"✓ Burned {len(doomed)} issues"], data)


@command(ID, ignored("--verbose"))
def validate(context: Context, id: str) -> Result:
    """Show the waves of an epic's work that can run side by side. A cycle fails it."""
    epic = live(context, id)
    errors: list[str] = []
    try:
        plan = context.tracker.plan_of(epic.uid)
        issues, waves = {issue.id: issue for issue in plan.issues}, plan.waves
    except DependencyCycle as error:
        issues, waves, errors = {}, [], [error.message]
    fronts = [
        {"wave": number, "issues": wave, "titles": [issues[id].title for id in wave]}
        for number, wave in enumerate(waves)
    ]
    warnings = [
        f"{issue.id} depends on {other} (outside epic)"
        for issue in issues.values()
        for other in issue.blocked_by
        if other not in issues and other != epic.id
    ]
    warnings += [] if issues or errors else ["Epic has no children"]
    data: Document = {"epic_id": epic.id, "epic_title": epic.title, "total_issues": len(issues)}
    data["closed_issues"] = sum(issue.status == "closed" for issue in issues.values())
    data |= {"ready_fronts": fronts, "max_parallelism": max(map(len, waves), default=0)}
    data |= {"estimated_sessions": sum(map(len, waves)), "warnings": warnings, "errors": errors}
    lines = [f"Wave {number}: {', '.join(wave)}" for number, wave in enumerate(waves, 1)]
    lines += [*warnings, *errors, f"Swarmable: {'NO' if errors else 'YES'}"]
    return said(lines, data | {"swarmable": not errors}, int(bool(errors)))


COMMANDS: dict[str, Command | Group] = {
    "formula": Group("", {"list": list_formulas, "show": show_formula}),
    "cook": cook,
    "mol": Group(
        "",
        {
            "pour": pour,
            "wisp": Group("", {"-": wisp, "create": wisp, "list": list_wisps}, "-"),
            "show": show,
            "current": current,
            "burn": burn,
        },
    ),
    "swarm": Group("", {"validate": validate}),
}
