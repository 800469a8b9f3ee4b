"""What a piece of code is built on: the default branch, and other work that was up for review."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitbeads.engine.branching import landing
from gitbeads.git import log
from gitbeads.git.combining import Combiner, Merge
from gitbeads.git.log import Logged
from gitbeads.git.repo import Repo
from gitbeads.index import awaited, queries, requests
from gitbeads.index.database import Database
from gitbeads.model.code import code_of
from gitbeads.model.types import Document
from gitbeads.model.walks import reach

_SHORT = 12
#: This trailer names the approved commit and its approval, so that every lander knows of a landing.
LANDED_FROM = "Landed-from"
#: How an issue stands. One that is `dropped` has ended without its code.
UNFINISHED, LANDED, DROPPED = "unfinished", "landed", "dropped"


class Version(NamedTuple):
    """The code of one review."""

    review: str
    issue_id: str
    code: Document
    is_in_review: bool
    #: True if it was approved, False if it was rejected, and None if it was neither.
    verdict: bool | None
    #: Whether its issue waits for just this code to land.
    is_awaited: bool


class Carried(NamedTuple):
    """Another issue's code, of which a commit, or a rebased copy of one, is among some commits.

    That is its last commit; or any, if it was rejected.
    """

    version: Version
    commit: str


class Ground(NamedTuple):
    tip: str
    #: The commit that its change is against; "" if it shares no history with the target.
    base: str
    #: Its commits that have not landed in any form, the oldest first.
    own: list[Logged]
    #: Those that have, by a squash or a rebase.
    had: list[str]
    #: Whether it brings back commits of its issue that were merged, and then reverted.
    restores: bool
    #: The work in it that no approval stands for.
    unapproved: list[Carried]


class Stacks:
    def __init__(self, repo: Repo, db: Database) -> None:
        self._repo = repo
        self._landed_commits: set[str] = set()
        self._standing: dict[str, str] = {}
        built = awaited.load(db, "built")
        for wait in built:
            self.add_landed("", wait.code)
        landed = {wait.uid for wait in built}
        waiting = {(wait.issue, wait.tip) for wait in awaited.load(db) if wait.kind == "closing"}
        # This also has the approvals of issues that only an isolated branch can see.
        approvals = {request["details"].get("review") for request in requests.pending(db)}
        self._tips: set[str] = set()
        self._by_commit: dict[str, list[Version]] = {}
        self._by_subject: dict[str, list[Version]] = {}
        self._by_issue: dict[str, list[Version]] = {}
        for review, subject in requests.reviews(db):
            uid, name, status = queries.identity(db, subject) if subject else ("", "", "")
            name, code = name or review["issue_id"], code_of(review["details"])
            if status in ("closed", "tombstone"):
                self._standing[name] = LANDED if uid in landed else DROPPED
            if code.get("commits") and "tip" in code:
                is_awaited = (uid, code["tip"]) in waiting or review["uid"] in approvals
                approved = review["details"].get("approved")
                verdict = approved if isinstance(approved, bool) else None  # as a remote may send
                self._add(Version(review["uid"], name, code, review["open"], verdict, is_awaited))

    def _add(self, version: Version) -> None:
        self._tips.add(version.code["tip"])
        self._by_issue.setdefault(version.issue_id, []).append(version)
        lines = version.code["commits"]
        for line in lines if version.verdict is False else lines[-1:]:
            commit, _, subject = line.partition(" ")
            self._by_commit.setdefault(commit, []).append(version)
            self._by_subject.setdefault(subject, []).append(version)

    def add_landed(self, issue_id: str, code: Document) -> None:
        self._standing[issue_id] = LANDED
        self._landed_commits.add(code["tip"][:_SHORT])
        self._landed_commits.update(line[:_SHORT] for line in code.get("commits", ()))

    def has_landed(self, commit: str) -> bool:
        """As far as the issues know."""
        return commit[:_SHORT] in self._landed_commits

    def is_reviewed(self, commit: str) -> bool:
        """Whether it was ever put up for review."""
        return commit in self._tips

    def standing(self, issue_id: str) -> str:
        return self._standing.get(issue_id, UNFINISHED)

    def carried(self, commits: Sequence[Logged], but: str) -> list[Carried]:
        """`but` is the id of the issue whose commits these are."""
        found = []
        for commit in commits:
            same = self._by_commit.get(commit.sha[:_SHORT], [])
            versions = [one for one in same if self._is_of(one, commit.sha[:_SHORT], but)]
            versions += [one for one in self._copied_by(commit, but) if one not in same]
            found += [Carried(version, commit.sha) for version in versions]
        return found

    def _copied_by(self, commit: Logged, but: str) -> Iterator[Version]:
        """The versions that have a commit with the same subject and the same patch."""
        alike = self._by_subject.get(commit.subject[:200], ())
        versions = [one for one in alike if self._may_be_copied(one, but)]
        if not versions or len(commit.parents) != 1:
            return
        patch = log.patch_id(self._repo, commit.parents[0], commit.sha)
        for version in versions:
            pairs = zip(version.code["commits"][::-1], version.code["patches"], strict=False)
            if any(
                one == patch and self._is_of(version, line[:_SHORT], but) for line, one in pairs
            ):
                yield version

    def _may_be_copied(self, version: Version, but: str) -> bool:
        """A copy of work that was approved and has landed is new work, as after a revert."""
        is_done = version.verdict and self.standing(version.issue_id) == LANDED
        return version.issue_id != but and bool(version.code.get("patches")) and not is_done

    def _is_of(self, version: Version, commit: str, but: str) -> bool:
        """Whether a commit that a version lists is its own, and not of the work below it."""
        if version.issue_id == but:
            return False
        commits = [line[:_SHORT] for line in version.code["commits"]]
        above = commits[commits.index(commit) : -1] if commit in commits else []
        if commit != commits[-1] and version.verdict is not False:
            return False
        return not any(
            other.issue_id != version.issue_id and other.code["tip"].startswith(later)
            for later in above
            for other in self._by_commit.get(later, ())
        )

    def reverted(self, tip: str, issue_id: str, review: str, target: str) -> str:
        """An earlier commit of the issue that was reverted after it landed, and `tip` lacks."""
        for version in reversed(self._by_issue.get(issue_id, ())):
            repo, code = self._repo, version.code
            if version.review == review or version.verdict is None:
                continue
            was_landed = log.is_ancestor(repo, code["tip"], target) or log.commits(
                repo, "-1", "--fixed-strings", f"--grep={LANDED_FROM}: {code['tip']}", target
            )
            if was_landed and not any(landing.landed(repo, [code], one) for one in (target, tip)):
                return str(code["tip"])
        return ""

    def ground(
        self, combiner: Combiner, tip: str, issue_id: str, review: str, target: str, onto: str = ""
    ) -> Ground:
        """`onto` is what a dry run has made of `target` so far."""
        repo, onto = self._repo, onto or target
        reverted = self._before_reverted(tip, issue_id, review, target)
        new = log.commits(repo, "--topo-order", "--reverse", tip, f"^{reverted or target}")
        had = [str(commit.sha) for commit in new if self.has_landed(commit.sha) and not reverted]
        if len(new) > 1 and not reverted:  # such as those of its own issue, before a reopening
            seen = {*had, *landing.landed_below(repo, tip, target)}
            had = [str(commit.sha) for commit in new if commit.sha in seen]
        carried = self.carried(new, but=issue_id)
        for version, commit in carried:
            is_over = self.standing(version.issue_id) != UNFINISHED and commit not in had
            if is_over and combiner.merge(onto, commit, had=had) == (combiner.tree_of(onto), []):
                had.append(commit)
        old = reach(had, {str(commit.sha): [*map(str, commit.parents)] for commit in new})
        carried = [one for one in carried if one.commit not in old]
        # An earlier version does no harm under the one that mends it.
        mended = {one.version.issue_id for one in carried if one.version.is_awaited}
        base = reverted or repo.merge_base(tip, target, *had) or ""
        unapproved = [
            one
            for one in carried
            if one.version.issue_id not in mended and not self._is_gone(one, tip, base, target)
        ]
        own = [commit for commit in new if commit.sha not in old]
        return Ground(tip, base, own, had, bool(reverted), unapproved)

    def _before_reverted(self, tip: str, issue_id: str, review: str, target: str) -> str:
        """Where its first commits began, if the target has those and not their changes.

        A plain merge would take them for landed, and bring only what was added since.
        """
        repo = self._repo
        earlier = [one.code for one in self._by_issue.get(issue_id, ()) if one.review != review]
        base, found = repo.merge_base(tip, target) if earlier else "", ""
        for code in reversed(earlier):
            is_merged = base and "base" in code and log.is_ancestor(repo, code["tip"], base)
            was_there = is_merged and landing.landed(repo, [code], str(base))
            if was_there and not landing.landed(repo, [code], target):
                base = found = code["base"]
        return found

    def _is_gone(self, carried: Carried, tip: str, base: str, target: str) -> bool:
        """Whether ended work is only in the history of `tip`, and no more in its change."""
        repo = self._repo
        if self.standing(carried.version.issue_id) == UNFINISHED or not base:
            return False
        changes = log.changed_files(repo, tip, f"^{target}")
        theirs = reach([carried.commit], {sha: one.parents for sha, one in changes.items()})
        files = {path for sha in theirs if sha in changes for path in changes[sha].files}
        if repo.merge_base(tip, target) != repo.merge_base(carried.commit, target):
            # It has merged what landed in its place, so its own files are as its author left them.
            files -= {path for sha in changes.keys() - theirs for path in changes[sha].files}
        return files.isdisjoint(log.files_between(repo, base, tip))


def merge(combiner: Combiner, ground: Ground, onto: str) -> Merge:
    if ground.restores:
        return combiner.replay(ground.tip, ground.base, combiner.tree_of(onto))
    return combiner.merge(onto, ground.tip, had=ground.had)
