"""Closing work that will not be done, because it is not planned or another issue stands for it."""

from __future__ import annotations

from gitbeads.engine import order
from gitbeads.engine.transaction import Transaction
from gitbeads.errors import DependencyCycle, InvalidInput
from gitbeads.index import documents, graph, queries
from gitbeads.index.queries import Selection
from gitbeads.issues import write
from gitbeads.issues.edit import Edit
from gitbeads.model import dropping, origins, schema
from gitbeads.model.schema import ORDERING_EDGES, PARENT, Issue
from gitbeads.model.text import count, one_line, some
from gitbeads.model.types import Uid

_VERDICTS = {"duplicates": dropping.DUPLICATE, "supersedes": dropping.SUPERSEDED}


def not_planned(transaction: Transaction, ids: list[str], why: str | None) -> list[Issue]:
    issues = []
    for id in ids:
        _pass_on_blockers(edit := Edit.of(transaction, id))
        issues.append(_drop(edit, dropping.NOT_PLANNED, why))
    # Only now, since what waited may have been dropped with it.
    for issue in issues:
        _warn_of_the_rest(Edit(transaction, issue.uid), issue)
    return issues


def _warn_of_the_rest(edit: Edit, issue: Issue) -> None:
    waiting = [other.id for other, kind in _dependents(edit) if kind != PARENT]
    freed = Selection(edit.db).one_of("id", issue.unblocked or [""]).unfinished().rows("id")
    waiting += [other.id for other in documents.load(edit.db, freed)]
    if waiting := [*dict.fromkeys(waiting)]:
        edit.warn(
            f"{some(waiting)} waited for {edit.name}, which will not be done, and no longer "
            "will. Close or block what cannot do without it"
        )
    if children := [other.id for other, kind in _dependents(edit) if kind == PARENT]:
        edit.warn(
            f"{edit.name} still has {count(len(children), 'open child', 'open children')}: "
            f"{some(children)}. Close them too, if they are not planned"
        )


def give_way(edit: Edit, kind: str, typed: str, why: str | None) -> Issue:
    """Close it in favour of another, which takes over its children and what waited for it."""
    kept = Edit.of(edit.transaction, typed)
    if kept.uid == edit.uid or kept.is_request:
        raise InvalidInput(f"{kept.name} cannot stand for {edit.name}", "Name another issue.")
    if kept.status == "closed" and (verdict := dropping.verdict(kept.close_reason)):
        raise InvalidInput(
            f"{kept.name} was itself closed without being done ({verdict})",
            f"Name the issue that has the work, reopen {kept.name}, or use --not-planned.",
        )
    if edit.transaction.stays_here(kept.uid) and not edit.transaction.stays_here(edit.uid):
        raise InvalidInput(
            f"{kept.name} is ephemeral, so no other clone would have the work of {edit.name}",
            f"Close {kept.name} as the duplicate instead.",
        )
    _pass_on_blockers(edit)
    moved = _hand_over(edit, kept)
    edit.add_edge(kind, kept.uid)
    issue = _drop(edit, f"{_VERDICTS[kind]} {kept.name}", why)
    if moved:
        state = ", which is closed" if kept.status == "closed" else ""
        edit.warn(f"moved from {edit.name} to {kept.name}{state}: {some(moved)}")
    if kept.status != "closed":
        if freed := [name for name in issue.unblocked if name not in (kept.name, *moved)]:
            edit.warn(f"{some(freed)} no longer waits, although {kept.name} is not done")
        if issue.parent not in ("", kept.name, _load(kept).parent):
            edit.warn(f"{edit.name} was part of {issue.parent}, and {kept.name} is not")
    return issue


def _drop(edit: Edit, verdict: str, why: str | None) -> Issue:
    asked = [one for one in edit.requests() if one["open"]]
    edit.close(reason := dropping.reason_for(verdict, why), move="drop")
    for one in asked:
        edit.warn(f"the {one['kind']} {one['id']} ends with it: {one_line(one['text'], 80)!r}")
    return write.with_unblocked(edit, edit.save(f"Close {edit.name}: {reason}"))


def _pass_on_blockers(edit: Edit) -> None:
    """Its dependents and children go on waiting for what it did, so a plan keeps its order."""
    edit.transaction.index.settle()
    ending = queries.row_of(edit.db, edit.uid) or 0
    for dependent, _ in _dependents(edit) if edit.status != "closed" else ():
        other = Edit(edit.transaction, dependent.uid)
        order.close_gaps(edit.db, queries.row_of(edit.db, other.uid) or 0, other.draft, ending)
        other.save(f"Link {other.name} to the blockers of {edit.name}")


def _is_planned(edit: Edit, kind: str, target: Uid) -> bool:
    return origins.is_plans_edge(edit.draft.get(schema.edge_key(kind, target)))


def _link(edit: Edit, kind: str, target: Uid, *, is_planned: bool) -> None:
    """An edge in place of a plan's is the plan's too, and so goes when its order changes."""
    had = edit.draft.get(key := schema.edge_key(kind, target))
    edit.add_edge(kind, target)
    if is_planned and not had and (edge := edit.draft.get(key)):
        edit.draft.set(key, edge | {"created_by": origins.PLAN})


def _hand_over(edit: Edit, kept: Edit) -> list[str]:
    moved = []
    for dependent, kind in _dependents(edit):
        other = Edit(edit.transaction, dependent.uid)
        is_planned = _is_planned(other, kind, edit.uid)
        other.remove_edges(edit.uid, kind)
        if other.uid != kept.uid:
            _link(other, kind, kept.uid, is_planned=is_planned)
            moved.append(other.name)
        elif kind == PARENT and (above := _load(edit).parent):
            other.add_edge(PARENT, above, may_be_missing=True)
        try:
            other.save(f"Link {other.name} to {kept.name}, in place of {edit.name}")
        except DependencyCycle as error:
            raise DependencyCycle(
                f"{other.name} cannot be moved to {kept.name}, as {error.message}", error.hint
            ) from None
    return [*dict.fromkeys(moved)]


def _dependents(edit: Edit) -> list[tuple[Issue, str]]:
    """The unfinished work that waits for it or is under it, each with the type of its edge."""
    links = graph.links(edit.db, queries.row_of(edit.db, edit.uid) or 0)
    found = [(n, kind) for kind, to_it, n, _ in links if n and to_it and kind in ORDERING_EDGES]
    rows = Selection(edit.db).among([n for n, _ in found]).unfinished().work().rows("id")
    issues = dict(zip(rows, documents.load(edit.db, rows), strict=True))
    return [(issues[n], kind) for n, kind in found if n in issues]


def _load(edit: Edit) -> Issue:
    return documents.load(edit.db, [queries.row_of(edit.db, edit.uid) or 0])[0]
