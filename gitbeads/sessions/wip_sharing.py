"""Snapshots on the remote, where `wip.share` says so.

Each branch of each actor has one ref there, outside `refs/beads/`, so no clone fetches it unasked.
"""

from __future__ import annotations

import os

from gitbeads import files
from gitbeads.engine import credentials, identity, keys, remotes
from gitbeads.engine.workspace import Workspace
from gitbeads.git.lock import write_lock
from gitbeads.git.repo import read_text
from gitbeads.git.transport import Transport
from gitbeads.model import quickjson, times
from gitbeads.sessions import checkpoints, wip

_FETCHED = "refs/fetched/"


def _folder(space: Workspace) -> str:
    return f"refs/beads-wip/{identity.short_hash(space.actor)}/"


def _transport(space: Workspace) -> Transport:
    repo = space.repo
    url = remotes.address(repo, remotes.recorded(space))
    return Transport.like(repo, wip.prepared_store(repo), url, remotes.time_limit(repo))


def push(space: Workspace) -> None:
    """Send each branch's latest snapshot, and delete those that expired or are no longer shared."""
    repo, store = space.repo, wip.store_of(space.repo)
    if not os.path.isdir(store.git_dir) or not remotes.recorded(space):
        return
    noted = os.path.join(store.git_dir, "pushed.json")
    pushed = quickjson.loads(read_text(noted) or "{}")
    if not pushed and not repo.enabled(keys.WIP_SHARE):
        return
    wanted = {}
    for one in reversed(wip.stored(repo)) if repo.enabled(keys.WIP_SHARE) else ():
        is_fresh = (times.instant(one.about["created_at"]) or 0) > times.now() - wip.LIFETIME
        if one.about["reason"] != wip.BEFORE_RESTORE and is_fresh and "-" not in one.ref:
            wanted[_folder(space) + identity.short_hash(one.about["branch"])] = one
    news = {ref: one for ref, one in wanted.items() if pushed.get(ref) != one.commit}
    for ref, one in list(news.items()):
        if credentials.is_in(repo, wip.added_text(repo, one)):
            space.notify(f"the snapshot {one.about['id']} seems to hold a credential; not pushed")
            del news[ref]
    kept = {one.commit for one in wip.stored(repo)} if pushed else set()
    gone = [
        ref for ref in pushed if ref not in news and (ref not in wanted or pushed[ref] not in kept)
    ]
    if not news and not gone:
        return
    commits = {ref: one.commit for ref, one in news.items()}
    with write_lock(repo, "wip-push.lock"):
        _transport(space).overwrite(commits, gone)
        now = {ref: commit for ref, commit in pushed.items() if ref not in gone} | commits
        files.replace(noted, [quickjson.dumps(now).encode()])
    latest = max(news.values(), key=lambda one: one.ref, default=None)
    checkpoints.mark(space, {"wip": latest and latest.about["id"]}, patience=1)


def fetch(space: Workspace) -> None:
    """Add the snapshots that this actor shared from any clone to those here."""
    if not remotes.recorded(space):
        return
    with write_lock(space.repo, "wip.lock"):
        transport = _transport(space)
    transport.fetch(f"+{_folder(space)}*:{_FETCHED}*")
    store = wip.store_of(space.repo)
    with write_lock(space.repo, "wip.lock"):
        known = {one.commit for one in wip.stored(space.repo)}
        for ref, commit in store.refs(_FETCHED).items():
            if commit not in known:
                seconds = int(store.git("rev-list", "-1", "--timestamp", commit).split()[0])
                # The hyphen marks it as fetched, so that it is never pushed back.
                name = wip.new_ref(min(seconds * times.SECOND, times.now())) + "-" + commit[:10]
                store.git("update-ref", name, commit)
            store.git("update-ref", "-d", ref)
