"""Bringing several remotes to one state, or saying what that would move."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial

from gitbeads.engine import door
from gitbeads.engine.remote import Remote
from gitbeads.engine.remotes import default_name
from gitbeads.engine.start import start
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError
from gitbeads.git.addresses import redact
from gitbeads.sync import adoption
from gitbeads.sync.exchange import Exchange
from gitbeads.sync.rehearsal import Rehearsal
from gitbeads.sync.report import SyncReport

_PASSES = 5


def mirror(
    space: Workspace, names: Sequence[str], *, join: bool, allow: Sequence[str], dry_run: bool
) -> list[SyncReport]:
    """One that fails is reported, and stops no other."""
    space.prepare()
    remotes = [door.choose(space, name) for name in dict.fromkeys(names)]
    # The chosen remote may be the only one that this clone can tell to be its project's.
    first = sorted(remotes, key=lambda remote: remote.name != default_name(space))
    with door.told(space, join=[remote.key for remote in remotes if join], allow=allow):
        reports = _rehearse(space, first) if dry_run else _mirror(space, first)
    return [reports[first.index(remote)] for remote in remotes]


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
    is_new = not space.tips()
    for exchange in exchanges:  # a new store would be another project than theirs
        if not space.tips():
            _attempt(exchange.report, partial(adoption.fetch_first, space, exchange.remote))
    if not space.tips() and any(report.error for report in reports):
        return reports
    start(space)
    if is_new:  # so that what came is put down to its source
        exchanges.sort(key=lambda one: one.remote.seen() is None)
    for _ in range(_PASSES):
        reached = [space.own_tips() for one in exchanges if _attempt(one.report, one.run)]
        # A later remote brought something that an earlier one has yet to get.
        if all(state == reached[-1] for state in reached):
            break
    return reports


def _rehearse(space: Workspace, remotes: list[Remote]) -> list[SyncReport]:
    reports = {remote: SyncReport(remote.label, dry_run=True) for remote in remotes}
    with ExitStack() as stack:
        rehearsal = Rehearsal(space, stack)
        reached = [one for one in remotes if _attempt(reports[one], partial(rehearsal.look, one))]
        for remote in reached:
            _attempt(reports[remote], partial(rehearsal.foretell, remote, reports[remote]))
    return list(reports.values())
