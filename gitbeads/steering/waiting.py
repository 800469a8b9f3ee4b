"""Waiting until an issue is closed, answered or unblocked."""

from __future__ import annotations

import time
from contextlib import suppress

from gitbeads.engine import background, leases, remotes
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import RemoteUnreachable
from gitbeads.history.watching import Lookout, require_present
from gitbeads.issues import read
from gitbeads.model.schema import Issue
from gitbeads.sync.exchange import sync

_POLL_SECONDS = 0.25


def wait(space: Workspace, typed: str, timeout: float | None) -> tuple[str, Issue]:
    require_present(space)
    first = space.read(lambda db: read.get(db, typed))
    began, is_fetching = time.monotonic(), space.is_writable and remotes.recorded(space)
    if is_fetching:
        with suppress(RemoteUnreachable, OSError):
            sync(space, None, pull=True, push=False)
            background.put_off_refresh(space)
    lookout = Lookout(space)
    while True:
        lookout.position()
        if is_fetching:
            background.try_again(space)  # what it waits for may be a question that is unsent
            background.refresh_soon(space)
        if space.is_writable and leases.is_due(space):
            space.renew_leases()
        issue = space.read(lambda db: read.get(db, first.uid))
        if event := _event(first, issue):
            return event, issue
        if timeout is not None and time.monotonic() - began >= timeout:
            return "timeout", issue
        time.sleep(_POLL_SECONDS)


def _event(first: Issue, now: Issue) -> str:
    if now.status in ("closed", "tombstone"):
        return "closed"
    asked, left = (
        {r["id"] for r in issue.data.get("requests", ()) if r["open"] and r["kind"] == "question"}
        for issue in (first, now)
    )
    if asked - left:
        return "answered"
    was_blocked, is_blocked = ("blocked_reasons" in issue.data for issue in (first, now))
    return "unblocked" if was_blocked and not is_blocked else ""
