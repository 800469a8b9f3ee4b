"""The write path: take the lock, bring the index up to date, and run a transaction."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import TypeVar

from gitbeads.engine import leases, namesakes, order, outgoing, remotes, run_agents
from gitbeads.engine.branching.position import Position
from gitbeads.engine.context import Context
from gitbeads.engine.transaction import RefMoved, Transaction
from gitbeads.errors import DamagedData, GitFailed, NewerFormat, ReadOnly
from gitbeads.git.lock import is_held_here, write_lock
from gitbeads.git.objects import Objects
from gitbeads.index import database, documents, queries, requests
from gitbeads.index.database import Database, IndexFault, guarded
from gitbeads.model import times
from gitbeads.model.claims import holder
from gitbeads.model.types import Oid
from gitbeads.store import trees
from gitbeads.store.layout import ISSUES, MAIN

T = TypeVar("T")

_TRIES = 10


class Writer:
    """The work that it is given may be a caller's own, so only an IndexFault counts as ours."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.transaction: Transaction | None = None

    def run(self, work: Callable[[Transaction], T]) -> T:
        """Do `work` in a transaction; again if the ref moved, or the index was damaged."""
        if self.transaction:
            with self.transaction.savepoint():
                return work(self.transaction)

        def attempt(rebuild: bool) -> T:
            with self._committing(rebuild) as transaction:
                return work(transaction)

        for _ in range(_TRIES - 1):
            with suppress(RefMoved):
                return self._with_sound_index(attempt)
        return self._with_sound_index(attempt)

    @contextmanager
    def begin(self) -> Iterator[Transaction]:
        """A transaction that commits when the block ends without an error."""
        if self.transaction:
            with self.transaction.savepoint():
                yield self.transaction
            return
        context = self._context
        try:
            with self._committing(rebuild=False) as transaction:
                yield transaction
        except IndexFault as fault:
            # The block cannot be run again, so the next one is to find a new index.
            with write_lock(context.repo):
                database.discard(context.index_file(context.tips()))
            raise self._failure(fault) from None

    def propose(self, work: Callable[[Transaction], object]) -> dict[str, Oid]:
        """Our tips as they would be after `work`. Its commits are on disk, but no ref has them."""

        def attempt(rebuild: bool) -> dict[str, Oid]:
            with self._opened(rebuild, isolate=False) as transaction:
                work(transaction)
                commits = transaction.stage()
                transaction.objects.flush()
                return transaction.tips | commits

        return self.repairing(attempt)

    def try_out(self, work: Callable[[], object]) -> None:
        """Raise whatever `work` would raise, and keep nothing of it."""

        def abandon(_: Transaction) -> None:
            work()
            raise _Abandoned

        with suppress(_Abandoned):
            self.run(abandon)

    @contextmanager
    def rehearse(self) -> Iterator[Transaction]:
        """A transaction that is thrown away. It takes no lock and writes nothing."""
        from gitbeads.engine import refresh

        with Objects(self._context.repo) as objects:
            db, tree = refresh.private_view(self._context, objects)
            rehearsal = Transaction(self._context, objects, db, {}, tree)
            with closing(db), self._in_progress(rehearsal):
                db.begin_reading()
                yield rehearsal
                guarded(rehearsal.save_added)

    def catch_up(self, objects: Objects, rebuild: bool = False) -> tuple[Database, dict[str, Oid]]:
        """The index made current with the refs and with the code. The caller holds the lock."""
        context = self._context
        db, tips = self._current_index(objects, rebuild)
        try:
            if context.copy_of:
                return db, tips
            position = Position(context.repo, db, tips)
            if not (namesakes.pending(db) or order.pending(db)):
                if position.is_known():
                    return db, tips
                if position.has_nothing_new():
                    position.remember()
                    return db, tips
            from gitbeads.engine.branching import follower
            from gitbeads.engine.lifecycle import following

            with suppress(NewerFormat):
                if follower.Follower(context, objects, position, tips).run():
                    db.close()
                    db, tips = self._current_index(objects, False)
                transaction = Transaction(context, objects, db, tips)
                db.begin_writing()
                namesakes.renumber(transaction)
                order.mend(transaction)
                transaction.automatic = True
                following.follow(transaction)
                transaction.commit()
                tips = transaction.tips
                for notice in transaction.notices:
                    context.notify(notice)
            return db, tips
        except BaseException:
            db.close()
            raise

    def for_reading(self, *, rebuild: bool) -> Database | None:
        """A snapshot of the shared index, made current; None where that cannot be written."""
        repo = self._context.repo
        if is_held_here(repo):  # by another tracker's transaction, which we cannot wait for
            return None
        try:
            remotes.complete_fetched(self._context)
            with write_lock(repo), Objects(repo) as objects:
                db, _ = self.catch_up(objects, rebuild)
                db.begin_reading()
                database.get_state(db, "tips")  # the first read is what takes the snapshot
                return db
        except (ReadOnly, GitFailed, RefMoved, OSError):
            return None
        except database.FAULTS:
            return None if rebuild else self.for_reading(rebuild=True)

    def private_index(self, *, rebuild: bool) -> Database:
        """An index in memory: of an earlier state, or of a repository that cannot be written."""
        from gitbeads.engine import refresh

        with Objects(self._context.repo) as objects:
            return refresh.private_view(self._context, objects, rebuild=rebuild)[0]

    def require_lock(self) -> None:
        """Fail if the lock cannot be had."""
        with write_lock(self._context.repo):
            pass

    def repairing(self, attempt: Callable[[bool], T]) -> T:
        """Call our own `attempt(rebuild)`: with False, then with True if the index failed it."""
        return self._with_sound_index(lambda rebuild: guarded(attempt, rebuild))

    def _with_sound_index(self, attempt: Callable[[bool], T]) -> T:
        with suppress(IndexFault):
            return attempt(False)
        try:
            return attempt(True)
        except IndexFault as fault:
            raise self._failure(fault) from None

    def _failure(self, fault: IndexFault) -> DamagedData:
        return DamagedData(
            f"the index cannot be written ({fault})",
            "Nothing is lost. Check the free space and permissions of "
            f"{self._context.repo.state_dir}, and try again.",
        )

    def _current_index(self, objects: Objects, rebuild: bool) -> tuple[Database, dict[str, Oid]]:
        """The shared index made current, and the tips that it reflects."""
        context = self._context
        tips = context.tips()
        if not rebuild and (db := database.existing(context.index_file(tips))):
            try:
                if database.get_state(db, "tips") == context.fingerprint(tips):
                    return db, tips
            except database.FAULTS:
                rebuild = True
            db.close()
        # Most writes find it current, and these take a fifth of such a write to import.
        from gitbeads.engine import fetched, refresh

        merged = fetched.absorb(context, objects)
        fetched.report(context, merged)
        return refresh.update_index(context, objects, merged, rebuild=rebuild), merged.tips

    @contextmanager
    def _committing(self, rebuild: bool) -> Iterator[Transaction]:
        with self._opened(rebuild, isolate=True) as transaction:
            yield transaction
            guarded(transaction.save_added)
            steps = list(transaction.steps)
            guarded(_end_orphans, transaction)
            if not transaction.automatic:
                _warn_of_credentials(transaction)
                guarded(_renew_leases, transaction)
            guarded(transaction.commit)
        transaction.steps = steps
        for notice in transaction.notices:
            self._context.notify(notice)
        self._context.triggers.after_write(transaction)

    @contextmanager
    def _opened(self, rebuild: bool, *, isolate: bool) -> Iterator[Transaction]:
        context = self._context
        context.require_writable()
        context.require_data()
        context.repo.refresh_config()
        remotes.complete_fetched(context)
        with write_lock(context.repo), Objects(context.repo) as objects:
            transaction = guarded(self._start, objects, rebuild, isolate)
            with closing(transaction.db), self._in_progress(transaction):
                yield transaction

    def _start(self, objects: Objects, rebuild: bool, isolate: bool) -> Transaction:
        context = self._context
        db, tips = self.catch_up(objects, rebuild)
        try:
            if isolate and documents.settings(db).get("branches.isolate"):
                from gitbeads.engine.branching.overlays import isolate_if_covered

                if isolate_if_covered(context, objects, Position(context.repo, db, tips), tips):
                    db.close()
                    db, tips = self.catch_up(objects)
            db.begin_writing()
            return Transaction(context, objects, context.with_outside(db), tips)
        except BaseException:
            db.close()
            raise

    @contextmanager
    def _in_progress(self, transaction: Transaction) -> Iterator[None]:
        outer, self.transaction = self.transaction, transaction
        try:
            yield
        finally:
            self.transaction = outer


class _Abandoned(Exception):
    """Ends a transaction that was only a trial."""


def _end_orphans(transaction: Transaction) -> None:
    transaction.index.link()
    if requests.orphans(transaction.db):
        from gitbeads.engine.lifecycle.work import end_orphans

        end_orphans(transaction)


def _renew_leases(transaction: Transaction) -> None:
    """Extend this session's leases that are half spent."""
    context, db, now = transaction.context, transaction.db, times.now()
    was_idle = not transaction.steps
    for uid in queries.claimed_by(db, context.session, due_by=now):
        draft = transaction.draft(ISSUES, uid)
        if claim := holder(draft.record):
            draft.set(claim.key, claim._replace(until=now + claim.lease).value())
            transaction.save(ISSUES, uid, draft, f"Renew the claim on {draft.get('id')}")
            transaction.renewed |= claim.confirmed
            if was_idle:
                transaction.trailers["Automatic"] = "yes"
    leases.schedule(context, queries.next_renewal(db, context.session))


def _warn_of_credentials(transaction: Transaction) -> None:
    """The door will find them in any case. This tells their author while they can still act."""
    purged = outgoing.purged_here(transaction.context.repo)
    for path, name, draft in transaction.written:
        said = [(key, draft.get(key)) for key in draft.changed]
        found = outgoing.in_values(name, said, purged).values()
        objects, main = transaction.objects, transaction.tips[MAIN]
        before = trees.read(objects, objects.root(main), path) if found else {}
        if not all(outgoing.is_in_record(secret, before) for secret in found):
            # It would hold back every push for the rest of the night.
            run_agents.refuse(
                transaction.context,
                f"write what looks like a credential into {name}",
                "Leave that out, and try again.",
            )
            transaction.notices.append(outgoing.warning(name))
            return
