"""`list`, `ready` and the other commands that select issues."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable

from gitbeads.bd import filters, values
from gitbeads.bd.context import ID, Context, ignored, option, said, switch
from gitbeads.cli.spec import Argument, Command, Group, Result, command
from gitbeads.errors import InvalidInput, UsageError
from gitbeads.model import limits
from gitbeads.model.schema import Issue, Issues
from gitbeads.model.types import Document, Value

_CANDIDATES: Document = {"limit": 100}
_LIMIT = option("--limit -n", int)
_ORDER = (option("--sort"), switch("--reverse -r"), _LIMIT)
_LOOKS = ignored("--long --pretty --plain --tree --flat --no-pager")


def _order(context: Context, given: Document) -> Document:
    order = {"sort": given.get("sort") or "priority", "reverse": bool(given.get("reverse"))}
    return order | context.page(given.get("limit"))


@command(
    *filters.ALL,
    *_ORDER,
    switch("--all"),
    switch("--ready"),
    ignored("--skip-labels"),
    *(switch(f"--include-{what}") for what in ("templates", "gates", "infra")),
    _LOOKS,
)
def list_issues(context: Context, **given: Value) -> Result:
    """List unfinished issues."""
    if given["all"] and given["limit"] is None:
        given["limit"] = 0
    order = _order(context, given)
    if given["ready"]:
        return values.listing(
            context.tracker.ready(**order, **filters.arguments(given)), "No issues found."
        )
    terms = []
    if not (given["all"] or given["--pinned"]):
        terms += [] if given["status"] else [filters.UNFINISHED]
        if not {"all", "pinned", "hooked"} & set(given["status"]):
            terms.append(f"NOT {filters.PINNED}")
    terms += [] if given["include_templates"] else ["template=false"]
    hidden = [] if given["include_gates"] else ["gate"]
    hidden += [] if given["include_infra"] else values.INFRASTRUCTURE
    terms += [] if given["issue_type"] else filters.not_of_type(hidden)
    if shown := [kind for kind in ("gate", "message") if kind not in hidden]:
        terms.append(filters.any_type(shown, "type!=gate"))
    issues = context.tracker.issues(all=True, **order, **filters.arguments(given, *terms))
    return values.listing(issues, "No issues found.")


@command(ID, _LOOKS)
def children(context: Context, id: str) -> Result:
    """List an issue's children, closed ones too."""
    issues = context.tracker.issues(all=True, parent=id)
    return values.listing(issues, "No issues found.")


@command(
    *filters.COMMON,
    option("--sort -s"),
    _LIMIT,
    switch("--include-deferred"),
    switch("--explain"),
    option("--mol"),
    switch("--claim"),
    _LOOKS,
)
def ready(context: Context, **given: Value) -> Result:
    """List open work that nothing blocks."""

    wanted: Document = _order(context, given) | filters.arguments(given)
    wanted["deferred"] = given["include_deferred"]
    if given["mol"] and not given["claim"]:  # a wisp's steps are ready only within it
        plan = context.tracker.plan_of(given["mol"])
        work = {id for wave in plan.waves for id in wave}
        steps = [i for i in plan.issues if i.id in work and values.step_status(i) == "ready"]
        return values.listing(Issues(steps), "No ready work.")
    wanted |= {"parent": given["mol"]} if given["mol"] else {}
    if given["claim"]:
        from gitbeads.bd.changing import claim_first

        context.require_writable()
        offered = context.tracker.ready(**(wanted | _CANDIDATES))
        return values.listing(Issues(claim_first(context, offered)), "No ready work to claim.")
    issues = context.tracker.ready(**wanted)
    return (
        _explained(context, issues)
        if given["explain"]
        else values.listing(issues, "No ready work.")
    )


def _explained(context: Context, issues: Issues) -> Result:
    tracker = context.tracker
    free, held, lines = [], [], ["Ready:"]
    for issue in issues:
        done = [e["depends_on_id"] for e in issue.dependencies if e["type"].endswith("blocks")]
        reason = f"{len(done)} blocker(s) resolved" if done else "no blocking dependencies"
        free.append(values.plain(issue) | {"reason": reason, "resolved_blockers": done})
        lines.append(f"  {issue.id} [P{issue.priority}] {issue.title}: {reason}")
    lines.append("Blocked:")
    for issue in tracker.blocked():
        blockers = [
            {key: tracker.get(id).fields[key] for key in ("id", "title", "status", "priority")}
            for id in issue.blocked_by
        ]
        held.append(values.plain(issue) | {"blocked_by": blockers})
        reason = "; ".join(issue.data.get("blocked_reasons", ()))
        lines.append(f"  {issue.id} [P{issue.priority}] {issue.title}: {reason}")
    cycles = [[issue.id for issue in cycle] for cycle in tracker.cycles()]
    lines += ["Cycle: " + " -> ".join([*cycle, cycle[0]]) for cycle in cycles]
    summary = {"total_ready": len(free), "total_blocked": len(held), "cycle_count": len(cycles)}
    return said(lines, {"ready": free, "blocked": held, "cycles": cycles, "summary": summary})


@command(option("--parent"))
def blocked(context: Context, parent: str | None) -> Result:
    """List issues that are held up, and by what."""
    issues = context.tracker.blocked(parent=parent or None)
    for issue in issues:
        issue.data.setdefault("blocked_by", [])
        issue.data.setdefault("blocked_by_count", 0)
    return values.listing(issues, "No blocked issues.")


@command(
    Argument("words", "TEXT", many=True, required=False),
    option("--query"),
    *filters.ALL,
    *_ORDER,
    _LOOKS,
)
def search(context: Context, words: list[str], query: str | None, **given: Value) -> Result:
    """Search the text of unfinished issues, or with --status of others."""
    text = " ".join(words) or query
    if not text:
        raise InvalidInput("there is nothing to search for", "Give one or more words.")

    wanted = filters.arguments(given, *([] if given["status"] else [filters.UNFINISHED]))
    issues = context.tracker.search(text, exact=True, **_order(context, given), **wanted)
    return values.listing(issues, "No issues found.")


@command(Argument("words", "QUERY", many=True), switch("--all -a"), *_ORDER, _LOOKS)
def query(context: Context, words: list[str], all: bool, **given: Value) -> Result:
    """List the issues that fit a query, as `git beads list --where` does."""
    where = re.sub(r"""(?<==)\s*(""|'')""", "none", " ".join(words))  # as bd reads that
    issues = context.tracker.issues(all=all, where=where, **_order(context, given))
    return values.listing(issues, "No issues found.")


_GROUPS: dict[str, Callable[[Issue], list[str]]] = {
    "status": lambda issue: [issue.status],
    "priority": lambda issue: [f"P{issue.priority}"],
    "type": lambda issue: [issue.issue_type],
    "assignee": lambda issue: [issue.assignee or "(unassigned)"],
    "label": lambda issue: issue.labels or ["(no labels)"],
}


@command(*filters.ALL, *(switch(f"--by-{name}") for name in _GROUPS))
def count(context: Context, **given: Value) -> Result:
    """Count issues, closed ones too."""
    groupings = [group for name, group in _GROUPS.items() if given[f"by_{name}"]]
    if not groupings:
        total = context.tracker.issues(
            all=True, limit=1, count=True, **filters.arguments(given)
        ).total
        return said(str(total), {"count": total})
    if len(groupings) > 1:
        raise UsageError("only one --by flag can be given", "Choose one.")
    issues = context.tracker.issues(all=True, **filters.arguments(given))
    groups = sorted(Counter(name for issue in issues for name in groupings[0](issue)).items())
    return said(
        [f"Total: {len(issues)}", *(f"{name}: {number}" for name, number in groups)],
        {"total": len(issues), "groups": [{"group": name, "count": n} for name, n in groups]},
    )


@command(option("--days -d", int), option("--status -s", list), _LIMIT)
def stale(context: Context, days: int | None, status: list[str], limit: int | None) -> Result:
    """List unfinished issues that nobody has touched."""
    days = limits.QUIET_DAYS if days is None else days
    issues = context.tracker.stale(days=days, status=status or None, **context.page(limit))
    return values.listing(issues, "No stale issues found.")


COMMANDS: dict[str, Command | Group] = {
    "list": list_issues,
    "ready": ready,
    "blocked": blocked,
    "search": search,
    "query": query,
    "count": count,
    "stale": stale,
    "children": children,
}
