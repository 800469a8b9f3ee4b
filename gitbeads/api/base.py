"""Opening a repository, and what every operation does before and after its own work."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import wraps

from gitbeads.api import edge
from gitbeads.api.wiring import Wiring
from gitbeads.engine import leases, pacing
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError
from gitbeads.git import sharing, state
from gitbeads.git.repo import Repo, absolute
from gitbeads.migration import stamps
from gitbeads.model.types import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

    from gitbeads.api.types import T
    from gitbeads.issues.edit import Edit

    Method = TypeVar("Method", bound=Callable[..., Any])

#: The marks of work that was left to the background.
_UNDONE = (state.SYNC_SOON, state.SYNC_OWED, state.OFFER_SOON, state.OFFER_OWED)


def checked(method: Method) -> Method:
    """Settle what its arguments mean, or refuse them. Every operation does this."""

    @wraps(method)
    def run(self: Base, /, *arguments: object, **options: object) -> object:
        first, named = edge.settled(method, arguments, options)
        return method(self, *first, **named)

    return run  # type: ignore[return-value]


class Base:
    """What each subject's methods stand on. `Tracker` describes the arguments."""

    _operating = False

    @checked
    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        actor: str | None = None,
        session: str | None = None,
        at: str | None = None,
        branch: str | None = None,
        interactive: bool = False,
        read_only: bool = False,
        on_notice: Callable[[str], None] | None = None,
        on_progress: Callable[[str, int, int], None] | None = None,
    ) -> None:
        here = absolute("." if path is None else os.fspath(path))
        self._open(
            Repo.find(None if path is None else here),
            here,
            on_notice,
            actor=actor,
            session=session,
            at=at,
            branch=branch,
            interactive=interactive,
            read_only=read_only,
            progress=on_progress,
        )

    def _open(
        self, repo: Repo, folder: str, on_notice: Callable[[str], None] | None, **view: Value
    ) -> None:
        self.notices: list[str] = []
        self._opened_in = folder
        notify = on_notice or self.notices.append
        self._wiring = Wiring(lambda triggers: Workspace(repo, triggers, notify=notify, **view))

    @property
    def _space(self) -> Workspace:
        """A tracker may outlive its worktree, but it does not move in the midst of an operation."""
        space = self._wiring.space
        if not (self._operating or space.transaction):
            space.outlive_worktree()
        return space

    @property
    def _folder(self) -> str:
        """The folder that the tracker was opened in, for as long as there is one."""
        return self._opened_in if os.path.isdir(self._opened_in) else self._space.repo.cwd

    def _edit(self, id: str, change: Callable[[Edit], T], *, deleted: bool = False) -> T:
        from gitbeads.issues.edit import Edit

        return self._space.write(lambda t: change(Edit.of(t, id, deleted=deleted)))


def operation(method: Method) -> Method:
    """First take in what bd wrote to its file; afterwards renew this session's leases."""
    method = checked(method)

    @wraps(method)
    def run(self: Base, /, *arguments: object, **options: object) -> object:
        space = self._space
        if self._operating or space.transaction or not space.is_writable:
            return method(self, *arguments, **options)
        self._operating = True
        try:
            if stamps.is_out_of_step(space):
                from gitbeads.migration import bridge

                bridge.keep_in_step(space)
            try:
                result = method(self, *arguments, **options)
            except BeadsError:
                _renew_leases(space)
                raise
            _renew_leases(space)
            if any(pacing.is_overdue(mark, space.repo) for mark in _UNDONE):
                from gitbeads.engine import background

                background.try_again(space)
            return result
        finally:
            self._operating = False
            sharing.follow_repository(space.repo)

    return run  # type: ignore[return-value]


def for_people(what: str) -> Callable[[Method], Method]:
    """For a change to the whole project or to where its issues go. A run's agent is refused."""

    def guard(method: Method) -> Method:
        @wraps(method)
        def run(self: Base, /, *arguments: object, **options: object) -> object:
            from gitbeads.engine import run_agents

            run_agents.refuse(self._space, what)
            return method(self, *arguments, **options)

        return run  # type: ignore[return-value]

    return guard


def _renew_leases(space: Workspace) -> None:
    if leases.is_due(space):
        from gitbeads.git.lock import impatient

        try:
            with impatient():
                space.renew_leases()
        except (BeadsError, OSError):  # the operation's own answer matters more
            pass
