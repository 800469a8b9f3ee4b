"""`close`, `reopen` and `delete`."""

from __future__ import annotations

from gitbeads.bd import values
from gitbeads.bd.context import ID, IDS, Context, change, option, said, switch
from gitbeads.bd.showing import live
from gitbeads.cli.spec import Argument, Command, Group, Result
from gitbeads.errors import InvalidInput, NotFound, UsageError
from gitbeads.model.schema import BLOCKERS, INACTIVE, PARENT, WAITS_FOR, Issue
from gitbeads.model.types import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads import Dependency

_FORCE = switch("--force -f")
_CLOSE = (
    IDS,
    option("--reason -r --resolution --message -m --comment"),
    option("--reason-file"),
    _FORCE,
    switch("--suggest-next"),
    switch("--claim-next"),
    option("--session"),
)


@change(*_CLOSE)
def close(
    context: Context,
    ids: list[str],
    reason: str | None,
    reason_file: str | None,
    force: bool,
    suggest_next: bool,
    claim_next: bool,
    session: str | None,
) -> Result:
    """Close issues. One that is blocked or pinned, or an unfinished epic, needs --force."""
    context.options["session"] = session
    tracker = context.tracker
    if reason_file:
        if reason:
            raise UsageError("--reason and --reason-file both give the reason", "Use one.")
        reason = context.read_text(reason_file).strip()
    if not reason and len(ids) > 1 and _is_prose(context, ids[-1]):
        *ids, reason = ids

    def work() -> list[Issue]:
        issues = [live(context, id) for id in ids]
        for issue in () if force else issues:
            if objection := _objection(issue, {other.id for other in issues}):
                raise InvalidInput(
                    f"cannot close {issue.id}: {objection}",
                    "Use --force to close it anyway. Nothing was closed.",
                )
        return [tracker.close(i.uid, reason or i.close_reason or "Closed") for i in issues]

    issues = tracker.atomically(work)
    data: Value = [values.plain(issue) for issue in issues]
    closed = (issue for issue in issues if issue.status == "closed")
    lines = [f"✓ Closed {values.named(issue)}: {issue.close_reason}" for issue in closed]
    freed = [tracker.get(id) for issue in issues for id in issue.unblocked] if suggest_next else []
    if freed := [issue for issue in freed if issue.status != "closed"]:
        lines += ["Newly unblocked:", *(f"  • {values.named(i)} (P{i.priority})" for i in freed)]
        data = {"closed": data, "unblocked": [values.plain(issue) for issue in freed]}
    if claim_next:
        from gitbeads.bd.changing import claim_first

        for issue in claim_first(context, tracker.ready(limit=100)):
            lines.append(f"✓ Auto-claimed next ready issue: {values.named(issue)}")
            data = (data if freed else {"closed": data}) | {"claimed": values.plain(issue)}
    return said(lines, data)


@change(*_CLOSE)
def done(context: Context, ids: list[str], reason: str | None, **flags: Value) -> Result:
    """`close`, with the last of several arguments as the reason."""
    if not (reason or flags["reason_file"]) and len(ids) > 1:
        *ids, reason = ids
    return close.run(context, ids, reason, **flags)


def _is_prose(context: Context, word: str) -> bool:
    """bd's README writes `bd close ID "Fixed"`. A mistyped id must not pass for a reason."""
    try:
        context.tracker.get(word)
    except NotFound:
        return " " in word or (word.istitle() and word.isalpha())
    return False


def _objection(issue: Issue, closing: set[str]) -> str:
    def unfinished(edges: list[Dependency], kinds: tuple[str, ...]) -> list[str]:
        live = (
            e for e in edges if e["type"] in kinds and e.get("status", "closed") not in INACTIVE
        )
        return [edge["id"] for edge in live if edge["id"] not in closing]

    if issue.status == "closed":
        return ""
    if issue.pinned or issue.status == "pinned":
        return "it is pinned"
    if issue.issue_type == "epic" and (children := unfinished(issue.dependents, (PARENT,))):
        return f"{len(children)} open child issue(s)"
    waited = unfinished(issue.dependencies, (*BLOCKERS, WAITS_FOR))
    blockers = [id for id in waited if id in issue.blocked_by]
    return f"blocked by open issues [{' '.join(blockers)}]" if blockers else ""


@change(IDS, option("--reason -r"))
def reopen(context: Context, ids: list[str], reason: str | None) -> Result:
    """Open issues again."""
    issues = context.for_each(ids, lambda id: context.tracker.reopen(id, reason))
    return said([f"↻ Reopened {issue.id}" for issue in issues], list(map(values.plain, issues)))


@change(
    Argument("ids", "ID", many=True, required=False),
    _FORCE,
    option("--from-file"),
    switch("--cascade"),
    switch("--dry-run"),
    option("--reason"),
)
def delete(
    context: Context,
    ids: list[str],
    force: bool,
    from_file: str | None,
    cascade: bool,
    dry_run: bool,
    reason: str | None,
) -> Result:
    """Delete issues. Without --force, only say which."""
    listed = map(str.strip, context.read_text(from_file).splitlines() if from_file else ())
    ids = [*ids, *(line for line in listed if line and not line.startswith("#"))]
    if not ids:
        raise UsageError("`bd delete` needs ID", "Write it like `bd delete ID... --force`.")
    doomed = {issue.id: issue for issue in (live(context, id) for id in ids)}
    for id in list(doomed) if cascade else ():
        doomed |= {i.id: i for i in context.tracker.dependency_tree(id, reverse=True)}
    if dry_run or not force:
        lines = [f"Would delete {values.named(issue)}" for issue in doomed.values()]
        lines = ["DELETE PREVIEW", *lines, "To proceed, add --force."]
        return said(lines, {"would_delete": list(doomed)})
    context.for_each(list(doomed), lambda id: context.tracker.delete(id, reason))
    deleted = list(doomed) if len(doomed) > 1 else next(iter(doomed))
    data = {"deleted": deleted, "deleted_count": len(doomed)}
    data |= {"dependencies_removed": 0, "references_updated": 0}
    return said([f"✓ Deleted {id}" for id in doomed], data)


def _give_way(context: Context, id: str, other: str | None, how: str) -> tuple[str, str]:
    if not other:
        raise UsageError("the other issue is missing", "Name it with --of or --with.")
    way: dict[str, Value] = {how: other}
    return context.tracker.close(id, **way).id, context.tracker.get(other).id


@change(ID, option("--of", name="other"))
def duplicate(context: Context, id: str, other: str | None) -> Result:
    """Close an issue as a duplicate of another."""
    old, new = _give_way(context, id, other, "duplicate_of")
    data = {"duplicate": old, "canonical": new, "status": "closed"}
    return said([f"✓ Marked {old} as duplicate of {new} (closed)"], data)


@change(ID, option("--with", name="other"))
def supersede(context: Context, id: str, other: str | None) -> Result:
    """Close an issue that another has replaced."""
    old, new = _give_way(context, id, other, "superseded_by")
    data = {"superseded": old, "replacement": new, "status": "closed"}
    return said([f"✓ Marked {old} as superseded by {new} (closed)"], data)


COMMANDS: dict[str, Command | Group] = {
    "close": close,
    "done": done,
    "reopen": reopen,
    "delete": delete,
    "duplicate": duplicate,
    "supersede": supersede,
}
