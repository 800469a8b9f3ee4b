"""A project's files as git keeps them: flat lists of paths, and the contents that they name."""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from gitbeads.git import formats, process
from gitbeads.git.repo import Repo

REGULAR, EXECUTABLE, SYMLINK, GITLINK = "100644", "100755", "120000", "160000"
_MOST_ARGUMENTS = 500


class Entry(NamedTuple):
    mode: str
    oid: str


class Edit(NamedTuple):
    """What a commit did to a file. The two paths differ if it renamed it."""

    old_path: str
    path: str
    old: Entry | None
    new: Entry | None


#: By path from the top of the project.
Files = dict[str, Entry]
#: Contents, by their id.
Blobs = dict[str, bytes]


def algorithm(repo: Repo) -> str:
    return repo.setting("extensions.objectformat", "sha1")


def blob_id(repo: Repo, content: bytes) -> str:
    return formats.object_id(algorithm(repo), formats.BLOB, content)


def entry_or_none(mode: str, oid: str) -> Entry | None:
    """Git spells a file that is absent with a mode of zeros."""
    return Entry(mode, oid) if mode.strip("0") else None


def parse_tree(listing: str) -> Files:
    """The output of `ls-tree -z`, less its folders."""
    found = {}
    for line in listing.split("\0")[:-1]:
        about, _, path = line.partition("\t")
        mode, kind, oid = about.split()
        if kind != "tree":
            found[path] = Entry(mode, oid)
    return found


def files_of(repo: Repo, commit: str) -> Files:
    return parse_tree(repo.git("ls-tree", "-r", "-z", "--full-tree", commit))


def some_files_of(repo: Repo, commit: str, paths: Sequence[str]) -> Files:
    found: Files = {}
    listing = ("--literal-pathspecs", "ls-tree", "-z", "--full-tree", commit, "--")
    for start in range(0, len(paths), _MOST_ARGUMENTS):
        found |= parse_tree(repo.git(*listing, *paths[start : start + _MOST_ARGUMENTS]))
    return found


def differences(repo: Repo, old: str, new: str) -> dict[str, tuple[Entry | None, Entry | None]]:
    """Each file that differs between two commits, as it is in both."""
    listed = repo.try_git("diff-tree", "-r", "-z", "--no-renames", old, new, offline=True)
    return {edit.path: (edit.old, edit.new) for edit in _parse_edits(listed.stdout)}


def versions_since(
    repo: Repo, old: str, new: str, paths: Sequence[str]
) -> dict[str, set[Entry | None]] | None:
    """What the commits after `old` made of each file; None if this clone lacks some of them."""
    commits = repo.git("rev-list", new, f"^{old}", "--").split()
    edits = _edits_of(repo, commits, "--no-renames")
    if edits is None or set(commits) & set(repo.shallow_commits().split()):
        return None
    found: dict[str, set[Entry | None]] = {path: set() for path in paths}
    for edit in edits:
        if edit.path in found:
            found[edit.path].add(edit.new)
    return found


def edits_since(repo: Repo, start: str | int, tip: str) -> list[Edit]:
    """Those after a commit, or a time in seconds, the oldest first.

    The copies that a rebase made of that commit and of those before it do not count.
    """
    span = [f"--max-age={start}", tip]
    if isinstance(start, str):
        span = ["--cherry-pick", "--right-only", f"{start}...{tip}"]
    commits = repo.git("rev-list", "--topo-order", "--reverse", *span, "--").split()
    # A partial clone may lack what it takes to find renames.
    return _edits_of(repo, commits, "-M") or _edits_of(repo, commits, "--no-renames") or []


def _edits_of(repo: Repo, commits: list[str], renames: str) -> list[Edit] | None:
    options = ("--stdin", "-r", "-m", "-z", "--root", renames, "--no-commit-id")
    asked = "".join(f"{commit}\n" for commit in commits).encode()
    listed = repo.try_git("diff-tree", *options, stdin=asked, offline=True)
    return None if listed.returncode else list(_parse_edits(listed.stdout))


def _parse_edits(listing: str) -> Iterator[Edit]:
    words = iter(listing.split("\0")[:-1])
    for about, old_path in zip(words, words, strict=False):
        old_mode, new_mode, old_oid, new_oid, kind = about.removeprefix(":").split()
        old, new = entry_or_none(old_mode, old_oid), entry_or_none(new_mode, new_oid)
        yield Edit(old_path, next(words) if kind.startswith("R") else old_path, old, new)


def folders_above(path: str) -> list[str]:
    """The outermost first."""
    parts = path.split("/")
    return ["/".join(parts[:end]) for end in range(1, len(parts))]


class Reader:
    """Reads any number of objects through one process. A partial clone fetches nothing for it."""

    def __init__(self, repo: Repo, **environment: str) -> None:
        self._repo = repo
        self._environment = environment | {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1"}
        self._child: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> "Reader":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def size(self, oid: str) -> int | None:
        """None for an object that is not here."""
        return self._ask("info", oid)

    def read(self, oid: str) -> bytes:
        size = self._ask("contents", oid)
        if size is not None and self._child and self._child.stdout:
            content = self._child.stdout.read(size + 1)
            if len(content) > size:
                return content[:size]
        raise process.failure(f"read the object {oid}", "it is missing or damaged")

    def _ask(self, command: str, oid: str) -> int | None:
        self._child = self._child or process.start(
            self._repo.arguments("cat-file", "--batch-command"),
            self._repo.cwd,
            env=process.environment(**self._environment),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert self._child.stdin and self._child.stdout
        with suppress(BrokenPipeError):
            self._child.stdin.write(f"{command} {oid}\n".encode())
            self._child.stdin.flush()
        answer = self._child.stdout.readline().split()
        if not answer:  # some releases of git die of an object that they may not fetch
            self.close()
        return int(answer[2]) if len(answer) == 3 else None

    def close(self) -> None:
        if self._child is not None:
            with suppress(BrokenPipeError), self._child:
                self._child.kill()
            self._child = None
