"""What a run leaves on the disk, so that the next one can carry on after a kill."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field

from gitbeads.git import state
from gitbeads.git.lock import try_lock
from gitbeads.git.repo import Repo, read_text, write_text
from gitbeads.model.types import Document, Uid


@dataclass
class Mark:
    """A worktree that a run has made. No other is ever removed."""

    uid: Uid
    branch: str
    folder: str
    #: False while it is being made or removed, when it has nobody's work.
    is_whole: bool = False
    #: Whether the local branch is a run's, and not a person's of the same name.
    has_branch: bool = False
    #: Whether a submodule in it has commits that are nowhere else.
    has_submodule_work: bool = False
    #: Where the remote's branch was last seen; "" for nowhere.
    pushed: str = ""
    #: The files that the set-up or the check has left, which are no work: path -> checksum.
    provided: dict[str, str] = field(default_factory=dict)
    #: An agent's work that could not be committed, as it lies in a repository inside.
    uncommitted: list[str] = field(default_factory=list)
    #: As its latest try began: its commit, the default branch's, and those of all local branches.
    given: str = ""
    built_on: str = ""
    other_branches: dict[str, str] = field(default_factory=dict)
    #: The other branches that its agents have made.
    own_branches: list[str] = field(default_factory=list)
    #: If a merge of ours had conflicts: the tree that it left, and the files with no markers.
    conflicted_tree: str = ""
    unmarked: dict[str, str] = field(default_factory=dict)
    #: Whether the set-up or the check is running, so that all that is uncommitted is theirs.
    is_tool_running: bool = False
    #: Of its latest try: the session; and until that is recorded, what the agent has cost.
    session: str = ""
    cost: Document | None = None
    #: The sessions of the tries that were on record when it began.
    known: list[str] = field(default_factory=list)
    #: Whether the issue was assigned to the run before the run claimed it.
    was_assigned: bool = False

    def save(self, repo: Repo) -> None:
        os.makedirs(state.WORKPLACES.path(repo), exist_ok=True)
        write_text(_path(repo, self.uid), json.dumps(asdict(self)))

    def delete(self, repo: Repo) -> None:
        state.remove(_path(repo, self.uid))


def _path(repo: Repo, uid: str) -> str:
    return os.path.join(state.WORKPLACES.path(repo), uid)


def load(repo: Repo, uid: str) -> Mark | None:
    try:
        return Mark(**json.loads(read_text(_path(repo, uid))))
    except (ValueError, TypeError):
        return None


def every(repo: Repo) -> list[Mark]:
    return [mark for uid in _names(state.WORKPLACES.path(repo)) if (mark := load(repo, uid))]


def _names(folder: str) -> list[str]:
    """Without the drafts."""
    names = os.listdir(folder) if os.path.isdir(folder) else []
    return sorted(name for name in names if "." not in name)


class LiveTry:
    """A file that is locked for as long as a try's runner, or the warden of its agent, lives."""

    def __init__(self, path: str, descriptor: int) -> None:
        self._path = path
        self.descriptor = descriptor
        self.session = os.path.basename(path)

    @classmethod
    def begin(cls, repo: Repo, session: str) -> LiveTry:
        os.makedirs(folder := state.LIVE_TRIES.path(repo), exist_ok=True)
        path = os.path.join(folder, session)
        descriptor = os.open(f"{path}.new", os.O_RDWR | os.O_CREAT, 0o666)
        try_lock(descriptor)
        os.rename(f"{path}.new", path)
        return cls(path, descriptor)

    def end(self, *, is_settled: bool) -> None:
        """One that is not settled is left for `abandoned`."""
        if is_settled:
            state.remove(self._path)
        os.close(self.descriptor)


def abandoned(repo: Repo) -> Iterator[LiveTry]:
    """The tries whose processes are gone. Each is the caller's to end."""
    folder = state.LIVE_TRIES.path(repo)
    for path in (os.path.join(folder, name) for name in _names(folder)):
        with suppress(FileNotFoundError):
            descriptor = os.open(path, os.O_RDWR)
            if try_lock(descriptor) and os.path.exists(path):
                yield LiveTry(path, descriptor)
            else:
                os.close(descriptor)
