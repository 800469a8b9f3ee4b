"""What must follow a write. The engine calls it, without knowing of the subjects above it."""

from __future__ import annotations

import os

from gitbeads.engine import keys
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError
from gitbeads.index.database import Database
from gitbeads.index.outside import Held
from gitbeads.store.layout import MAIN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.engine.transaction import Transaction


class Wiring:
    def __init__(self, space: Workspace) -> None:
        self._space = space
        #: Other projects, by name, beside those in the settings.
        self.projects: dict[str, Workspace] = {}
        space.after_commit = self._after_commit
        space.after_write = self._after_write
        space.after_activity = self._write_memory_files
        space.after_purge = self._after_purge
        space.held_from_outside = self._held_from_outside

    def _after_commit(self, db: Database) -> None:
        """Under the lock: the files that repeat the issues."""
        from gitbeads.sessions import memory_paths

        space = self._space
        memory_paths.publish(space.repo, db)
        if space.repo.setting(keys.EXPORT):
            from gitbeads.formats.exporting import refresh_export

            refresh_export(space, db)
        if space.repo.enabled(keys.BD_SYNC):
            from gitbeads.migration import bridge

            bridge.publish(space, db)
        if space.repo.setting(keys.BD_PROGRAM):
            from gitbeads.migration import project

            project.wake_viewers(space.repo)

    def _after_write(self, transaction: Transaction) -> None:
        """Outside the lock: the session's own record, and warnings that take a read."""
        space = self._space
        if transaction.changed and not transaction.automatic:
            from gitbeads.sessions import activity

            activity.record(space, transaction.steps, transaction.tips[MAIN], transaction.renewed)
            if transaction.is_awaited and space.repo.enabled(keys.TRAIL_PUSH, default=True):
                from gitbeads.engine import background

                background.sync_soon(space)
            elif transaction.is_trail:
                activity.push_trail(space)
        for target in dict.fromkeys(transaction.external):
            from gitbeads.sync.projects import external_edge_warning

            if notice := external_edge_warning(space, self.projects, target):
                space.notify(notice)
        if len(transaction.created) == 1:  # whoever makes several at once means each of them
            from gitbeads.issues import duplicates

            duplicates.warn(space, transaction.created[0])

    def _after_purge(self) -> None:
        from gitbeads.setup.purge import clean_up

        clean_up(self._space)

    def _write_memory_files(self) -> None:
        if self._space.repo.setting(keys.MEMORY):
            from gitbeads.sessions.markdown import write_files

            write_files(self._space)

    def share_snapshots(self) -> None:
        """Before a sync. A failure here must not keep the issues back."""
        space = self._space
        if not os.path.isdir(space.repo.wip_dir):
            return
        from gitbeads.engine import remotes
        from gitbeads.sessions.snapshots import sharing

        space.prepare()
        if remotes.has_moved(space):
            return
        try:
            sharing.push(space)
        except BeadsError as error:
            space.notify(f"snapshots were not shared: {error.message}")

    def _held_from_outside(self, db: Database) -> Held:
        from gitbeads.sync.projects import held_from_outside

        return held_from_outside(self._space, self.projects, db)
