"""`doctor`, `lint`, `duplicates` and the like: what looks wrong in the issues themselves."""

from __future__ import annotations

import re
from collections.abc import Callable

from gitbeads.bd import values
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
    statuses = None if status == "all" else status or "open"
    issues = list(map(tracker.get, ids)) or tracker.issues(
        all=True, status=statuses, issue_type=kinds or None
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
        for issue in context.tracker.issues(labels=labels or None)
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
    twins = (sorted(issue.id for issue in group) for group in context.tracker.duplicates())
    return {
        "Orphaned Dependencies": [] if fix else [" -> ".join(edge.values()) for edge in edges],
        "Duplicate Issues": [" = ".join(ids) for ids in twins],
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


@command(ignored("--check"))
def preflight(context: Context) -> Result:
    """Run doctor's checks validate and conventions. It runs none of the project's own tests."""
    found = [doctor.run(context, name, False).data for name in ("validate", "conventions")]
    checks = [check for data in found for check in data["checks"]]
    lines = ["{name}: {message}".format(**check) for check in checks]
    return said(lines, {"checks": checks, "passed": all(data["overall_ok"] for data in found)})


@command(switch("--auto-merge"), switch("--dry-run"))
def duplicates(context: Context, auto_merge: bool, dry_run: bool) -> Result:
    """List issues with the same texts. With --auto-merge, keep one of each group."""
    tracker = context.tracker
    # The one that most work waits for is kept; of equals, the oldest.
    found = [
        sorted(group, key=lambda issue: -issue.data.get("dependent_count", 0))
        for group in tracker.duplicates()
    ]

    if merging := auto_merge and not dry_run:
        context.require_writable()
        tracker.atomically(
            lambda: [
                tracker.close_all([i.uid for i in rest], duplicate_of=kept.uid)
                for kept, *rest in found
            ]
        )
    groups: list[Document] = [
        {"title": kept.title, "issues": [*map(values.plain, (kept, *rest))]}
        | {"suggested_target": kept.id, "suggested_sources": [other.id for other in rest]}
        for kept, *rest in found
    ]
    verb = "were merged into" if merging else "repeat"
    lines = [
        f"{', '.join(g['suggested_sources'])} {verb} {g['suggested_target']}: {g['title']}"
        for g in groups
    ]
    return said(
        lines or ["No duplicates found!"], {"duplicate_groups": len(groups), "groups": groups}
    )


@command(option("--limit -n", int))
def find_duplicates(context: Context, limit: int | None) -> Result:
    """List pairs of issues whose titles nearly agree."""
    pairs = [
        {"issue_a_id": a.id, "issue_a_title": a.title, "issue_b_id": b.id, "issue_b_title": b.title}
        for a, b in context.tracker.duplicates(alike=True)[: limit or None]
    ]
    line = "{issue_a_id} {issue_a_title} ~ {issue_b_id} {issue_b_title}"
    lines = [line.format(**pair) for pair in pairs] or ["No similar issues found."]
    return said(lines, {"pairs": pairs, "count": len(pairs), "method": "mechanical"})


COMMANDS: dict[str, Command | Group] = {
    "doctor": doctor,
    "preflight": preflight,
    "duplicates": duplicates,
    "find-duplicates": find_duplicates,
    "lint": lint,
    "orphans": orphans,
    "repair-deps": repair_deps,
}
