"""Making and ending requests. They go to main from any branch, since they are for others."""

from __future__ import annotations

from gitbeads.engine.transaction import Transaction
from gitbeads.errors import NotFound
from gitbeads.index import documents, queries, requests
from gitbeads.issues.edit import Edit
from gitbeads.model import ids, limits
from gitbeads.model.schema import ABOUT, REQUEST_TYPES
from gitbeads.model.shapes import Request
from gitbeads.model.text import one_line
from gitbeads.model.types import Document, Uid


def shared(transaction: Transaction, typed: str) -> Edit:
    return share(Edit.of(transaction, typed))


def share(edit: Edit) -> Edit:
    """Have every branch see this edit, and other clones too unless its issue is ephemeral."""
    edit.to_main = True
    edit.transaction.is_awaited |= not edit.transaction.stays_here(edit.uid)
    return edit


def subject(transaction: Transaction, typed: str) -> Edit:
    """The issue that was named, or that the named request is about."""
    edit = shared(transaction, typed)
    if not edit.is_request:
        return edit
    if about := requests.subject(edit.db, edit.uid):
        return shared(transaction, about)
    raise NotFound(
        f"the issue that {edit.name} is about is not on this branch",
        "If it was made on an isolated one, name that with --branch.",
    )


def keyed(kind: str, about: Edit, key: str | None) -> Uid | None:
    if key is None:
        return None
    limits.check_text("the key", key)
    return ids.derive_uid(kind, about.uid, key)


def make(
    transaction: Transaction,
    kind: str,
    about: Edit | None,
    text: str,
    details: Document,
    *,
    to: str | None = None,
    blocking: bool = True,
    fields: Document | None = None,
    keyed: Uid | None = None,
) -> Edit:
    """A saved request; or the one that was made under that key. The caller saves `about`."""
    limits.check_text(f"the {kind}", text)
    if keyed and (earlier := Edit.made_before(transaction, keyed)):
        return earlier
    if about and kind != "review" and not details.get("closes"):
        about.move("ask")
    edit = Edit.new(transaction, None, keyed)
    # A plan's gates stay with the plan, on its branch.
    edit.to_main = about.to_main if about else True
    title = one_line(text.strip(), 200)
    edit.set_fields(
        {"title": title, "issue_type": REQUEST_TYPES[kind], "assignee": to} | (fields or {})
    )
    edit.set_fields({"description": text} if title != text else {})
    if about and transaction.stays_here(about.uid):
        edit.set_fields({"ephemeral": True})
        if to:
            edit.warn(f"{about.name} is ephemeral, so {to} will see this only in this clone")
    if transaction.is_isolated:  # its issue may be seen only there
        details = {"branch": transaction.context.branch} | details
    edit.set_metadata({"request": details})
    if about:
        edit.add_edge(ABOUT, about.uid)
    edit.save(f"New {kind} {edit.name}: {title}")
    if about and blocking:
        about.add_edge("blocks", edit.uid)
    return edit


def finish(transaction: Transaction, request: Request, outcome: str, **details: object) -> None:
    edit = shared(transaction, request["uid"])
    edit.leave_to_person(f"settle the {request['kind']} {edit.name}")
    ended = request["details"] | details | {"ended_by": edit.draft.actor}
    if details.get("approved"):  # it loses to a rejection that this clone has not seen
        edit.draft.set_weakly("metadata/request", ended)
        edit.set_closed(outcome, after=0)
    else:
        edit.set_metadata({"request": ended})
        edit.set_closed(outcome)
    edit.save(f"Close {request['kind']} {edit.name}: {outcome}")


def current(edit: Edit) -> Request:
    """The request that an edit has saved."""
    found = requests.of(documents.load(edit.db, [queries.row_of(edit.db, edit.uid) or 0])[0])
    assert found
    return found


def as_asked_by(edit: Edit, actor: str) -> Request:
    """For a request that is filed only as it is settled."""
    edit.draft.set("created_by", actor)
    edit.save("")
    return current(edit)


def pending(edit: Edit, kind: str) -> list[Request]:
    """The open requests of a kind that an issue is, or that are about it."""
    n = queries.row_of(edit.db, edit.uid) or 0
    found = [requests.of(documents.load(edit.db, [n])[0]), *edit.requests()]
    return [one for one in found if one and one["open"] and one["kind"] == kind]
