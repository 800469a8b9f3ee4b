"""Taking a snapshot. Nothing of the project's is changed."""

from __future__ import annotations

import os
import stat
from collections import Counter

from gitbeads.engine import keys
from gitbeads.engine.branching.position import Position
from gitbeads.engine.workspace import Workspace
from gitbeads.git import file_trees, log, uncommitted
from gitbeads.git.file_trees import GITLINK, Blobs, Entry, Files, Reader
from gitbeads.git.repo import Repo
from gitbeads.git.uncommitted import Tracked
from gitbeads.model import limits, times
from gitbeads.sessions.snapshots import store
from gitbeads.sessions.snapshots.contents import (
    Contents,
    Facts,
    lasting_name,
    pointer_to,
    usual_permissions,
)
from gitbeads.sessions.snapshots.disk import DRAFT, Disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.model.shapes import Snapshot

FILE_BYTES = 5 * limits.MIB
TOTAL_BYTES = 50 * limits.MIB
MOST_FILES = 2000
TOO_LARGE = "too large"
PAST_LIMIT = "past the limit of a snapshot"
UNREADABLE = "unreadable"
SUBMODULE = "a submodule"
_MOST_TIPS = 200


def save(space: Workspace, reason: str) -> Snapshot | None:
    """None if nothing is uncommitted, and no unpushed commit is to be shared."""
    repo = space.repo
    if repo.worktree is None:
        return None
    status = uncommitted.status(repo)
    files = {path: one for path, one in status.files.items() if os.path.basename(path) != DRAFT}
    is_clean = not files and not status.repositories
    if is_clean and not repo.enabled(keys.WIP_SHARE):
        return None
    base = _branch_point(space, status.head)
    if is_clean and base == status.head:
        return None
    with Reader(repo) as reader:
        gathering = Gathering(repo, reader, status.head, limited=True)
        gathering.omitted |= dict.fromkeys(status.repositories, SUBMODULE)
        gathering.add_uncommitted(_by_claim_on_room(files))
        gathering.add_commits_since(base)
    new = gathering.contents(space.branch, reason)
    with store.locked(repo) as kept:
        return store.add(repo, kept, new, gathering.blobs).about


def _by_claim_on_room(files: dict[str, Tracked]) -> dict[str, Tracked]:
    """Of too many files, tracked ones come first. A crowded folder, as of dependencies, is last."""
    if len(files) <= MOST_FILES:
        return files
    folders = {path: file_trees.folders_above(path) for path in files}
    crowd = Counter(folder for above in folders.values() for folder in above)

    def rank(path: str) -> tuple[bool, list[int]]:
        return not any(files[path]), sorted(map(crowd.__getitem__, folders[path]), reverse=True)

    return {path: files[path] for path in sorted(files, key=rank)}


def _branch_point(space: Workspace, head: str) -> str:
    """Where the branch left what others have."""
    repo = space.repo
    others = sorted(set(repo.refs("refs/remotes/").values()))[:_MOST_TIPS]
    if not others and space.tips():
        position = space.read(lambda db: Position(repo, db, {}))
        others = [*position.default_tips] if position.branch != position.default else []
    if not head or not others or head in others:
        return head
    return repo.merge_base(head, *others) or head


class Gathering:
    """A snapshot in the making. One that is not `limited` holds every file, however large."""

    def __init__(self, repo: Repo, reader: Reader, head: str, *, limited: bool) -> None:
        self.blobs: Blobs = {}
        self.omitted: dict[str, str] = {}
        self._repo = repo
        self._reader = reader
        self._on_disk = Disk(repo.cwd)
        self._limited = limited
        self._head = self._base_commit = head
        self._room = TOTAL_BYTES
        self._paths: list[str] = []
        self._unpushed: list[str] = []
        self._base: Files = {}
        self._committed: Files = {}
        self._staged: Files = {}
        self._disk: Files = {}

    def add_uncommitted(self, files: dict[str, Tracked]) -> None:
        """What is on disk has the first claim on the room, since git has no copy of it."""
        for path, tracked in files.items():
            if reason := self._add_from_disk(path):
                self.omitted[path] = reason
                if tracked.staged == tracked.committed or not self._can_hold(tracked.staged):
                    continue
                self._put(self._disk, path, tracked.committed)
            self._paths.append(path)
        self._room = TOTAL_BYTES
        for path in self._paths:
            committed, staged = files[path]
            if staged != committed and not self._can_hold(staged):
                self.omitted.setdefault(path, f"its staged version is {TOO_LARGE}")
                staged = committed
            self._put(self._staged, path, staged)
            self._put(self._committed, path, committed)
        self._base = dict(self._committed)

    def add_commits_since(self, base: str) -> None:
        """The files that unpushed commits changed, for a clone that will not have those."""
        if base == self._head:
            return
        changed = file_trees.differences(self._repo, base, self._head)
        if len(changed) > MOST_FILES:
            return
        self._base_commit = base
        commits = log.commits(self._repo, f"-{_MOST_TIPS}", self._head, f"^{base}")
        self._unpushed = [lasting_name(commit) for commit in commits]
        uncommitted_paths = set(self._paths)
        for path, (old, new) in changed.items():
            if any(entry and entry.mode == GITLINK for entry in (old, new)):
                continue
            self._put(self._base, path, old)
            if path not in uncommitted_paths:
                for version in (self._committed, self._staged, self._disk):
                    self._put(version, path, new)

    def contents(self, branch: str, reason: str) -> Contents:
        paths = list(dict.fromkeys([*self._paths, *self._base, *self._committed]))
        facts = Facts(
            at=times.now(),
            branch=branch,
            head=self._head,
            reason=reason,
            files=self._paths,
            left_out=0,
            place=store.place(self._repo),
            version=2,
            worktree=store.worktree_name(self._repo),
            base=self._base_commit,
            omitted={},
            modes=self._unusual_permissions(),
            filtered=sorted(uncommitted.filtered(self._repo, paths)),
            written={},
            unpushed=self._unpushed,
        )
        facts = facts.leaving_out(self.omitted)
        return Contents(facts, self._base, self._committed, self._staged, self._disk)

    def _add_from_disk(self, path: str) -> str:
        """Returns why the file had to be left out, if it had."""
        try:
            status = self._on_disk.status(path)
            if status is None or stat.S_ISDIR(status.st_mode):
                return ""
            if self._limited and status.st_size > FILE_BYTES:
                return TOO_LARGE
            if not self._fits(status.st_size) or (self._limited and len(self._disk) >= MOST_FILES):
                return PAST_LIMIT
            file = self._on_disk.read(path)
        except OSError:
            return UNREADABLE
        if file is None:
            return "not a regular file"
        self._disk[path] = Entry(file.mode, file_trees.blob_id(self._repo, file.content))
        self._keep(self._disk[path].oid, file.content)
        return ""

    def _put(self, version: Files, path: str, entry: Entry | None) -> None:
        """Set a file of a version to one of the project's blobs."""
        if entry is None:
            version.pop(path, None)
        else:
            version[path] = entry if self._can_hold(entry) else pointer_to(entry)

    def _can_hold(self, entry: Entry | None) -> bool:
        """Reads the blob in, if so."""
        if entry is None or entry.oid in self.blobs:
            return True
        size = self._reader.size(entry.oid)
        if size is None or not self._fits(size):
            return False
        self._keep(entry.oid, self._reader.read(entry.oid))
        return True

    def _fits(self, size: int) -> bool:
        return not self._limited or size <= min(FILE_BYTES, self._room)

    def _keep(self, oid: str, content: bytes) -> None:
        if oid not in self.blobs:
            self.blobs[oid] = content
            self._room -= len(content)

    def _unusual_permissions(self) -> dict[str, int]:
        usual = {path: usual_permissions(entry.mode) for path, entry in self._disk.items()}
        for path in self._disk:
            usual |= {f"{folder}/": 0o755 for folder in file_trees.folders_above(path)}
        found = {}
        for name, expected in usual.items():
            try:
                mode = os.lstat(os.path.join(self._repo.cwd, name)).st_mode
            except OSError:
                continue
            if not stat.S_ISLNK(mode) and mode & 0o777 != expected:
                found[name] = mode & 0o777
        return found
