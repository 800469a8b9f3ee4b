"""Snapshots on the remote, where `wip.share` says so. Each branch of each actor has one ref."""

from __future__ import annotations

import os
from typing import NamedTuple

from gitbeads import files
from gitbeads.engine import door, identity, keys
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import RemoteUnreachable
from gitbeads.git.file_trees import Reader
from gitbeads.git.repo import Repo, read_text
from gitbeads.git.transport import Update
from gitbeads.model import quickjson, times
from gitbeads.model.text import count, some
from gitbeads.model.types import Oid
from gitbeads.sessions import checkpoints
from gitbeads.sessions.snapshots import contents, purged, store, transit
from gitbeads.sessions.snapshots.screening import Screen
from gitbeads.sessions.snapshots.store import Stored
from gitbeads.sessions.snapshots.transit import OUTGOING, Transit


class Pushed(NamedTuple):
    """What this clone last did about one ref of the remote."""

    #: The snapshot that it last considered.
    source: str
    #: What it last put there, if anything; and the contents in that, which need no second search.
    commit: str
    blobs: list[str]


class Sent(NamedTuple):
    snapshots: int = 0
    #: Whether one waits, since somebody has purged the one that it would replace.
    is_waiting: bool = False


def push(space: Workspace) -> Sent:
    """Send each branch's latest snapshot, and delete those that expired or are no longer shared."""
    repo = space.repo
    if not store.of(repo).exists() or not (_pushed(repo) or repo.enabled(keys.WIP_SHARE)):
        return Sent()
    if not (remote := door.recorded(space)):
        return Sent()
    with transit.lock(repo):
        pushed, wanted = _pushed(repo), _wanted(space)
        news, gone = _changes(pushed, wanted)
        if not news and not gone:
            return Sent()
        way = Transit(space, remote)
        ready = _prepare(space, way, news, pushed)
        updates = {
            ref: Update(Oid(one.commit), _lease(pushed.get(ref)))
            for ref, one in ready.items()
            if one.commit and one.commit != _lease(pushed.get(ref))
        }
        ended = _still_ours(space, way, {ref: pushed[ref] for ref in gone if pushed[ref].commit})
        refused = way.send(updates, ended)
        if ended:
            space.notify(f"took {count(len(ended), 'snapshot')} off {remote.label}")
        if refused:
            refused = _send_over_others(space, way, {ref: updates[ref] for ref in refused})
        now = {ref: one for ref, one in pushed.items() if ref not in gone}
        now |= {ref: one for ref, one in ready.items() if ref not in refused}
        files.replace(_pushed_path(repo), [quickjson.dumps(now).encode()])
    # The sign is a time, since an id would let others test a guess at what a file held.
    shared = [wanted[ref].facts.at for ref, one in now.items() if one.commit and ref in wanted]
    sign = times.format_utc(max(shared)) if shared else None
    checkpoints.mark(space, {"wip": sign}, patience=1)
    return Sent(len(updates.keys() - refused), bool(refused))


def _still_ours(space: Workspace, way: Transit, pushed: dict[str, Pushed]) -> list[str]:
    """Those of the refs that no other clone has taken over. A purge may have rewritten one."""
    if not pushed:
        return []
    places = {one.facts.place for one in store.listed(space.repo) if not one.is_fetched}
    return [
        ref
        for folder in sorted({os.path.dirname(ref) for ref in pushed})
        for one in way.fetch(f"{folder}/")
        if (ref := one.tip.ref) in pushed
        and (one.tip.commit == pushed[ref].commit or one.facts.place in places)
    ]


def _changes(pushed: dict[str, Pushed], wanted: dict[str, Stored]) -> tuple[list[str], list[str]]:
    """The refs of the remote to set, and those to delete."""
    # The first format does not say which files are private, so it is not sent anew.
    news = [
        ref
        for ref, one in wanted.items()
        if one.facts.version > 1 and (ref not in pushed or pushed[ref].source != one.tip.commit)
    ]
    # What another actor has sent from this clone stays for as long as its branch is shared.
    branches = {os.path.basename(ref) for ref in wanted}
    return news, [ref for ref in pushed if os.path.basename(ref) not in branches]


def waiting(space: Workspace) -> int:
    """How many snapshots the next push would send, at most."""
    if not store.of(space.repo).exists():
        return 0
    return len(_changes(_pushed(space.repo), _wanted(space))[0])


def has_pushed(repo: Repo) -> bool:
    return any(one.commit for one in _pushed(repo).values())


def _pushed_path(repo: Repo) -> str:
    return os.path.join(repo.wip_dir, "pushed.json")


def _pushed(repo: Repo) -> dict[str, Pushed]:
    """The first format has only the commit for each ref."""
    noted = quickjson.loads(read_text(_pushed_path(repo)) or "{}")
    return {
        ref: Pushed(one, one, []) if isinstance(one, str) else Pushed(*one)
        for ref, one in noted.items()
    }


def _lease(pushed: Pushed | None) -> Oid | None:
    return Oid(pushed.commit) if pushed and pushed.commit else None


def _wanted(space: Workspace) -> dict[str, Stored]:
    """By ref of the remote, the snapshot that belongs there."""
    wanted: dict[str, Stored] = {}
    if space.repo.enabled(keys.WIP_SHARE):
        for one in store.listed(space.repo):
            if one.has_work_for_others and not one.has_expired and not one.is_fetched:
                ref = transit.own_folder(space) + identity.short_hash(one.facts.branch)
                wanted.setdefault(ref, one)
    return wanted


def _prepare(
    space: Workspace, way: Transit, refs: list[str], pushed: dict[str, Pushed]
) -> dict[str, Pushed]:
    """Put the part of each snapshot that may leave on its way."""
    ready = {}
    with store.locked(space.repo) as kept, Reader(kept) as reader:
        screen = Screen(space.repo, reader, (oid for one in pushed.values() for oid in one.blobs))
        for ref, one in _wanted(space).items():
            if ref not in refs:
                continue
            shared, held = screen.shareable(one.read(kept))
            if held:
                names = some([f"{path} ({why})" for path, why in held.items()])
                space.notify(f"not shared from the snapshot {one.id}: {names}")
            if shared.facts.files or (not one.facts.files and shared.paths()):
                blobs = screen.blobs(shared)
                way.repo.write({OUTGOING + ref: contents.as_commits(shared)}, blobs)
                ready[ref] = Pushed(one.tip.commit, way.repo.ref(OUTGOING + ref) or "", [*blobs])
            else:  # the last one stays there, since it is better than none
                ready[ref] = pushed.get(ref, Pushed("", "", []))._replace(source=one.tip.commit)
    return ready


def _send_over_others(space: Workspace, way: Transit, updates: dict[str, Update]) -> set[str]:
    """Replace what another clone has put there. Returns the refs that were not sent.

    One that a purge has changed waits until this clone has followed that purge. The new snapshot
    may hold the secret too, and the old one is this clone's only way to learn what it is.
    """
    theirs = way.fetch(transit.own_folder(space))
    if purged.secrets_taken_from(space.repo, way.repo, theirs):
        space.notify("snapshots are shared again once this clone has followed the latest purge")
        return set(updates)
    leases = way.repo.refs(transit.own_folder(space))
    return way.send({ref: Update(one.new, leases.get(ref)) for ref, one in updates.items()})


def may_be_on_remote(space: Workspace) -> bool:
    """A session's sign of a shared snapshot also reaches mirrors, which get no snapshots."""
    remote = door.recorded(space)
    try:
        return remote is not None and remote.transport.has(f"{transit.own_folder(space)}*")
    except RemoteUnreachable:
        return True


def fetch(space: Workspace) -> None:
    """Add the snapshots that this actor shared from other clones to those here."""
    repo = space.repo
    if not (remote := door.recorded(space)):
        return
    with transit.lock(repo):
        way = Transit(space, remote)
        shared = way.fetch(transit.own_folder(space))
        with store.locked(repo) as kept:
            known = {one.facts.origin for one in store.listed(repo)}
            # The hyphen marks it as fetched, so that it is never pushed back.
            names = {
                one.tip.ref: f"{store.ref_at(min(one.facts.at, times.now()))}-{one.id}"
                for one in shared
                if one.facts.origin not in known
            }
            kept.copy_from(way.repo, names)
