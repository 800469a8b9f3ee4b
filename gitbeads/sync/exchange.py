"""Sync: fetch, join, push, and go round again if somebody else pushed first."""

from __future__ import annotations

import random
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial

from gitbeads.engine import background, fetched, leases, refresh, remotes, session_store
from gitbeads.engine.remote import Remote, choose_remote
from gitbeads.engine.transaction import Transaction
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import (
    BeadsError,
    MissingObject,
    ReadOnly,
    RemoteRefused,
    RemoteUnreachable,
)
from gitbeads.git.addresses import redact
from gitbeads.git.lock import write_lock
from gitbeads.git.objects import Objects
from gitbeads.git.transport import Update
from gitbeads.index.queries import Selection
from gitbeads.model.types import Oid
from gitbeads.store import layout, trees
from gitbeads.store.contests import Conflict
from gitbeads.store.layout import MAIN, SESSIONS_REF
from gitbeads.sync import projects
from gitbeads.sync.adoption import adopt, refetch, source_of_fork
from gitbeads.sync.epochs import restart_old_overlays
from gitbeads.sync.provisional import confirm_provisional, withdraw_lost

_ROUNDS = 60
_MIRROR_PASSES = 5
#: A push that fails so often, and for so long, while the remote stands still has lost no race.
_STUCK_ROUNDS, _STUCK_SECONDS = 6, 3.0


@dataclass
class SyncReport:
    """What came and went, counted in issues."""

    remote: str
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    pushed: int = 0
    conflicts: list[Conflict] = field(default_factory=list)
    #: The remote had no issue data, and now has ours.
    published: bool = False
    #: The issues whose provisional claim, made in this clone, did not hold.
    lost_claims: list[str] = field(default_factory=list)
    #: How often somebody else pushed first.
    retries: int = 0
    #: Why this remote was left out. Only `mirror` goes on after an error.
    error: str | None = None


def sync(space: Workspace, name: str | None, *, pull: bool, push: bool) -> SyncReport:
    space.prepare()
    if leases.is_background() and background.is_held_back(space):
        push = False
    elif push and not leases.is_background():
        background.hold_back(space, False)
    projects.fetch_configured(space)
    remote = choose_remote(space, name or source_of_fork(space))
    if leases.is_due(space):  # so that this sync carries the renewal
        space.renew_leases()
    has_fetched = _adopt_if_new(space, remote)
    if name is None and not remotes.recorded(space):
        with write_lock(space.repo), suppress(ReadOnly):
            remote.record()
    exchange = Exchange(space, remote)
    try:
        return exchange.run(pull=pull, push=push, has_fetched=has_fetched)
    except MissingObject:
        refetch(space, remote)
        return exchange.run(pull=pull, push=push)


def _adopt_if_new(space: Workspace, remote: Remote) -> bool:
    if space.tips():
        return False

    adopt(space, remote)
    return True


def mirror(space: Workspace, names: Sequence[str]) -> list[SyncReport]:
    """Bring several remotes to one state. One that fails is reported, and stops no other."""
    space.prepare()
    exchanges = [Exchange(space, choose_remote(space, name)) for name in dict.fromkeys(names)]
    for _ in range(_MIRROR_PASSES):
        reached = []
        for exchange in exchanges:
            if exchange.report.error is None:
                try:
                    exchange.run(has_fetched=_adopt_if_new(space, exchange.remote))
                    reached.append(space.own_tips())
                except BeadsError as error:
                    exchange.report.error = redact(error.message)
        # A later remote brought something that an earlier one has yet to get.
        if all(state == reached[-1] for state in reached):
            break
    return [exchange.report for exchange in exchanges]


class Exchange:
    """One sync with one remote. The store's lock is never held while the network is in use."""

    def __init__(self, space: Workspace, remote: Remote) -> None:
        self._space = space
        self.remote = remote
        self._arrived: dict[str, bool] = {}  # path -> whether it is new here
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
        self._go_round(pull, push and not self.remote.is_bundle, has_fetched, proposal)
        if fetched.is_purge_pending(self._space):
            self._space.after_purge()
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
        pull = pull or (is_chosen and remotes.has_moved(space))
        with Objects(space.repo) as objects:
            for number in range(_ROUNDS):
                began = time.monotonic()
                if number or (pull and not has_fetched):
                    remote.fetch(as_pushed=number > 0)
                if fetched.is_stranger(space, objects, remote.key, space.tips()):
                    foreign = space.repo.refs(layout.tracking_folder(remote.key))
                    space.repo.delete_refs(list(foreign))
                    raise remotes.other_address(space)
                if is_chosen and not number:
                    remote.keep_up()
                tips = self._take_in(objects, sessions=proposal is None)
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
            if merged.tip and any(ref.startswith(layout.BRANCHES) for ref in merged.tips):
                restart_old_overlays(space, objects, merged.tips)
            tips, total, provisional = space.writer.repairing(partial(self._index, objects, merged))
            if sessions and (tip := session_store.publish(space, objects)):
                tips = tips | {SESSIONS_REF: tip}
        for ref in merged.moved:
            for change in _issue_changes(objects, merged.old_tips.get(ref), merged.tips[ref]):
                self._arrived.setdefault(change.path, change.old is None and ref == MAIN)
        report.conflicts += merged.conflicts
        report.created = sum(self._arrived.values())
        report.updated = len(self._arrived) - report.created
        report.unchanged = max(0, total - len(self._arrived))
        if tracking in tips:
            self.remote.note_data()
        self._has_provisional_claims = provisional
        if provisional:
            report.lost_claims += withdraw_lost(space)
            tips |= space.own_tips()
        # A ref that the remote holds in a form that we cannot read is not ours to move.
        unreadable = [ref for ref in tips if self.remote.tracking_ref(ref) in merged.faults]
        return {ref: oid for ref, oid in tips.items() if ref not in unreadable}

    def _index(
        self, objects: Objects, merged: fetched.Merged, rebuild: bool
    ) -> tuple[dict[str, Oid], int, bool]:
        """Returns the tips, the number of issues, and whether a claim is provisional."""
        space = self._space
        refresh.update_index(space, objects, merged, rebuild=rebuild).close()
        db, tips = space.writer.catch_up(objects)
        with closing(db):
            if merged.moved:
                space.after_commit(db)
            provisional = db.execute("SELECT 1 FROM provisional LIMIT 1").fetchone()
            return tips, Selection(db).count(), bool(provisional)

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
        lost = remote.push(updates)
        sent = updates.keys() - lost - {SESSIONS_REF}
        self.report.pushed += len(
            {c.path for ref in sent for c in _issue_changes(objects, theirs[ref], tips[ref])}
        )
        if MAIN in sent and theirs[MAIN] is None:
            self.report.published = True
            if remote.had_data():
                self._space.notify(
                    f"{remote.label} had lost its issue data (a `git push --mirror` from a plain "
                    "clone deletes it); it was published again from this clone"
                )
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


def _issue_changes(objects: Objects, old: Oid | None, new: Oid) -> list[trees.ChangedFile]:
    before = objects.root(old) if old else None
    changes = trees.diff(objects, before, objects.root(new))
    return [change for change in changes if change.path.startswith(layout.ISSUES + "/")]


def differs_from_remote(space: Workspace) -> bool:
    name = remotes.default_name(space)
    return bool(name) and choose_remote(space, name).seen() != space.tips().get(MAIN)
