"""Which commits of a branch some landed code has become: its own, rebased ones, or a squash."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from gitbeads.engine.branching import landing
from gitbeads.git import log, merging, revisions
from gitbeads.git.log import Logged
from gitbeads.git.repo import Repo
from gitbeads.model.types import Document
from gitbeads.model.walks import reach


class Landed:
    """For codes that are known to be in `target`. It runs git as often for many as for one.

    `others` are the tips of other work, at which a code that was built on it begins.
    """

    def __init__(
        self, repo: Repo, codes: Sequence[Document], target: str, others: Collection[str]
    ) -> None:
        self._others = {tip[:12] for tip in others}
        present = merging.trees(repo, (code[key] for code in codes for key in ("tip", "base")))
        bases = {code["base"] for code in codes if code["base"] in present}
        fork = revisions.common_ancestor(repo, {target, *bases}) if bases else None
        news = [f"-{landing.MOST_NEWS}", target, *([f"^{fork}"] if fork else [])]
        # At the edge of a shallow clone, a commit seems to bring every file.
        self._new: dict[str, Logged] = {c.sha: c for c in log.commits(repo, *news) if c.parents}
        self._parents = {sha: [*map(str, one.parents)] for sha, one in self._new.items()}
        rewritten = {code["tip"] for code in codes} - self._new.keys()
        self._by_patch = log.commits_by_patch(repo, *news) if rewritten else {}
        tips = [tip for tip in rewritten if tip in present]
        originals = log.commits(repo, *tips, f"^{target}") if tips else []
        self._originals = {one.sha[:12]: one for one in originals}
        self._arrivals = _bringing(repo, tips, target, news, self._new)

    def own(self, code: Document) -> list[Logged]:
        """The commits that are its own ones, as they were or rebased."""
        listed = [line[:12] for line in code.get("commits", ())]
        if code["tip"] in self._new:
            inside = reach([code["tip"]], self._parents)
            ends = [sha for sha in inside if sha[:12] in self._others and sha != code["tip"]]
            below = reach([code["base"], *ends], self._parents)
            found = [self._new[sha] for sha in inside if sha in self._new and sha not in below]
            return [one for one in found if len(one.parents) == 1]
        ends = [short for short in listed[:-1] if short in self._others]
        mine = listed[listed.index(ends[-1]) + 1 :] if ends else listed
        patches = code.get("patches", [])[: len(mine) if ends else None]
        shas = {self._by_patch.get(patch) for patch in patches}
        made = {_identity(self._originals[short]) for short in mine if short in self._originals}
        return [one for one in self._new.values() if one.sha in shas or _identity(one) in made]

    def squash(self, code: Document) -> Logged | None:
        """The commit with which all of it had come, unless it was merged as it is."""
        if code["tip"] in self._new:
            return None
        found = self._by_patch.get(code.get("patch", "")) or self._arrivals.get(code["tip"], "")
        return self._new.get(found)


def _identity(commit: Logged) -> tuple[int, str, str]:
    return commit.authored, commit.author, commit.subject


def _bringing(
    repo: Repo, tips: list[str], target: str, news: list[str], new: dict[str, Logged]
) -> dict[str, str]:
    """For each tip, the commit that has its changes, if the one before did not."""
    arrivals = landing.arrivals(repo, tips, target, news, carried=True, first=True)
    before = {tip: new[commit].parents[0] for tip, commit in arrivals.items() if commit in new}
    if not before:
        return {}
    trees = merging.trees(repo, before.values())
    merged = merging.merged(repo, [(parent, tip) for tip, parent in before.items()])
    return {
        tip: arrivals[tip]
        for (tip, parent), tree in zip(before.items(), merged, strict=True)
        if tree != trees[parent]
    }
