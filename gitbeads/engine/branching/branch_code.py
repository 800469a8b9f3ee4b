"""Telling for sure whether a branch's code was merged, rebased or squashed into another.

That its tip is in the other branch proves nothing: so is that of a branch with no commits, or one
that was reset. The work that was done on it has to be there too.
"""

from __future__ import annotations

from gitbeads.engine.branching import landing
from gitbeads.engine.branching.made_here import was_made, while_on
from gitbeads.engine.branching.overlays import Overlay
from gitbeads.git import log
from gitbeads.model.types import Document, Oid


class BranchCode:
    """What this clone knows of the code of an overlay's branch."""

    def __init__(self, overlay: Overlay) -> None:
        self._overlay = overlay
        self._repo = repo = overlay.context.repo
        self._moves = log.reflog(repo, f"refs/heads/{overlay.branch}") or while_on(
            log.reflog(repo, "HEAD"), overlay.branch
        )
        self._noted = noted = overlay.commit_named("tip")
        #: Its latest commit.
        self.tip: str = next(
            iter(overlay.code_tips()), self._moves[-1].to if self._moves else noted
        )
        if noted and self.tip != noted and log.is_ancestor(repo, self.tip, noted):
            self.tip = noted

        own = [move.to for move in self._moves if was_made(move) or move.to == noted]
        work = {*own[-1:], *([noted] if noted and noted not in own else [])}
        # Code that landed before says nothing about what was written since.
        marks = (key.split("/")[1] for key in overlay.state if key.startswith("landed/"))
        earlier = {old for old in marks if old.isalnum()} - {self.tip}
        self._work = {
            c for c in work if not any(c == old or log.is_ancestor(repo, c, old) for old in earlier)
        }

    def is_in(self, target: Oid, target_branch: str) -> bool:
        tips = {self.tip, *self._work}
        if not self.tip or landing.landed(self._repo, map(self.code, tips), target) != tips:
            return False
        return (
            bool(self._work)
            or self._was_merged_by_name(target_branch)
            or self._is_foreign_work(target)
        )

    def code(self, tip: str) -> Document:
        """One of its commits, with what was noted of it for a clone that lacks it."""
        noted = ("base", "patch", "patches") if tip == self._noted else ("base",)
        return {key: self._overlay.state.get(key) for key in noted} | {"tip": tip}

    def _was_merged_by_name(self, target_branch: str) -> bool:
        moves = log.reflog(self._repo, f"refs/heads/{target_branch}")
        return any(
            self.tip == (m.to if "Fast-forward" in m.message else self._repo.resolve(f"{m.to}^2"))
            for m in moves
            if m.message.startswith(f"merge {self._overlay.branch}:")
        )

    def _is_foreign_work(self, target: Oid) -> bool:
        """For a branch known only from a remote: whether it had commits of its own."""
        if self._moves or self.tip == self._overlay.commit_named("base"):
            return False
        if not log.is_ancestor(self._repo, self.tip, target):
            return True
        merges = log.commits(self._repo, "--merges", "--first-parent", target, f"^{self.tip}")
        return any(self.tip in commit.parents[1:] for commit in merges)
