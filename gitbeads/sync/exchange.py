"""Sync: fetch, join, push, and go round again if somebody else pushed first."""

from __future__ import annotations

import random
import time
from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext, suppress
from functools import partial

from gitbeads.engine import background, door, fetched, leases, refresh, remotes, session_store
from gitbeads.engine.remote import Remote
from gitbeads.engine.transaction import Transaction
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import (
    MissingObject,
    ReadOnly,
    RemoteRefused,
    RemoteUnreachable,
)
from gitbeads.git import state
from gitbeads.git.lock import write_lock
from gitbeads.git.objects import Objects
from gitbeads.git.transport import Update
from gitbeads.index import queries
from gitbeads.model.types import Oid
from gitbeads.store import layout, trees
from gitbeads.store.layout import MAIN, SESSIONS_REF
from gitbeads.sync import projects
from gitbeads.sync.adoption import adopt, fetch_first, refetch, source_of_fork
from gitbeads.sync.epochs import restart_old_overlays, watch_own
from gitbeads.sync.provisional import confirm_provisional, withdraw_lost
from gitbeads.sync.report import SyncReport, Tally, note_arrived, note_sent

_ROUNDS = 60
#: A push that fails so often, and for so long, while the remote stands still has lost no race.
_STUCK_ROUNDS, _STUCK_SECONDS = 6, 3.0


def sync(
    space: Workspace,
    name: str | None = None,
    *,
    pull: bool = True,
    push: bool = True,
    join: bool = False,
    allow: Sequence[str] = (),
) -> SyncReport:
    space.prepare()
    projects.fetch_configured(space)
    remote = door.choose(space, name or source_of_fork(space))
    if leases.is_due(space):  # so that this sync carries the renewal
        space.renew_leases()
    if is_new := not space.tips():
        adopt(space, remote)
    if name is None and not remotes.recorded(space):
        with write_lock(space.repo), suppress(ReadOnly):
            remote.record()
    exchange = Exchange(space, remote)
    is_sending = push and remote.name == remotes.recorded(space)
    with (
        door.told(space, join=[remote.key] if join else [], allow=allow),
        background.owing(space, state.SYNC_OWED) if is_sending else nullcontext(),
    ):
        try:
            return exchange.run(pull=pull, push=push, has_fetched=is_new)
        except MissingObject:
            refetch(space, remote)
            return exchange.run(pull=pull, push=push)


class Exchange:
    """One sync with one remote. The store's lock is never held while the network is in use."""

    def __init__(self, space: Workspace, remote: Remote) -> None:
        self._space = space
        self.remote = remote
        self._arrived, self._sent = Tally(), Tally()
        self._has_provisional_claims = False
        #: For each push in a row that was turned down: when, and where the remote's refs were.
        self._rejections: list[tuple[float, dict[str, Oid | None]]] = []
        self.report = SyncReport(remote.label)

    def run(
        self,
        *,
        pull: bool = True,
        push: bool = True,
        has_fetched: bool = False,
        proposal: Callable[[Transaction], object] | None = None,
    ) -> SyncReport:
        """With a `proposal`, its changes are made on the remote first, and only then here."""
        space, push = self._space, push and not self.remote.is_bundle
        try:
            self._go_round(pull, push, has_fetched, proposal)
        finally:  # a purge that came in is followed, even if nothing could go out
            if fetched.is_purge_pending(space):
                space.triggers.after_purge()
        share = proposal is None  # a claim waits for no upload
        if push and (snapshots := space.triggers.after_sync(self.remote.name, share=share)):
            self.report.others_pushed["snapshots"] = snapshots
            if share:  # the session now tells of its snapshot
                self._go_round(pull=True, push=True, has_fetched=False, proposal=None)
        return self.report

    def _go_round(
        self,
        pull: bool,
        push: bool,
        has_fetched: bool,
        proposal: Callable[[Transaction], object] | None,
    ) -> None:
        space, remote = self._space, self.remote
        is_chosen = remote.name == remotes.recorded(space)
        # Only a remote that is known to be ours is pushed to unseen.
        pull = pull or not is_chosen or remotes.has_moved(space) or remote.seen() is None
        with Objects(space.repo) as objects:
            for number in range(_ROUNDS):
                began = time.monotonic()
                if number:
                    remote.fetch(as_pushed=True)
                elif pull and not has_fetched:
                    fetch_first(space, remote)
                door.require_same_project(space, objects, remote)
                if is_chosen and not number:
                    remote.keep_up()
                tips = self._take_in(objects, sessions=proposal is None)
                if watch_own(space, objects, remote.key):
                    tips = self._take_in(objects, sessions=True)
                if not push:
                    return
                sent = (
                    self._with_claims(proposal) if proposal or self._has_provisional_claims else {}
                )
                if self._send(objects, tips | sent, unseen=not (pull or number)):
                    # Takes in what the remote accepted, which spares the next read that work.
                    space.catch_up()
                    return
                self.report.retries += 1
                # Wait some multiple of a round, so that the rivals thin out at any speed of link.
                spread = (time.monotonic() - began) * min(number, 4)
                time.sleep(random.uniform(0, min(spread, 5.0)))
        raise RemoteUnreachable(
            f"others kept pushing to {remote.label} first, {_ROUNDS} times in a row",
            "Your work is safe here. Sync again.",
        )

    def _take_in(self, objects: Objects, *, sessions: bool) -> dict[str, Oid]:
        """Join what was fetched. Returns our refs, and the tracking refs that they now hold."""
        space, report = self._space, self.report
        tracking = self.remote.tracking_ref(MAIN)
        remotes.complete_fetched(space)
        with write_lock(space.repo):
            merged = fetched.absorb(space, objects)
            refused = merged.faults.pop(tracking, None)
            fetched.report(space, merged)
            if refused:
                raise refused
            if merged.tip:
                restart_old_overlays(space, objects, merged.tips)
            tips, total, provisional = space.writer.repairing(partial(self._index, objects, merged))
            had = space.repo.ref(SESSIONS_REF)
            if sessions and (tip := session_store.publish(space, objects)):
                tips = tips | {SESSIONS_REF: tip}
                self._count_sessions(objects, had, tip)
        for ref in merged.moved:
            self._arrived.add(objects, ref, merged.old_tips.get(ref), merged.tips[ref])
        report.conflicts += merged.conflicts
        note_arrived(report, self._arrived, total)
        if tracking in tips:
            self.remote.note_data()
        self._has_provisional_claims = provisional
        if provisional:
            report.lost_claims += withdraw_lost(space)
            tips |= space.own_tips()
        # A ref that the remote holds in a form that we cannot read is not ours to move.
        unreadable = [ref for ref in tips if self.remote.tracking_ref(ref) in merged.faults]
        return {ref: oid for ref, oid in tips.items() if ref not in unreadable}

    def _count_sessions(self, objects: Objects, old: Oid | None, new: Oid) -> None:
        """Those came from the remote that are new here, and as it has them."""
        if old != new and (theirs := self.remote.seen(SESSIONS_REF)):
            self._arrived.add(objects, SESSIONS_REF, old, new, as_in=theirs)

    def _index(
        self, objects: Objects, merged: fetched.Merged, rebuild: bool
    ) -> tuple[dict[str, Oid], int, bool]:
        """Returns the tips, the number of issues, and whether a claim is provisional."""
        space = self._space
        refresh.update_index(space, objects, merged, rebuild=rebuild).close()
        db, tips = space.writer.catch_up(objects)
        with closing(db):
            if merged.moved:
                space.triggers.after_commit(db)
            return tips, queries.Selection(db).count(), bool(queries.provisional(db))

    def _with_claims(self, proposal: Callable[[Transaction], object] | None) -> dict[str, Oid]:
        def work(transaction: Transaction) -> None:
            if proposal:
                proposal(transaction)
            else:
                transaction.automatic = True
            confirm_provisional(transaction)

        return {MAIN: self._space.writer.propose(work)[MAIN]}

    def _send(self, objects: Objects, tips: dict[str, Oid], *, unseen: bool) -> bool:
        """Push what differs; all, if the remote is `unseen`. False if somebody got in first."""
        remote = self.remote
        tips = tips | {
            ref: oid
            for ref, oid in session_store.session_refs(self._space).items()
            if ref != SESSIONS_REF
        }
        theirs = {
            ref: tips.get(remote.tracking_ref(ref)) for ref in tips if ref.startswith(layout.SHARED)
        }
        updates = {
            ref: Update(
                tips[ref], old if old and self._replaces(objects, ref, tips[ref], old) else None
            )
            for ref, old in theirs.items()
            if old != tips[ref] or unseen
        }
        if not updates:
            return True
        trees.read_meta(objects, objects.root(tips[MAIN]), MAIN).require_writable(MAIN)
        going = door.in_refs(self._space, [update.new for update in updates.values()], remote)
        lost = door.let_out(self._space, remote, going, lambda: remote.push(updates))
        sent = updates.keys() - lost - remote.unmoved
        for ref in sent:
            self._sent.add(objects, ref, theirs[ref], tips[ref])
        note_sent(self.report, self._sent)
        if MAIN in sent and theirs[MAIN] is None:
            self.report.published = True
            if remote.had_data():
                self._space.notify(
                    f"{remote.label} had lost its issue data (a `git push --mirror` from a plain "
                    "clone deletes it); it was published again from this clone"
                )
        if sent:
            remote.note_data()
        self._note_rejection({ref: theirs[ref] for ref in lost})
        return not lost

    def _note_rejection(self, refs: dict[str, Oid | None]) -> None:
        now = time.monotonic()
        alike = [earlier for earlier in self._rejections if earlier[1] == refs]
        self._rejections = [*alike, (now, refs)] if refs else []
        if len(self._rejections) >= _STUCK_ROUNDS and now - alike[0][0] > _STUCK_SECONDS:
            raise RemoteRefused(
                f"{self.remote.label} cannot update {min(refs)}: {self.remote.transport.answer}",
                "Your work is safe here. On the remote, check the free space and permissions, "
                "and remove any lock file that a crash left.",
            )

    def _replaces(self, objects: Objects, ref: str, ours: Oid, theirs: Oid) -> bool:
        """Sessions keep no history. Any other is replaced only once it was purged here."""
        if ref == SESSIONS_REF:
            return True
        mine, other = (trees.read_meta(objects, objects.root(tip), ref) for tip in (ours, theirs))
        return mine.epoch > other.epoch


def differs_from_remote(space: Workspace) -> bool:
    name = remotes.default_name(space)
    return bool(name) and door.choose(space, name).seen() != space.tips().get(MAIN)
