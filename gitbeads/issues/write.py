"""Making, changing and closing issues, inside a transaction."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, cast

from gitbeads.engine import run_agents
from gitbeads.engine.transaction import Transaction
from gitbeads.errors import InvalidInput, LostRace
from gitbeads.index import documents, names, queries
from gitbeads.index.queries import Selection
from gitbeads.issues import edges
from gitbeads.issues.edit import Edit, new_entry
from gitbeads.issues.naming import identify
from gitbeads.issues.read import explain
from gitbeads.model import dropping, ids, limits, schema, times
from gitbeads.model.fields import listed
from gitbeads.model.schema import Issue
from gitbeads.model.text import count, some
from gitbeads.model.types import Document, Uid, Value
from gitbeads.model.view import Edge, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.model.shapes import Attempt, Comment, Dependency


class Relations(NamedTuple):
    """What `create` and `update` both add to an issue, beside its fields."""

    parent: str | None
    blocked_by: str | Sequence[str]
    deps: Sequence[tuple[str, str]]
    labels: str | Sequence[str]
    metadata: Mapping[str, Value] | None

    def add_to(self, edit: Edit) -> None:
        if self.parent is not None:
            edit.set_parent(self.parent)
        blockers = (("blocks", blocker) for blocker in listed(self.blocked_by))
        for kind, target in [*blockers, *self.deps]:
            edit.add_edge(kind, target, may_be_missing=True)
        for label in listed(self.labels):
            edit.set_label(label, True)
        held, given = edit.draft.get("metadata/request"), self.metadata or {}
        if edit.is_request and given.get("request", held) != held:
            raise InvalidInput(f"that would change what {edit.name} asks for", "Use another key.")
        edit.set_metadata(given)


def create(
    transaction: Transaction,
    id: str | None,
    fields: Document,
    relations: Relations,
    key: str | None = None,
) -> Issue:
    keyed = None if key is None else uid_for_key(key)
    if keyed and (earlier := Edit.made_before(transaction, keyed)):
        return earlier.saved("")
    edit = Edit.new(transaction, id, keyed)
    closes = _set_fields_but_closing(edit, fields)
    relations.add_to(edit)
    if closes:
        edit.close(None)
    transaction.created.append(issue := edit.saved(f"Create {edit.name}: {fields['title']}"))
    return issue


def uid_for_key(key: str) -> Uid:
    limits.check_text("the key", key)
    return ids.derive_uid("key", key)


def update(
    edit: Edit,
    fields: Document,
    relations: Relations,
    *,
    new_id: str | None,
    remove_labels: str | Sequence[str],
    append_notes: str | None,
    if_status: str | None,
    ticks: Mapping[str, bool],
) -> Issue:
    if if_status is not None and edit.status != schema.status_name(if_status):
        raise LostRace(
            f"{edit.name} is {edit.status}, not {if_status}; nothing was changed",
            f"Somebody changed it first. See `git beads show {edit.name}`.",
        )
    if new_id is not None:
        edit.rename(new_id)
    closes = _set_fields_but_closing(edit, fields)
    if append_notes is not None:
        edit.append_note(append_notes)
    for which, ticked in ticks.items():
        edit.tick(which, ticked)
    for label in listed(remove_labels):
        edit.set_label(label, False)
    relations.add_to(edit)
    if closes:
        edit.close(None)
    was_here = edit.transaction.stays_here(edit.uid)
    issue = edit.saved(f"Update {edit.name}: {edit.changes()}")
    if edit.transaction.stays_here(edit.uid) != was_here:
        _take_requests_along(edit)
    return issue


def _take_requests_along(edit: Edit) -> None:
    """Questions, reviews and gates stay in the clone for as long as their issue does."""
    for request in edit.requests():
        other = Edit(edit.transaction, Uid(request["uid"]))
        other.to_main = True
        other.set_fields({"ephemeral": edit.draft.get("ephemeral") or None})
        other.save(f"Update {other.name}: ephemeral")


def _set_fields_but_closing(edit: Edit, fields: Document) -> bool:
    """Whether they close it. That comes last, as the other changes bear on the proof it needs."""
    closes = schema.status_name(str(fields.get("status"))) == "closed"
    edit.set_fields({key: value for key, value in fields.items() if key != "status" or not closes})
    return closes


def rebased(edit: Edit, fields: Document, based_on: Mapping[str, str]) -> Document:
    """New texts, with the changes that others made to the old ones in the meantime."""
    if unknown := based_on.keys() - schema.FIELDS.keys():
        raise InvalidInput(f"based_on has no field called {min(unknown)!r}", "Check its spelling.")
    merged = {}
    for name in sorted(fields.keys() & based_on.keys()):
        from gitbeads.git import text_merge

        now = text_of(edit.draft.record, name)
        merged[name] = text_merge.merged(based_on[name], fields[name] or "", now)
        if merged[name] is None:
            raise LostRace(
                f"somebody changed the same lines of the {name} of {edit.name} in the meantime; "
                "nothing was changed",
                f"See theirs with `git beads show {edit.name}`.",
            )
    return fields | merged


def close(edit: Edit, reason: str | None, *, no_code: bool = False) -> Issue:
    warn_of_loose_ends(edit, "closed")
    edit.close(reason, no_code=no_code)
    summary = f"Close {edit.name}: {reason or edit.draft.get('title')}"
    issue = with_unblocked(edit, edit.save(summary))
    if (verdict := dropping.verdict(reason)) and issue.unblocked:
        edit.warn(
            f"by its reason ({verdict}), {edit.name} was not done, and yet {some(issue.unblocked)} "
            "no longer waits for it"
        )
    return issue


def warn_of_loose_ends(edit: Edit, how: str) -> None:
    edit.transaction.index.settle()
    n = queries.row_of(edit.db, edit.uid) or 0
    explain(edit.db, n, shell := Issue(edit.uid, {"status": "open"}), times.now())
    asked = {f"blocked by {one['id']}": one for one in edit.requests()}
    own = {why for why, one in asked.items() if one["details"].get("closes")}
    kinds = {why: f" (its {one['kind']})" for why, one in asked.items()}
    reasons = shell.data.get("blocked_reasons", ())
    if waits := [why + kinds.get(why, "") for why in reasons if why not in own]:
        edit.warn(f"{edit.name} was not ready when it was {how}: {'; '.join(waits)}")
    if "]" in (criteria := text_of(edit.draft.record, "acceptance_criteria")):
        from gitbeads.model import boxes

        if left := [box.text for box in boxes.find(criteria) if not box.is_ticked]:
            edit.warn(
                f"{edit.name} has {count(len(left), 'box', 'boxes')} not ticked: {some(left)}"
            )
    if children := Selection(edit.db).under(n, deep=False).unfinished().count():
        edit.warn(f"{edit.name} still has {count(children, 'open child', 'open children')}")


def with_unblocked(edit: Edit, n: int) -> Issue:
    """The issue, naming the work that has become ready since the index was last settled."""
    freed = edit.transaction.index.settle()
    ready = Selection(edit.db).among(freed).ready(times.now()).rows() if freed else []
    issue, *unblocked = documents.load(edit.db, [n, *ready])
    issue.data["unblocked"] = [other.id for other in unblocked]
    return issue


def reopen(edit: Edit, reason: str | None) -> Issue:
    edit.reopen(reason)
    return edit.saved(f"Reopen {edit.name}: {reason or edit.draft.get('title')}")


def delete(edit: Edit, reason: str | None) -> Issue:
    edit.move("delete")
    edit.set_state("deleted", {"at": edit.now, "by": edit.draft.actor, "reason": reason})
    return edit.saved(f"Delete {edit.name}: {reason or edit.draft.get('title')}")


def restore(edit: Edit) -> Issue:
    if edit.move("restore"):
        edit.restore()
    return edit.saved(f"Restore {edit.name}: {edit.draft.get('title')}")


def comment(transaction: Transaction, typed: str, text: str) -> "Comment":
    return cast("Comment", _add_entry(transaction, typed, "comment", text, {}))


def attempt(transaction: Transaction, typed: str, text: str, failed: bool) -> "Attempt":
    return cast("Attempt", _add_entry(transaction, typed, "attempt", text, {"failed": failed}))


def _add_entry(
    transaction: Transaction, typed: str, group: str, text: str, more: Document
) -> Document:
    _, uid, name, now = _adding_to(transaction, typed)
    key, entry = new_entry(group, text, transaction.context.actor, now, more)
    summary = f"{group.title()} on {name}{' failed' if more.get('failed') else ''}: {text}"
    transaction.add(uid, {f"{group}/{key}": entry}, summary)
    return {"id": key, "issue_id": name} | entry


def link(
    transaction: Transaction, typed: str, other: str, kind: str, allow_missing: bool
) -> "Dependency":
    n, uid, name, now = _adding_to(transaction, typed)
    target = edges.find(transaction, uid, name, kind, other, allow_missing)
    if not edges.keys(transaction.db, uid, target):
        if run_agents.is_acting(transaction.context):
            Edit(transaction, uid).refuse_to_enlist([target.key])
        detail = target.detail(now, transaction.context.actor)
        transaction.add(uid, {target.key: detail}, f"Link {name} to {target.name} ({target.kind})")
        rest = {key: detail[key] for key in sorted(detail) if key != "id"}
        transaction.index.add_edge(n, Edge(target.kind, target.uid, target.name, rest))
        edges.refuse_cycle(transaction.db, n, target)
    return target.dependency(name)


def _adding_to(transaction: Transaction, typed: str) -> tuple[int, Uid, str, str]:
    """An issue's row, uid and id, and the time to show. Its record is not read."""
    transaction.index.link()
    uid, name, _ = identify(transaction, typed, n := names.resolve_live(transaction.db, typed))
    return n, uid, name, times.format_utc(transaction.time_to_add(uid))


def remove_entries(edit: Edit, entries: Sequence[str]) -> Issue:
    for entry in dict.fromkeys(entries):
        edit.remove_entry(entry)
    return edit.saved(f"Remove {count(len(entries), 'entry', 'entries')} from {edit.name}")


def unlink(edit: Edit, target: str, kind: str | None) -> "list[Dependency]":
    removed = edit.remove_edges(target, kind)
    edit.save(f"Unlink {edit.name} from {removed[0]['depends_on_id']}")
    return removed
