"""What an agent host's hook calls. The event itself says which repository it is about.

A host waits for its hooks, and sends one for each tool call. So this loads no tracker unless it
has something to say, and leaves the recording of an event to a forked process.
"""

from __future__ import annotations

import os

from gitbeads.engine import identity
from gitbeads.git.repo import Repo
from gitbeads.model.events import EDIT, Event
from gitbeads.model.types import Document
from gitbeads.sessions import queue, scopes
from gitbeads.setup.hosts.adapters import Payload
from gitbeads.setup.hosts.contracts import BEFORE_TOOL, COMPACT, END, START
from gitbeads.store import layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.engine.workspace import Workspace

_NO_DATA = "This project tracks its work with gitbeads. Run `git beads up` to get it."


def answer_host(name: str, scope: str, data: bytes) -> Document:
    """The JSON to give the host. `scope` is whose settings the hook is in: project or user."""
    payload = Payload(name, data)
    if payload.kind in ("", BEFORE_TOOL):
        return payload.with_session() if payload.kind else {}
    repo = Repo.find(_folder(payload))
    has_data = bool(repo.data.refs(layout.SHARED, layout.TRACKING))
    # A hook of the user's runs in every repository, and most do not use us.
    if not has_data and scope != "project":
        return {}
    happened = payload.events()
    for event in happened:
        event.text = _inside(repo, payload, event.text) if event.kind == EDIT else event.text
    happened = [event for event in happened if event.text or event.kind != EDIT]
    if happened or payload.kind == END:
        _record_later(repo, payload, happened)
    if not has_data:
        return payload.host.reply(payload.event, _NO_DATA) if payload.kind == START else {}
    touched = [path for typed in payload.touched() if (path := _inside(repo, payload, typed))]
    has_news = payload.host.takes_context(payload.kind) and (
        scopes.is_marked(repo, payload.conversation, scopes.COMPACTED)
        or scopes.may_have_news(repo, payload.conversation, touched)
    )
    if not has_news and payload.kind not in (START, COMPACT, END):
        return {}
    from gitbeads.setup.hosts import events

    return events.answer(_workspace(payload), payload, f"{name} {scope}", touched)


def _folder(payload: Payload) -> str | None:
    return payload.folder if os.path.isdir(payload.folder) else None


def _workspace(payload: Payload) -> Workspace:
    from gitbeads.api.tracker import Tracker

    return Tracker(_folder(payload), session=payload.session)._space


def _inside(repo: Repo, payload: Payload, path: str) -> str:
    """A file's path from the top of the working tree; "" if it is not the project's."""
    if not path or "\0" in path or repo.worktree is None:
        return ""
    folder, name = os.path.split(os.path.join(_folder(payload) or ".", path))
    full = os.path.join(os.path.realpath(folder), name)
    return full.removeprefix(repo.worktree + "/") if full.startswith(repo.worktree + "/") else ""


def _record_later(repo: Repo, payload: Payload, happened: list[Event]) -> None:
    process = identity.driver()
    try:
        ticket = queue.take_ticket(repo)
    except OSError:  # a read-only git directory
        return
    if os.fork():
        return
    try:
        os.setsid()
        # The host waits until nobody has its pipes open.
        nowhere = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):
            os.dup2(nowhere, descriptor)
        os.nice(5)
        from gitbeads.setup.hosts import events

        events.record(_workspace(payload), payload, happened, process, ticket)
    finally:
        queue.finish(repo, ticket)
        os._exit(0)
