"""Git's loose object files: `git gc` prunes them, disks damage them, and new commits are there."""

from __future__ import annotations

import os
import time
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from gitbeads.git.repo import Repo, read_text
from gitbeads.model.types import Oid

#: Git itself takes an older `gc.pid` for a leftover.
_GC_SECONDS = 12 * 3600
_CHUNK = 4096
_FEW_COMMITS = 20
_COMMIT_BYTES = 2**16


def _path(repo: Repo, oid: Oid) -> str:
    return os.path.join(repo.common_dir, "objects", oid[:2], oid[2:])


def is_collecting(repo: Repo) -> bool:
    """Whether a `git gc` may be running, here or on another machine that shares the folder."""
    path = os.path.join(repo.common_dir, "gc.pid")
    pid, _, host = read_text(path).strip().partition(" ")
    if not pid.isdecimal():
        return False
    try:
        if host == os.uname().nodename:
            os.kill(int(pid), 0)
        return time.time() - os.stat(path).st_mtime < _GC_SECONDS
    except PermissionError:
        return True
    except (OSError, OverflowError):
        return False


def new_commits(repo: Repo, tips: Iterable[str], seen: Collection[str]) -> list[bytes] | None:
    """The commits from `tips` back to `seen`, if they are few and were just made here; else None.

    Git has not packed such commits yet, and to look at their files is quicker than to start it.
    """
    found: list[bytes] = []
    pending = [*tips]
    while pending:
        if (oid := pending.pop()) in seen:
            continue
        try:
            with open(_path(repo, Oid(oid)), "rb") as file:
                stream = zlib.decompressobj()
                data = stream.decompress(file.read(_COMMIT_BYTES), _COMMIT_BYTES)
        except (OSError, ValueError, zlib.error):
            return None
        if not (stream.eof and data.startswith(b"commit ")) or len(found) == _FEW_COMMITS:
            return None
        found.append(data)
        head = data.partition(b"\n\n")[0].decode(errors="replace").split("\n")
        pending += [line[7:] for line in head if line.startswith("parent ") and line[7:].isalnum()]
    return found


def absent(repo: Repo, oids: Iterable[Oid]) -> list[Oid]:
    """Those of the objects that git lacks. It is asked only about those that are not loose."""
    asked = "".join(f"{oid}\n" for oid in oids if not os.path.exists(_path(repo, oid)))
    if not asked:
        return []
    offline = ("-c", "protocol.allow=never")  # a partial clone would try to fetch them
    done = repo.try_git(*offline, "cat-file", "--batch-check", stdin=asked.encode())
    found = {line.split()[0] for line in done.stdout.splitlines() if not line.endswith(" missing")}
    return [Oid(oid) for oid in asked.split() if oid not in found]


@contextmanager
def without_damaged(repo: Repo) -> Iterator[None]:
    """Hide the object files that do not inflate, since git will not fetch over them.

    Those that the block does not replace, such as the user's own, are put back.
    """
    aside = os.path.join(repo.common_dir, "objects", "damaged-")
    hidden = [oid for oid in _listed(repo) if not _inflates(_path(repo, oid))]
    for oid in hidden:
        os.replace(_path(repo, oid), aside + oid)
    try:
        yield
    finally:
        still_needed = absent(repo, hidden)
        for oid in hidden:
            if oid in still_needed:
                os.makedirs(os.path.dirname(_path(repo, oid)), exist_ok=True)
                os.replace(aside + oid, _path(repo, oid))
            else:
                os.unlink(aside + oid)


def _listed(repo: Repo) -> Iterator[Oid]:
    for folder in os.scandir(os.path.join(repo.common_dir, "objects")):
        for name in os.listdir(folder) if len(folder.name) == 2 else ():
            if len(name) in (38, 62) and name.isalnum():
                yield Oid(folder.name + name)


def _inflates(path: str) -> bool:
    stream = zlib.decompressobj()
    try:
        with open(path, "rb") as file:
            while chunk := file.read(_CHUNK):
                stream.decompress(chunk)
    except zlib.error:
        return False
    except OSError:
        return True  # nothing is known against it
    return stream.eof
