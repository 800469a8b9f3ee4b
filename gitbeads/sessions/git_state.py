"""What git knows of the work, with no hook and no notes."""

from __future__ import annotations

from gitbeads.engine.branching.position import Position
from gitbeads.engine.workspace import Workspace
from gitbeads.git import log, recent_commits, worktree
from gitbeads.index.database import Database
from gitbeads.model import times
from gitbeads.sessions.budget import Item, Section, joined, texts
from gitbeads.sessions.snapshots import store

_MOST_COMMITS = 40
_SHOWN_COMMITS = 6
_SHOWN_FILES = 40
_FEW_FILES = 3


class GitState:
    """`since` is when the work began, or 0 if that is not known."""

    def __init__(self, space: Workspace, db: Database, since: int) -> None:
        repo = space.repo
        self.changed: list[worktree.Changed] = []
        self.reverts: list[str] = []
        self._commits: list[log.Logged] = []
        self._facts: list[str] = []
        self._snapshot = ""
        if repo.worktree is None or space.at is not None or space.branch != repo.branch():
            return
        position = Position(repo, db, {})
        self.changed = worktree.changes(repo, each_file=False)
        is_own = position.branch not in ("", position.default) and position.default_tips
        if position.head and is_own:
            others = [*position.default_tips]
            self._commits = recent_commits.beyond(repo, position.head, others, _MOST_COMMITS)
        elif position.head and since:
            seconds = since // times.SECOND
            self._commits = recent_commits.since(repo, position.head, seconds, _MOST_COMMITS)
        self.reverts = [
            f"{commit.sha[:10]} {' '.join(commit.message.split())}"
            for commit in self._commits
            if commit.subject.startswith('Revert "') or "This reverts commit" in commit.message
        ]
        under_way = worktree.operation(repo)
        if since or is_own or self.changed or under_way:
            self._facts.append(f"On {position.branch or 'a detached HEAD'}")
        if under_way:
            self._facts[0] += f", in the middle of a {under_way}"
        self._snapshot = self._lost_work(space)

    def _lost_work(self, space: Workspace) -> str:
        """A word on the latest snapshot, if its changes are neither on disk nor committed."""
        own = (one for one in store.listed(space.repo) if one.here and one.facts.files)
        latest = next(own, None)
        if not latest or not latest.has_work or latest.facts.branch != space.branch:
            return ""
        last = latest.about
        here = tuple(change.path for change in self.changed)
        head = space.repo.lookup(f"refs/heads/{space.branch}").values()
        gone = [path for path in last["files"] if not path.startswith(here)]
        moved_on = any(
            tip != last["head"] and log.is_ancestor(space.repo, last["head"] or tip, tip)
            for tip in head
        )
        if not gone or moved_on:
            return ""
        return (
            f"Snapshot {last['id']} has changes that are no longer on disk: {', '.join(gone[:10])}"
        )

    def sections(self, edited: list[str]) -> list[Section]:
        """`edited` are the files that the recap names already."""
        changed, files = self.changed, []
        paths = tuple(change.path for change in changed)
        if len(edited) > _FEW_FILES and all(path.startswith(paths) for path in edited):
            files.append("all the files that you edited")
            changed = [one for one in changed if one.path not in edited or one.state == "conflict"]
        files += [f"{change.path} ({change.state})" for change in changed[:_SHOWN_FILES]]
        if more := len(changed[_SHOWN_FILES:]):
            files.append(f"and {more:,} more")
        state = texts(self._facts) + [
            Item(f"Not committed: {item.text}", item.data) for item in joined(files, 700)
        ]
        commits = [
            Item(f"{c.sha[:10]} {c.subject}", {"sha": c.sha, "subject": c.subject})
            for c in self._commits[:_SHOWN_COMMITS]
        ]
        return [
            Section("git", "The state of git:", state, "wip list", 2, first=2),
            Section(
                "commits", "Commits of this work, the latest first:", commits, "log", 4, width=140
            ),
            Section(
                "snapshot",
                "If you want this back, run `git beads wip restore`:",
                texts([self._snapshot]),
                "wip list",
                3,
            ),
        ]
