"""Snapshots of uncommitted work.

They are in a repository of their own inside the git directory, which no push of the project's
reaches and no `git gc` of it prunes. A snapshot needs nothing from the project: it is three
commits that hold only the files concerned, as they were where the branch began, as they were
committed, and as they were on disk.
"""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Callable, Sequence

from gitbeads.engine import identity
from gitbeads.engine.branching.position import Position
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import (
    AmbiguousId,
    LimitExceeded,
    MissingObject,
    NotFound,
)
from gitbeads.git import worktree
from gitbeads.git.lock import write_lock
from gitbeads.git.plumbing import Plumbing
from gitbeads.git.repo import Repo
from gitbeads.model import limits, quickjson, times
from gitbeads.model.types import Oid

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.model.shapes import Snapshot

LIFETIME = 14 * times.DAY
MOST = 100
FILE_BYTES = 5 * limits.MIB
TOTAL_BYTES = 50 * limits.MIB
MOST_FILES = 2000
BEFORE_RESTORE = "before a restore"
REFS = "refs/snapshots/"
#: Files go in and come out byte for byte, and no filter of the project's is run.
_ATTRIBUTES = "* -text -filter -ident -working-tree-encoding !eol\n"

#: By path: the mode and the content.
Files = dict[str, tuple[str, bytes]]


class Stored:
    def __init__(self, commit: Oid, ref: str, about: Snapshot) -> None:
        self.commit = commit
        self.ref = ref
        self.about = about


def store_of(repo: Repo) -> Repo:
    return Repo(repo.wip_dir, None)


def prepared_store(repo: Repo) -> Repo:
    """The caller holds the lock."""
    store = store_of(repo)
    if not os.path.exists(attributes := os.path.join(store.git_dir, "info", "attributes")):
        Repo.init_bare(store.git_dir, repo.setting("extensions.objectformat", "sha1"))
        os.makedirs(os.path.dirname(attributes), exist_ok=True)
        with open(attributes, "w") as file:
            file.write(_ATTRIBUTES)
    return store


def stored(repo: Repo) -> list[Stored]:
    """Every snapshot, the latest first."""
    store, here = store_of(repo), _place(repo)
    if not os.path.isdir(store.git_dir) or not store.refs(REFS):
        return []
    pattern = "--format=%(objectname) %(refname) %(contents:subject)"
    found = []
    for line in store.git("for-each-ref", "--sort=-refname", pattern, REFS).split("\n"):
        commit, ref, message = [*line.split(" ", 2), ""][:3]
        if about := _about(commit, message, here):
            found.append(Stored(Oid(commit), ref, about))
    return found


def _about(commit: str, message: str, here: str) -> Snapshot | None:
    """One that was fetched may say anything."""
    try:
        raw = quickjson.loads(message)
        return {
            "id": commit[:10],
            "created_at": times.format_utc(int(raw["at"])),
            "branch": str(raw["branch"]),
            "head": str(raw["head"]),
            "reason": str(raw["reason"]),
            "files": [str(path) for path in raw["files"]],
            "left_out": int(raw["left_out"]),
            "here": raw["place"] == here,
        }
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
        return None


def _place(repo: Repo) -> str:
    return identity.worktree_session(repo, "")


def find(repo: Repo, name: str | None) -> Stored:
    """By the start of its id. By default the latest, of this worktree if it has one."""
    every = stored(repo)
    if name:
        found = [one for one in every if one.commit.startswith(name.lower())]
    else:
        usual = [one for one in every if one.about["reason"] != BEFORE_RESTORE]
        found = sorted(usual, key=lambda one: not one.about["here"])[:1]
    if not found:
        raise NotFound(
            f"there is no snapshot{f' called {name!r}' if name else ''}",
            "`git beads wip list` shows them, and `git beads wip save` takes one.",
        )
    if found[1:]:
        raise AmbiguousId(f"{name!r} fits several snapshots", "Type more of the id.")
    return found[0]


def save(space: Workspace, reason: str, also: Sequence[str] = ()) -> Snapshot | None:
    """None if there is no work to keep. The files `also` are kept whatever they are."""
    repo = space.repo
    if repo.worktree is None:
        return None
    changed = [change.path for change in worktree.changes(repo) if not change.path.endswith("/")]
    on_disk, left_out = _read_files(repo.worktree, list(dict.fromkeys([*also, *changed])), also)
    paths = [path for path in changed if path not in left_out]
    if not paths and not on_disk:
        return None
    head = repo.resolve("HEAD") or ""
    base, unpublished = _unpublished(space, head)
    everything = list(dict.fromkeys([*paths, *unpublished]))
    at_head = _committed(repo, head, everything)
    on_disk = {path: file for path, file in at_head.items() if path not in paths} | on_disk
    versions = (_committed(repo, base, everything) if unpublished else at_head, at_head, on_disk)
    about = {"at": times.now(), "branch": space.branch, "head": head, "reason": reason}
    about |= {"files": paths or [*also], "left_out": len(left_out), "place": _place(repo)}
    with write_lock(repo, "wip.lock"):
        store = prepared_store(repo)
        store.git(
            "fast-import", "--quiet", stdin=_stream(new_ref(), versions, quickjson.dumps(about))
        )
        newest, *older = stored(repo)
        last = next((one for one in older if one.about["here"]), None)
        repeated = [last] if last and _is_repeat(store, last, newest) else []
        oldest = times.now() - LIFETIME
        expired = [one for one in older if (times.instant(one.about["created_at"]) or 0) < oldest]
        if len(older) > MOST + 10:  # ten at a time, since making room takes a while
            expired += older[MOST:]
        if repeated:  # the older one stays, as its id may have been given out
            remove(repo, [newest], prune=False)
        remove(repo, [one for one in expired if one not in repeated])
    return (last if repeated and last else newest).about


def new_ref(instant: int | None = None) -> str:
    return f"{REFS}{time.time_ns() if instant is None else max(0, instant) * 1000:020}"


def _is_repeat(store: Repo, last: Stored, new: Stored) -> bool:
    facts = [
        (one.about["branch"], one.about["head"], one.about["reason"] == BEFORE_RESTORE)
        for one in (last, new)
    ]
    is_fresh = (times.instant(last.about["created_at"]) or 0) > times.now() - LIFETIME // 2
    same = not store.try_git("diff-tree", "--quiet", last.commit, new.commit).returncode
    return facts[0] == facts[1] and is_fresh and same


def _read_files(top: str, paths: list[str], forced: Sequence[str]) -> tuple[Files, set[str]]:
    files: Files = {}
    left_out = set()
    room = TOTAL_BYTES
    for position, path in enumerate(paths):
        full = os.path.join(top, path)
        try:
            status = os.lstat(full)
            fits = position < MOST_FILES and status.st_size <= min(FILE_BYTES, room)
            if stat.S_ISLNK(status.st_mode):
                files[path] = "120000", os.fsencode(os.readlink(full))
            elif stat.S_ISREG(status.st_mode) and (fits or path in forced):
                with open(full, "rb") as file:
                    files[path] = "100755" if status.st_mode & 0o100 else "100644", file.read()
                room -= status.st_size
            elif not stat.S_ISDIR(status.st_mode):
                left_out.add(path)
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError:
            left_out.add(path)
    return files, left_out


def _unpublished(space: Workspace, head: str) -> tuple[str, list[str]]:
    """Where the branch left what others have, and the files that its own commits changed."""
    repo = space.repo
    others = sorted(set(repo.refs("refs/remotes/").values()))[:200]
    if not others and space.tips():
        position = space.read(lambda db: Position(repo, db, {}))
        others = [*position.default_tips] if position.branch != position.default else []
    base = repo.try_git("merge-base", head, *others).stdout.strip() if head and others else ""
    if base in ("", head):
        return head, []
    names = ("diff-tree", "-r", "-z", "--name-only", "--no-renames", base, head)
    paths = repo.try_git(*names, offline=True).stdout.split("\0")[:-1]
    sizes = {path: _size(os.path.join(repo.cwd, path)) for path in paths[:MOST_FILES]}
    small = [path for path, size in sizes.items() if size <= FILE_BYTES]
    fits = len(paths) <= MOST_FILES and sum(map(sizes.__getitem__, small)) <= TOTAL_BYTES
    return (base, small) if fits else (head, [])


def _size(path: str) -> int:
    return os.lstat(path).st_size if os.path.lexists(path) else 0


def _committed(repo: Repo, commit: str, paths: list[str]) -> Files:
    entries = worktree.committed_files(repo, commit, paths) if commit else {}
    reader = Plumbing(repo, repo.setting("extensions.objectformat", "sha1"))
    files = {}
    try:
        for path, (mode, blob) in entries.items():
            try:
                content = reader.read(Oid(blob))
            except (MissingObject, LimitExceeded):
                content = b""
            # What matters of a large file is that it was there, so that its deletion is kept.
            files[path] = mode, content if len(content) <= FILE_BYTES else b""
    finally:
        reader.close()
    return files


def _stream(ref: str, versions: Sequence[Files], message: str) -> bytes:
    """The input of `git fast-import`."""
    pieces = []
    for files in versions:
        pieces.append(f"commit {ref}\ncommitter gitbeads <> {int(time.time())} +0000\n".encode())
        pieces.append(b"data %d\n%s\ndeleteall\n" % (len(message), message.encode()))
        for path, (mode, content) in files.items():
            quoted = b"".join(b"\\%03o" % byte for byte in os.fsencode(path))
            pieces += [b'M %s inline "%s"\ndata %d\n' % (mode.encode(), quoted, len(content))]
            pieces += [content, b"\n"]
    return b"".join(pieces)


def remove(repo: Repo, snapshots: Sequence[Stored], *, prune: bool = True) -> None:
    """The caller holds the lock."""
    if snapshots:
        store = store_of(repo)
        deletions = "".join(f"delete {ref}\n" for ref in {one.ref for one in snapshots})
        store.git("update-ref", "--stdin", stdin=deletions.encode())
        if prune:
            store.git("gc", "--quiet", "--prune=now")


def content(repo: Repo, snapshot: Stored) -> str:
    """All the text that a snapshot holds, in any of its versions."""
    whole = ("log", "-p", "--text", "--no-ext-diff", "--no-textconv", "--no-color", "--root")
    return store_of(repo).git(*whole, snapshot.commit, "--")


def added_text(repo: Repo, snapshot: Stored) -> str:
    """What it has that the branch did not begin with."""
    patch = ("diff-tree", "-p", "-U0", "--no-ext-diff", "--no-textconv", "--no-color")
    lines = store_of(repo).git(*patch, f"{snapshot.commit}~2", snapshot.commit).split("\n")
    return "\n".join(line[1:] for line in lines if line.startswith("+"))


def remove_holding(repo: Repo, holds: Callable[[str], bool]) -> int:
    """Delete the snapshots whose content a test finds fault with. Returns how many."""
    if not os.path.isdir(store_of(repo).git_dir):
        return 0
    with write_lock(repo, "wip.lock"):
        found = [one for one in stored(repo) if holds(content(repo, one))]
        remove(repo, found, prune=False)
        store_of(repo).git("gc", "--quiet", "--prune=now")
    return len(found)


def discard_all(repo: Repo) -> None:
    import shutil

    shutil.rmtree(store_of(repo).git_dir, ignore_errors=True)
