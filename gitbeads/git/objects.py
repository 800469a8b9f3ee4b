"""One gateway to git's objects and refs.

New objects are staged outside the repository, where they can already be read. So a merge can be
worked out in a read-only repository, and a change that is abandoned leaves nothing behind.
"""

from __future__ import annotations

import os
import subprocess
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress

from gitbeads.errors import GitFailed, InvalidInput
from gitbeads.git import formats, loose, process
from gitbeads.git.backend import Backend
from gitbeads.git.formats import Commit, RawObject, Tree
from gitbeads.git.lock import clear_ref_lock
from gitbeads.git.plumbing import Plumbing
from gitbeads.git.repo import Repo
from gitbeads.model.types import Oid
from gitbeads.spool import Kept, Spool

#: Enough for every shard of one kind of record.
_CACHED_TREES = 320
#: Importing pygit2 takes longer than a whole small write through the plumbing. It is loaded once
#: the work proves large enough for its in-process reads to pay that back.
_READS_THAT_REPAY_PYGIT2 = 500
#: From this many objects on, one pack is quicker and smaller than loose files.
_PACK_THRESHOLD = 100
#: `git gc --prune=now` can make a try fail, by removing a file that is being written.
_TRIES = 4


class Objects:
    def __init__(self, repo: Repo) -> None:
        #: Where the objects are. In stealth mode that is not the project's own repository.
        self.repo = repo.data
        self.project = repo
        self._algorithm = self.repo.setting("extensions.objectformat", "sha1")
        self._plumbing = Plumbing(self.repo, self._algorithm)
        wanted = os.environ.get("BEADS_BACKEND", "")
        if wanted not in ("", "pygit2", "plumbing"):
            raise InvalidInput(f"BEADS_BACKEND is {wanted!r}", "Use pygit2 or plumbing.")
        self._backend = self._libgit2() if wanted == "pygit2" else self._plumbing
        self._wanted = wanted
        self._reads_until_switch = -1 if wanted else _READS_THAT_REPAY_PYGIT2
        self._spool = Spool()
        self._staged: dict[Oid, tuple[int, Kept]] = {}
        #: What was flushed. Until a ref holds it, `git gc --prune=now` may remove it from disk.
        self._flushed: dict[Oid, tuple[int, Kept]] = {}
        #: If any of that was removed, so was one of these: each loose object, and one of each pack.
        self._witnesses: list[Oid] = []
        self._trees: dict[Oid, Tree] = {}

    def __enter__(self) -> Objects:
        return self

    def __exit__(self, *_: object) -> None:
        self._backend.close()
        self._plumbing.close()

    def _libgit2(self) -> Backend:
        """pygit2, where it can open the repository."""
        # libgit2 knows neither of the first two, and ignores the permissions that the third sets.
        unusual = (
            self._algorithm != "sha1"
            or self.repo.setting("extensions.refstorage", "files") != "files"
            or "core.sharedrepository" in self.repo.config
        )
        if unusual:
            return self._plumbing
        from gitbeads.git.libgit2 import Libgit2

        try:
            return Libgit2(self.repo)
        except GitFailed:
            return self._plumbing

    def read(self, oid: Oid) -> bytes:
        if staged := self._staged.get(oid) or self._flushed.get(oid):
            return self._spool.get(staged[1])
        self._reads_until_switch -= 1
        if self._reads_until_switch == 0:
            self._backend = self._libgit2()
        return self._backend.read(oid)

    def read_ahead(self, oids: Sequence[Oid]) -> Generator[bytes | None, None, None]:
        """Many objects, which git unpacks while we work. None is for one that `read` must get."""
        if len(oids) < _READS_THAT_REPAY_PYGIT2 or self._wanted == "pygit2":
            return (None for _ in oids)
        return self._plumbing.read_each(oids)

    def tree(self, oid: Oid | None) -> Tree:
        """A tree's entries, not to be changed. None is the empty tree."""
        if oid is None:
            return {}
        if oid not in self._trees:
            if len(self._trees) >= _CACHED_TREES:
                self._trees.clear()
            self._trees[oid] = formats.parse_tree(self.read(oid), len(oid) // 2)
        return self._trees[oid]

    def commit(self, oid: Oid) -> Commit:
        return formats.parse_commit(self.read(oid))

    def root(self, commit: Oid) -> Oid:
        """A commit's tree."""
        return self.commit(commit).tree

    def add_blob(self, data: bytes) -> Oid:
        return self._stage(formats.BLOB, data)

    def add_tree(self, tree: Tree) -> Oid:
        return self._stage(formats.TREE, formats.format_tree(tree))

    def add_commit(self, tree: Oid, parents: Sequence[Oid], author: str, message: str) -> Oid:
        email = self.project.setting("user.email", "gitbeads@localhost")
        return self._stage(
            formats.COMMIT, formats.format_commit(tree, parents, author, email, message)
        )

    def _stage(self, kind: int, data: bytes) -> Oid:
        oid = formats.object_id(self._algorithm, kind, data)
        self._staged[oid] = (kind, self._spool.put(data))
        return oid

    def _contents(self, kept: Iterable[tuple[int, Kept]]) -> Iterator[RawObject]:
        return ((kind, self._spool.get(data)) for kind, data in kept)

    def flush(self) -> None:
        """Put what is staged on disk."""
        if not self._staged:
            return
        new = self._staged
        self._flushed |= new
        try:
            if len(new) >= _PACK_THRESHOLD:
                self._plumbing.write_pack(self._contents(new.values()), len(new))
                self._witnesses.append(next(reversed(new)))
            else:
                self._backend.write([*self._contents(new.values())])
                self._witnesses += new
        except GitFailed:
            self._write_again()
        self._staged = {}

    def _write_again(self) -> None:
        """Put all that was flushed in a new pack, which no `git gc` that is under way removes."""
        # A pack is named for its content, and the gc may have marked that name for removal.
        objects = [*self._flushed.values(), (formats.BLOB, os.urandom(16))]
        for tries_left in reversed(range(_TRIES)):
            try:
                self._plumbing.write_pack(self._contents(objects), len(objects))
                break
            except GitFailed:
                if not tries_left:
                    raise
        self._witnesses = [next(reversed(self._flushed))]

    def _outlast_gc(self, tip: Oid) -> None:
        """A gc that looked at the refs before one moved to `tip` takes its objects for garbage.

        One that starts later is harmless. So ask first whether one is running, and only then
        whether one that has ended took anything.
        """
        if not self._flushed:
            return
        if loose.is_collecting(self.repo):
            with suppress(GitFailed):  # the ref has moved, and a usual gc spares new objects
                self._write_again()
                return
        if loose.absent(self.repo, {tip, *self._witnesses}):
            self._write_again()

    def publish(self, ref: str, new: Oid, expected: Oid | None) -> bool:
        """Flush what is staged, then move the ref if it is still at `expected`.

        The caller holds the write lock. Once this returns True, the change survives a crash.
        """
        self.flush()
        for tries_left in reversed(range(_TRIES)):
            clear_ref_lock(self.repo, ref)
            try:
                if not self._backend.move_ref(ref, new, expected):
                    return False
                break
            except GitFailed:
                if self.repo.ref(ref) == new:  # what failed came after the move
                    break
                # `git gc` may have taken the ref's lock just now, or the commit.
                if not tries_left:
                    raise
                self._outlast_gc(new)
        self._outlast_gc(new)
        if int(new[:2], 16) < 4:
            self._maintain()
        return True

    def _maintain(self) -> None:
        """Let git pack loose objects if it wants to, as it does after its own commits.

        One write in 64 asks, which is often enough for a threshold of thousands of objects.
        """
        if self.repo.enabled("maintenance.auto", default=True):
            quiet = subprocess.DEVNULL
            args = self.repo.arguments("maintenance", "run", "--auto", "--quiet")
            process.start(args, self.repo.cwd, stdout=quiet, stderr=quiet, start_new_session=True)
