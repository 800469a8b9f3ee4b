"""`show`, `stats` and `epic`."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.bd import values
from gitbeads.bd.context import ID, Context, change, ignored, option, said, switch
from gitbeads.cli import render
from gitbeads.cli.spec import Argument, Command, Group, Result, command
from gitbeads.cli.style import Style
from gitbeads.errors import NotFound, UsageError
from gitbeads.model.schema import PARENT, Issue
from gitbeads.model.types import Document, Value

_STATS = {
    "total_issues": "Total Issues",
    "open_issues": "Open",
    "in_progress_issues": "In Progress",
    "blocked_issues": "Blocked",
    "deferred_issues": "Deferred",
    "closed_issues": "Closed",
    "ready_issues": "Ready to Work",
    "pinned_issues": "Pinned",
    "epics_eligible_for_closure": "Epics Ready to Close",
    "average_lead_time_hours": "Avg Lead Time (hours)",
}


def live(context: Context, id: str) -> Issue:
    """To bd, a deleted issue is gone."""
    issue = context.tracker.get(id)
    if issue.status == "tombstone":
        raise NotFound(f"{issue.id} is deleted", f"`git beads restore {issue.id}` brings it back.")
    return issue


def neighbours(context: Context, issue: Issue, *, incoming: bool) -> list[Document]:
    """The whole issue at the far end of each edge, with the edge's type."""
    edges = issue.dependents if incoming else issue.dependencies
    ids = [edge["id"] for edge in edges]
    others = {other.id: other for other in context.tracker.issues(all=True, ids=ids)} if ids else {}
    return [
        values.plain(others[edge["id"]]) | {"dependency_type": edge["type"]}
        for edge in sorted(edges, key=lambda edge: (edge["id"], edge["type"]))
        if edge["id"] in others
    ]


def _details(context: Context, issue: Issue) -> Document:
    lists: Document = {
        "dependencies": neighbours(context, issue, incoming=False),
        "dependents": neighbours(context, issue, incoming=True),
        "comments": values.comments(issue),
        "attempts": issue.attempts,
    }
    data = values.plain(issue) | {name: members for name, members in lists.items() if members}
    children = [other for other in lists["dependents"] if other["dependency_type"] == PARENT]
    if issue.issue_type == "epic" and children:
        closed = sum(child["status"] == "closed" for child in children)
        data |= {"epic_total_children": len(children), "epic_closed_children": closed}
        data["epic_closeable"] = closed == len(children)
    return data


@command(
    Argument("ids", "ID", many=True, required=False),
    option("--id", tuple, "more"),
    switch("--short"),
    ignored("--long --local-time --include-comments --include-dependents"),
)
def show(context: Context, ids: list[str], more: list[str], short: bool) -> Result:
    """Show issues with their edges and comments."""
    if not ids and not more:
        raise UsageError("`bd show` needs ID", "Write it like `bd show ID...`.")
    issues = [live(context, id) for id in (*ids, *more)]

    def text(style: Style) -> Iterator[str]:
        for position, issue in enumerate(issues):
            yield from [""] if position and not short else []
            yield from [render.line(style, issue)] if short else render.details(style, issue, True)

    return Result([_details(context, issue) for issue in issues] if context.json else None, text)


@command(switch("--assigned"), ignored("--all --no-activity"))
def stats(context: Context, assigned: bool) -> Result:
    """Count the issues in each state."""
    filters: Value = {"assignee": context.tracker.actor} if assigned else {}
    summary = context.tracker.stats(days=1, **filters)["summary"]
    counts: Document = dict(summary)
    lines = [f"  {label + ':':<24}{counts[key]}" for key, label in _STATS.items()]
    return said(["Summary:", *lines], {"summary": summary})


def _epics(context: Context) -> list[Document]:
    return [
        {"epic": values.plain(epic.issue), "total_children": epic.children}
        | {"closed_children": epic.closed, "eligible_for_close": epic.children == epic.closed}
        for epic in context.tracker.epics()
    ]


@command(switch("--eligible-only"))
def epic_status(context: Context, eligible_only: bool) -> Result:
    """Show how far each open epic has come."""
    epics = [epic for epic in _epics(context) if epic["eligible_for_close"] or not eligible_only]
    line = "{epic[id]} {epic[title]}: {closed_children}/{total_children} children closed"
    return said([line.format(**epic) for epic in epics] or ["No open epics found."], epics)


@change(switch("--dry-run"))
def close_eligible(context: Context, dry_run: bool) -> Result:
    """Close the epics whose children are all closed."""
    if dry_run:
        return epic_status.run(context, True)

    def work() -> list[str]:
        ids = [epic["epic"]["id"] for epic in _epics(context) if epic["eligible_for_close"]]
        return [context.tracker.close(id, "All children completed").id for id in ids]

    ids = context.tracker.atomically(work)
    lines = [f"✓ Closed {id}" for id in ids] or ["No epics eligible for closure."]
    return said(lines, {"closed": ids, "count": len(ids)} if ids else [])


@command(ID, option("--limit", int))
def history(context: Context, id: str, limit: int | None) -> Result:
    """Runs `git beads log`."""
    return context.ours("log", *([] if limit is None else [f"--limit={limit}"]), "--", id)


@command(Argument("id", required=False), switch("--dot"), ignored("--all --compact --box"))
def graph(context: Context, id: str | None, dot: bool) -> Result:
    """Runs `git beads graph`."""
    return context.ours("graph", *(["--format=dot"] if dot else []), *(["--", id] if id else []))


@command()
def graph_check(context: Context) -> Result:
    """Fail if issues wait for each other."""
    cycles = [[issue.id for issue in cycle] for cycle in context.tracker.cycles()]
    lines = ["Cycle: " + " -> ".join([*cycle, cycle[0]]) for cycle in cycles]
    data = {"clean": not cycles, "cycles": cycles, "summary": {"cycle_count": len(cycles)}}
    return said(lines or ["✓ No dependency cycles"], data, int(bool(cycles)))


COMMANDS: dict[str, Command | Group] = {
    "show": show,
    "view": show,
    "status": stats,
    "stats": stats,
    "epic": Group("", {"status": epic_status, "close-eligible": close_eligible}),
    "history": history,
    "graph": Group("", {"-": graph, "check": graph_check}, "-"),
}
