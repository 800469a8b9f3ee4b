"""Claims: a compare-and-swap on the remote's ref, or on ours where there is no remote to ask."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, cast

from gitbeads import errors
from gitbeads.claims.request import Request
from gitbeads.engine import leases, processes, remotes
from gitbeads.engine.transaction import Transaction
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import (
    BeadsError,
    InvalidInput,
    LostRace,
    NothingToClaim,
)
from gitbeads.git.objects import Objects
from gitbeads.index import documents, queries
from gitbeads.issues.edit import Edit
from gitbeads.issues.read import explain, get, select
from gitbeads.model import attention, ids, limits, times
from gitbeads.model.claims import Claim, claims, holder
from gitbeads.model.schema import Issue
from gitbeads.model.types import Document
from gitbeads.planning import foundations
from gitbeads.sessions import activity
from gitbeads.sessions.news import own_changes
from gitbeads.store.layout import EPHEMERAL, ISSUES, MAIN

if TYPE_CHECKING:
    from gitbeads.model.arguments import Filters

DEFAULT_LEASE = "30m"


def claim(
    space: Workspace, typed: Sequence[str], lease: str | None, *, local: bool, force: bool = False
) -> list[Issue]:
    """Claim all of these issues, or none."""
    return _claim(space, _request(space, lease, force, list(typed), {}), local) if typed else []


def claim_next(space: Workspace, filters: Filters, lease: str | None, *, local: bool) -> Issue:
    """Claim the best ready work. It is chosen anew after each lost race, so a loser moves on."""
    space.read(lambda db: select(db, filters))  # a bad filter is ours to report, not the queue's
    return _claim(space, _request(space, lease, False, [], dict(filters)), local)[0]


def _request(
    space: Workspace, lease: str | None, force: bool, typed: list[str], filters: Document
) -> Request:
    if not (length := times.duration(lease or DEFAULT_LEASE)):
        raise InvalidInput("a lease of no time holds nothing", f"Write it like {DEFAULT_LEASE}.")
    space.require_writable()
    space.require_data()
    key, recent = ids.entry_key(times.now()), activity.recent_work(space)
    return Request(
        key, space.actor, space.session, space.branch, length, force, typed, filters, recent
    )


def _claim(space: Workspace, request: Request, local: bool) -> list[Issue]:
    if not space.named_session:  # the worktree's session passes from one agent to the next
        space.process = processes.driver()
    outcome = None
    if not (local or space.transaction):
        space.prepare()
        if remotes.recorded(space) and not _names_ephemeral(space, request):
            from gitbeads.claims.confirming import on_remote

            outcome = on_remote(space, request, _grant)
    if outcome is None:
        outcome = space.write(lambda transaction: _grant(transaction, request, False))
    elif "error" in outcome:
        raise getattr(errors, outcome["error"], BeadsError)(outcome["message"], outcome["hint"])
    else:
        from gitbeads.engine import background

        until = times.now() + request.lease
        leases.schedule(space, (until - request.lease // 2, until))
        steps = [(one["uid"], f"Claim {one['data']['id']}") for one in outcome["granted"]]
        activity.record(space, steps, space.tips().get(MAIN))
        own_changes.note_claims(space, [uid for uid, _ in steps])
        with suppress(OSError):  # it has just fetched
            background.put_off_refresh(space)
    return [_claimed(space, granted) for granted in outcome["granted"]]


def _names_ephemeral(space: Workspace, request: Request) -> bool:
    """No remote can decide a claim on an issue that it never has."""
    return EPHEMERAL in space.tips() and space.write(
        lambda transaction: any(
            transaction.stays_here(Edit.of(transaction, id).uid) for id in request.ids
        )
    )


def _claimed(space: Workspace, granted: Document) -> Issue:
    issue = Issue(granted["uid"], granted["data"])
    issue.data["confirmed"] = bool(issue.claim and issue.claim["confirmed"])
    if granted["was_begun"] and not space.transaction:
        from gitbeads.sessions import checkpoints

        with Objects(space.repo) as objects:
            if left := checkpoints.last_on(space, objects, issue.uid, granted["earlier"]):
                issue.data["last_checkpoint"] = left
    if reasons := issue.data.get("blocked_reasons"):
        space.notify(f"{issue.id} is not ready: {'; '.join(reasons)}")
    return issue


def _grant(transaction: Transaction, request: Request, confirmed: bool) -> Document:
    edits = (Edit.of(transaction, id) for id in request.ids)
    chosen = edits if request.ids else [_best(transaction, request)]
    return {"granted": [_grant_one(edit, request, confirmed) for edit in chosen]}


def _grant_one(edit: Edit, request: Request, confirmed: bool) -> Document:
    earlier = [c.session for c in claims(edit.draft.record) if c.session != request.session]
    was_begun = bool(edit.draft.get("started_at"))
    was_assigned = edit.draft.get("assignee") == request.actor
    _take(edit, request, confirmed or edit.transaction.stays_here(edit.uid))
    n = edit.save(f"Claim {edit.name}: {edit.draft.get('title')}")
    edit.transaction.index.settle()
    [issue] = documents.load(edit.db, [n])
    explain(edit.db, n, issue, times.now())
    if request.filters.get("unattended"):  # which gets a checkout of its own
        issue.data["was_assigned"] = was_assigned
    elif why := foundations.lacking(edit.transaction.context, edit.db, even_merged=True).get(n):
        issue.data.setdefault("blocked_reasons", []).append(why)
    return {"uid": issue.uid, "data": issue.data, "earlier": earlier, "was_begun": was_begun}


def _best(transaction: Transaction, request: Request) -> Edit:
    from gitbeads.planning import ranking

    space, db = transaction.context, transaction.db
    # A push may have got through although its answer did not.
    for uid in queries.claimed_by(db, request.session):
        if f"claim/{request.key}" in transaction.record(ISSUES, uid):
            return Edit(transaction, uid)
    transaction.index.settle()
    offered = ranking.offered(space, db, cast("Filters", request.filters))
    for best in ranking.rank(db, offered, 1, request.recent):
        return Edit(transaction, queries.identity(db, best.row)[0])
    hint = "`git beads blocked` and `git beads inbox` say what is waiting, and why."
    if excuse := foundations.excuse(space, db):
        hint = f"{excuse}. Get that, and try again."
    raise NothingToClaim("there is no ready work to claim", hint)


def _take(edit: Edit, request: Request, confirmed: bool) -> None:
    draft, now, length = edit.draft, times.now(), request.lease
    edit.to_main = True
    held = holder(draft.record)
    mine = held is not None and held.session == request.session
    owner = draft.get("assignee")
    is_anothers = not held and edit.state == "working" and owner not in (None, request.actor)
    if is_anothers and not request.force:
        raise LostRace(
            f"{owner} is working on {edit.name}", "Take other work, or take it over with --force."
        )
    edit.move("claim", force=request.force)
    if held and mine and (held.confirmed or not confirmed):
        draft.set(held.key, held._replace(until=now + length, lease=length).value())
        return
    if request.force:
        draft.clear("claim/")
    elif held and (mine or held.until > now):
        draft.set(held.key, None)
    new = Claim(
        min(max([draft.time, *(c.since + 1 for c in claims(draft.record))]), limits.MAX_TIME),
        f"claim/{request.key}",
        now + length,
        length,
        request.session,
        request.actor,
        confirmed,
    )
    draft.set(new.key, new.value())


def release(
    space: Workspace, typed: str, *, local: bool, force: bool, reason: str | None = None
) -> Issue:
    def work(transaction: Transaction) -> tuple[Issue, bool]:
        edit = Edit.of(transaction, typed)
        edit.to_main = True
        if edit.is_tried_here:
            edit.give_up(reason)
            return edit.saved(f"Give {edit.name} up"), False
        held = holder(edit.draft.record)
        if (has_moved := edit.move("release", force=force)) and not edit.draft.changed:
            edit.warn(f"{edit.name} was not claimed")
        if reason is not None:
            edit.add_entry("comment", attention.RELEASED + reason)
        return edit.saved(f"Release {edit.name}"), bool(has_moved and held and held.confirmed)

    issue, was_confirmed = space.write(work)
    if was_confirmed and not (local or space.transaction) and remotes.default_name(space):
        from gitbeads.sync.exchange import sync

        try:
            sync(space)
        except BeadsError as error:
            space.notify(f"{error.message}. Others will see the release after the next sync")
        # This clone may have been behind, and have taken a claim for lapsed that was renewed.
        if claim := space.read(lambda db: get(db, issue.uid)).claim:
            raise LostRace(
                f"{issue.id} is claimed by {claim['actor']} (session {claim['session']}), as this "
                "clone has only now heard",
                "If that session is gone, add --force.",
            )
    return issue
