"""Every place where bd may have left a project's issues."""

from __future__ import annotations

import glob
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

from gitbeads import files
from gitbeads.engine import keys, remotes
from gitbeads.engine.workspace import Workspace
from gitbeads.formats import jsonl
from gitbeads.formats.report import ImportReport
from gitbeads.git import committed
from gitbeads.git.repo import Repo
from gitbeads.migration import project, stores
from gitbeads.migration.project import FOLDER, Folder
from gitbeads.migration.stamps import is_taken, signature
from gitbeads.model.types import Document

_USUAL_BRANCHES = ("beads-sync", "beads-metadata")
_DELETIONS = "deletions.jsonl"
_LOOPBACK = ("", "localhost", "127.0.0.1", "::1")


@dataclass
class Content:
    #: Each with its line, or its place in a database.
    objects: list[tuple[int, Document]]
    config: dict[str, str] = field(default_factory=dict)
    #: Ephemeral issues, which bd keeps to one machine, and which were therefore left out.
    private: int = 0


@dataclass
class Source:
    label: str
    #: Changes when the content does, and costs next to nothing.
    signature: Callable[[], str]
    read: Callable[[ImportReport], Content]
    #: Whether a file that anybody could have committed sends us outside the repository for it.
    outside: bool = False
    is_dolt: bool = False


def find(space: Workspace, folders: list[Folder]) -> list[Source]:
    """From the least current to the most, which decides between versions of the same moment."""
    found = list(_on_branches(space, folders))
    for folder in (*(_sync_worktrees(space.repo) if found else ()), *reversed(folders)):
        found += _in_folder(space.repo, folder)
    return found


def sync_branch(folders: list[Folder]) -> str:
    configs = [folder.config or {} for folder in folders]
    named = (config.get(key) for config in configs for key in ("sync-branch", "sync.branch"))
    return os.environ.get("BEADS_SYNC_BRANCH") or next(filter(None, named), "")


def branch_tips(space: Workspace, folders: list[Folder]) -> dict[str, str]:
    """The commits of bd's sync branch, here and on the chosen remote."""
    root = os.path.join(space.repo.common_dir, "beads-worktrees")
    checked_out = [os.path.relpath(f.join(".."), root) for f in _sync_worktrees(space.repo)]
    guesses = [] if any(f.uses_dolt() for f in folders) else [*checked_out, *_USUAL_BRANCHES]
    names = [named] if (named := sync_branch(folders)) else guesses
    places = (f"refs/remotes/{remotes.recorded(space) or 'origin'}/", "refs/heads/")
    refs = space.repo.refs(*places)
    wanted = [place + name for name in names for place in places]
    return {refs[ref]: ref.split("/", 2)[2] for ref in wanted if ref in refs}


def _sync_worktrees(repo: Repo) -> list[Folder]:
    root = glob.escape(os.path.join(repo.common_dir, "beads-worktrees"))
    patterns = (f"{root}/{depth}/{FOLDER}" for depth in ("*", "*/*"))
    return [Folder(path) for pattern in patterns for path in sorted(glob.glob(pattern))]


def _on_branches(space: Workspace, folders: list[Folder]) -> Iterator[Source]:
    repo = space.repo
    folder = folders[0] if folders else Folder(os.path.join(repo.cwd, FOLDER))

    def read(commit: str, name: str, report: ImportReport) -> Content:
        return _parsed(name, committed.content(repo, commit, f"{FOLDER}/{name}"), report)

    for commit, branch in branch_tips(space, folders).items():
        blobs = committed.files_in(repo, commit, FOLDER)
        for name in [*folder.exports(sorted(blobs))[:1], *(blobs.keys() & {_DELETIONS})]:
            label = f"{branch}:{FOLDER}/{name}"
            yield Source(label, partial(str, blobs[name]), partial(read, commit, name))


def _in_folder(repo: Repo, folder: Folder) -> Iterator[Source]:
    def source(path: str, read: Callable[[ImportReport], Content], *more: str) -> Source:
        return Source(
            os.path.relpath(path, repo.cwd),
            # A file that is kept in step changes with every write of ours, which is no news.
            lambda: "" if is_taken(repo, path) else " ".join(map(signature, (path, *more))),
            read,
            outside=not project.is_inside(repo, path),
        )

    # What bd has left behind, and no longer reads, would bring back issues deleted since.
    for path in map(folder.join, [*folder.exports()[:1], *({_DELETIONS} & set(folder.names))]):
        yield source(path, partial(_file, path))
    for path in map(folder.join, [] if folder.dolt_folders() else folder.databases()):
        yield source(path, partial(_sqlite, path), path + "-wal")
    if folder.dolt_folders() or folder.metadata.get("dolt_mode") == "server":
        store = next(iter(folder.dolt_folders()), "")
        yield Source(
            os.path.relpath(store, repo.cwd) if store else "bd's Dolt server",
            partial(_dolt_signature, store),
            partial(_dolt, repo, folder),
            outside=not (store and project.is_inside(repo, store))
            or folder.metadata.get("dolt_server_host", "localhost") not in _LOOPBACK,
            is_dolt=True,
        )


def _file(path: str, report: ImportReport) -> Content:
    return _parsed(os.path.basename(path), files.read(path), report)


def _parsed(name: str, data: bytes, report: ImportReport) -> Content:
    objects = list(jsonl.read_objects(data, report))
    if name == _DELETIONS:
        objects = [(line, _tombstone(raw)) for line, raw in objects]
    return Content(objects)


def _tombstone(deletion: Document) -> Document:
    """Before tombstones, bd listed what was deleted in a file apart."""
    names = {"id": "id", "ts": "deleted_at", "by": "deleted_by", "reason": "delete_reason"}
    given = {name: deletion.get(key) for key, name in names.items()}
    return given | {"title": "(deleted)", "status": "tombstone"}


def _sqlite(path: str, _: ImportReport) -> Content:
    issues, config = stores.read_sqlite(path)
    return _shared(enumerate(issues, 1), config)


def _dolt(repo: Repo, folder: Folder, report: ImportReport) -> Content:
    program = project.real_program(repo.setting(keys.BD_PROGRAM))
    embedded = project.EMBEDDED in folder.names and folder.metadata.get("dolt_mode") != "server"
    export, config = stores.read_dolt(program, folder.path, embedded=embedded)
    return _shared(jsonl.read_objects(export, report), config)


def _dolt_signature(store: str) -> str:
    """Dolt appends to its files, and touches some of them even to read."""
    patterns = (f"{glob.escape(store)}/{depth}.dolt/noms/*" for depth in ("", "*/"))
    paths = sorted(path for pattern in patterns for path in glob.glob(pattern)) if store else []
    return str([(os.path.basename(p), os.path.getsize(p)) for p in paths if os.path.isfile(p)])


def _shared(objects: Iterable[tuple[int, Document]], config: dict[str, str]) -> Content:
    everything = list(objects)
    kept = [(line, raw) for line, raw in everything if not raw.get("ephemeral")]
    return Content(kept, config, len(everything) - len(kept))
