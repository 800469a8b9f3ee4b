"""One repository as one actor sees it: the way in for every read and every write."""

from __future__ import annotations

import os

from gitbeads.engine.branching.position import Position
from gitbeads.engine.context import Context
from gitbeads.engine.host_session import WORKTREE_SESSION
from gitbeads.errors import Busy, InvalidInput, NotARepository
from gitbeads.index import database, names, queries
from gitbeads.index.database import Database, IndexFault, guarded
from gitbeads.model.types import Oid, Uid
from gitbeads.store.layout import EPHEMERAL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    from gitbeads.engine.transaction import Transaction
    from gitbeads.engine.writer import Writer

    T = TypeVar("T")


class Workspace(Context):
    _writer: Writer | None = None
    #: An index in memory, with the fingerprint of the tips that it reflects.
    _private: tuple[str, Database] | None = None
    #: The index that all reads use, during `hold`.
    _held: Database | None = None
    #: The branch that was named when it was taken. A look at another one needs another index.
    _held_branch = ""
    #: Whether that index is one that `promptly` could not bring up to date.
    is_behind = False

    @property
    def writer(self) -> Writer:
        """The write path. It takes as long to import as a whole read, so it is loaded here."""
        if self._writer is None:
            from gitbeads.engine.writer import Writer

            self._writer = Writer(self)
        return self._writer

    @property
    def transaction(self) -> Transaction | None:
        """The write in progress. Reads and further writes join it."""
        return self._writer.transaction if self._writer else None

    def read(self, work: Callable[[Database], T]) -> T:
        """Run `work` on an index that is current. With one at hand, nothing heavy is imported."""
        if transaction := self.transaction:
            guarded(transaction.save_added)
            guarded(transaction.index.settle)
            return guarded(work, transaction.db)
        if self._held and self._held_branch == self.named_branch:
            return work(self._held)
        tips = self.tips()
        if not tips:
            raise self.not_initialized()

        def answer(db: Database) -> T:
            return work(self.with_outside(db))

        wanted = self.fingerprint(tips)
        if self._private and self._private[0] == wanted:
            return answer(self._private[1])
        damaged = False
        is_shared = self.at is None and not (self.is_public and EPHEMERAL in tips)
        if is_shared and (db := database.existing(self.index_file(tips))):
            try:
                db.begin_reading()
                if database.get_state(db, "tips") == wanted:
                    moved = self._unfollowed_code(db, tips)
                    if moved is None:
                        return answer(db)
                    if moved.has_nothing_new():
                        found = answer(db)
                        moved.remember_if_free()
                        return found
            except database.FAULTS:
                damaged = True
            finally:
                db.close()
        for rebuild in (damaged, True) if is_shared else ():
            if (db := self.writer.for_reading(rebuild=rebuild)) is None:
                break
            try:
                return answer(db)
            except database.FAULTS:
                damaged = True
            finally:
                db.close()
        self._private = wanted, self.writer.private_index(rebuild=damaged)
        try:
            return guarded(answer, self._private[1])
        except IndexFault as fault:
            raise InvalidInput(f"SQLite cannot answer that ({fault})", "Ask for less.") from None

    def hold(self, work: Callable[[], T]) -> T:
        """Run `work`, all of whose reads see the issues as they are now."""

        def holding(db: Database) -> T:
            outer = self._held, self._held_branch
            self._held, self._held_branch = db, self.named_branch
            try:
                return work()
            finally:
                self._held, self._held_branch = outer

        return self.read(holding)

    def promptly(self, work: Callable[[], T]) -> T:
        """Run `work`, which reads. If a long write has the lock, it reads the index as it is."""
        from gitbeads.git.lock import impatient

        with impatient():
            try:
                return work()
            except Busy:
                db = database.existing(self.index_file(self.tips())) or database.in_memory(None)
            try:
                db.begin_reading()
                self._held, self._held_branch = self.with_outside(db), self.named_branch
                self.is_behind = True
                return work()
            finally:
                self._held, self.is_behind = None, False
                db.close()

    def remember_worktree(self) -> None:
        """Look up what `outlive_worktree` needs, for a workspace that does no work of its own."""
        if self.repo.git_dir != self.repo.common_dir:
            _ = self.session, self.repo.branch()

    def outlive_worktree(self) -> None:
        """If its worktree has gone, go on from the repository: as that session, on that branch."""
        if not (old := self.repo).is_gone:
            return
        if self.copy_of:
            raise NotARepository(
                f"the cached copy of {self.copy_of} has been removed, as a purge does",
                "Start again, which fetches it anew.",
            )
        from gitbeads.engine.identity import short_hash
        from gitbeads.git import stranded

        self.repo = repo = stranded.successor(old)
        if repo.worktree is not None:
            return
        lost = self._last_session or WORKTREE_SESSION + short_hash(old.git_dir)
        self.named_session = self.named_session or lost
        # With no name, the code of the main checkout would pass for this session's.
        if not self.named_branch and old.last_branch and repo.ref(f"refs/heads/{old.last_branch}"):
            self.named_branch = old.last_branch
        elif not self.named_branch and self.tips():
            self.named_branch = self.read(lambda db: Position(repo, db, {})).default
        self.notify(f"the worktree {old.cwd} is gone; carrying on from {repo.cwd}")

    def catch_up(self) -> None:
        """Take in what was fetched, and follow the code, as any read does."""
        self.read(lambda _: None)

    def uid_of(self, typed: str) -> Uid:
        """The issue that a user named."""
        return self.read(lambda db: queries.identity(db, names.resolve(db, typed))[0])

    def _unfollowed_code(self, db: Database, tips: dict[str, Oid]) -> Position | None:
        """Where the code stands, if that is news which this clone can take in."""
        if self.copy_of or not os.access(self.repo.state_dir, os.W_OK):
            return None
        position = Position(self.repo, db, tips)
        return None if position.is_known() else position

    def write(self, work: Callable[[Transaction], T]) -> T:
        """Run `work` as one commit, or as part of the one in progress. It may be run again."""
        return self.writer.run(lambda transaction: guarded(work, transaction))

    def renew_leases(self) -> None:
        """Extend this session's claims that are half spent, as any write does."""
        self.write(lambda _: None)

    def prepare(self) -> None:
        """Begin work that takes the lock or uses the network. Fails if it could keep nothing."""
        self.require_writable()
        if self.transaction:
            raise InvalidInput("this cannot be part of a batch or transaction", "Run it by itself.")
        self.repo.refresh_config()
        if not os.access(self.repo.state_dir, os.W_OK):
            self.writer.require_lock()
