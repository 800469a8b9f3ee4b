"""Where snapshots are kept, whose they are, and for how long.

They are in a repository of their own inside the git directory, which no push of the project's
reaches and no `git gc` of it prunes.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

from gitbeads.engine import identity
from gitbeads.errors import AmbiguousId, NotFound, ReadOnly
from gitbeads.git import file_trees
from gitbeads.git.file_trees import Blobs
from gitbeads.git.lock import write_lock
from gitbeads.git.private_repo import PrivateRepo, Tip
from gitbeads.git.repo import Repo
from gitbeads.model import times
from gitbeads.sessions.snapshots import contents
from gitbeads.sessions.snapshots.contents import BEFORE_RESTORE, Contents, Facts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.model.shapes import Snapshot

LIFETIME = 14 * times.DAY
#: For each worktree.
MOST = 100
#: Making room takes a while, so it waits for this many more.
_SLACK = 10
REFS = "refs/snapshots/"
_SCRATCH = "scratch"


class Stored:
    def __init__(self, tip: Tip, facts: Facts, here: bool) -> None:
        self.tip = tip
        self.facts = facts
        #: Whether it was made in this worktree.
        self.here = here

    @property
    def id(self) -> str:
        return self.tip.commit[:10]

    @property
    def is_fetched(self) -> bool:
        return "-" in self.tip.ref

    @property
    def has_work(self) -> bool:
        """Whether it is one to offer, or to restore when none is named."""
        return bool(self.facts.files) and self.facts.reason != BEFORE_RESTORE

    @property
    def has_work_for_others(self) -> bool:
        """Another clone lacks the unpushed commits too."""
        return self.has_work or bool(self.facts.unpushed)

    @property
    def has_expired(self) -> bool:
        return self.facts.at < times.now() - LIFETIME

    @property
    def about(self) -> Snapshot:
        facts = self.facts
        return {
            "id": self.id,
            "created_at": times.format_utc(facts.at),
            "branch": facts.branch,
            "head": facts.head,
            "reason": facts.reason,
            "files": facts.files,
            "left_out": facts.left_out,
            "left_out_files": [{"path": p, "reason": why} for p, why in facts.omitted.items()],
            "here": self.here,
        }

    def read(self, store: PrivateRepo) -> Contents:
        return contents.read(store, self.tip, self.facts)


def of(repo: Repo) -> PrivateRepo:
    store = PrivateRepo(repo.wip_dir)
    store.close_to_others()
    return store


@contextmanager
def locked(repo: Repo) -> Iterator[PrivateRepo]:
    """The store, made if need be, and without what a killed command left in it."""
    with write_lock(repo, "wip.lock"):
        store = of(repo)
        if os.path.isdir(store.git_dir) and not os.access(store.git_dir, os.W_OK):
            raise ReadOnly(
                f"{store.git_dir} is another user's, or read-only",
                "Snapshots are private to one user. Work in a clone of your own to have them.",
            )
        store.clear_locks()
        remove_folder(os.path.join(store.git_dir, _SCRATCH))
        if not store.exists():
            store.create(file_trees.algorithm(repo))
        yield store


@contextmanager
def scratch_folder(store: PrivateRepo) -> Iterator[str]:
    """The caller holds the lock."""
    os.mkdir(folder := os.path.join(store.git_dir, _SCRATCH))
    try:
        yield folder
    finally:
        remove_folder(folder)


def remove_folder(folder: str) -> None:
    if os.path.isdir(folder):
        import shutil

        shutil.rmtree(folder, ignore_errors=True)


def place(repo: Repo) -> str:
    """Tells this worktree from every other, of any clone."""
    return identity.worktree_session(repo, "")


def worktree_name(repo: Repo) -> str:
    """Tells it from the others of this clone, also after a move to another machine or an uninstall.

    Git writes `commondir` once, so a new worktree with a removed one's name is another.
    """
    if repo.git_dir == repo.common_dir:
        return "main"
    made = os.stat(os.path.join(repo.git_dir, "commondir")).st_mtime_ns
    return identity.short_hash(os.path.basename(repo.git_dir), str(made))


def listed(repo: Repo) -> list[Stored]:
    """Every snapshot, the latest first."""
    store = of(repo)
    if not store.exists():
        return []
    own_place, own_name = place(repo), worktree_name(repo)
    found = []
    for one in in_folder(store, REFS):
        is_own = one.facts.place == own_place or one.facts.worktree == own_name
        one.here = is_own and not one.is_fetched
        found.append(one)
    return found


def in_folder(store: PrivateRepo, folder: str) -> list[Stored]:
    """The refs there that are snapshots."""
    parsed = ((tip, contents.parse_facts(tip.subject)) for tip in store.tips(folder))
    return [Stored(tip, facts, False) for tip, facts in parsed if facts and tip.parents]


def find(repo: Repo, name: str | None) -> Stored:
    """By the start of its id; by default, the one that a restore with no id takes."""
    every = listed(repo)
    if not name:
        if latest := _latest(repo, every):
            return latest
        raise NotFound(
            "this worktree has no snapshot",
            "`git beads wip list` shows those of all worktrees, which can be restored by id. "
            "`git beads wip save` takes one. In a new clone, run `git beads up` first.",
        )
    found = [one for one in every if one.tip.commit.startswith(name.lower())]
    if not found:
        raise NotFound(
            f"there is no snapshot called {name!r}",
            "`git beads wip list` shows them, and `git beads wip save` takes one.",
        )
    if found[1:]:
        raise AmbiguousId(f"{name!r} fits several snapshots", "Type more of the id.")
    return found[0]


def _latest(repo: Repo, every: list[Stored]) -> Stored | None:
    """This worktree's own, first of its branch; failing that, one shared from another clone."""
    fetched = [one for one in every if one.is_fetched and one.has_work_for_others]
    own = [one for one in every if one.here and one.has_work]
    branch = repo.branch()
    choices = [one for one in own if branch and one.facts.branch == branch] + own
    choices += [one for one in fetched if one.facts.branch == branch]
    if repo.git_dir == repo.common_dir:  # a fresh clone is not yet on the snapshot's branch
        choices += fetched
    choices += [one for one in every if one.here and one.facts.reason != BEFORE_RESTORE]
    return choices[0] if choices else None


def ref_at(instant: int) -> str:
    return f"{REFS}{max(0, instant) * 1000:020}"


def _next_ref(store: PrivateRepo, instant: int) -> str:
    """It sorts after all others, even if the clock has stood still or gone back."""
    last = max(store.refs(REFS), default="").removeprefix(REFS).partition("-")[0]
    return ref_at(max(instant, int(last) // 1000 + 1) if last.isdigit() else instant)


def add(repo: Repo, store: PrivateRepo, new: Contents, blobs: Blobs) -> Stored:
    """Keep a snapshot, unless it repeats the last one. The caller holds the lock."""
    ref = _next_ref(store, new.facts.at)
    store.write({ref: contents.as_commits(new)}, blobs)
    every = listed(repo)
    added = next(one for one in every if one.tip.ref == ref)
    others = [one for one in every if one is not added]
    own = [one for one in others if one.here]
    if own and _is_repeat(own[0], added):
        store.delete([ref])
        added = own[0]  # its id may have been given out
    if new.facts.reason != BEFORE_RESTORE:  # a restore must not end the snapshot that it takes
        surplus = own[MOST:] if len(own) > MOST + _SLACK else []
        if old := {one.tip.ref for one in others if one.has_expired or one in surplus}:
            store.delete(old)
            store.prune()
    return added


def _is_repeat(last: Stored, new: Stored) -> bool:
    if (last.facts.reason == BEFORE_RESTORE) != (new.facts.reason == BEFORE_RESTORE):
        return False
    is_fresh = last.facts.at > times.now() - LIFETIME // 2
    same_facts = last.facts._replace(at=new.facts.at, reason=new.facts.reason) == new.facts
    same_files = (last.tip.tree, last.tip.parents) == (new.tip.tree, new.tip.parents)
    return is_fresh and same_facts and same_files
