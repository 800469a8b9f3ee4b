"""What must follow a write. The engine calls it, without knowing of the subjects above it."""

from __future__ import annotations

import os

from gitbeads.engine import keys
from gitbeads.engine.workspace import Workspace
from gitbeads.git import state
from gitbeads.git.repo import Repo
from gitbeads.index.database import Database
from gitbeads.index.outside import Held
from gitbeads.store.layout import MAIN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from gitbeads.engine.triggers import Committed


class Wiring:
    """The engine's `Triggers`, with the workspace that is given them."""

    def __init__(self, open: Callable[[Wiring], Workspace]) -> None:
        self.space = open(self)
        #: Other projects, by name, beside those in the settings.
        self.projects: dict[str, Workspace] = {}
        #: For a remote's copy: its name or address, and the clone that it was asked from.
        self.source: tuple[str, Repo | None] | None = None

    def after_commit(self, db: Database) -> None:
        """Under the lock: the files that repeat the issues."""
        from gitbeads.engine import run_agents
        from gitbeads.sessions import memory_paths

        space = self.space
        memory_paths.publish(space.repo, db)
        if run_agents.is_workplace(space.repo):
            return
        if space.repo.setting(keys.EXPORT):
            from gitbeads.formats.exporting import refresh_export

            refresh_export(space, db)
        if space.repo.enabled(keys.BD_SYNC):
            from gitbeads.migration import bridge

            bridge.publish(space, db)
        if space.repo.setting(keys.BD_PROGRAM):
            from gitbeads.migration import project

            project.wake_viewers(space.repo)

    def after_write(self, transaction: Committed) -> None:
        """Outside the lock: the session's own record, and warnings that take a read."""
        space = self.space
        if transaction.changed and not transaction.automatic:
            from gitbeads.sessions import activity
            from gitbeads.sessions.news import own_changes

            own_changes.note(space, transaction.saved)
            activity.record(
                space, transaction.shared_steps, transaction.tips[MAIN], transaction.renewed
            )
            if transaction.is_awaited and space.repo.enabled(keys.TRAIL_PUSH, default=True):
                from gitbeads.engine import background

                background.sync_soon(space)
            elif transaction.is_trail:
                activity.push_trail(space)
            elif transaction.may_be_awaited and space.repo.enabled(keys.TRAIL_PUSH, default=True):
                from gitbeads.engine import background

                background.offer_soon(space)
        for target in dict.fromkeys(transaction.external):
            from gitbeads.sync.projects import external_edge_warning

            if notice := external_edge_warning(space, self.projects, target):
                space.notify(notice)
        if len(transaction.created) == 1:  # whoever makes several at once means each of them
            from gitbeads.issues import duplicates

            duplicates.warn(space, transaction.created[0])

    def after_purge(self) -> None:
        from gitbeads.setup.purge import clean_up

        if changed := clean_up(self.space):
            self.space.notify(
                f"a purged secret was taken out of the snapshots {', '.join(changed)}"
            )

    def after_activity(self) -> None:
        if self.space.repo.setting(keys.MEMORY):
            from gitbeads.sessions.markdown import write_files

            write_files(self.space)

    def after_sync(self, remote: str, *, share: bool) -> int:
        repo = self.space.repo
        if not any(os.path.isdir(entry.path(repo)) for entry in (state.SNAPSHOTS, state.PURGED)):
            return 0
        from gitbeads.setup import shared_snapshots

        return shared_snapshots.exchange(self.space, remote, share=share)

    def fetch_copy(self, *, whole: bool) -> None:
        if self.source and (not whole or self.space.repo.shallow_commits()):
            from gitbeads.sync.projects import copy_of

            copy_of(*self.source, whole=whole)

    def held_from_outside(self, db: Database) -> Held:
        from gitbeads.sync.projects import held_from_outside

        return held_from_outside(self.space, self.projects, db)
