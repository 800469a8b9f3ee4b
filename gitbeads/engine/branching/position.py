"""Where the code stands. Every read checks this, so it only looks at files and the index."""

from __future__ import annotations

import os
import zlib

from gitbeads.engine import keys
from gitbeads.git import state
from gitbeads.git.repo import Repo, read_text, stamp_of
from gitbeads.index import awaited, commits, database, documents, requests
from gitbeads.index.database import Database
from gitbeads.model import times
from gitbeads.model.types import Oid
from gitbeads.store import layout

#: Options of `git log` that leave out the commits which cannot have a trailer of ours.
WITH_TRAILERS = (
    "--encoding=UTF-8",
    "--extended-regexp",
    "--regexp-ignore-case",
    "--grep=^[[:space:]]*(bead|closes)[[:space:]]*:",
)
_USUAL_DEFAULTS = ("main", "master", "trunk")
_REMOTES = "code remotes"
#: For a clone of one branch, which is no sign that it is the default one.
_NARROW = "narrow"


class Position:
    """The branch that is checked out and the default branch, with their commits."""

    def __init__(self, repo: Repo, db: Database, tips: dict[str, Oid]) -> None:
        self.repo = repo
        self._db = db
        self._heads: dict[str, Oid | None] = {}
        # More history is news too, so a shallow clone that was deepened starts afresh.
        self._key = f"code {repo.git_dir!a} {zlib.crc32(os.fsencode(repo.shallow_commits()))}"
        self.settings = documents.settings(db)
        self.branch = repo.branch()
        self._remotes = _code_remotes(repo, db)
        #: Whether it is a clone of one branch; and the code's remotes, the likeliest first.
        self.is_narrow = self._remotes[1] == _NARROW
        self.code_remotes = self._remotes[2:]
        folders = [f"refs/remotes/{remote}/" for remote in self.code_remotes]
        heads = (repo.symbolic(folder + "HEAD").removeprefix(folder) for folder in folders)
        named = self.settings.get("branches.default") or next(filter(None, heads), "")
        names = [named] if named and ".." not in named else _USUAL_DEFAULTS
        folders.insert(0, "refs/heads/")
        head = f"refs/heads/{self.branch}"
        found = repo.lookup(head, *(folder + name for name in names for folder in folders))
        existing = [name for name in names if any(folder + name in found for folder in folders)]
        #: The branch that finished work is merged into.
        self.default = existing[0] if existing else names[0] if named else ""
        if not self.default and not self.is_narrow:
            self.default = _first_branch(repo)
        if self.default not in names:
            found |= repo.lookup(*(folder + self.default for folder in folders))
        #: That branch in this clone; and where it counts: on the code's remote, if there is one.
        self.local, *remote = (found.get(folder + self.default) for folder in folders)
        self.final = next(filter(None, remote), self.local)
        self.default_tips = [tip for tip in dict.fromkeys((self.final, self.local)) if tip]
        self.head = found.get(head)
        # A local overlay changes with every write; only its coming, or a remote's, is news.
        self._overlays = sorted(
            ref if ref.startswith(layout.BRANCHES) else oid
            for ref, oid in tips.items()
            if not ref.endswith("/main") or "/branches/" in ref
        )
        if self._overlays:  # so is a branch's coming or going
            self._overlays += [*sorted(repo.refs("refs/heads/")), repo.stamp_of_head()]

    def commit_of(self, branch: str) -> Oid | None:
        """Where a branch is: here, or else on a remote. With no name, what is checked out."""
        if not branch:
            return self.repo.resolve("HEAD")
        return next(iter(self.heads_of(branch)), None)

    def heads_of(self, *branches: str, local_only: bool = False) -> list[Oid]:
        """Where they are, here and on each remote. A name may have come through a sync."""
        names = [name for name in branches if name.isprintable() and ".." not in name]
        remotes = [] if local_only else self.repo.remotes()
        folders = ["refs/heads", *(f"refs/remotes/{remote}" for remote in remotes)]
        refs = [f"{at}/{name}" for name in names for at in folders if len(name.encode()) < 256]
        if unknown := [ref for ref in refs if ref not in self._heads]:
            self._heads |= dict.fromkeys(unknown) | self.repo.lookup(*unknown)
        return [head for ref in refs if (head := self._heads[ref])]

    def _state(self) -> list[str]:
        tips = [tip or "" for tip in (self.final, self.local, self.head)]
        return [
            *tips,
            awaited.summary(self._db),
            ascii([self.branch, self._overlays, self._remotes]),
        ]

    def _last_state(self) -> list[str]:
        return database.get_state(self._db, self._key).split("\n")

    def _has_chores(self) -> bool:
        db = self._db
        return bool(commits.due(db) or requests.due(db, times.now()) or requests.orphans(db))

    def is_known(self) -> bool:
        """Whether the code was followed up to here, and nothing is waiting to be acted on."""
        return self._last_state() == self._state() and not self._has_chores()

    def last_known(self) -> list[str]:
        """`final`, `local` and `head` when they were last followed; nothing if they never were."""
        return last[:3] if len(last := self._last_state()) > 1 else []

    def has_nothing_new(self) -> bool:
        """Whether the code has only got commits that mean nothing to the issues.

        Most do not, and a look at them then spares a read the whole write path.
        """
        before, now = self._last_state(), self._state()
        if len(before) == 1 or self._overlays or self._has_chores():
            return False
        if now[3] and (before[3] != now[3] or before[:2] != now[:2]):
            return False
        if now[3] and awaited.is_on(self._db, self.branch):
            return False
        if before[0] != now[0] and self._may_have_moved_links(before[0], now[0]):
            return False
        # A commit counts anew as it goes from a branch to the default one, and on to the remote.
        seen = [[old for old in before[:place] if old] for place in (1, 2, 3)]
        return not any(
            self._has_trailers(tip, [*old, *now[:place]])
            for place, (tip, old) in enumerate(zip(now, seen, strict=False))
            if tip
        )

    def _may_have_moved_links(self, before: str, final: str) -> bool:
        """Whether the default branch may have got, or lost, a commit that is tied to an issue."""
        db, repo = self._db, self.repo
        if self.settings.get("commits.trailer") == "true" or commits.has_unlanded(db):
            return True
        from gitbeads.git.revisions import may_match

        others = {*repo.refs("refs/heads/").values()} - {final, self.local}
        if others and may_match(repo, WITH_TRAILERS, ["--branches", f"^{final}"]):
            return True
        return bool(before) and commits.has_links(db) and may_match(repo, [], [before, f"^{final}"])

    def _has_trailers(self, tip: str, seen: list[str]) -> bool:
        from gitbeads.git import loose

        new = loose.new_commits(self.repo, [tip], seen)
        if new is not None and not any(map(_may_have_trailer, new)):
            return False
        from gitbeads.git import revisions

        span = (tip, *(f"^{oid}" for oid in seen if oid))
        return revisions.may_match(self.repo, WITH_TRAILERS, span)

    def _remembered(self) -> dict[str, str]:
        return {self._key: "\n".join(self._state()), _REMOTES: "\n".join(self._remotes)}

    def remember(self) -> None:
        for key, value in self._remembered().items():
            database.set_state(self._db, key, value)
        self._tell_hooks()

    def remember_if_free(self) -> None:
        """`remember`, at the end of a read. If anybody has written since it began, leave it."""
        from gitbeads.index.after_read import set_states_if_free

        self._tell_hooks()
        set_states_if_free(self._db, self._remembered())

    def _tell_hooks(self) -> None:
        from gitbeads.engine import hook_marks

        hook_marks.note_landing(self.repo, self.default, bool(awaited.summary(self._db)))


def _code_remotes(repo: Repo, db: Database) -> list[str]:
    """A stamp of git's config; `_NARROW` or not; and the code's remotes, the likeliest first.

    Reading the config takes a process, so the index keeps the answer for as long as it holds.
    """
    stamp = stamp_of(os.path.join(repo.common_dir, "config"))
    if (known := database.get_state(db, _REMOTES).split("\n"))[0] == stamp:
        return known
    repo.refresh_config()
    names, of_issues = repo.remotes(), repo.setting(keys.REMOTE)
    pulled = [repo.setting(f"branch.{name}.remote") for name in _USUAL_DEFAULTS]
    # In a fork, work has landed once it is upstream, with the issues.
    wanted = [of_issues] if of_issues == "upstream" else []
    wanted += [*pulled, *(["origin"] if "origin" in names else [of_issues, *names])]
    found = [name for name in dict.fromkeys(wanted) if name in names and name.isprintable()]
    fetched = [spec for name in found for spec in repo.config.get(f"remote.{name}.fetch", ())]
    is_narrow = found and not any("refs/heads/*" in spec for spec in fetched)
    return [stamp, _NARROW if is_narrow else "", *found]


def _may_have_trailer(commit: bytes) -> bool:
    lines = commit.partition(b"\n\n")[2].lower().splitlines()
    return any(line.lstrip().startswith((b"bead", b"closes")) for line in lines)


def _first_branch(repo: Repo) -> str:
    """With no usual name to go by: the branch that once was the only one. Else none."""
    path = state.FIRST_BRANCH.path(repo)
    if not (name := read_text(path)) and (branch := repo.branch()):
        if repo.worktree and repo.refs("refs/heads/").keys() - {f"refs/heads/{branch}"}:
            return ""
        try:
            with open(path, "wb") as file:
                file.write(os.fsencode(branch))
        except OSError:
            pass
        return branch
    return name
