"""What every operation does before and after its own work, whichever front end asked."""

from __future__ import annotations

from functools import wraps

from gitbeads.api.wiring import Wiring
from gitbeads.engine import leases
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError
from gitbeads.git import sharing
from gitbeads.migration import stamps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    Method = TypeVar("Method", bound=Callable[..., Any])


class Base:
    _space: Workspace
    #: The folder that the tracker was opened in.
    _folder: str
    _wiring: Wiring
    _operating = False


def operation(method: Method) -> Method:
    """First take in what bd wrote to its file; afterwards renew this session's leases."""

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
            return result
        finally:
            self._operating = False
            sharing.open_to_group(space.repo)

    return run  # type: ignore[return-value]


def _renew_leases(space: Workspace) -> None:
    if leases.is_due(space):
        try:
            space.renew_leases()
        except (BeadsError, OSError):  # the operation's own answer matters more
            pass
