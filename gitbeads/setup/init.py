"""`init`: start a tracker here, or adopt the one that the remote has."""

from __future__ import annotations

from dataclasses import dataclass

from gitbeads.engine import door, remotes, run_agents, settings
from gitbeads.engine.remote import Remote
from gitbeads.engine.start import start
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import InvalidInput, ReadOnly, RemoteUnreachable
from gitbeads.git.lock import write_lock
from gitbeads.index import documents
from gitbeads.issues.read import select
from gitbeads.migration import stamps
from gitbeads.migration.migrate import migrate
from gitbeads.migration.reconciliation import Reconciliation
from gitbeads.setup import bd_script, doctor, readable
from gitbeads.setup.stealth import enter, leave
from gitbeads.store import layout
from gitbeads.sync.adoption import adopt, source_of_fork
from gitbeads.sync.exchange import Exchange


@dataclass
class InitReport:
    prefix: str
    #: The remote that `sync` will use; None if there is none.
    remote: str | None
    #: Whether that remote answered.
    reached: bool
    stealth: bool
    #: Whether this clone had no issue data before.
    new: bool
    issues: int


def init(
    space: Workspace, prefix: str | None, remote_name: str | None, stealth: bool | None
) -> InitReport:
    space.prepare()
    if (prefix, remote_name, stealth) != (None, None, None):
        run_agents.refuse(space, "change a setting")
    if prefix is not None:
        prefix = settings.check_prefix(prefix)
    new = space.repo.data.ref(layout.MAIN) is None
    remote = configure(space, remote_name or source_of_fork(space, stealth), stealth)
    reached = False
    if remote:
        try:
            adopt(space, remote)
            with door.told(space, join=[remote.key] if remote_name else []):
                Exchange(space, remote).run(push=False, has_fetched=True)
            reached = True
        except RemoteUnreachable as error:
            space.notify(
                f"{error.message}. Run `git beads sync` later to get the issues that it has."
            )
    start(space)
    if prefix is not None:
        settings.assign_shared(space, "prefix", prefix)
    prefix, issues = space.read(
        lambda db: (documents.settings(db).get("prefix", ""), select(db, {}).live().count())
    )
    label = remote.label if remote else None
    return InitReport(prefix, label, reached, space.repo.is_stealthy, new, issues)


def configure(space: Workspace, remote_name: str | None, stealth: bool | None) -> Remote | None:
    """Set this clone's config up. Returns the remote that it now records."""
    if remote_name and (space.repo.is_stealthy if stealth is None else stealth):
        raise InvalidInput(
            "stealth mode uses no remote", "Leave out --remote, or add --no-stealth."
        )
    name = Remote(space, remote_name).name if remote_name else ""
    with write_lock(space.repo):
        if stealth is not None:
            (enter if stealth else leave)(space)
        remote = Remote(space, name) if (name := name or remotes.default_name(space)) else None
        try:
            readable.install(space.repo)
            if remote:
                remote.record(asked=bool(remote_name))
                for finding in doctor.overwriting_refspecs(space):
                    space.notify(f"{finding.message}. {finding.advice}")
        except ReadOnly as error:
            # `origin` is used without being recorded. Any other choice would be forgotten.
            if remote_name:
                raise
            space.notify(f"{error.message}. {error.hint}")
    return remote


def init_for_bd(space: Workspace, prefix: str | None, stealth: bool) -> Reconciliation | None:
    stealth = stealth or (not space.tips() and stamps.was_private(space.repo))
    report = init(space, prefix, None, stealth or None)
    moved = migrate(space)
    if not report.stealth:
        bd_script.provide_folder(space.repo)
    return moved
