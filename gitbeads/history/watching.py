"""Waiting for the issues to change. Only the refs are polled, so waiting costs almost nothing."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator

from gitbeads.engine import at_time, background, identity, remotes
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import InvalidInput, NotFound, RemoteUnreachable
from gitbeads.git.objects import Objects
from gitbeads.index import database, documents, queries
from gitbeads.index.database import Database
from gitbeads.model import limits, times
from gitbeads.model.schema import Issue, Issues
from gitbeads.model.shapes import Event
from gitbeads.model.types import Document, Oid, Record, Uid
from gitbeads.model.view import issue_view
from gitbeads.store import layout, trees
from gitbeads.store.join import view_of

_POLL_SECONDS = 0.1
#: A deferral or a lease can run out with no ref moving.
_RECHECK_SECONDS = 1.0


def wait_for(space: Workspace, ask: Callable[[], Issues], timeout: float | None = None) -> Issues:
    """The first answer of `ask` that is not empty; the empty one after `timeout` seconds."""
    require_present(space)
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    lookout = Lookout(space)
    while True:
        seen = lookout.position()
        if (found := ask()) or time.monotonic() >= deadline:
            return found
        if remotes.recorded(space):
            background.refresh_soon(space)
        recheck = min(deadline, time.monotonic() + _RECHECK_SECONDS)
        while lookout.position() == seen and time.monotonic() < recheck:
            time.sleep(_POLL_SECONDS)


def events(
    space: Workspace, *, since: str | None = None, until: Callable[[], bool] = lambda: False
) -> Iterator[Event]:
    """A `watching` event, then one for each issue that changes, until `until()` is true.

    With `since`, a commit or a date, what changed after it comes first. Changes to one issue
    that come close together may be one event.
    """
    require_present(space)
    if since is not None:
        space.triggers.fetch_copy(whole=True)
    seen = (lookout := Lookout(space)).position()
    layers = space.read(_layers)
    if since is not None and (tip := space.tips().get(layout.MAIN)):
        with Objects(space.repo) as objects:
            # The tree may be a join that exists only in `objects`, so it is used at once.
            try:
                then = at_time.tree_at(objects, since, tip)
            except NotFound as error:  # to miss nothing, tell of every issue
                space.notify(error.message)
                then = trees.empty(objects)
            layers, missed = space.read(lambda db: _changes(db, objects, then))
    else:
        missed = []
    yield {"event": "watching", "at": times.format_utc(times.now())}
    yield from missed
    while True:
        if (position := lookout.position()) != seen:
            seen = position
            layers, found = _changes_after(space, layers)
            yield from found
        if until():
            return
        time.sleep(_POLL_SECONDS)


def require_present(space: Workspace) -> None:
    if space.at is not None or space.transaction is not None:
        raise InvalidInput(
            "nothing can change while waiting with --at, or in a transaction", "Wait outside it."
        )


class Lookout:
    """For a loop that waits. It keeps the view alive: a worktree may go, and a copy grows old."""

    def __init__(self, space: Workspace) -> None:
        self._space = space
        self._fetched_at = time.monotonic()

    def position(self) -> str:
        """A text that changes with the issues in view."""
        space = self._space
        space.outlive_worktree()
        if space.copy_of and time.monotonic() - self._fetched_at > self._interval():
            try:
                space.triggers.fetch_copy(whole=False)
            except RemoteUnreachable as error:
                space.notify(f"{error.message}; changes are not seen until it answers")
            self._fetched_at = time.monotonic()
        return space.fingerprint(space.tips())

    def _interval(self) -> int:
        return background.news_interval(self._space) or limits.NEWS_SECONDS


def _layers(db: Database) -> list[Oid]:
    """The trees that the index reflects: main's, and any of an isolated branch."""
    return [Oid(tree) for tree in database.get_state(db, "trees").split()]


def _changes_after(space: Workspace, layers: list[Oid]) -> tuple[list[Oid], list[Event]]:
    with Objects(space.repo) as objects:
        return space.read(lambda db: _changes(db, objects, view_of(objects, *layers)))


def _changes(db: Database, objects: Objects, old: Oid) -> tuple[list[Oid], list[Event]]:
    """Where the index is now, and the events that lead there from a tree."""
    layers = _layers(db)
    commit = database.get_state(db, "tips").split()[0]
    found, gone = {}, []
    for change in trees.diff(objects, old, view_of(objects, *layers)):
        kind, uid = layout.identify(change.path) or ("", Uid(""))
        if kind != layout.ISSUES:
            continue
        before, after = (trees.load(objects, blob)[0] for blob in change[1:])
        if n := queries.row_of(db, uid):
            if event := _event(uid, before if "id" in before else {}, after):
                found[n] = event
        elif "id" in before:
            gone.append(_gone(uid, before) | {"commit": commit})
    rows = sorted(found, key=lambda n: (times.instant(found[n]["at"]), n))
    return layers, gone + [
        found[n] | {"commit": commit, "issue": issue.brief}
        for n, issue in zip(rows, documents.load(db, rows), strict=True)
    ]


def _gone(uid: Uid, before: Record) -> Event:
    """Nobody has deleted it: the view has changed, as with a checkout or a dropped branch."""
    last, now = Issue(uid, issue_view(uid, before)[0]), times.format_utc(times.now())
    return {
        "event": "gone",
        "id": last.id,
        "at": now,
        "actor": "",
        "changed": [],
        "issue": last.data,
    }


def _event(uid: Uid, before: Record, after: Record) -> Event | None:
    was, now = _view(uid, before) if before else {}, _view(uid, after)
    keys = (was.keys() | now.keys()) - {"updated_at"}
    if not (changed := sorted(key for key in keys if was.get(key) != now.get(key))):
        return None
    stamps = (register[:2] for key, register in after.items() if before.get(key) != register)
    at, actor = max(stamps, default=(times.now(), ""))
    undated = now.get("updated_at") if at <= 0 else None  # as a row of a plan is stamped
    event: Event = {
        "event": _verb(was.get("status"), now["status"]),
        "id": now["id"],
        "at": undated or times.format_utc(max(0, at)),
        "actor": actor,
        "changed": changed if before else [],
    }
    if before and "id" in changed:
        event["former_id"] = was["id"]
    return event


def _view(uid: Uid, record: Record) -> Document:
    doc, edges = issue_view(uid, record)
    return doc | {"dependencies": edges}


def _verb(was: str | None, now: str) -> str:
    if was == now:
        return "updated"
    if now == "tombstone":
        return "deleted"
    if was is None or was == "tombstone":
        return "restored" if was else "created"
    return "closed" if now == "closed" else "reopened" if was == "closed" else "updated"


def version(space: Workspace) -> str:
    """Changes when an answer may have: with the refs, the branch, and time, which ends leases."""
    repo = space.repo
    refs = repo.data.refs(layout.SHARED, layout.TRACKING) | repo.refs(
        "refs/heads/", "refs/remotes/"
    )
    state = (sorted(refs.items()), repo.branch(), times.now() // (30 * times.SECOND))
    return identity.short_hash(ascii(state))
