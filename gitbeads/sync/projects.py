"""Other projects' issues: a cached copy of a remote's, and edges that lead into one."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress

from gitbeads.engine import identity, keys, remotes
from gitbeads.engine.settings import other_projects
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError, DamagedData, GitFailed, NotInitialized, RemoteUnreachable
from gitbeads.git import state
from gitbeads.git.addresses import redact
from gitbeads.git.lock import write_lock
from gitbeads.git.repo import Repo
from gitbeads.git.transport import Transport
from gitbeads.index import outside, queries
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.model.types import Oid
from gitbeads.store import layout

_OTHER_HASH = "mismatched algorithms|repository's object format"


def split_source(source: str) -> tuple[str, str]:
    """`NAME=URL`, or a URL whose last part is the name."""
    if named := re.fullmatch(r"([\w.-]+)=(.+)", source):
        return named[1], named[2]
    return re.split("[/:]", source.rstrip("/"))[-1].removesuffix(".git"), source


def copy_of(url: str, home: Repo | None, *, whole: bool = False) -> Repo:
    """A bare repository in the user's cache with a remote's issues: their tip, or the `whole`.

    `home` is the repository that we are in, if any: its remotes can be named, and its settings
    for connections apply.
    """
    repo, url, folder = _cache(url, home)
    os.makedirs(os.path.dirname(repo.git_dir), mode=0o700, exist_ok=True)
    with write_lock(repo):
        before = _tip(repo)
        _fetch(repo, url, folder, home)
        if before and before != (now := _tip(repo)) and _epochs(repo, before) != _epochs(repo, now):
            _start_afresh(repo, repo.setting("extensions.objectformat", "sha1"))
            _fetch_tip(repo, url, folder, home)
        if whole and repo.shallow_commits():
            _fetch_refs(repo, url, folder, home, "--unshallow")
    return repo


def _epochs(cache: Repo, tip: Oid | None) -> Oid | None:
    """It changes with each purge."""
    from gitbeads.git.objects import Objects
    from gitbeads.store import trees

    with Objects(cache) as objects, suppress(DamagedData):
        if tip:
            return trees.folder(objects, objects.root(tip), layout.EPOCHS)
    return None


def drop_own_copies(home: Repo) -> None:
    """Delete the cached copies of this project, as its remotes had it."""
    for name in home.remotes():
        state.remove(_cache(name, home)[0].git_dir)


def _cache(url: str, home: Repo | None) -> tuple[Repo, str, str]:
    """Where a remote's copy is kept, its whole address, and its folder of refs."""
    folder = layout.SHARED
    if home and url in home.remotes():
        folder = home.setting(f"remote.{url}.beadsrefs", folder)
        url = remotes.address(home, url)
    elif home:
        folder = home.setting(keys.refs_at(redact(url)), folder)
    if os.path.exists(url):
        url = os.path.realpath(url)
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    repo = Repo(os.path.join(cache, "gitbeads", identity.short_hash(redact(url)) + ".git"), None)
    return repo, url, folder


def _fetch(repo: Repo, url: str, folder: str, home: Repo | None) -> None:
    if not _tip(repo):
        _start_afresh(repo, "sha1")
    try:
        _fetch_tip(repo, url, folder, home)
    except RemoteUnreachable as error:
        # Of a bundle with the other hash, git says only that it is damaged.
        if not (re.search(_OTHER_HASH, error.message) or os.path.isfile(url)):
            raise
        is_sha256 = repo.setting("extensions.objectformat") == "sha256"
        _start_afresh(repo, "sha1" if is_sha256 else "sha256")
        _fetch_tip(repo, url, folder, home)


def _tip(cache: Repo) -> Oid | None:
    """None too for a cache that this git cannot read."""
    try:
        return cache.ref(layout.MAIN)
    except GitFailed:
        return None


def _start_afresh(cache: Repo, algorithm: str) -> None:
    """A repository cannot change its hash. Only the lock stays, which the caller holds."""
    kept = (cache.state_dir, os.path.join(cache.state_dir, "lock"))
    for entry in [*os.scandir(cache.git_dir), *os.scandir(cache.state_dir)]:
        if os.path.normpath(entry.path) in kept:
            continue
        if entry.is_dir(follow_symlinks=False):
            shutil.rmtree(entry.path)
        else:
            with suppress(FileNotFoundError):  # a reader's, who has just closed the index
                os.unlink(entry.path)
    Repo.init_bare(cache.git_dir, algorithm)
    cache.forget_config()


def _fetch_tip(repo: Repo, url: str, folder: str, home: Repo | None) -> None:
    """A copy that has the history keeps it."""
    is_whole = _tip(repo) and not repo.shallow_commits()
    _fetch_refs(repo, url, folder, home, *(() if is_whole else ("--depth=1",)))


def _fetch_refs(repo: Repo, url: str, folder: str, home: Repo | None, *depth: str) -> None:
    transport = Transport.like(home or repo, repo, url, remotes.time_limit(home or repo))
    for place in dict.fromkeys((folder, remotes.BRANCH_FOLDER)):
        transport.fetch(f"+{place}*:{layout.SHARED}*", (), *depth)
        if repo.ref(layout.MAIN):
            return
    raise NotInitialized(
        f"{redact(url)} has no issue data", "Run `git beads sync` in a clone that has some."
    )


def fetch_configured(space: Workspace) -> None:
    for name, url in other_projects(space).items():
        try:
            copy_of(url, space.repo)
        except BeadsError as error:
            space.notify(f"the project {name} was not refreshed: {error.message}")


class _OnlyRead:
    """The triggers of another project. It is read without its own projects, or two that wait for
    each other would be read for ever.
    """

    def after_commit(self, db: Database) -> None: ...
    def after_write(self, transaction: object) -> None: ...
    def after_activity(self) -> None: ...
    def after_purge(self) -> None: ...
    def fetch_copy(self, *, whole: bool) -> None: ...

    def after_sync(self, remote: str, *, share: bool) -> int:
        return 0

    def held_from_outside(self, db: Database) -> outside.Held:
        return {}


def _open(space: Workspace, beside: Mapping[str, Workspace], name: str) -> Workspace | None:
    """A project on this disk is read as it is now; one elsewhere, as of the last sync."""
    if name in beside:
        other = Workspace(beside[name].repo, _OnlyRead())
        other.copy_of = beside[name].copy_of
        return other
    if space.copy_of or (url := other_projects(space).get(name)) is None:
        return None
    repo, address, folder = _cache(url, space.repo)
    if os.path.isdir(address) and Repo.find(address).ref(folder + "main") != _tip(repo):
        copy_of(url, space.repo)
    if not _tip(repo):
        raise NotInitialized("it has not been fetched yet; run `git beads sync`")
    other = Workspace(repo, _OnlyRead())
    other.copy_of = redact(url)
    return other


def held_from_outside(
    space: Workspace, beside: Mapping[str, Workspace], db: Database
) -> outside.Held:
    """The rows that an unfinished issue of a known project holds up, with their descendants."""
    edges: dict[str, list[tuple[int, str, str]]] = {}
    for n, target in outside.blockers(db):
        project, name = _split_target(target)
        edges.setdefault(project, []).append((n, target, name))
    held: outside.Held = {}
    for project, waiting in edges.items():
        names = [name for _, _, name in waiting]
        try:
            other = _open(space, beside, project)
            unfinished = _unfinished(other, names) if other else set()
        except BeadsError as error:
            space.notify(
                f"cannot read the project {project}, so its issues count as open: {error.message}"
            )
            unfinished = set(names)
        for n, target, name in waiting:
            if name in unfinished:
                held.setdefault(n, []).append((target, f"blocked by {target}"))
                for below in Selection(db).under(n, deep=True).active().rows():
                    held.setdefault(below, []).append((target, f"a parent is blocked by {target}"))
    return held


def external_edge_warning(space: Workspace, beside: Mapping[str, Workspace], target: str) -> str:
    """Why an edge to `external:PROJECT:ID` leads nowhere, if it does."""
    project, name = _split_target(target)
    try:
        if (other := _open(space, beside, project)) is None:
            return (
                f"the edge to {target} blocks nothing until that project is known; "
                f"name it with `git beads config set project.{project} URL`"
            )
        if other.read(lambda db: queries.named(db, name)):
            return ""
    except BeadsError as error:
        return f"cannot read the project {project}: {error.message}"
    return f"{project} has no issue called {name} yet; the edge is kept, and counts once it does"


def _split_target(target: str) -> tuple[str, str]:
    """The project and the id in `external:PROJECT:ID`."""
    project, _, name = target.removeprefix("external:").partition(":")
    return project, name


def _unfinished(other: Workspace, names: list[str]) -> set[str]:
    def work(db: Database) -> set[str]:
        rows = Selection(db).one_of("id", names).active().rows()
        return {queries.identity(db, n)[1] for n in rows}

    return other.read(work)
