"""Questions about commits: their messages, ancestry, patches and reflogs."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gitbeads.git import process
from gitbeads.git.repo import Repo
from gitbeads.model.types import Oid

#: Output that does not depend on the user's config.
_PLAIN = ("--no-color", "--no-show-signature", "--no-notes", "--encoding=UTF-8")
_PATCH = (
    "-U3",
    "--inter-hunk-context=0",
    "--diff-algorithm=myers",
    "--no-ext-diff",
    "--no-textconv",
    "--no-renames",
    "--full-index",
    "--ignore-submodules=none",
    "--no-color",
    "--src-prefix=a/",
    "--dst-prefix=b/",
)
_TRAILERS = ("interpret-trailers", "--parse", "--no-divider", "--in-place")
_MOST_PATCHES = 2000
_MOST_COMMITS = 100_000
_MOST_ARGUMENTS = 1000


class Logged(NamedTuple):
    sha: Oid
    parents: list[Oid]
    author: str
    authored: int
    committed: int
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    def trailer(self, name: str) -> str:
        """The value of a trailer in the message's last paragraph."""
        _, gap, last = self.message.rstrip().rpartition("\n\n")
        found = (line for line in last.split("\n") if gap and line.startswith(name + ": "))
        return next(found, "").removeprefix(name + ": ")


class Changed(NamedTuple):
    """What one commit changed."""

    parents: list[str]
    authored: str
    subject: str
    files: list[str]
    #: Those of them that it did not add.
    old_files: list[str]


class Move(NamedTuple):
    """An entry of a reflog."""

    to: Oid
    seconds: int
    message: str


def commits(
    repo: Repo, *arguments: str, paths: Sequence[str] = (), stdin: bytes = b""
) -> list[Logged]:
    """What `git log` lists, newest first."""
    pattern = "--format=%H%n%P%n%at%n%ct%n%an%n%B"
    listed = repo.git("log", "-z", pattern, *_PLAIN, *arguments, "--", *paths, stdin=stdin)
    found = []
    for entry in listed.encode(errors="replace").decode().split("\0"):
        if entry:
            sha, parents, authored, committed, author, message = entry.split("\n", 5)
            oids = [Oid(parent) for parent in parents.split()]
            found.append(
                Logged(Oid(sha), oids, author, int(authored or 0), int(committed or 0), message)
            )
    return found


def these(repo: Repo, shas: Sequence[str]) -> list[Logged]:
    """Just these commits, in this order."""
    asked = "\n".join(shas).encode()
    return commits(repo, "--no-walk=unsorted", "--stdin", stdin=asked) if shas else []


def of_tips(repo: Repo, tips: Iterable[str], without: str) -> list[Logged]:
    """Their history, less that of one commit. A tip that git lacks is passed over."""
    if not (asked := "".join(f"{tip}\n" for tip in tips)):
        return []
    return commits(repo, "--ignore-missing", "--stdin", f"^{without}", stdin=asked.encode())


def authors(repo: Repo, shas: Sequence[str]) -> list[str]:
    """The name and the address of each commit's."""
    asked = "".join(f"{sha}\n" for sha in shas).encode()
    options = ("--no-walk=unsorted", "--stdin", "--format=%an <%ae>", *_PLAIN)
    return repo.git("log", *options, stdin=asked).encode(errors="replace").decode().split("\n")


def is_ancestor(repo: Repo, commit: str, of: str) -> bool:
    return repo.try_git("merge-base", "--is-ancestor", commit, of).returncode == 0


def reflog(repo: Repo, ref: str, most: int = -1) -> list[Move]:
    """Oldest first; empty where there is none. With `most`, only so many of the latest."""
    options = (f"--max-count={most}", "--date=unix", "--format=%H %gd %gs", *_PLAIN)
    done = repo.try_git("log", "-g", *options, ref, "--")
    moves = []
    for line in reversed(done.stdout.splitlines()):
        sha, selector, message = [*line.split(" ", 2), ""][:3]
        seconds = selector.rpartition("{")[2].rstrip("}")
        moves.append(Move(Oid(sha), int(seconds) if seconds.isdigit() else 0, message))
    return moves


def changed_files(repo: Repo, *revisions: str) -> dict[str, Changed]:
    """By commit, newest first. Renames are not looked for, so no file's content is read."""
    options = ("-z", "--name-status", "--no-renames", "--format=%x01%H %at %P%n%s", *_PLAIN)
    limit = ("--ignore-missing", f"-{_MOST_COMMITS}")
    found = {}
    for entry in repo.git("log", *options, *limit, *revisions, "--").split("\x01")[1:]:
        head, *words = entry.split("\0")
        facts, _, subject = head.partition("\n")
        sha, authored, *parents = facts.split()
        files = dict(zip(words[1::2], map(str.strip, words[::2]), strict=False))
        old = [path for path, change in files.items() if change != "A"]
        found[sha] = Changed(parents, authored, subject, [*files], old)
    return found


def files_between(repo: Repo, base: str, tip: str) -> list[str]:
    return repo.git(
        "diff-tree", "-r", "-z", "--name-only", "--ignore-submodules=none", base, tip
    ).split("\0")[:-1]


def patch_id(repo: Repo, base: str, tip: str) -> str:
    """The id of all the change between two commits, as one squashed commit would have it."""
    patch = repo.try_git("diff", *_PATCH, base, tip, "--", offline=True).stdout
    return "".join(id for id, _ in _patch_ids(repo, patch))


def patch_ids(repo: Repo, *revisions: str) -> list[str]:
    """The id of each commit's change, newest first. A rebase keeps them."""
    return [id for id, _ in _patches(repo, revisions)]


def commits_by_patch(repo: Repo, *revisions: str) -> dict[str, str]:
    """For each of `patch_ids`, the latest commit that has it."""
    return dict(reversed(_patches(repo, revisions)))


def _patches(repo: Repo, revisions: Sequence[str]) -> list[tuple[str, str]]:
    options = ("-p", "--no-merges", f"-{_MOST_PATCHES}", "--format=commit %H", *_PLAIN, *_PATCH)
    listed = repo.try_git("log", *options, "--ignore-missing", *revisions, "--", offline=True)
    return _patch_ids(repo, listed.stdout)


def merges_have_changes(repo: Repo, *revisions: str) -> bool:
    """Whether a merge among them has lines that neither of its parents has."""
    options = ("--merges", "--cc", "--format=", "--no-ext-diff", "--no-textconv", *_PLAIN)
    return bool(repo.try_git("log", *options, *revisions, "--", offline=True).stdout.strip())


def _patch_ids(repo: Repo, patches: str) -> list[tuple[str, str]]:
    """Each with its commit."""
    if not patches:
        return []
    listed = repo.git("patch-id", "--verbatim", stdin=patches.encode(errors="surrogateescape"))
    return [(id, commit) for id, commit in map(str.split, listed.splitlines())]


def trailers(messages: Sequence[str]) -> list[list[str]]:
    """The trailers of each message, as `git log --format=%(trailers)` gives them by default.

    No config has a say, so that all clones read the same.
    """
    if not messages:
        return []
    import tempfile
    from pathlib import Path

    unset = dict.fromkeys(("GIT_DIR", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"), os.devnull)
    env = process.environment(**unset, GIT_CONFIG_PARAMETERS="", GIT_CONFIG_COUNT="0")
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, str(number)) for number in range(len(messages))]
        for file, message in zip(files, messages, strict=True):
            file.write_bytes(f"{message}\n".encode(errors="replace"))
        for start in range(0, len(files), _MOST_ARGUMENTS):
            paths = map(str, files[start : start + _MOST_ARGUMENTS])
            done = process.run([*_TRAILERS, *paths], folder, env=env)
            if done.returncode:
                raise process.failure("read trailers", done.stderr)
        return [file.read_bytes().decode(errors="replace").split("\n") for file in files]


def blame(repo: Repo, path: str, lines: str = "") -> list[Oid]:
    """The commits that last touched a file, or its lines `FIRST,LAST`; the one with most first."""
    span = ("-L", lines) if lines else ()
    counts: dict[Oid, int] = {}
    for line in repo.git("blame", "--incremental", *span, "--", path).split("\n"):
        sha, *rest = line.split(" ")
        if len(sha) in (40, 64) and len(rest) == 3 and rest[2].isdigit() and sha.strip("0"):
            counts[Oid(sha)] = counts.get(Oid(sha), 0) + int(rest[2])
    return sorted(counts, key=counts.__getitem__, reverse=True)
