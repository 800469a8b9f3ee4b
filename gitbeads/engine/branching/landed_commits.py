"""Which commits of a branch some landed code has become: its own, rebased ones, or a squash."""

from __future__ import annotations

from collections.abc import Sequence

from gitbeads.engine.branching import landing
from gitbeads.git import log, merging, revisions
from gitbeads.git.log import Logged
from gitbeads.git.repo import Repo
from gitbeads.model.types import Document
from gitbeads.model.walks import reach


class Landed:
    """For codes that are known to be in `target`. It runs git as often for many as for one."""

    def __init__(self, repo: Repo, codes: Sequence[Document], target: str) -> None:
        present = merging.trees(repo, (code[key] for code in codes for key in ("tip", "base")))
        bases = {code["base"] for code in codes if code["base"] in present}
        fork = revisions.common_ancestor(repo, {target, *bases}) if bases else None
        news = [f"-{landing.MOST_NEWS}", target, *([f"^{fork}"] if fork else [])]
        # At the edge of a shallow clone, a commit seems to bring every file.
        self._new: dict[str, Logged] = {c.sha: c for c in log.commits(repo, *news) if c.parents}
        self._parents = {sha: [*map(str, one.parents)] for sha, one in self._new.items()}
        self._by_patch = log.commits_by_patch(repo, *news)
        tips = [tip for code in codes if (tip := code["tip"]) in present and tip not in self._new]
        self._arrivals = _bringing(repo, tips, target, news, self._new)
        by_identity = {_identity(commit): sha for sha, commit in self._new.items()}
        originals = log.commits(repo, *tips, f"^{target}") if tips else []
        #: By the start of a commit's id: itself, or its rebased copy.
        self._by_start = {one.sha[:12]: by_identity.get(_identity(one)) for one in originals}
        self._by_start |= {sha[:12]: sha for sha in self._new}

    def commits(self, code: Document) -> list[Logged]:
        """Those of any code's commits that are among the news, as they were or rebased."""
        if code.get("tip") in self._new and "base" in code:
            below = reach([code["base"]], self._parents)
            shas = [sha for sha in reach([code["tip"]], self._parents) if sha not in below]
        else:
            shas = [self._by_patch.get(patch, "") for patch in code.get("patches", ())]
            shas += [self._by_start.get(line[:12]) or "" for line in code.get("commits", ())]
        found = (self._new[sha] for sha in dict.fromkeys(shas) if sha in self._new)
        return [commit for commit in found if len(commit.parents) == 1]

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
