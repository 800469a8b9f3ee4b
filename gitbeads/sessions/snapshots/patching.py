"""A snapshot's changes as a patch."""

from __future__ import annotations

from gitbeads.git import uncommitted
from gitbeads.git.file_trees import EXECUTABLE, REGULAR, Entry, Files
from gitbeads.sessions.snapshots import unpushed
from gitbeads.sessions.snapshots.contents import Contents, is_pointer
from gitbeads.sessions.snapshots.store import Stored
from gitbeads.sessions.snapshots.today import Today


def patch(today: Today, snapshot: Stored, saved: Contents) -> str:
    """Files are compared as git keeps them, but as plain text where a filter treats them."""
    scratch, committed = today.scratch, saved.committed
    paths = [path for path in saved.paths() if not is_pointer(saved.disk.get(path))]
    filtered = uncommitted.filtered(today.repo, paths)
    converted = uncommitted.converted(today.repo, paths)

    def shown(files: Files, wanted: list[str]) -> Files:
        found = {path: files[path] for path in wanted if path in files}
        for path, (mode, oid) in found.items():
            if mode not in (REGULAR, EXECUTABLE):
                continue
            if files is saved.disk and files[path] != committed.get(path):
                if path not in filtered:
                    content, known = scratch.read(oid), committed.get(path)
                    found[path] = today.as_git_keeps(path, mode, content, known, path in converted)
            elif path in filtered:
                found[path] = Entry(mode, scratch.add(scratch.read_smudged(path, oid)))
        return found

    def between(old: Files, new: Files, among: list[str]) -> str:
        changed = [path for path in among if old.get(path) != new.get(path)]
        return scratch.patch(shown(old, changed), shown(new, changed)) if changed else ""

    start = saved.base if unpushed.are_lost(today, snapshot) else committed
    same_on_disk = [path for path in saved.paths() if saved.disk.get(path) == committed.get(path)]
    return between(start, saved.disk, paths) + between(committed, saved.staged, same_on_disk)
