"""What single commits have become on the default branch: copies, or parts of a squash."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

from gitbeads.engine.branching import landing, made_here, trailers
from gitbeads.engine.branching.landed_commits import Landed
from gitbeads.engine.branching.position import Position
from gitbeads.git import log, merging, revisions
from gitbeads.git.log import Logged
from gitbeads.index import commits
from gitbeads.index.database import Database
from gitbeads.model.types import Uid
from gitbeads.model.walks import reach


class Branches:
    """This clone's branches as they are now, or were last, with the commits that `target` lacks.

    What was amended or rebased away is in none of them, so only a message's last wording counts.
    """

    def __init__(self, position: Position, made: Mapping[str, str], target: str) -> None:
        """`made` has the last commit that was made on each branch, as far as that is known."""
        self.repo, self.target = repo, target = position.repo, target
        refs = repo.refs("refs/heads/").items()
        live: dict[str, str] = {ref.removeprefix("refs/heads/"): tip for ref, tip in refs}
        tips = {*live.values(), *made.values()} - {target}
        listed = log.of_tips(repo, tips, target) if tips else []
        apart = {str(commit.sha): commit for commit in listed}
        heads = {name: tip for name, tip in (*made.items(), *live.items()) if tip in apart}
        parents = {sha: [*map(str, commit.parents)] for sha, commit in apart.items()}
        #: By branch, the smallest first: its commits, starting with its head.
        self.lines = dict(
            sorted(
                (
                    (name, [c for c in reach([tip], parents) if c in apart])
                    for name, tip in heads.items()
                ),
                key=lambda branch: len(branch[1]),
            )
        )
        self.commits = {sha: apart[sha] for line in self.lines.values() for sha in line}
        self._rows = [row for row, _ in trailers.rows(position, [*self.commits.values()])]
        #: A copy of somebody else's branch may be behind, with a trailer that they have corrected.
        self.is_ours = cache(lambda name: bool(name in made or made_here.of_branch(position, name)))

    def named(self, db: Database) -> Iterator[tuple[Uid, commits.Row]]:
        """Their trailers, but for those of commits that are known to have landed somehow."""
        for row in self._rows:
            name, change, _, made, author, _ = row
            if not commits.is_settled(db, name, change):
                meant = commits.issues_meant(db, name, change, made, author)
                yield from ((uid, row) for uid in meant if len(meant) == 1)


class Fates:
    """For commits that had not reached the target of `branches` by `since`."""

    def __init__(
        self, branches: Branches, linked: Iterable[str], named: Iterable[str], since: Sequence[str]
    ) -> None:
        """Those that are `named` by their trailers are among the branches' commits."""
        self._branches, self._since = branches, since
        repo, target = branches.repo, branches.target
        present = {str(c.sha): c for c in log.these(repo, merging.commits(repo, linked))}
        apart = {str(commit.sha) for commit in log.of_tips(repo, present, target)}
        self.abandoned = revisions.abandoned(repo, present.keys() & apart)
        sought = [branches.commits[sha] for sha in named]
        news = self._news([*sought, *(present[sha] for sha in present.keys() & apart)])
        by_change = {trailers.change_of(commit): commit for commit in news}
        #: By sha: the commit itself, its copy, or the squash that has it.
        self.of_linked = {sha: commit for sha, commit in present.items() if sha not in apart}
        latest = {}
        for sha in present.keys() & apart:
            commit = present[sha]
            if sha in self.abandoned and sha not in branches.commits:
                commit = _rewritten(commit, [*news, *branches.commits.values()]) or commit
            if copy := by_change.get(trailers.change_of(commit)):
                self.of_linked[sha] = copy
            else:
                latest[sha] = commit
        squashes = self._squashes([*sought, *latest.values()])
        self.of_linked |= {sha: squashes[c.sha] for sha, c in latest.items() if c.sha in squashes}
        #: By sha: the squash that has it. A copy has a message of its own, which counts instead.
        self.of_named: dict[str, Logged] = {}
        for commit in (commit for commit in sought if commit.sha in squashes):
            change, squash = trailers.change_of(commit), squashes[commit.sha]
            is_copied = change in by_change or change == trailers.change_of(squash)
            if not is_copied and any(map(branches.is_ours, self._having(commit))):
                self.of_named[commit.sha] = squash

    def _news(self, sought: list[Logged]) -> list[Logged]:
        repo, target = self._branches.repo, self._branches.target
        if not sought:
            return []
        tips = [target, *(commit.sha for commit in sought)]
        since = self._since or [revisions.common_ancestor(repo, tips) or ""]
        seen = (f"^{commit}" for commit in since if commit)
        return log.commits(repo, "--ignore-missing", f"-{landing.MOST_NEWS}", target, *seen)

    def _having(self, commit: Logged) -> list[str]:
        return [name for name, line in self._branches.lines.items() if commit.sha in line]

    def _squashes(self, sought: list[Logged]) -> dict[str, Logged]:
        """Later commits may have changed a commit's lines, so it also lands with its branch."""
        branches = self._branches
        repo, target = branches.repo, branches.target
        ways = {
            commit.sha: [
                commit,
                *(branches.commits[branches.lines[n][0]] for n in self._having(commit)),
            ]
            for commit in sought
        }
        tips = {tip.sha: tip for way in ways.values() for tip in way if tip.parents}
        codes = [{"tip": sha, "base": tip.parents[0]} for sha, tip in tips.items()]
        found = landing.landed(repo, codes, target, self._since)
        if not (codes := [code for code in codes if code["tip"] in found]):
            return {}
        landed = Landed(repo, codes, target)
        squashes = {code["tip"]: squash for code in codes if (squash := landed.squash(code))}
        return {
            sha: squashes[tip.sha]
            for sha, way in ways.items()
            for tip in reversed(way)
            if tip.sha in squashes
        }


def _rewritten(old: Logged, among: list[Logged]) -> Logged | None:
    """What an amend or a rebase has made of a commit. Both keep its author and that one's time."""
    alike = [new for new in among if (new.author, new.authored) == (old.author, old.authored)]
    alike = [new for new in alike if new.sha != old.sha]
    same = [new for new in alike if new.subject == old.subject]
    same = same or [new for new in alike if new.parents == old.parents] or alike
    return same[0] if len({new.subject for new in same}) == 1 else None
