"""Git's own merge of whole trees, with the project's filters, in a scratch folder.

The project's config and attributes apply, but nothing is written to its objects or its index.
"""

from __future__ import annotations

import os
import re
import subprocess
import zlib
from typing import NamedTuple

from gitbeads.git import merging, process
from gitbeads.git.file_trees import Entry, Files, Reader, blob_id, parse_tree
from gitbeads.git.repo import Repo
from gitbeads.git.staging import Stages

_SETTINGS = (
    *(f"core.hooksPath={os.devnull}", "core.fsmonitor=false", "core.splitIndex=false"),
    *("core.sparseCheckout=false", "index.sparse=false", "core.safecrlf=false"),
    *("core.fsync=none", "merge.directoryRenames=false", "gc.auto=0", "maintenance.auto=false"),
)
_MERGE = ("merge-tree", "--write-tree", "-z", "--no-messages")
_PATCH = ("diff-tree", "-p", "--no-ext-diff", "--no-textconv", "--no-color")
_HUNKS = (
    *("diff", "-U0", "--inter-hunk-context=0", "--text", "--ignore-cr-at-eol"),
    *("--no-ext-diff", "--no-textconv", "--no-color"),
)


class Hunk(NamedTuple):
    """Some lines, and those that replace them. They are numbered from 0."""

    old: range
    new: range


class Merged(NamedTuple):
    files: Files
    conflicts: dict[str, Stages]


class Scratch:
    """`folder` is new and empty. The objects of the project and of `other` can be read in it."""

    def __init__(self, repo: Repo, other: Repo, folder: str) -> None:
        self._repo = repo
        self._objects = os.path.join(folder, "objects")
        self._index = os.path.join(folder, "index")
        merging.borrow_objects(self._objects, repo, other)
        self._reader = Reader(repo, GIT_OBJECT_DIRECTORY=self._objects)

    def __enter__(self) -> Scratch:
        return self

    def __exit__(self, *_: object) -> None:
        self._reader.close()

    def add(self, content: bytes) -> str:
        return self._write(blob_id(self._repo, content), b"blob %d\0" % len(content) + content)

    def read(self, oid: str) -> bytes:
        if self._reader.size(oid) is None:  # a partial clone fetches it
            return self._git("cat-file", "blob", oid)
        return self._reader.read(oid)

    def add_cleaned(self, path: str, content: bytes) -> str:
        """The blob that `git add` would make of a file."""
        made = self._git("hash-object", "-w", "--stdin", f"--path={path}", stdin=content)
        return made.decode().strip()

    def read_smudged(self, path: str, oid: str) -> bytes:
        """The file that `git checkout` would make of a blob."""
        return self._git("cat-file", "--filters", f"--path={path}", oid)

    def merge(self, base: Files, ours: Files, theirs: Files, labels: tuple[str, str]) -> Merged:
        """`labels` name our side and theirs, in conflict markers and in files that are moved."""
        parent = self._commit(base, "base")
        sides = [self._commit(ours, "ours", parent), self._commit(theirs, "theirs", parent)]
        done = self._run(*_MERGE, *sides)
        if done.returncode not in (0, 1) or not done.stdout:
            raise process.failure("merge the files", done.stderr.decode(errors="replace"))

        def labelled(text: bytes) -> bytes:
            for side, label in zip(sides, labels, strict=True):
                text = text.replace(side.encode(), label.encode())
            return text

        tree, *lines = os.fsdecode(labelled(done.stdout)).split("\0")
        listing = self._git("ls-tree", "-r", "-z", "--full-tree", tree)
        merged = Merged(parse_tree(os.fsdecode(labelled(listing))), {})
        for line in filter(None, lines):
            about, _, path = line.partition("\t")
            mode, oid, stage = about.split()
            merged.conflicts.setdefault(path, {})[int(stage)] = Entry(mode, oid)
        for path, stages in merged.conflicts.items():
            entry = merged.files.get(path)
            if entry and entry not in stages.values():
                merged.files[path] = Entry(entry.mode, self.add(labelled(self.read(entry.oid))))
        return merged

    def patch(self, old: Files, new: Files) -> str:
        sides = self._commit(old, "old"), self._commit(new, "new")
        return self._git(*_PATCH, *sides).decode(errors="replace")

    def hunks(self, old: bytes, new: bytes) -> list[Hunk]:
        """Where two texts differ, other than in line endings."""

        def lines(first: bytes, count: bytes) -> range:
            start = int(first) - (count != b"0")
            return range(start, start + int(count or 1))

        patch = self._git(*_HUNKS, self.add(old), self.add(new))
        found = re.findall(rb"(?m)^@@ -(\d+),?(\d*) \+(\d+),?(\d*) @@", patch)
        return [Hunk(lines(*numbers[:2]), lines(*numbers[2:])) for numbers in found]

    def _commit(self, files: Files, name: str, parent: str = "") -> str:
        """Of a file and a folder with one name, the later in `files` is kept."""
        if os.path.exists(self._index):
            os.unlink(self._index)
        lines = "".join(f"{mode} {oid}\t{path}\0" for path, (mode, oid) in files.items())
        self._git("update-index", "-z", "--index-info", stdin=os.fsencode(lines))
        text = "tree " + self._git("write-tree", "--missing-ok").decode()
        if parent:
            text += f"parent {parent}\n"
        text += f"author - <> 0 +0000\ncommitter - <> 0 +0000\n\n{name}\n"
        made = self._git("hash-object", "-w", "-t", "commit", "--stdin", stdin=text.encode())
        return made.decode().strip()

    def _write(self, oid: str, loose: bytes) -> str:
        path = os.path.join(self._objects, oid[:2], oid[2:])
        if not os.path.exists(path):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "wb") as file:
                file.write(zlib.compress(loose, 0))
        return oid

    def _git(self, *args: str, stdin: bytes = b"") -> bytes:
        done = self._run(*args, stdin=stdin)
        if done.returncode:
            raise process.failure(f"run {args[0]}", done.stderr.decode(errors="replace"))
        return done.stdout

    def _run(self, *args: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        env = process.environment(GIT_OBJECT_DIRECTORY=self._objects, GIT_INDEX_FILE=self._index)
        command, pipe = self._repo.arguments(*settings, *args), subprocess.PIPE
        with process.start(
            command, self._repo.cwd, env=env, stdin=pipe, stdout=pipe, stderr=pipe
        ) as child:
            out, errors = child.communicate(stdin)
        return subprocess.CompletedProcess(args, child.returncode, out, errors)
