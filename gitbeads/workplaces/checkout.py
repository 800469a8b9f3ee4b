"""An issue's worktree and branch: making them, and committing all that is left there."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager

from gitbeads.engine.branching.code_source import CodeSource
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import InvalidInput, WouldLoseData
from gitbeads.git import branches, log, merging, state, work_branch, worktree
from gitbeads.git.lock import write_lock
from gitbeads.git.repo import Repo, read_text, stamp_of, write_text
from gitbeads.model import tries
from gitbeads.model.ids import is_oid
from gitbeads.model.text import one_line, some
from gitbeads.model.types import Document, Oid
from gitbeads.workplaces import litter, naming
from gitbeads.workplaces.marks import Mark
from gitbeads.workplaces.remote_branch import RemoteBranch

#: It stands for the conflicts that have no markers of their own, such as one in a binary file.
_CONFLICTS_FILE = ".beads-conflicts"
_CONFLICTS = """\
These files were changed on both sides of a merge, and nobody has settled them. See
`git log -p {commit} -- FILE` for the other side. Make each right, and delete this file.
{files}
>>>>>>> {commit}
"""


def find(repo: Repo, mark: Mark) -> Repo | None:
    """Its worktree, if git still knows of that."""
    if os.path.islink(mark.folder) or not os.path.isfile(f"{mark.folder}/.git"):
        return None
    return next((one for one in branches.checkouts(repo) if one.cwd == mark.folder), None)


def unprovided(checkout: Repo, mark: Mark) -> dict[str, str]:
    """What is uncommitted, less what tools have left: path -> git's status."""
    found = work_branch.status(checkout)
    littered = litter.among(checkout.cwd, [path for path in found if found[path] == "??"])
    littered |= {path for path in found if found[path] == " M" and _is_as_recorded(checkout, path)}
    return {
        path: status
        for path, status in found.items()
        if path not in littered
        if path not in mark.provided or mark.provided[path] != _checksum(checkout, path)
    }


def _is_as_recorded(checkout: Repo, path: str) -> bool:
    """Whether it is a submodule that has gained nothing but litter."""
    if not os.path.exists(f"{checkout.cwd}/{path}/.git"):
        return False
    recorded = work_branch.recorded_for(checkout, path)
    return _state_of_submodule(f"{checkout.cwd}/{path}") == recorded


def _state_of_submodule(folder: str) -> str:
    """Its commit, and then what is uncommitted in it."""
    commit, changed, untracked = work_branch.state_of_submodule(folder)
    return "\n".join([commit, *changed, *sorted({*untracked} - litter.among(folder, untracked))])


def _checksum(checkout: Repo, path: str) -> str:
    full = os.path.join(checkout.cwd, path)
    if os.path.islink(full):
        return os.readlink(full)
    if os.path.exists(f"{full}/.git"):
        return _state_of_submodule(full)
    if not os.path.isfile(full):
        return ""
    with open(full, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _has_markers(path: str) -> bool:
    return "\n>>>>>>> " in read_text(path)


class Checkout:
    """`space` is of the user's own checkout. `message` is that of our commits."""

    def __init__(self, space: Workspace, source: CodeSource, mark: Mark, message: str) -> None:
        self.remote = RemoteBranch(space, source, mark)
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
        self._stashes: list[str] | None = None

    @property
    def repo(self) -> Repo:
        if found := find(self._home, self.mark):
            return found
        raise WouldLoseData(
            f"{self.mark.folder} is no longer a worktree of this clone",
            "Take what you need from that folder, and remove it.",
        )

    def open(self, rejected: Document, built_on: str) -> None:
        """Have it hold all earlier work, merged with the default branch as that is now.

        `built_on` is where that was for the last try.
        """
        mark, source, home = self.mark, self.source, self._home
        with write_lock(home, "workplaces.lock"):
            self.main = source.fetch_default()
            theirs = self.remote.tip
            source.fetch_branches([mark.branch] if theirs else [])
            self._require_own_branch(theirs)
            is_new = not (theirs or home.ref(f"refs/heads/{mark.branch}"))
            start = theirs or self.main
            if is_new and rejected.get("branch") == mark.branch:
                rejected = {}
                self.remarks.append("The branch of the rejected work was deleted. Start over.")
            if earlier := {"tip": theirs, "branch": mark.branch} if theirs else rejected:
                lacking = source.fetch([earlier], self.main)
                start = earlier["tip"] if is_new and not lacking else start
            self._require_folder(start)
        self._stashes = work_branch.stashes(home, mark.branch)
        if not (is_new and start == self.main):
            self.commit()
            self._drop_provided()
            if theirs and not self.remote.is_ours():
                self._take_in(theirs)
            mark.pushed = theirs
            self.require_nothing_dropped(mark.built_on, built_on)
            self.conflicts = self._merge(self.main, source.default)
            self._without_stale_submodules(work_branch.status(self.repo))
        mark.given, mark.built_on, mark.pushed = self.tip, self.main, theirs
        mark.conflicted_tree = self._tree_on_disk() if self.conflicts else ""
        local = self._local_branches().items()
        mark.other_branches = {name: tip for name, tip in local if name not in mark.own_branches}
        mark.save(home)

    def _local_branches(self) -> dict[str, str]:
        refs = self._home.refs("refs/heads/").items()
        return {ref.removeprefix("refs/heads/"): tip for ref, tip in refs}

    def leads_home(self, path: str) -> bool:
        """Whether it is a link to its namesake there, which a pull would replace with the link."""
        full, namesake = f"{self.mark.folder}/{path}", f"{os.path.realpath(self._home.cwd)}/{path}"
        return os.path.islink(full) and os.path.realpath(full) == namesake

    def note_own_branches(self) -> None:
        """Those that were made during a try are taken for its agent's."""
        mark = self.mark
        new = self._local_branches().keys() - {*mark.other_branches, *mark.own_branches}
        if made := [name for name in new if not name.startswith(tries.BRANCH)]:
            mark.own_branches += made
            mark.save(self._home)

    def reopen(self) -> None:
        """For an agent that has removed its folder, and whose commits are still on its branch."""
        if not os.path.lexists(self.mark.folder):
            with write_lock(self._home, "workplaces.lock"):
                self._require_folder(self.mark.given)

    def _require_folder(self, start: str) -> None:
        mark = self.mark
        if not (mark.is_whole and os.path.lexists(mark.folder)):
            self._make(start)
        elif not os.path.isdir(read_text(f"{mark.folder}/.git").strip().removeprefix("gitdir: ")):
            work_branch.repair(self._home, self.repo.cwd)  # the project was moved
        os.makedirs(os.path.dirname(path := state.OF_A_RUN.path(self.repo)), exist_ok=True)
        write_text(path, mark.session)

    def require_nothing_dropped(self, *earlier_mains: str) -> None:
        """To land commits that were taken off the default branch would bring them back."""
        home, now, label = self._home, self._main_now(), self.source.label
        for old in (one for one in dict.fromkeys(earlier_mains) if is_oid(one) and one != now):
            is_dropped = not (home.shallow_commits() or log.is_ancestor(home, old, now))
            if is_dropped and log.is_ancestor(home, old, self.tip):
                raise WouldLoseData(
                    f"{label} was rewritten, and {self.mark.branch} has commits that it has lost",
                    f"Run `git rebase --onto {label} {old[:12]}` in {self.mark.folder}.",
                )

    def _main_now(self) -> str:
        home, label = self._home, self.source.label
        return home.ref(f"refs/remotes/{label}") or home.ref(f"refs/heads/{label}") or self.main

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
                    "Check another branch out there, or remove that worktree.",
                )
        if mark.has_branch:
            work_branch.remove(self._home, mark.folder)
            mark.folder = naming.free_folder(self._home, mark.branch)
        mark.is_whole, mark.provided, mark.is_tool_running = False, {}, False
        mark.has_branch, mark.uncommitted = True, []
        mark.save(self._home)
        work_branch.remove(self._home, mark.folder)  # git may still know of one that was there
        work_branch.add(self._home, mark.folder, mark.branch, start)
        mark.is_whole = True
        mark.save(self._home)

    def _merge(self, commit: str, name: str) -> list[str]:
        repo, message = self.repo, f"Merge {name} into {self.mark.branch}"
        conflicts = work_branch.merge(repo, commit, message, self._who)
        unmarked = (path for path in conflicts if not _has_markers(f"{repo.cwd}/{path}"))
        self.mark.unmarked = {path: _checksum(repo, path) for path in unmarked}
        return conflicts

    def _take_in(self, theirs: str) -> None:
        """What another machine or a person has pushed. If that replaces our work, it stands."""
        pushed = self.mark.pushed
        is_replaced = pushed and not log.is_ancestor(self._home, pushed, theirs)
        if is_replaced or self._merge(theirs, "what was pushed"):
            work_branch.reset(self.repo)
            if self.tip != pushed:
                name = f"{self.mark.branch}-aside-{self.tip[:8]}"
                self._home.try_set_ref(f"refs/heads/{name}", self.tip)
                self.remarks.append(f"The local branch {name} has work that a push has replaced.")
            work_branch.reset(self.repo, theirs)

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
            if path not in mark.uncommitted and (not is_merging or status in ("??", " M", " D")):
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
        if repo.has_root_ref("MERGE_HEAD"):
            self._keep_conflicts_unsettled()
        is_astray = repo.symbolic("HEAD") != f"refs/heads/{mark.branch}"
        if (under_way := worktree.operation(repo)) not in ("", "merge") or is_astray:
            work_branch.detach(repo)
        found = self._without_stale_submodules(unprovided(repo, mark))
        if found or repo.has_root_ref("MERGE_HEAD"):
            work_branch.commit(repo, self._unstaged(found), self._message, self._who)
        if not repo.symbolic("HEAD") and (trouble := self._return_to_branch(under_way)):
            return trouble
        has_folders = any(os.path.isdir(f"{repo.cwd}/{path}") for path in found)
        left = [*unprovided(repo, mark)] if has_folders else []
        if left != mark.uncommitted:
            mark.uncommitted = left
            mark.save(self._home)
        if left:
            return f"it left changes in a repository inside the project: {one_line(some(left))}"
        return ""

    def _without_stale_submodules(self, found: dict[str, str]) -> dict[str, str]:
        repo = self.repo
        if not (folders := [path for path in found if os.path.isdir(f"{repo.cwd}/{path}")]):
            return found
        for path in work_branch.update_stale_submodules(repo, folders):
            self.mark.provided[path] = _checksum(repo, path)
        return unprovided(repo, self.mark)

    def take_back_stash(self) -> None:
        """For an agent that was cut off with its work in the stash."""
        made = work_branch.stashes(self._home, self.mark.branch)[:1]
        if made and self._stashes is not None and made[0] not in self._stashes:
            work_branch.apply_stash(self.repo, made[0])
            self.commit()

    def _keep_conflicts_unsettled(self) -> None:
        """To commit a merge as it stands would settle each by chance."""
        repo, mark = self.repo, self.mark
        unmerged = [one.path for one in worktree.changes(repo) if one.state == "conflict"]
        if unmerged and self._tree_on_disk() == mark.conflicted_tree:
            work_branch.reset(repo)
        elif left := [one for one in unmerged if mark.unmarked.get(one) == _checksum(repo, one)]:
            files, commit = "\n".join(map(one_line, left)), repo.resolve("MERGE_HEAD")
            write_text(
                f"{repo.cwd}/{_CONFLICTS_FILE}", _CONFLICTS.format(files=files, commit=commit)
            )

    def _return_to_branch(self, under_way: str) -> str:
        """With the work of both places, so that one push has it all."""
        repo, branch, tip = self.repo, self.mark.branch, self.tip
        before = repo.ref(f"refs/heads/{branch}") or tip
        has_work = not self.main or not log.is_ancestor(repo, before, self.main)
        if not has_work or log.is_ancestor(repo, before, tip):
            work_branch.switch(repo, branch, tip)
        else:
            work_branch.switch(repo, branch, before)
            self._merge(tip, "what the agent had checked out")
            self.commit()
        return (
            f"it stopped in the middle of a {under_way}" if under_way not in ("", "merge") else ""
        )

    def has_changed(self) -> bool:
        """Whether the files, as committed, differ from what the agent was given."""
        tip, before = self.tip, self.mark.given
        if tip == before or not before:
            return False
        trees = merging.trees(self.repo, [tip, before])
        return trees[tip] != (self.mark.conflicted_tree or trees[before])

    def base(self) -> str:
        """The last commit that it shares with the default branch; "" if it adds nothing to that.

        One that shares none is its own base.
        """
        repo, tip, now = self.repo, self.tip, self._main_now()
        if tip in (now, self.main):
            return ""
        if not (base := repo.merge_base(tip, now, self.main or now)):
            return tip
        trees = merging.trees(repo, [tip, base])
        return "" if trees[tip] == trees[base] else base
