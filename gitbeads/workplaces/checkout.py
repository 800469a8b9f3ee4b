"""An issue's worktree and branch: making them, keeping all that is in them, and pushing that."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from gitbeads.engine import credentials, door, outgoing
from gitbeads.engine.branching.code_source import CodeSource
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import InvalidInput, WouldLoseData
from gitbeads.git import branches, log, merging, state, work_branch, worktree
from gitbeads.git.lock import write_lock
from gitbeads.git.repo import Repo, stamp_of, write_text
from gitbeads.model import tries
from gitbeads.model.text import one_line, some
from gitbeads.model.types import Document, Oid
from gitbeads.workplaces.marks import Mark

_SAMPLES = ("example", "sample", "template", "dist", "test")


def find(repo: Repo, mark: Mark) -> Repo | None:
    """Its worktree, if git still knows of that."""
    return next((one for one in branches.checkouts(repo) if one.cwd == mark.folder), None)


def unprovided(checkout: Repo, mark: Mark) -> dict[str, str]:
    """What is uncommitted, less what the set-up or the check has left: path -> git's status."""
    return {
        path: status
        for path, status in work_branch.status(checkout).items()
        if path not in mark.provided or mark.provided[path] != _checksum(checkout, path)
    }


def _checksum(checkout: Repo, path: str) -> str:
    full = os.path.join(checkout.cwd, path)
    if os.path.islink(full):
        return os.readlink(full)
    if not os.path.isfile(full):
        return ""
    with open(full, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Checkout:
    """`space` is of the user's own checkout. `message` is that of our commits."""

    def __init__(self, space: Workspace, source: CodeSource, mark: Mark, message: str) -> None:
        self._space = space
        self._home = space.repo
        self.source = source
        self.mark = mark
        self._message = message
        self._who = work_branch.identity(space.repo, space.actor)
        #: Where the default branch was when this was opened.
        self.main = ""
        #: What the agent has to know of how it finds the files.
        self.remarks: list[str] = []
        self.conflicts: list[str] = []
        #: The commit that the agent was given.
        self._tip_before = ""
        self._stashes: list[str] | None = None

    @property
    def repo(self) -> Repo:
        if found := find(self._home, self.mark):
            return found
        raise WouldLoseData(
            f"{self.mark.folder} is no longer a worktree of this clone",
            "Take what you need from that folder, and remove it.",
        )

    @property
    def _is_shared(self) -> bool:
        return self.source.transport is not None and not self._home.is_stealthy

    def open(self, rejected: Document) -> None:
        """Have it hold all earlier work, merged with the default branch as that is now."""
        mark, source = self.mark, self.source
        with write_lock(self._home, "workplaces.lock"):
            self.main = source.fetch_default()
            theirs = source.heads.get(mark.branch, "") if self._is_shared else ""
            source.fetch_branches([mark.branch] if theirs else [])
            self._require_own_branch(theirs)
            is_new = not (theirs or self._home.ref(f"refs/heads/{mark.branch}"))
            start = theirs or self.main
            if earlier := {"tip": theirs, "branch": mark.branch} if theirs else rejected:
                lacking = source.fetch([earlier], self.main)
                start = earlier["tip"] if is_new and not lacking else start
            if not (mark.is_whole and os.path.lexists(mark.folder)):
                self._make(start)
        self._stashes = work_branch.stashes(self._home, mark.branch)
        os.makedirs(os.path.dirname(path := state.OF_A_RUN.path(self.repo)), exist_ok=True)
        write_text(path, mark.session)
        if not (is_new and start == self.main):
            self.commit()
            self._drop_provided()
            if theirs:
                self._take_in(theirs)
            self.conflicts = self._merge(self.main, source.default)
        self._tip_before, mark.pushed = self.tip, theirs
        mark.conflicted_tree = self._tree_on_disk() if self.conflicts else ""
        mark.save(self._home)

    def _require_own_branch(self, theirs: str) -> None:
        mark, home, folder = self.mark, self._home, tries.BRANCH.rstrip("/")
        if folder in self.source.heads or home.ref(f"refs/heads/{folder}"):
            raise InvalidInput(
                f"there is a branch called {folder}, so git can make none called {mark.branch}",
                "Rename that branch, here and on the remote.",
            )
        tip = None if mark.has_branch else home.ref(f"refs/heads/{mark.branch}")
        if tip and not any(log.is_ancestor(home, tip, one) for one in (theirs, self.main) if one):
            raise WouldLoseData(
                f"this clone has a branch {mark.branch} that no run has made",
                "Rename it; or push it, if the agent is to carry it on.",
            )

    def _make(self, start: str) -> None:
        mark = self.mark
        for other in branches.checkouts(self._home):
            if other.branch() == mark.branch and other.cwd != mark.folder:
                raise WouldLoseData(
                    f"its branch {mark.branch} is checked out in {other.cwd}",
                    "Check another branch out there.",
                )
        mark.is_whole, mark.provided, mark.is_tool_running = False, {}, False
        mark.has_branch = True
        mark.save(self._home)
        work_branch.remove(self._home, mark.folder)
        work_branch.add(self._home, mark.folder, mark.branch, start)
        mark.is_whole = True
        mark.save(self._home)

    def _merge(self, commit: str, name: str) -> list[str]:
        message = f"Merge {name} into {self.mark.branch}"
        return work_branch.merge(self.repo, commit, message, self._who)

    def _take_in(self, theirs: str) -> None:
        """What another machine or a person has pushed to the branch."""
        if not self._was_here(theirs) and self._merge(theirs, "what was pushed"):
            work_branch.reset(self.repo)
            self._set_aside("this machine's earlier work, which conflicts with what was pushed")
            work_branch.reset(self.repo, theirs)

    def _was_here(self, commit: str) -> bool:
        """Whether the branch has been at it, so that what it is now comes after."""
        moves = log.reflog(self._home, f"refs/heads/{self.mark.branch}")
        return commit == self.mark.pushed or any(tip == commit for tip, _, _ in moves)

    def _set_aside(self, what: str) -> None:
        name = f"{self.mark.branch}-aside-{self.tip[:8]}"
        self._home.try_set_ref(f"refs/heads/{name}", self.tip)
        self.remarks.append(f"The local branch {name} has {what}.")

    def _drop_provided(self) -> None:
        """They could be in a merge's way, and the set-up makes them again."""
        if self.mark.provided:
            for path, status in work_branch.status(self.repo).items():
                if status == "??" and path in self.mark.provided and not path.endswith("/"):
                    os.unlink(os.path.join(self.mark.folder, path))
            work_branch.reset(self.repo)

    @property
    def tip(self) -> Oid:
        """Of what is checked out."""
        repo = self.repo
        ref = repo.symbolic("HEAD")
        return Oid((repo.ref(ref) if ref else repo.resolve("HEAD")) or "")

    @contextmanager
    def providing(self) -> Iterator[None]:
        """For the set-up or the check. What it leaves uncommitted is not the agent's work."""
        self.mark.is_tool_running = True
        self.mark.save(self._home)
        try:
            yield
        finally:
            self._note_provided()

    def _note_provided(self) -> None:
        repo, mark = self.repo, self.mark
        is_merging = repo.has_root_ref("MERGE_HEAD")
        for path, status in work_branch.status(repo).items():
            if not is_merging or status in ("??", " M", " D"):
                mark.provided[path] = _checksum(repo, path)
        mark.is_tool_running = False
        mark.save(self._home)

    def _tree_on_disk(self) -> str:
        return work_branch.tree_on_disk(self.repo, self._unstaged(unprovided(self.repo, self.mark)))

    def _unstaged(self, found: dict[str, str]) -> list[str]:
        """A repository inside is listed as a folder, and git cannot commit its files."""
        return [path for path, status in found.items() if status[1] != " " and path[-1] != "/"]

    def fingerprint(self) -> list[str]:
        """It changes when a commit is made, or a file that git does not ignore is written."""
        paths = work_branch.status(self.repo)
        return [self.tip, *(path + stamp_of(f"{self.mark.folder}/{path}") for path in paths)]

    def commit(self) -> str:
        """Commit all that was left, on the branch. Returns what could not be; or ""."""
        repo, mark = self.repo, self.mark
        work_branch.unlock(repo, mark.branch)
        if mark.is_tool_running:
            self._note_provided()
        if repo.has_root_ref("MERGE_HEAD") and self._tree_on_disk() == mark.conflicted_tree:
            work_branch.reset(repo)  # to commit it would settle each conflict by chance
        is_astray = repo.symbolic("HEAD") != f"refs/heads/{mark.branch}"
        if (under_way := worktree.operation(repo)) not in ("", "merge") or is_astray:
            work_branch.detach(repo)
        found = unprovided(repo, mark)
        if found or repo.has_root_ref("MERGE_HEAD"):
            work_branch.commit(repo, self._unstaged(found), self._message, self._who)
        if not repo.symbolic("HEAD") and (trouble := self._return_to_branch(under_way)):
            return trouble
        has_folders = any(os.path.isdir(f"{repo.cwd}/{path}") for path in found)
        if left := has_folders and [*unprovided(repo, mark)]:
            return f"it left changes in a repository inside the project: {one_line(some(left))}"
        return ""

    def take_back_stash(self) -> None:
        """For an agent that was cut off with its work in the stash."""
        made = work_branch.stashes(self._home, self.mark.branch)[:1]
        if made and self._stashes is not None and made[0] not in self._stashes:
            work_branch.apply_stash(self.repo, made[0])
            self.commit()

    def _return_to_branch(self, under_way: str) -> str:
        repo, branch, tip = self.repo, self.mark.branch, self.tip
        before = repo.ref(f"refs/heads/{branch}") or tip
        has_work = not self.main or not log.is_ancestor(repo, before, self.main)
        if not has_work or log.is_ancestor(repo, before, tip):
            work_branch.switch(repo, branch, tip)
            return ""
        self._set_aside("what the last try had checked out at its end")
        work_branch.switch(repo, branch, before)
        how = f"in the middle of a {under_way}" if under_way else "away from its branch"
        return f"it ended {how}. {self.remarks[-1]}"

    def has_changed(self) -> bool:
        """Whether the files, as committed, differ from what the agent was given."""
        tip, before = self.tip, self._tip_before
        if tip == before or not before:
            return False
        trees = merging.trees(self.repo, [tip, before])
        return trees[tip] != (self.mark.conflicted_tree or trees[before])

    def base(self) -> str:
        """The last commit that it shares with the default branch; "" if it adds nothing to that."""
        repo, tip, label = self.repo, self.tip, self.source.label
        now = repo.ref(f"refs/remotes/{label}") or repo.ref(f"refs/heads/{label}") or self.main
        if tip in (now, self.main):
            return ""
        base = repo.merge_base(tip, now, self.main or now) or now
        trees = merging.trees(repo, [tip, base])
        return "" if trees[tip] == trees[base] else base

    def unresolved(self, base: str) -> list[str]:
        """The files with conflicts that nobody has settled."""
        if self.conflicts and self.tip == self._tip_before:
            return self.conflicts
        return work_branch.with_markers(self.repo, base, self.tip, self.source.default)

    def is_same_work(self, other: str, base: str) -> bool:
        """Whether it has the files of another commit, once that is merged with `base`."""
        if self.source.lacking([other]):
            return False
        [tree] = merging.merged(self.repo, [(other, base)])
        return tree == merging.trees(self.repo, [self.tip])[self.tip]

    def credential(self, base: str) -> str:
        """Where the commits that no remote has hold what looks like one; or ""."""
        known = [f"^{commit}" for commit in (base, self.mark.pushed) if commit]
        purged = outgoing.purged_here(self._home)
        for path, text in work_branch.additions(self.repo, self.tip, *known).items():
            name = os.path.basename(path)
            is_settings = name.startswith(".env") and not name.endswith(_SAMPLES)
            is_in = credentials.is_in if is_settings else credentials.is_in_code
            if is_in(text) or outgoing.has_purged(text, purged):
                return one_line(path) or "the message of a commit"
        return ""

    def look_at_remote(self) -> None:
        """Note where its branch is, if that is where this one has been."""
        if self._is_shared:
            self.source.look()
            theirs = self.source.heads.get(self.mark.branch, "")
            if not theirs or self._was_here(theirs):
                self.mark.pushed = theirs

    def push(self) -> str:
        """Returns why the remote does not have it; or ""."""
        mark, tip, transport = self.mark, self.tip, self.source.transport
        while transport and self._is_shared and (old := mark.pushed) != tip:
            send = partial(transport.push_branch, mark.branch, tip, old, self.repo)
            refusal = door.let_code_out(self._space, mark.branch, {"branch": mark.branch}, send)
            if refusal is None:
                mark.pushed = tip
            else:
                self.look_at_remote()  # the agent may have pushed it
            mark.save(self._home)
            if refusal and mark.pushed == old:
                by = "this clone's pre-push hook" if refusal.kind == "hook" else transport.remote
                said = "somebody else has pushed to it" if refusal.kind == "race" else refusal.said
                return f"{by} refused the push of {mark.branch}: {credentials.redact(said)}"
        return ""
