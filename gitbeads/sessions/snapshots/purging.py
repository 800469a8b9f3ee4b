"""Taking a secret out of snapshots, here and on a remote, and keeping all the rest of them."""

from __future__ import annotations

import os
from collections.abc import Callable

from gitbeads.engine import door
from gitbeads.engine.remote import Remote
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import LostRace
from gitbeads.git import file_trees
from gitbeads.git.file_trees import Blobs, Entry, Files, Reader
from gitbeads.git.private_repo import PrivateRepo
from gitbeads.git.repo import Repo
from gitbeads.git.transport import Update
from gitbeads.model.types import Oid
from gitbeads.sessions.snapshots import contents, purged, sharing, store, transit
from gitbeads.sessions.snapshots.contents import Contents, is_pointer
from gitbeads.sessions.snapshots.store import Stored
from gitbeads.sessions.snapshots.transit import Transit

#: Returns what it is given, with each secret replaced by `[purged]`.
Clean = Callable[[bytes], bytes]
_TRIES = 5


def rewrite(repo: Repo, clean: Clean, *, dry_run: bool = False) -> list[str]:
    """Purge every snapshot of this clone. Returns the ids that the changed ones had."""
    if not store.of(repo).exists():
        return []
    with transit.lock(repo), store.locked(repo) as kept:
        every = store.listed(repo)
        changed = _Cleaner(repo, kept, clean).rewrite(every, dry_run=dry_run)
        if not dry_run:
            # Even if none changed: a save that was killed or repeated leaves objects too.
            kept.delete(kept.refs("refs/").keys() - {one.tip.ref for one in every})
            kept.prune()
    return [one.id for one in changed]


def purge_shared(space: Workspace, remote: Remote, clean: Clean) -> list[str]:
    """Purge everybody's snapshots on a remote. Returns the refs that held a secret."""
    refs: set[str] = set()
    with transit.lock(space.repo):
        way = Transit(space, remote)
        cleaner = _Cleaner(space.repo, way.repo, clean)
        for _ in range(_TRIES):
            changed = cleaner.rewrite(way.fetch(transit.SHARED), dry_run=False)
            refs |= {one.tip.ref for one in changed}
            now = way.repo.refs(transit.SHARED)
            updates = {
                one.tip.ref: Update(now[one.tip.ref], Oid(one.tip.commit)) for one in changed
            }
            if not way.send(updates):
                return sorted(refs)
    raise LostRace("the shared snapshots kept changing while they were purged", "Sync again.")


def purged_by_others(space: Workspace) -> list[str]:
    """The secrets that somebody took out of shared snapshots of which this clone has a copy."""
    repo = space.repo
    if not store.of(repo).exists():
        return []
    has_shared = sharing.has_pushed(repo) or any(one.is_fetched for one in store.listed(repo))
    if not has_shared or not (remote := door.recorded(space)):
        return []
    with transit.lock(repo):
        way = Transit(space, remote)
        return purged.secrets_taken_from(repo, way.repo, way.fetch(transit.own_folder(space)))


class _Cleaner:
    """Gives `clean` each distinct content and name once."""

    def __init__(self, project: Repo, holder: PrivateRepo, clean: Clean) -> None:
        self._project = project
        self._holder = holder
        self._clean = clean
        self._new_oids: dict[str, str] = {}
        self._new_names: dict[str, str] = {}

    def rewrite(self, snapshots: list[Stored], *, dry_run: bool) -> list[Stored]:
        """Returns those that held a secret, as they were."""
        changed = []
        with Reader(self._holder) as reader:
            for one in snapshots:
                old = one.read(self._holder)
                blobs = self._clean_blobs(reader, old)
                new = self._cleaned(old)
                if new != old:
                    changed.append(one)
                    if not dry_run:
                        self._holder.write({one.tip.ref: contents.as_commits(new)}, blobs)
        return changed

    def _clean_blobs(self, reader: Reader, saved: Contents) -> Blobs:
        """Returns the new contents."""
        blobs = {}
        for oid in saved.blob_ids() - self._new_oids.keys():
            content = reader.read(oid)
            cleaned = self._clean(content)
            self._new_oids[oid] = oid
            if cleaned != content:
                self._new_oids[oid] = file_trees.blob_id(self._project, cleaned)
                blobs[self._new_oids[oid]] = cleaned
        return blobs

    def _cleaned(self, saved: Contents) -> Contents:
        facts, paths = saved.facts, self._new_paths(saved)

        def path(old: str) -> str:
            return paths.get(old) or self._name(old)

        def entry(old: Entry) -> Entry:
            return old if is_pointer(old) else Entry(old.mode, self._new_oids[old.oid])

        def files(old: Files) -> Files:
            return {path(name): entry(one) for name, one in old.items()}

        cleaned = facts._replace(
            branch=self._name(facts.branch),
            reason=facts.reason if facts.reason in contents.REASONS else self._name(facts.reason),
            files=[path(name) for name in facts.files],
            omitted={path(name): why for name, why in facts.omitted.items()},
            modes={path(name): mode for name, mode in facts.modes.items()},
            filtered=[path(name) for name in facts.filtered],
            written={path(name): oid for name, oid in facts.written.items()},
        )
        return saved.mapped(files, cleaned)

    def _new_paths(self, saved: Contents) -> dict[str, str]:
        """Two paths that differed only in a secret stay two."""
        paths = saved.paths()
        taken, renamed = set(paths), {}
        for path in paths:
            if (new := self._name(path)) != path:
                while new in taken:
                    new += "~"
                taken.add(new)
                renamed[path] = new
        return renamed

    def _name(self, name: str) -> str:
        if name not in self._new_names:
            self._new_names[name] = os.fsdecode(self._clean(os.fsencode(name)))
        return self._new_names[name]
