"""The claims that this clone's sessions are waiting to make on the remote.

A remote takes one push at a time. So whichever process gets to it next makes all the claims that
are waiting, in one push, and leaves each answer for the process that asked.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from gitbeads.claims.request import Request
from gitbeads.engine.workspace import Workspace
from gitbeads.git import state
from gitbeads.git.lock import try_lock
from gitbeads.git.repo import read_text
from gitbeads.model.types import Document


def _path(space: Workspace, key: str, ending: str) -> str:
    return os.path.join(state.CLAIM_QUEUE.path(space.repo), key + ending)


@contextmanager
def waiting(space: Workspace, request: Request) -> Iterator[None]:
    """Keep a request in the queue. The lock on its file shows that its process is alive."""
    draft = _path(space, request.key, ".new")
    os.makedirs(os.path.dirname(draft), exist_ok=True)
    with open(draft, "w") as file:
        try_lock(file.fileno())
        json.dump(request._asdict(), file, default=list)
        file.flush()
        os.rename(draft, _path(space, request.key, ".ask"))
        try:
            yield
        finally:
            _remove(space, request.key)


def _remove(space: Workspace, key: str) -> None:
    for ending in (".ask", ".answer"):
        with suppress(FileNotFoundError):
            os.unlink(_path(space, key, ending))


def unanswered(space: Workspace) -> list[Request]:
    """The requests of live processes that see the same branch as we do, oldest first."""
    found = []
    for name in sorted(os.listdir(_path(space, "", ""))):
        key, ending = os.path.splitext(name)
        if ending == ".ask" and answer(space, key) is None:
            with suppress(FileNotFoundError), open(_path(space, key, ending)) as file:
                if try_lock(file.fileno(), shared=True):
                    _remove(space, key)
                else:
                    found.append(Request(**json.load(file)))
    return [request for request in found if request.branch == space.branch]


def answer(space: Workspace, key: str) -> Document | None:
    try:
        found: Document = json.loads(read_text(_path(space, key, ".answer")))
    except ValueError:
        return None
    return found


def give(space: Workspace, key: str, outcome: Document) -> None:
    with open(_path(space, key, ".answer"), "w") as file:
        json.dump(outcome, file)
