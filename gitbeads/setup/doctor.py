"""Finding what is broken or missing, and repairing what can be."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from gitbeads.engine import door, fetched, keys, remotes
from gitbeads.engine.remote import Remote
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError, CredentialHeld, MissingObject, explained
from gitbeads.git import sharing
from gitbeads.git.lock import write_lock
from gitbeads.git.objects import Objects
from gitbeads.history import damage
from gitbeads.index import database, graph, queries
from gitbeads.model.text import count, some
from gitbeads.setup import git_hooks, readable
from gitbeads.setup.host_install import Installation
from gitbeads.setup.host_settings import HOSTS
from gitbeads.store import layout
from gitbeads.store.layout import MAIN
from gitbeads.sync.adoption import is_complete, refetch


@dataclass
class Finding:
    check: str
    message: str
    #: What a person has to do; "" where `doctor --fix` does it.
    advice: str = ""
    fixed: bool = False


_Fault = tuple[Finding, Callable[[], object] | None]


def examine(
    space: Workspace, *, fix: bool, thorough: bool = True, program: str | None = None
) -> list[Finding]:
    """`thorough` adds the checks whose cost grows with the store."""
    space.repo.forget_config()
    checks = [_lost_ref(space), _wiring(space, program), _hosts(space), _files(space)]
    checks += [_contents(space), _way_out(space)] if thorough else []
    return [_settled(*fault, fix=fix) for check in checks for fault in check]


def restore_lost_ref(space: Workspace) -> list[Finding]:
    return [_settled(*fault, fix=True) for fault in _lost_ref(space)]


def _settled(finding: Finding, repair: Callable[[], object] | None, *, fix: bool) -> Finding:
    if fix and repair:
        try:
            repair()
            finding.fixed = True
        except (BeadsError, OSError) as cause:
            error = explained(cause)
            finding.advice = f"{error.message}. {error.hint}"
    return finding


def _lost_ref(space: Workspace) -> Iterator[_Fault]:
    def repair() -> None:
        with write_lock(space.repo), Objects(space.repo) as objects:
            fetched.restore_main(space, objects)

    if fetched.is_main_garbled(space):
        yield Finding("ref", f"{MAIN} was unreadable"), repair
    elif not space.repo.data.ref(MAIN) and fetched.last_whole_tip(space):
        yield Finding("ref", f"{MAIN} was deleted"), repair


def _wiring(space: Workspace, program: str | None) -> Iterator[_Fault]:
    repo = space.repo
    if not space.tips():
        yield Finding("data", "this clone has no issue data", "Run `git beads up`."), None
        return
    if name := remotes.recorded(space):
        try:
            remote = Remote(space, name)
        except BeadsError as error:
            yield Finding("remote", error.message, error.hint), None
        else:
            refspecs = repo.config.get(f"remote.{name}.fetch", ())
            if remote.is_named and layout.fetch_refspec(remote.key, remote.folder) not in refspecs:
                yield (
                    Finding("refspec", f"a plain `git fetch {name}` would not bring issues"),
                    remote.record,
                )
    yield from ((finding, None) for finding in overwriting_refspecs(space))
    if not readable.is_installed(repo):
        yield (
            Finding("textconv", f"`git log -p {MAIN}` would not be readable"),
            lambda: readable.install(repo),
        )
    if (
        repo.worktree
        and repo.enabled(keys.HOOKS, default=True)
        and (absent := git_hooks.missing(space))
    ):
        message = f"git hooks were missing or out of date: {', '.join(absent)}"
        if git_hooks.is_private(space):
            yield Finding("hooks", message), lambda: git_hooks.install(space, program)
        elif not space.repo.is_stealthy:
            advice = (
                f"Others share {git_hooks.folder(space)}. `git beads hooks install` adds ours; "
                "`git beads hooks uninstall` ends this notice."
            )
            yield Finding("hooks", message, advice), None


def overwriting_refspecs(space: Workspace) -> list[Finding]:
    advice = "Sync before you fetch, or remove that refspec."
    return [
        Finding(
            "refspec", f"{key} has the refspec {spec}, so `git fetch` overwrites {MAIN}", advice
        )
        for key, spec in ([] if space.repo.is_stealthy else remotes.overwriting(space.repo))
    ]


def _hosts(space: Workspace) -> Iterator[_Fault]:
    """Their settings may be tracked files, which only `setup` edits."""
    for name, host in HOSTS.items():
        for user in (False, True) if space.repo.worktree else ():
            if Installation(space, name, user=user).is_outdated():
                message = f"the hooks of {host.title} are older, and miss some of what happens"
                advice = f"`git beads setup {name}{' --user' * user}` adds the new ones."
                yield Finding("host", message, advice), None


def _way_out(space: Workspace) -> Iterator[_Fault]:
    """What would stop the next sync, as far as can be told without the remote."""
    if not (space.tips() and remotes.recorded(space)):
        return
    if remotes.has_moved(space):
        advice = "`git beads sync` finds out whether it has these issues."
        yield Finding("remote", "the remote has a new address", advice), None
    try:
        door.require_no_credential(space, door.held(space))
    except CredentialHeld as error:
        yield Finding("credential", error.message, error.hint), None
    except MissingObject:  # that has its own finding
        pass


def _files(space: Workspace) -> Iterator[_Fault]:
    if modes := sharing.too_open(space.repo):
        names = some(sorted(os.path.relpath(path, space.repo.common_dir) for path in modes))
        yield Finding("files", f"other users could read {names}"), partial(sharing.close, modes)


def _contents(space: Workspace) -> Iterator[_Fault]:
    tips = list(space.own_tips().values())
    if not tips:
        return
    if not is_complete(space, tips):
        yield Finding("objects", "git lacks objects that the issues need"), lambda: refetch(space)
        if not is_complete(space, tips):
            return
    if db := database.existing(space.index_path):
        try:
            sound = db.is_sound()
        except database.FAULTS:
            sound = False
        db.close()
        if not sound:
            yield Finding("index", "the index is damaged"), lambda: _discard_index(space)
    for cycle in space.read(lambda db: [graph.describe(db, path) for path in graph.cycles(db)]):
        yield (
            Finding(
                "cycle",
                f"these issues wait for each other: {cycle}",
                "Break it with `git beads dep remove`.",
            ),
            None,
        )
    for uid, name, fault in space.read(damage.find):
        yield Finding("record", f"{name} {fault}"), partial(damage.repair, space, uid)
    twins = space.read(lambda db: queries.shared_names(db, set(queries.Selection(db).rows("id"))))
    if twins:
        message = f"{count(len(twins), 'id')} name two issues: {some(twins)}"
        yield Finding("names", message, "`git beads show ID` says how to rename one."), None


def _discard_index(space: Workspace) -> None:
    with write_lock(space.repo):
        database.discard(space.index_path)
