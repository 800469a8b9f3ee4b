"""What a snapshot holds, and how that is laid out in commits.

It needs nothing from the project. It has four versions of only the files concerned, and its facts
are the JSON in the message of the last commit.
"""

from collections.abc import Callable
from typing import NamedTuple

from gitbeads.engine import identity
from gitbeads.errors import GitFailed
from gitbeads.git import file_trees
from gitbeads.git.file_trees import GITLINK, Entry, Files
from gitbeads.git.log import Logged
from gitbeads.git.private_repo import NewCommit, PrivateRepo, Tip
from gitbeads.model import quickjson, times
from gitbeads.model.types import Document

BEFORE_RESTORE = "before a restore"
REASONS = ("end of turn", "compaction", "checkpoint", "by hand", BEFORE_RESTORE)
_MOST_NAMED = 200


class Facts(NamedTuple):
    at: int
    branch: str
    head: str
    reason: str
    #: The paths with uncommitted work. Any other was changed by a commit that was not pushed.
    files: list[str]
    left_out: int
    place: str
    version: int
    worktree: str
    #: The commit at which the branch left what others have.
    base: str
    #: By path, why it was left out.
    omitted: dict[str, str]
    #: The permissions of files, and of folders ("name/"), that are not 644 or 755.
    modes: dict[str, int]
    #: The files that a filter treats.
    filtered: list[str]
    #: Before a restore: the blob id of each file that it was to write, or "" for one to delete.
    written: dict[str, str]
    #: Names for the unpushed commits, which an amend or a rebase keeps.
    unpushed: list[str]

    @property
    def origin(self) -> tuple[int, str]:
        """What stays the same when a snapshot is shared in part, or purged."""
        return self.at, self.place

    def leaving_out(self, more: dict[str, str]) -> "Facts":
        named = dict(list((self.omitted | more).items())[:_MOST_NAMED])
        return self._replace(omitted=named, left_out=self.left_out + len(more))


def parse_facts(message: str) -> Facts | None:
    """One that was fetched may say anything. The first format ends with `place`."""
    try:
        raw: Document = quickjson.loads(message)
        return Facts(
            at=int(raw["at"]),
            branch=str(raw["branch"]),
            head=str(raw["head"]),
            reason=str(raw["reason"]),
            files=[str(path) for path in raw["files"]],
            left_out=int(raw["left_out"]),
            place=str(raw["place"]),
            version=int(raw.get("version", 1)),
            worktree=str(raw.get("worktree", "")),
            base=str(raw.get("base", "")),
            omitted={path: str(why) for path, why in raw.get("omitted", {}).items()},
            modes={path: int(mode) & 0o777 for path, mode in raw.get("modes", {}).items()},
            filtered=[str(path) for path in raw.get("filtered", ())],
            unpushed=[str(name) for name in raw.get("unpushed", ())],
            written={path: str(oid) for path, oid in raw.get("written", {}).items()},
        )
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
        return None


class Contents(NamedTuple):
    facts: Facts
    base: Files
    committed: Files
    staged: Files
    #: Byte for byte as on disk. The other versions are as git keeps them, after any filter.
    disk: Files

    @property
    def versions(self) -> tuple[Files, Files, Files, Files]:
        return self.base, self.committed, self.staged, self.disk

    def paths(self) -> list[str]:
        stored = (path for files in self.versions for path in files)
        return list(dict.fromkeys([*self.facts.files, *stored]))

    def blob_ids(self) -> set[str]:
        return {e.oid for files in self.versions for e in files.values() if not is_pointer(e)}

    def permissions(self, path: str) -> int | None:
        """Those that a file had on disk, if that is known."""
        if self.facts.version == 1 or path not in self.disk:
            return None
        return self.facts.modes.get(path, usual_permissions(self.disk[path].mode))

    def is_private(self, path: str) -> bool:
        """Whether only its owner could read a file, or enter a folder above it."""
        modes = self.facts.modes
        folders = [modes.get(f"{folder}/", 0o755) for folder in file_trees.folders_above(path)]
        return is_private(modes.get(path, 0o644)) or not all(mode & 0o011 for mode in folders)

    def mapped(self, change: Callable[[Files], Files], facts: Facts) -> "Contents":
        return Contents(facts, *map(change, self.versions))


def lasting_name(commit: Logged) -> str:
    return identity.short_hash(commit.author, str(commit.authored))


def usual_permissions(mode: str) -> int:
    return 0o755 if mode == file_trees.EXECUTABLE else 0o644


def is_private(permissions: int) -> bool:
    return not permissions & 0o044


def pointer_to(entry: Entry) -> Entry:
    """Stands for a version that the snapshot does not hold, and names its blob in the project."""
    return Entry(GITLINK, entry.oid)


def is_pointer(entry: Entry | None) -> bool:
    return entry is not None and entry.mode == GITLINK


def read(store: PrivateRepo, tip: Tip, facts: Facts) -> Contents:
    committed = file_trees.files_of(store, tip.parents[0])
    staged = file_trees.files_of(store, tip.parents[1]) if tip.parents[1:] else committed
    try:
        base = file_trees.files_of(store, f"{tip.commit}~2")
    except GitFailed:  # a malformed one on the remote must not stop a purge of the others
        base = committed
    return Contents(facts, base, committed, staged, file_trees.files_of(store, tip.commit))


def as_commits(contents: Contents) -> list[NewCommit]:
    """Only the last has a time, so two snapshots of the same files have the same parents."""
    commits = [
        NewCommit(contents.base, "base", 0, []),
        NewCommit(contents.committed, "committed", 0, [0]),
    ]
    parents = [1]
    if contents.staged != contents.committed:
        commits.append(NewCommit(contents.staged, "staged", 0, [1]))
        parents.append(2)
    seconds = max(0, contents.facts.at) // times.SECOND
    message = quickjson.dumps(contents.facts._asdict())
    return [*commits, NewCommit(contents.disk, message, seconds, parents)]
