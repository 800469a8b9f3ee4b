"""`human` and `gate`: our questions and gates, and the label that bd's users ask with."""

from __future__ import annotations

from gitbeads.bd import values
from gitbeads.bd.context import ID, IDS, Context, change, ignored, option, said, switch
from gitbeads.bd.showing import live
from gitbeads.cli.spec import Command, Group, Result, command
from gitbeads.errors import InvalidInput, UsageError
from gitbeads.model import bd_gates, times
from gitbeads.model.schema import Issue
from gitbeads.model.types import Document

#: The kinds of item in the inbox that only a person can settle.
_ASKED = ("question", "review", "gate")


@change(IDS)
def flag_for_human(context: Context, ids: list[str]) -> Result:
    """Ask for a person's decision: adds the label `human`."""
    issues = context.for_each(ids, lambda id: context.tracker.update(id, add_labels="human"))
    return values.changed(issues)


@command(option("--status -s", list))
def human_list(context: Context, status: list[str]) -> Result:
    """List what waits for a person: issues with that label, questions, reviews and gates."""
    tracker = context.tracker
    found = {i.id: values.listed(i) for i in tracker.issues(labels="human", status=status or None)}
    items = [item for item in tracker.inbox() if item["kind"] in _ASKED]
    items = items if not status or "open" in status else []
    filed = tracker.issues(ids=[item["id"] for item in items]) if items else []
    found |= {issue.id: values.listed(issue) for issue in filed}
    for item in items:  # a question in a checkpoint is no issue until it is answered
        found.setdefault(item["id"], {"id": item["id"], "title": item["text"], "status": "open"})
    lines = ["{id} {title}".format(**one) for one in found.values()]
    return said(lines or ["No issues wait for a person."], [*found.values()])


@command()
def human_stats(context: Context) -> Result:
    """Count what waits for a person, and the labelled issues that were settled."""
    closed = context.tracker.issues(labels="human", status="closed")
    dismissed = sum(issue.close_reason.startswith("Dismissed") for issue in closed)
    counts = {"pending": len(human_list.run(context, []).data)}
    counts |= {"responded": len(closed) - dismissed, "dismissed": dismissed}
    counts = {"total": sum(counts.values())} | counts
    return said([f"{name.capitalize()}: {number}" for name, number in counts.items()], counts)


def _settle(context: Context, id: str, text: str, reason: str, *, agrees: bool) -> Result:
    tracker = context.tracker
    waiting = [item for item in tracker.inbox() if item["kind"] in _ASKED]
    name = id if any(item["id"] == id for item in waiting) else live(context, id).id
    item = next((item for item in waiting if item["id"] == name != item["issue_id"]), None)

    def work() -> Issue:
        if item is None:
            if agrees:
                tracker.comment(name, f"Response: {text}")
            return tracker.close(name, reason)
        if item["kind"] == "question":
            return tracker.get(tracker.answer(name, text)["id"])
        if item["kind"] == "review" or not agrees:
            raise InvalidInput(
                f"{name} is a {item['kind']}, which needs a plain yes or no",
                f"Run `git beads {item['command']}`, or see `git beads inbox`.",
            )
        return tracker.get(tracker.open_gate(name, text)[0]["id"])

    return values.changed([tracker.atomically(work)], "Closed", one=True)


@change(ID, option("--response -r"))
def respond(context: Context, id: str, response: str | None) -> Result:
    """Answer a question, open a gate, or comment on a labelled issue and close it."""
    if not response:
        raise UsageError("the response is missing", "Give it with --response.")
    return _settle(context, id, response, "Responded", agrees=True)


@change(ID, option("--reason"))
def dismiss(context: Context, id: str, reason: str | None) -> Result:
    """Close without an answer."""
    text = f"Dismissed: {reason}" if reason else "Dismissed"
    return _settle(context, id, text, text, agrees=False)


def _details(issue: Issue) -> Document | None:
    """None for a gate that was imported from bd, which is only a blocker."""
    metadata = issue.data.get("metadata")
    details = metadata.get("request") if isinstance(metadata, dict) else None
    return details if isinstance(details, dict) else None


def _gate(issue: Issue) -> Document:
    if (details := _details(issue)) is None:
        return {"await_type": "human"} | values.listed(issue)
    named = {"await_id": details["name"]} if "name" in details else {}
    return values.listed(issue) | {"await_type": bd_gates.kind_of(details)} | named


def _live_gate(context: Context, id: str) -> Issue:
    if (issue := live(context, id)).issue_type != "gate":
        raise InvalidInput(f"{issue.id} is not a gate issue", "See `bd gate list`.")
    return issue


_LINE = "{id} {await_type} ({status}): {title}"


@command(switch("--all -a"), option("--limit -n", int))
def list_gates(context: Context, all: bool, limit: int | None) -> Result:
    """List the gates that are shut."""
    found = [*map(_gate, context.tracker.issues(all=all, issue_type="gate", limit=limit))]
    return said([_LINE.format(**gate) for gate in found] or ["No gates found."], found)


@command(ID)
def show_gate(context: Context, id: str) -> Result:
    """Show one gate."""
    gate = _gate(_live_gate(context, id))
    return said([_LINE.format(**gate)], gate)


@change(
    option("--blocks"),
    option("--type -t", name="kind"),
    option("--await-id"),
    option("--timeout"),
    option("--reason -r"),
)
def create_gate(
    context: Context,
    blocks: str | None,
    kind: str | None,
    await_id: str | None,
    timeout: str | None,
    reason: str | None,
) -> Result:
    """Hold an issue up for a person, a time or a job."""
    if not blocks:
        raise UsageError("a gate needs --blocks ID", "Name the issue that is to wait.")
    tracker, awaited = context.tracker, bd_gates.arguments(kind or "human", await_id, timeout)

    def work() -> Issue:
        id = tracker.add_gate(blocks, **awaited)["id"]
        return tracker.update(id, description=reason) if reason else tracker.get(id)

    gate = _gate(tracker.atomically(work))
    if "ci" in awaited:
        context.warn(f"GitHub is not polled; have the job run `bd gate resolve {gate['id']}`")
    return said([f"✓ Created gate {_LINE.format(**gate)}"], gate)


@change(ID, option("--reason -r"))
def resolve(context: Context, id: str, reason: str | None) -> Result:
    """Open a gate by hand."""
    tracker, gate = context.tracker, _live_gate(context, id)
    if _details(gate) is None or gate.status == "closed":
        tracker.close(gate.uid, reason)
    else:
        tracker.open_gate(gate.uid, reason)
    return said([f"✓ Gate resolved: {gate.id}"], _gate(tracker.get(gate.uid)))


@command(switch("--dry-run"), ignored("--type -t --limit -l", str))
def check(context: Context, dry_run: bool) -> Result:
    """Count the gates. Those for a time or a merge open at any command, so at this one too."""
    tracker, began = context.tracker, times.format_utc(times.now())
    shut = tracker.issues(issue_type="gate")
    opened = tracker.issues(all=True, issue_type="gate", where=f"closed>={began}")
    lines = [f"✓ {gate.id}: resolved - {gate.close_reason}" for gate in opened]
    data = {"checked": len(shut) + len(opened), "resolved": len(opened), "escalated": 0}
    lines.append("Checked {checked} gates: {resolved} resolved".format(**data))
    return said(lines, data | {"errors": 0, "dry_run": dry_run})


COMMANDS: dict[str, Command | Group] = {
    "human": Group(
        "",
        {
            "-": flag_for_human,
            "list": human_list,
            "stats": human_stats,
            "respond": respond,
            "dismiss": dismiss,
        },
        "-",
    ),
    "gate": Group(
        "",
        {
            "list": list_gates,
            "show": show_gate,
            "create": create_gate,
            "resolve": resolve,
            "check": check,
        },
    ),
}
