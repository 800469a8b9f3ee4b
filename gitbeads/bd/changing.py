"""`update`, its shorthands, and comments."""

from __future__ import annotations

import json
from collections.abc import Iterable

from gitbeads.bd import fields, values
from gitbeads.bd.context import ID, IDS, Context, change, ignored, option, said, switch, text_from
from gitbeads.bd.showing import live
from gitbeads.cli import render
from gitbeads.cli.spec import Argument, Command, Group, Result, command
from gitbeads.errors import LostRace, UsageError
from gitbeads.model import bd_dates, times
from gitbeads.model.schema import Issue
from gitbeads.model.types import Document, Value

_TEXT = (
    Argument("words", "TEXT", many=True, required=False),
    option("--file -f"),
    switch("--stdin"),
)


def _require_free(context: Context, issue: Issue) -> None:
    """To bd, an issue that is assigned to somebody else is taken too."""
    ran_out = issue.claim and (times.instant(issue.claim["until"]) or 0) <= times.now()
    if issue.assignee not in ("", context.tracker.actor) and not ran_out:
        raise LostRace(
            f"issue already claimed by {issue.assignee}",
            f"Take other work, or take it over with `git beads claim {issue.id} --force`.",
        )


def claim_first(context: Context, offered: Iterable[Issue]) -> list[Issue]:
    """The first of these that can be claimed, if any can."""
    for issue in offered:
        # What `claim --next` would pass over is not handed out here either.
        if not context.tracker.next(
            ids=[issue.id], issue_type=issue.issue_type, labels=issue.labels or None
        ):
            continue
        try:
            _require_free(context, live(context, issue.uid))
            return [context.tracker.claim(issue.uid, local=context.sandbox)]
        except LostRace:
            continue
    return []


@change(
    IDS,
    *fields.FIELDS,
    option("--add-label --label", list, "add_labels"),
    option("--remove-label", list, "remove_labels"),
    option("--set-labels", tuple),
    option("--set-metadata", tuple),
    option("--unset-metadata", tuple),
    switch("--persistent"),
    option("--if-status"),
    switch("--claim", "claiming"),
    ignored("--allow-empty-description"),
    ignored("--session", str),
)
def update(context: Context, ids: list[str], claiming: bool, **flags: Value) -> Result:
    """Change issues."""
    given = fields.arguments(context, flags)
    if not given and not claiming:
        raise UsageError("there is nothing to change", "`bd update --help` lists the flags.")
    if given.pop("persistent", False):
        given["ephemeral"] = None
    members = dict.fromkeys(given.pop("unset_metadata", ()))
    members |= dict(map(_member, given.pop("set_metadata", ())))
    given["metadata"] = given.get("metadata", {}) | members
    labels = given.pop("set_labels", None)

    def apply(id: str) -> Issue:
        issue, more = live(context, id), dict[str, Value]()
        if labels is not None:
            wanted = {label.strip() for text in labels for label in text.split(",")} - {""}
            more["add_labels"] = [*wanted, *given.get("add_labels", ())]
            more["remove_labels"] = [*set(issue.labels) - wanted, *given.get("remove_labels", ())]
        if given.get("defer_until") == "" and issue.status == "deferred":
            more["status"] = given.get("status", "open")
        return context.tracker.update(issue.uid, **given | more)

    if claiming:

        def check() -> None:
            for id in ids:
                _require_free(context, live(context, id))
                apply(id)

        context.tracker.claim_all(ids, local=context.sandbox, check=check)
    return values.changed(context.for_each(ids, apply))


def _member(pair: str) -> tuple[str, Value]:
    key, equals, text = pair.partition("=")
    if not (key and equals):
        raise UsageError(f"--set-metadata {pair!r} has no value", "Write it like team=web.")
    try:
        value = json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return key, text
    return key, value if isinstance(value, int | float) else text


@change(IDS, option("--reason -r"), switch("--force -f"))
def unclaim(context: Context, ids: list[str], reason: str | None, force: bool) -> Result:
    """Give claims up, so that the issues are open and unassigned."""
    for issue in [live(context, id) for id in ids] if not force else ():
        _require_free(context, issue)
    # To bd a claim is its actor's, whichever session made it.
    given: Document = {"local": context.sandbox, "reason": reason}
    released = [
        context.tracker.release(id, force=force or bool(live(context, id).claim), **given)
        for id in ids
    ]
    return values.changed(released, "Unclaimed")


@change(Argument("ids", "ID", many=True, required=False))
def heartbeat(context: Context, ids: list[str]) -> Result:
    """Renew this session's leases. It fails if an issue that is named is not yours."""
    tracker = context.tracker
    issues = [live(context, id) for id in ids]
    for issue in issues:
        _require_free(context, issue)
        if issue.status != "in_progress":
            raise LostRace(f"{issue.id} is not claimed", f"Run `bd update {issue.id} --claim`.")
    issues = [
        tracker.claim(issue.uid, local=context.sandbox, force=True)
        if issue.claim and issue.claim["session"] != tracker.session
        else issue
        for issue in issues
    ]
    tracker.heartbeat()
    return values.changed(issues, "Heartbeat for") if issues else said("✓ Heartbeat", [])


@change(ID, ignored("--title --description --design --notes --acceptance"))
def edit(context: Context, id: str) -> Result:
    """Runs `git beads edit`."""
    return context.ours("edit", "--", id)


@change(ID, Argument("name"))
def assign(context: Context, id: str, name: str) -> Result:
    """Set the assignee."""
    return values.changed([context.tracker.update(id, assignee=name)], one=True)


@change(ID, Argument("level", "N"))
def priority(context: Context, id: str, level: str) -> Result:
    """Set the priority."""
    return values.changed([context.tracker.update(id, priority=level)], one=True)


@change(ID, Argument("new", "NEW-ID"))
def rename(context: Context, id: str, new: str) -> Result:
    """Give an issue another id. Edges follow."""
    return values.changed([context.tracker.update(id, new_id=new)], "Renamed to", one=True)


@change(ID, *_TEXT)
def note(context: Context, id: str, words: list[str], file: str | None, stdin: bool) -> Result:
    """Add to the notes."""
    issue = context.tracker.update(id, append_notes=text_from(context, words, file, stdin))
    return values.changed([issue], "Note added to", one=True)


@change(IDS, option("--until"))
def defer(context: Context, ids: list[str], until: str | None) -> Result:
    """Put issues on ice."""
    given: Document = {"status": "deferred"} | (
        {"defer_until": bd_dates.when(until)} if until else {}
    )
    return values.changed(
        context.for_each(ids, lambda id: context.tracker.update(id, **given)), "Deferred"
    )


@change(IDS)
def undefer(context: Context, ids: list[str]) -> Result:
    """Make deferred issues open again."""

    def thaw(id: str) -> Issue:
        status = live(context, id).status
        status = "open" if status == "deferred" else status
        given: Document = {} if status != "open" else {"status": status}
        return context.tracker.update(id, defer_until=None, **given)

    return values.changed(context.for_each(ids, thaw), "Undeferred")


@change(ID, *_TEXT, option("--author -a"))
def comment(
    context: Context, id: str, words: list[str], file: str | None, stdin: bool, author: str | None
) -> Result:
    """Add a comment."""
    context.options["actor"] = author or context.options["actor"]
    added = context.tracker.comment(id, text_from(context, words, file, stdin))
    return said([f"✓ Comment added to {added['issue_id']}"], added)


@command(ID, ignored("--local-time"))
def comments(context: Context, id: str) -> Result:
    """List an issue's comments."""
    found = values.comments(live(context, id))
    return Result(found, lambda style: render.entries(style, found) if found else ["No comments."])


COMMANDS: dict[str, Command | Group] = {
    "update": update,
    "edit": edit,
    "assign": assign,
    "priority": priority,
    "rename": rename,
    "note": note,
    "defer": defer,
    "undefer": undefer,
    "comment": comment,
    "comments": Group("", {"-": comments, "list": comments, "add": comment}, "-"),
    "unclaim": unclaim,
    "heartbeat": heartbeat,
}
