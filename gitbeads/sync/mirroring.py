"""Bringing several remotes to one state, or saying what that would move."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial

from gitbeads.engine import door, fetched, session_files, session_store, strangers
from gitbeads.engine.remote import Remote
from gitbeads.engine.start import start
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError
from gitbeads.git.addresses import redact
from gitbeads.git.objects import Objects
from gitbeads.model.types import Oid
from gitbeads.store import layout, trees
from gitbeads.store.layout import MAIN, SESSIONS_REF
from gitbeads.sync import adoption
from gitbeads.sync.exchange import Exchange
from gitbeads.sync.report import SyncReport, Tally, note_arrived, note_sent

_PASSES = 5


def mirror(
    space: Workspace, names: Sequence[str], *, join: bool, allow: Sequence[str], dry_run: bool
) -> list[SyncReport]:
    """One that fails is reported, and stops no other."""
    space.prepare()
    remotes = [door.choose(space, name) for name in dict.fromkeys(names)]
    with door.told(space, join=[remote.key for remote in remotes if join], allow=allow):
        return _rehearse(space, remotes) if dry_run else _mirror(space, remotes)


def _attempt(report: SyncReport, step: Callable[[], object]) -> bool:
    if report.error is None:
        try:
            step()
        except BeadsError as error:
            report.error = redact(f"{error.message}. {error.hint}".strip())
    return report.error is None


def _mirror(space: Workspace, remotes: list[Remote]) -> list[SyncReport]:
    exchanges = [Exchange(space, remote) for remote in remotes]
    reports = [exchange.report for exchange in exchanges]
    for exchange in exchanges:  # a new store would be another project than theirs
        if not space.tips():
            _attempt(exchange.report, partial(adoption.fetch_first, space, exchange.remote))
    if not space.tips() and any(report.error for report in reports):
        return reports
    start(space)
    exchanges.sort(key=lambda one: one.remote.seen() is None)  # so that what came is its source's
    for _ in range(_PASSES):
        reached = [space.own_tips() for one in exchanges if _attempt(one.report, one.run)]
        # A later remote brought something that an earlier one has yet to get.
        if all(state == reached[-1] for state in reached):
            break
    return reports


def _rehearse(space: Workspace, remotes: list[Remote]) -> list[SyncReport]:
    """The joins are made in memory, from refs that no other command looks at."""
    reports = {remote: SyncReport(remote.label, dry_run=True) for remote in remotes}
    tips = space.tips()
    with ExitStack() as stack:
        objects = stack.enter_context(Objects(space.repo))

        sessions: dict[Remote, Oid | None] = {}

        def look(remote: Remote) -> None:
            nonlocal tips
            theirs = stack.enter_context(remote.previewed())
            others = {r: t for r, t in tips.items() if not r.startswith(remote.tracking_ref(""))}
            with_theirs = others | {ref: tip for ref, tip in theirs.items() if _is_history(ref)}
            known = fetched.with_a_main(others) | with_theirs
            if error := strangers.refusal(space, objects, remote.key, known, remote.label):
                raise error
            tips, sessions[remote] = with_theirs, theirs.get(remote.tracking_ref(SESSIONS_REF))

        reached = [one for one in remotes if _attempt(reports[one], partial(look, one))]
        merged = fetched.join_fetched(space, objects, tips)
        commits = [*space.repo.lookup(SESSIONS_REF).values(), *filter(None, sessions.values())]
        held = [session_store.in_commit(objects, commit) for commit in commits]
        every = session_store.joined(held, session_files.local_copies(space))
        for remote in reached:
            report = reports[remote]
            if _attempt(report, partial(_foresee, space, objects, remote, merged, report)):
                theirs = session_store.in_commit(objects, tip) if (tip := sessions[remote]) else {}
                differing = [uid for uid in every if every[uid] != theirs.get(uid)]
                if differing and not remote.is_bundle:
                    report.others_pushed[layout.SESSIONS] = len(differing)
    return list(reports.values())


def _is_history(tracking: str) -> bool:
    return layout.is_history((layout.split_tracking(tracking) or ("", ""))[1])


def _foresee(
    space: Workspace,
    objects: Objects,
    remote: Remote,
    merged: fetched.Merged,
    report: SyncReport,
) -> None:
    if fault := merged.faults.get(remote.tracking_ref(MAIN)):
        raise fault
    own = space.own_tips()
    theirs = {
        ref: tip for ref, tip in merged.old_tips.items() if ref.startswith(remote.tracking_ref(""))
    }
    alone = fetched.join_fetched(space, objects, own | theirs)
    arrived, sent = Tally(), Tally()
    for ref in alone.moved:
        arrived.add(objects, ref, own.get(ref), alone.tips[ref])
    for ref in filter(layout.is_history, merged.tips):
        sent.add(objects, ref, theirs.get(remote.tracking_ref(ref)), merged.tips[ref])
    issues = merged.tip and trees.folder(objects, objects.root(merged.tip), layout.ISSUES)
    note_arrived(report, arrived, sum(1 for _ in trees.diff(objects, None, issues)))
    if not remote.is_bundle:
        door.require_no_credential(space, door.held(space))
        note_sent(report, sent)
        report.published = remote.tracking_ref(MAIN) not in theirs
