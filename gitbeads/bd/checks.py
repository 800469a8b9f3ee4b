"""`doctor`, `lint` and `orphans`: what looks wrong in the issues themselves."""

from __future__ import annotations

import re
from collections.abc import Callable

from gitbeads.bd.context import Context, ignored, option, said, switch
from gitbeads.cli.spec import Argument, Command, Group, Result, command
from gitbeads.errors import UsageError
from gitbeads.model.schema import Issue
from gitbeads.model.types import Document

_ACCEPTANCE = "Acceptance Criteria"
_SECTIONS = {
    **dict.fromkeys(("task", "feature", "story"), (_ACCEPTANCE,)),
    "bug": ("Steps to Reproduce", _ACCEPTANCE),
    "epic": ("Success Criteria",),
    "decision": ("Decision", "Rationale", "Alternatives Considered"),
    "spike": ("Goal", "Findings"),
}
_SCRATCH_TITLE = r"(?i)(test|benchmark|sample|tmp|temp|debug|dummy)([-_ ](issue|task|bug|\d+))+"


def missing_sections(issue: Issue) -> list[str]:
    """The headings that bd expects of an issue of this type, and that it lacks."""
    text = f"{issue.description}\n{issue.acceptance_criteria}".lower()
    return [
        f"## {heading}"
        for heading in _SECTIONS.get(issue.issue_type, ())
        if heading.lower() not in text
        and not (issue.acceptance_criteria and heading.endswith("Criteria"))
    ]


@command(
    Argument("ids", "ID", many=True, required=False),
    option("--type -t", list, "kinds"),
    option("--status -s"),
)
def lint(context: Context, ids: list[str], kinds: list[str], status: str | None) -> Result:
    """List open issues that lack the sections usual for their type."""
    tracker = context.tracker
    statuses = [] if status == "all" else [status or "open"]
    issues = list(map(tracker.get, ids)) or tracker.issues(
        all=True, status=statuses, issue_type=kinds
    )
    results: list[Document] = [
        {"id": issue.id, "title": issue.title, "type": issue.issue_type}
        | {"missing": missing, "warnings": len(missing)}
        for issue in issues
        if (missing := missing_sections(issue))
    ]
    lines = [f"{r['id']} {r['title']}: lacks {', '.join(r['missing'])}" for r in results]
    data = {"total": sum(r["warnings"] for r in results), "issues": len(results)}
    code = int(bool(results) and not context.json)
    return said(lines or ["✓ No template warnings found"], data | {"results": results}, code)


@command(option("--label -l", list, "labels"), ignored("--details"))
def orphans(context: Context, labels: list[str]) -> Result:
    """List unfinished issues that a commit names in parentheses."""
    commits = context.tracker.named_in_subjects()
    found: list[Document] = [
        {"issue_id": issue.id, "title": issue.title, "status": issue.status}
        | {"latest_commit": commit["sha"][:7], "latest_commit_message": commit["subject"]}
        for issue in context.tracker.issues(labels=labels)
        if (commit := commits.get(issue.id))
    ]
    lines = ["{issue_id} {title}: named by {latest_commit}".format(**row) for row in found]
    return said(lines or ["✓ No orphaned issues found"], found)


@command(switch("--fix"))
def repair_deps(context: Context, fix: bool) -> Result:
    """List edges to issues that do not exist; with --fix, remove them."""

    tracker = context.tracker
    ends = dict.fromkeys((e["issue_id"], e["depends_on_id"]) for e in tracker.dangling_edges())
    edges = [{"issue_id": id, "depends_on_id": name} for id, name in ends]
    if fix:
        context.require_writable()
        tracker.atomically(lambda: [tracker.remove_dependency(*edge.values()) for edge in edges])
    ending = "; the edge was removed" if fix else ""
    line = "{issue_id} depends on {depends_on_id}, which does not exist" + ending
    data = {"orphans_found": len(edges), "orphans": edges, "fixed": len(edges) if fix else 0}
    return said([line.format(**edge) for edge in edges] or ["✓ No orphaned dependencies"], data)


def _validate(context: Context, fix: bool) -> dict[str, list[str]]:
    edges = repair_deps.run(context, fix).data["orphans"]
    titles: dict[str, list[str]] = {}
    for issue in context.tracker.issues(sort="id"):
        titles.setdefault(f"{issue.title}\n{issue.description}", []).append(issue.id)
    return {
        "Orphaned Dependencies": [] if fix else [" -> ".join(edge.values()) for edge in edges],
        "Duplicate Issues": [" = ".join(ids) for ids in titles.values() if len(ids) > 1],
        "Dependency Cycles": [" -> ".join(i.id for i in c) for c in context.tracker.cycles()],
    }


def _pollution(context: Context, fix: bool) -> dict[str, list[str]]:
    issues = context.tracker.issues(all=True)
    ids = [i.id for i in issues if re.fullmatch(_SCRATCH_TITLE, i.title) and not i.description]
    if fix and ids:
        context.require_writable()
        context.for_each(ids, lambda id: context.tracker.delete(id, "Left over from a test"))
        context.warn(f"deleted: {', '.join(ids)}; `git beads restore` undoes it")
    return {"Test Pollution": [] if fix else ids}


def _conventions(context: Context, fix: bool) -> dict[str, list[str]]:
    return {
        "Missing Sections": [row["id"] for row in lint.run(context, [], [], None).data["results"]],
        "Stale Issues": [issue.id for issue in context.tracker.stale(days=14)],
        "Orphaned Issues": [row["issue_id"] for row in orphans.run(context, []).data],
    }


_CHECKS: dict[str, Callable[[Context, bool], dict[str, list[str]]]] = {
    "validate": _validate,
    "pollution": _pollution,
    "conventions": _conventions,
}


@command(option("--check"), switch("--fix --clean"), ignored("--yes -y"))
def doctor(context: Context, check: str | None, fix: bool) -> Result:
    """Runs `git beads doctor`; or --check validate, pollution or conventions."""
    if check is None:
        if fix:
            context.require_writable()
        return context.ours("doctor", *["--fix"] * fix)
    if check not in _CHECKS:
        raise UsageError(
            f"there is no check called {check!r}", f"Use one of: {', '.join(_CHECKS)}."
        )
    found = _CHECKS[check](context, fix)
    checks = [
        {"name": name, "status": "warning" if ids else "ok", "message": ", ".join(ids) or "none"}
        for name, ids in found.items()
    ]
    data = {"path": context.tracker.root, "checks": checks, "overall_ok": not any(found.values())}
    return said(["{name}: {message}".format(**row) for row in checks], data)


COMMANDS: dict[str, Command | Group] = {
    "doctor": doctor,
    "lint": lint,
    "orphans": orphans,
    "repair-deps": repair_deps,
}
