"""A bare repository of ours that no other user can read. Whoever changes one holds its lock."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from gitbeads.git import process
from gitbeads.git.file_trees import Blobs, Files
from gitbeads.git.repo import Repo

#: The user's hooks and reflogs are for their projects.
_QUIET = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.logAllRefUpdates=false")


class Tip(NamedTuple):
    ref: str
    commit: str
    tree: str
    parents: list[str]
    subject: str


class NewCommit(NamedTuple):
    files: Files
    message: str
    seconds: int
    #: Their positions in the list of commits that are written with this one.
    parents: Sequence[int]


class PrivateRepo(Repo):
    def __init__(self, folder: str) -> None:
        super().__init__(folder, None)

    def exists(self) -> bool:
        """False too for one that is half made, or another user's."""
        return os.path.isdir(os.path.join(self.git_dir, "objects", "info"))

    def close_to_others(self) -> None:
        with suppress(OSError):
            if os.stat(self.git_dir).st_mode & 0o077:
                os.chmod(self.git_dir, 0o700)

    def create(self, algorithm: str) -> None:
        os.makedirs(self.git_dir, 0o700, exist_ok=True)
        Repo.init_bare(self.git_dir, algorithm)
        self.close_to_others()

    def clear_locks(self) -> None:
        """Remove the lock files of a git command that was killed."""
        for folder, inside, names in os.walk(self.git_dir):
            if folder == self.git_dir:
                inside[:] = [name for name in inside if name in ("refs", "reftable")]
            for name in names:
                if name.endswith(".lock") or name == "packed-refs.new":
                    with suppress(FileNotFoundError):
                        os.unlink(os.path.join(folder, name))

    def tips(self, folder: str) -> list[Tip]:
        """The commits that the refs in a folder point to, the last name first."""
        pattern = "--format=%(refname)%00%(objectname)%00%(tree)%00%(parent)%00%(contents:subject)"
        found = []
        for line in self.git("for-each-ref", "--sort=-refname", pattern, folder).split("\n"):
            if line:
                ref, commit, tree, parents, subject = line.split("\0", 4)
                found.append(Tip(ref, commit, tree, parents.split(), subject))
        return found

    def write(self, commits: Mapping[str, Sequence[NewCommit]], blobs: Blobs) -> None:
        """Point each ref at the last of its commits. `blobs` are those that may not be here yet."""
        pieces = []
        for content in blobs.values():
            pieces += [b"blob\ndata %d\n" % len(content), content, b"\n"]
        for ref, chain in commits.items():
            for position, commit in enumerate(chain):
                pieces.append(_import_commands(ref, position, commit))
        stream = b"".join([*pieces, b"done\n"])
        # Without the second setting, macOS would make one file of two whose names differ in case.
        importing = ("-c", "core.ignoreCase=false", "fast-import", "--quiet", "--force", "--done")
        self._change("write a snapshot", *importing, stdin=stream)

    def delete(self, refs: Iterable[str]) -> None:
        if lines := "".join(f"delete {ref}\n" for ref in refs):
            self._change("delete a ref", "update-ref", "--stdin", stdin=os.fsencode(lines))

    def copy_from(self, source: Repo, refs: Mapping[str, str]) -> None:
        """`refs` gives each ref of the source its name here."""
        if refs:
            options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc")
            refspecs = [f"+{there}:{here}" for there, here in refs.items()]
            fetching = ("-c", "protocol.file.allow=always", "fetch", *options)
            self._change("copy a snapshot", *fetching, "--", source.git_dir, *refspecs)

    def prune(self) -> None:
        """Leave no object that no ref needs, and nothing that a killed command had begun."""
        for folder, _, names in os.walk(self.git_dir):
            for name in names:
                is_leftover = name.startswith(("fast_import_crash", "tmp_", ".tmp-"))
                if is_leftover or name.endswith(".keep") or name in ("index", "commit-graph"):
                    os.unlink(os.path.join(folder, name))
        self._change("forget old commits", "reflog", "expire", "--expire=now", "--all")
        self._change("pack objects", "repack", "-a", "-d", "-q", "-n", "--no-write-bitmap-index")
        self._change("delete old objects", "prune", "--expire=now")

    def _change(self, doing: str, *args: str, stdin: bytes = b"") -> None:
        done = self.try_git(*_QUIET, *args, stdin=stdin)
        if done.returncode:
            raise process.failure(doing, done.stderr)


def _import_commands(ref: str, position: int, commit: NewCommit) -> bytes:
    message = commit.message.encode()
    lines = [
        os.fsencode(f"reset {ref}\ncommit {ref}\nmark :{position + 1}"),
        b"committer gitbeads <> %d +0000" % commit.seconds,
        b"data %d\n%s" % (len(message), message),
    ]
    for word, parent in zip((b"from", b"merge"), commit.parents, strict=False):
        lines.append(b"%s :%d" % (word, parent + 1))
    lines.append(b"deleteall")
    for path, (mode, oid) in commit.files.items():
        quoted = b"".join(b"\\%03o" % byte for byte in os.fsencode(path))
        lines.append(b'M %s %s "%s"' % (mode.encode(), oid.encode(), quoted))
    return b"\n".join(lines) + b"\n\n"
