"""`up`: find out what state the clone is in, put it right, sync, and give the recap."""

from __future__ import annotations

import tempfile
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field

from gitbeads.claims.resume import take_over
from gitbeads.engine import door, remotes
from gitbeads.engine.remote import Remote
from gitbeads.engine.start import start
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import (
    BeadsError,
    Busy,
    CredentialHeld,
    MissingObject,
    ReadOnly,
    RemoteUnreachable,
)
from gitbeads.git.addresses import redact
from gitbeads.git.lock import impatient
from gitbeads.index import documents, requests
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.migration import stamps
from gitbeads.migration.migrate import migrate
from gitbeads.migration.reconciliation import Reconciliation
from gitbeads.model import times
from gitbeads.sessions.budget import Recap
from gitbeads.sessions.recap import Listener, prime
from gitbeads.setup import doctor, man_viewer
from gitbeads.setup.doctor import Finding
from gitbeads.setup.init import configure
from gitbeads.steering.inbox import inbox
from gitbeads.sync import projects
from gitbeads.sync.adoption import adopt, refetch, source_of_fork
from gitbeads.sync.exchange import Exchange

#: Work in progress that nobody touched for this long is worth a word.
_IDLE = 3 * times.DAY


@dataclass
class UpReport:
    #: `new project`, `fresh clone`, `bd project`, `repaired`, `healthy`, `read-only` or `busy`.
    case: str = "healthy"
    #: What the sync and any import from bd did, counted in issues.
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    pushed: int = 0
    #: What else was pushed, by kind.
    others_pushed: dict[str, int] = field(default_factory=dict, kw_only=True)
    remote: str | None = None
    #: Why there was no sync, where there should have been one.
    offline: str | None = None
    findings: list[Finding] = field(default_factory=list)
    #: What is wrong with work in progress.
    warnings: list[str] = field(default_factory=list)
    #: How many things `inbox` has for this actor.
    inbox: int = field(default=0, kw_only=True)
    migration: Reconciliation | None = None
    recap: Recap = field(default_factory=lambda: Recap("", {}))


def obstacle(space: Workspace) -> str:
    """Why nothing can be written just now, as a report's case; or "". A clone that has no issues
    cannot do without a write, so it waits or fails.
    """
    try:
        space.prepare()
        with impatient() if space.tips() else nullcontext():
            space.writer.require_lock()
        _require_room(space)
    except (Busy, ReadOnly) as error:
        if not space.tips():
            raise
        return "busy" if isinstance(error, Busy) else "read-only"
    return ""


def without_writing(space: Workspace, case: str, budget: int, resume: str | None) -> UpReport:
    report = UpReport(case)
    if resume:
        message = f"session {resume} is told of below, but could not be taken over"
        report.findings.append(Finding("resume", message, "Run this again once you can write."))
    space.promptly(lambda: _look_around(space, report, budget, resume or ""))
    return report


def up(space: Workspace, *, budget: int, resume: str | None, program: str | None) -> UpReport:
    report = UpReport()
    try:
        _bring_up(space, report, program)
    except MissingObject as error:
        refetch(space)
        report.findings.append(Finding("objects", error.message, fixed=True))
        _bring_up(space, report, program)
    with suppress(ReadOnly):
        man_viewer.install(space)
    if resume:
        take_over(space, resume)
    if report.case == "healthy" and any(finding.fixed for finding in report.findings):
        report.case = "repaired"
    space.promptly(lambda: _look_around(space, report, budget, ""))
    return report


def _require_room(space: Workspace) -> None:
    try:
        with tempfile.TemporaryFile(dir=space.repo.state_dir, buffering=0) as file:
            file.write(b"room")
    except OSError as error:
        raise ReadOnly(f"nothing can be written here: {error.strerror}", "Make room.") from None


def _look_around(space: Workspace, report: UpReport, budget: int, wanted: str) -> None:
    total, report.warnings = space.read(lambda db: (Selection(db).work().count(), _check_work(db)))
    report.unchanged = max(0, total - report.created - report.updated)
    report.inbox = len(space.read(lambda db: inbox(space, db)))
    report.recap = prime(space, budget, Listener(wanted=wanted, is_online=not report.offline))


def _bring_up(space: Workspace, report: UpReport, program: str | None) -> None:
    report.findings += doctor.restore_lost_ref(space)
    is_new, fetched = not space.tips(), False
    chosen = remotes.recorded(space)
    offered = "" if chosen else remotes.default_name(space)
    # Issues that were kept with no remote, or with another, may be private.
    if offered and not is_new and not Remote(space, offered).had_data():
        advice = (
            f"Choose one with `git beads init --remote NAME`; `git beads sync` chooses {offered}."
        )
        report.findings.append(Finding("remote", "the issues go to no remote", advice))
    elif is_new or offered:
        stealth = True if is_new and stamps.was_private(space.repo) else None
        remote = configure(space, source_of_fork(space, stealth), stealth)
        chosen = remote.name if remote else ""
        if is_new:
            try:
                if remote:
                    adopt(space, remote)
                    fetched = True
            except RemoteUnreachable as error:
                report.offline = error.message
            found = remote is not None and remote.seen() is not None
            report.case = "fresh clone" if found else "new project"
            start(space)
    findings = doctor.examine(space, fix=True, thorough=False, program=program)
    report.findings += [finding for finding in findings if not (is_new and finding.fixed)]

    projects.fetch_configured(space)
    _sync(space, report, chosen, fetched)
    moved = report.migration = migrate(space)
    if moved and moved.read:
        report.created += moved.created
        report.updated += moved.updated
        if moved.created or moved.updated:
            report.case = "bd project"
        _sync(space, report, chosen, True)
    space.renew_leases()


def _sync(space: Workspace, report: UpReport, chosen: str, fetched: bool) -> None:
    if not chosen:
        return
    report.remote = redact(chosen)
    if report.offline:
        return
    try:
        exchange = Exchange(space, door.choose(space))
        try:
            exchange.run(has_fetched=fetched)
        finally:
            report.created += exchange.report.created
            report.updated += exchange.report.updated
            report.pushed += exchange.report.pushed
            report.others_pushed |= exchange.report.others_pushed
    except MissingObject:
        raise
    except CredentialHeld as error:
        if not any(finding.check == "credential" for finding in report.findings):
            report.findings.append(Finding("credential", error.message, error.hint))
    except BeadsError as error:
        report.offline = f"{error.message}. {error.hint}"


def _check_work(db: Database) -> list[str]:
    now = times.now()
    # What waits for an answer, a review or a merge is the inbox's business.
    begun = requests.not_waiting(Selection(db).unfinished().in_progress())
    troubles = {
        "its lease ran out, so it is ready again": begun.lapsed(now),
        "it is in progress, but blocked": begun.blocked_by_edges(),
        "it is in progress, but has been idle for days": begun.unclaimed().unchanged_since(
            now - _IDLE
        ),
    }
    warnings = []
    for trouble, found in troubles.items():
        if issues := documents.load(db, found.rows("updated", 3)):
            more = found.count() - len(issues)
            names = ", ".join(issue.id[:64] for issue in issues) + (
                f" and {more:,} more" if more else ""
            )
            warnings.append(f"{names}: {trouble}")
    return warnings
