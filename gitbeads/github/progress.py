"""How far this clone has got with one repository. Losing it costs one full listing."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from gitbeads import files
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import Busy, FileError
from gitbeads.git import state
from gitbeads.git.lock import try_lock
from gitbeads.model import ids
from gitbeads.model.types import Document, Uid


@dataclass
class Progress:
    #: Whatever changed on GitHub before this time has been taken in.
    since: str = ""
    #: A listing under way: `began`, and the next page of `issues` and of `comments`.
    listing: dict[str, str] = field(default_factory=dict)
    #: Issues that the user chose here, until it is sure that each exists there once.
    chosen: list[Uid] = field(default_factory=list)
    #: Number -> uid, of issues that another clone published, whose link has yet to come by git.
    waiting: dict[str, Uid] = field(default_factory=dict)
    #: Numbers of issues whose older comments the listing does not bring.
    unread: list[int] = field(default_factory=list)
    #: Numbers of issues whose edges have yet to be read.
    unlinked: list[int] = field(default_factory=list)
    #: Numbers of issues that we made while another clone made the same.
    surplus: list[int] = field(default_factory=list)
    #: Numbers of issues that were deleted or transferred.
    gone: list[int] = field(default_factory=list)
    #: Uid -> the values that GitHub silently dropped. They are not sent again.
    dropped: dict[str, Document] = field(default_factory=dict)

    def start_over(self) -> None:
        self.since, self.listing, self.gone, self.dropped = "", {}, [], {}


def _path(space: Workspace, repo: str) -> str:
    return state.FORGE_PROGRESS.path(space.repo, ids.derive_uid("github", repo)[:12])


def load(space: Workspace, repo: str) -> Progress:
    try:
        return Progress(**json.loads(files.read(_path(space, repo))))
    except (FileError, ValueError, TypeError):
        return Progress()


def save(space: Workspace, repo: str, progress: Progress) -> None:
    files.replace(_path(space, repo), [json.dumps(vars(progress)).encode()])


@contextmanager
def alone(space: Workspace) -> Iterator[None]:
    """One run at a time in a clone. The store's own lock is never held over the network."""
    with open(state.LOCK_FILES["github.lock"].path(space.repo), "a") as file:
        if not try_lock(file.fileno()):
            raise Busy("another `github sync` is running in this clone", "Let it finish.")
        yield
