"""`create`."""

from __future__ import annotations

import re

from gitbeads.bd import fields, values
from gitbeads.bd.context import Context, change, ignored, option, said, switch
from gitbeads.cli.spec import Argument, Command, Group, Result
from gitbeads.errors import InvalidInput, UsageError
from gitbeads.model.schema import WAITS_FOR, Issue
from gitbeads.model.types import Document, Value

_LABELS = option("--labels -l --label", list)


@change(
    Argument("words", "TITLE", required=False),
    *fields.FIELDS,
    _LABELS,
    option("--id"),
    option("--deps", list),
    option("--waits-for"),
    switch("--no-inherit-labels"),
    switch("--validate"),
    switch("--silent"),
    switch("--dry-run"),
    ignored("--force"),
)
def create(
    context: Context,
    words: str | None,
    deps: list[str],
    waits_for: str | None,
    no_inherit_labels: bool,
    validate: bool,
    silent: bool,
    dry_run: bool,
    **flags: Value,
) -> Result:
    """Make an issue."""
    given = fields.arguments(context, flags)
    title = given.pop("title", words)
    if title is None or words not in (None, title):
        raise UsageError("create takes one title", 'Write it like `bd create "Fix the login"`.')
    if appended := given.pop("append_notes", None):
        given["notes"] = "\n".join(filter(None, (given.get("notes"), appended)))
    edges, blocked = _edges([*deps, *([f"{WAITS_FOR}:{waits_for}"] if waits_for else [])])
    tracker = context.tracker
    settings = tracker.bd_settings()
    if settings.get("create.require-description") == "true" and not given.get("description"):
        raise UsageError("description is required by create.require-description", "Add -d TEXT.")

    def work() -> Issue:
        inherits = given.get("parent") and not no_inherit_labels
        labels = [
            *given.get("labels", ()),
            *(tracker.get(given["parent"]).labels if inherits else ()),
        ]
        arguments: Document = given | {"labels": labels}
        if (parent := given.get("parent")) and "id" not in given:
            name = tracker.next_child_id(parent)
            levels = len(re.findall(r"\.\d+", name.rpartition("-")[2]))
            arguments |= {"id": name} if levels <= _most_levels(settings) else {}
        issue = tracker.create(title, deps=edges, **arguments)
        for other in blocked:
            tracker.add_dependency(other, issue.id)
        _validate(context, issue, "error" if validate else settings.get("validation.on-create"))
        return issue

    if dry_run:
        with tracker.rehearsal():
            issue = work()
        return said([f"[DRY RUN] Would create issue: {issue.title}"], values.plain(issue))
    issue = tracker.atomically(work)
    lines = [f"✓ Created issue: {values.named(issue)}"]
    lines += [f"  Priority: P{issue.priority}", f"  Status: {issue.status}"]
    return said([issue.id] if silent else lines, values.plain(issue))


def _edges(specs: list[str]) -> tuple[list[tuple[str, str]], list[str]]:
    """The new issue's own edges; and those that it blocks, which is what `blocks:ID` means."""
    edges, blocked = [], []
    for spec in specs:
        kind, colon, target = map(str.strip, spec.partition(":"))
        if not colon or kind == "external":
            edges.append(("blocks", spec))
        elif kind == "blocks":
            blocked.append(target)
        else:
            edges.append((kind, target))
    return edges, blocked


def _most_levels(settings: dict[str, str]) -> int:
    """Below these, a child gets an id like any other."""
    text = settings.get("hierarchy.max-depth", "")
    return int(text) if text.isdecimal() and len(text) < 4 else 3


def _validate(context: Context, issue: Issue, strictness: str | None) -> None:
    if strictness not in ("warn", "error"):
        return
    from gitbeads.bd.checks import missing_sections

    if missing := missing_sections(issue):
        message = f"the description of a {issue.issue_type} lacks: {', '.join(missing)}"
        if strictness == "error":
            raise InvalidInput(message, "Add them. Nothing was created.")
        context.warn(message)


@change(
    Argument("words", "TITLE", many=True),
    option("--priority -p"),
    option("--type -t", name="issue_type"),
    _LABELS,
)
def quick(context: Context, words: list[str], **flags: Value) -> Result:
    """Make an issue, and print only its id."""
    issue = context.tracker.create(" ".join(words), **fields.arguments(context, flags))
    return said([issue.id], values.plain(issue))


COMMANDS: dict[str, Command | Group] = {"create": create, "new": create, "q": quick}
