"""Taking over from `bd`."""

from __future__ import annotations

from gitbeads.engine.workspace import Workspace
from gitbeads.migration import bridge, intake
from gitbeads.migration.reconciliation import Reconciliation


def migrate(space: Workspace, *, asked: bool = False) -> Reconciliation | None:
    """Take in whatever `bd` has for this project. None if it has nothing.

    Data that was taken in before and has not changed is not read again. `asked` reads it anyway,
    and also reads from where the project's files point outside the repository.
    """
    report = intake.migrate(space, asked=asked)
    bridge.keep_in_step(space, thorough=True)
    return report
