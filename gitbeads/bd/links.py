"""`dep` and `label`."""

from __future__ import annotations

from gitbeads.bd import values
from gitbeads.bd.context import ID, IDS, Context, change, ignored, option, said, switch
from gitbeads.bd.showing import live, neighbours
from gitbeads.cli.spec import Argument, Command, Group, Result, command
from gitbeads.errors import UsageError
from gitbeads.model.types import Document

_OTHER = Argument("other", "OTHER-ID")
_TYPE = option("--type -t", name="kind")
_LABEL = Argument("label")
_RELATED = "relates-to"


@change(
    ID,
    Argument("other", "BLOCKER", required=False),
    _TYPE,
    option("--blocked-by --depends-on"),
    ignored("--no-cycle-check"),
)
def add(
    context: Context, id: str, other: str | None, kind: str | None, blocked_by: str | None = None
) -> Result:
    """Make ID depend on BLOCKER."""
    if bool(other) == bool(blocked_by):
        raise UsageError("one blocker is needed", "Write it like `bd dep add ID BLOCKER`.")
    edge = context.tracker.add_dependency(id, other or blocked_by or "", kind or "blocks")
    text = "✓ Added dependency: {issue_id} depends on {depends_on_id} ({type})".format(**edge)
    return said([text], {"status": "added"} | edge)


@change(ID, option("--blocks -b"), ignored("--no-cycle-check"))
def blocks(context: Context, id: str, blocks: str | None) -> Result:
    """Make ID block the issue that --blocks names."""
    if not blocks:
        raise UsageError(
            f"`bd dep {id}` needs --blocks ID, or is not a command", "See `bd dep --help`."
        )
    added = add.run(context, blocks, id, None)
    ends = {"blocker_id": added.data["depends_on_id"], "blocked_id": added.data["issue_id"]}
    return Result({"status": "added", "type": "blocks"} | ends, added.text)


@change(ID, _OTHER)
def remove(context: Context, id: str, other: str) -> Result:
    """Remove the edges from ID to another issue."""
    edge = context.tracker.remove_dependency(id, other)[0]
    text = "✓ Removed dependency: {issue_id} no longer depends on {depends_on_id}".format(**edge)
    return said([text], {"status": "removed"} | edge)


def _upwards(direction: str | None) -> bool:
    if direction not in (None, "down", "up"):
        raise UsageError(f"--direction {direction} is not supported", "Use down, then up.")
    return direction == "up"


@command(IDS, option("--direction"), _TYPE)
def list_edges(context: Context, ids: list[str], direction: str | None, kind: str | None) -> Result:
    """List what issues depend on; with --direction up, what depends on them."""
    issues, up = [live(context, id) for id in ids], _upwards(direction)
    found = [other for issue in issues for other in neighbours(context, issue, incoming=up)]
    found = [other for other in found if kind in (None, other["dependency_type"])]
    line = "{id} [P{priority}] {title} ({status}) via {dependency_type}"
    lines = [line.format_map(other) for other in found] or ["No dependencies."]
    if len(ids) > 1 and not up:  # bd then gives the edges themselves
        keys = ("issue_id", "depends_on_id", "type", "created_at", "created_by")
        edges = (e for issue in issues for e in issue.dependencies if kind in (None, e["type"]))
        found = [{key: edge.get(key) for key in keys if key in edge} for edge in edges]
    return said(lines, found)


@command(
    ID,
    option("--max-depth -d", int),
    switch("--reverse"),
    option("--direction"),
    ignored("--show-all-paths"),
)
def tree(
    context: Context, id: str, max_depth: int | None, reverse: bool, direction: str | None
) -> Result:
    """Show what an issue waits for, all the way down."""
    flags = ["--reverse"] if reverse or _upwards(direction) else []
    flags += [] if max_depth is None else [f"--max-depth={max_depth}"]
    result = context.ours("dep", "tree", *flags, "--", id)
    return Result([values.plain(node) for node in result.data], result.text)


@command()
def cycles(context: Context) -> Result:
    """List issues that wait for each other."""
    result = context.ours("dep", "cycles")
    return Result([list(map(values.plain, cycle)) for cycle in result.data], result.text)


@change(ID, _OTHER)
def relate(context: Context, id: str, other: str) -> Result:
    """Link two issues both ways, without blocking."""
    tracker = context.tracker
    edge, _ = tracker.atomically(
        lambda: [tracker.add_dependency(*ends, _RELATED) for ends in ((id, other), (other, id))]
    )
    data = {"id1": edge["issue_id"], "id2": edge["depends_on_id"], "related": True}
    return said(["✓ Linked {id1} ↔ {id2}".format(**data)], data)


@change(ID, _OTHER)
def unrelate(context: Context, id: str, other: str) -> Result:
    """Undo `dep relate`."""
    tracker = context.tracker
    [edge, *_], _ = tracker.atomically(
        lambda: [tracker.remove_dependency(*ends, _RELATED) for ends in ((id, other), (other, id))]
    )
    data = {"id1": edge["issue_id"], "id2": edge["depends_on_id"], "unrelated": True}
    return said(["✓ Unlinked {id1} ↔ {id2}".format(**data)], data)


def _labelled(context: Context, ids: list[str], label: str, status: str) -> Result:
    given: Document = {"add_labels" if status == "added" else "remove_labels": [label]}
    issues = context.for_each(ids, lambda id: context.tracker.update(id, **given))
    where = "to" if status == "added" else "from"
    return said(
        [f"✓ {status.capitalize()} label '{label}' {where} {issue.id}" for issue in issues],
        [{"status": status, "issue_id": issue.id, "label": label} for issue in issues],
    )


@change(IDS, _LABEL)
def add_label(context: Context, ids: list[str], label: str) -> Result:
    """Put a label on issues."""
    return _labelled(context, ids, label, "added")


@change(IDS, _LABEL)
def remove_label(context: Context, ids: list[str], label: str) -> Result:
    """Take a label off issues."""
    return _labelled(context, ids, label, "removed")


@change(ID, _LABEL)
def tag(context: Context, id: str, label: str) -> Result:
    """Put a label on an issue."""
    issue = context.tracker.update(id, add_labels=label)
    return said([f"✓ Added label '{label}' to {issue.id}"], values.plain(issue))


@command(ID)
def list_labels(context: Context, id: str) -> Result:
    """List an issue's labels."""
    labels = live(context, id).labels
    return said(labels or ["No labels."], labels)


@command()
def all_labels(context: Context) -> Result:
    """List every label, with how many issues have it."""

    labels = [{"label": name, "count": count} for name, count in context.tracker.labels().items()]
    return said(["{label} ({count})".format(**row) for row in labels] or ["No labels."], labels)


COMMANDS: dict[str, Command | Group] = {
    "dep": Group(
        "",
        {
            "-": blocks,
            "add": add,
            "remove": remove,
            "rm": remove,
            "list": list_edges,
            "tree": tree,
            "cycles": cycles,
            "relate": relate,
            "unrelate": unrelate,
        },
        "-",
    ),
    "link": add,
    "label": Group(
        "", {"add": add_label, "remove": remove_label, "list": list_labels, "list-all": all_labels}
    ),
    "tag": tag,
}
