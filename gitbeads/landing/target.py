"""The default branch, and moving it from one exact commit to the next."""

from __future__ import annotations

from gitbeads.engine import door
from gitbeads.engine.branching.code_source import CodeSource
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError, RemoteRefused, WouldLoseData
from gitbeads.git import branches
from gitbeads.git.code_transport import Refusal
from gitbeads.git.repo import Repo
from gitbeads.landing.queue import Piece
from gitbeads.model.types import Oid


class Target:
    def __init__(self, space: Workspace, source: CodeSource) -> None:
        self._space = space
        self._source = source
        self.tip = source.fetch_default()
        self.label = source.label

    def refresh(self) -> bool:
        """Returns whether somebody else has moved it."""
        before, self.tip = self.tip, self._source.fetch_default()
        return self.tip != before

    def advance(self, piece: Piece, commit: Oid, checkout: Repo) -> bool:
        """False if it was not at `tip`. `checkout` has that commit checked out."""
        has_moved = self._push(piece, commit, checkout) if self._source.transport else None
        if has_moved is None:
            has_moved = self._fast_forward(commit)
        if has_moved:
            self.tip = commit
        return has_moved

    def _push(self, piece: Piece, commit: Oid, checkout: Repo) -> bool:
        transport, branch = self._source.transport, self._source.default
        assert transport
        quoted = {"id": piece.id, "branch": piece.code.get("branch")}
        refusal = door.let_code_out(
            self._space,
            piece.id,
            quoted,
            lambda: transport.push_branch(branch, commit, self.tip, checkout),
        )
        if refusal is None:
            transport.track(branch, commit)
            return True
        # Hosts word a lost race in many ways, so see whether the branch has moved.
        if self.refresh() or refusal.kind == "race":
            return False
        raise self._refused(refusal, transport.remote)

    def _refused(self, refusal: Refusal, remote: str) -> BeadsError:
        if refusal.kind == "hook":
            return BeadsError(
                f"this clone's pre-push hook stopped the push to {self.label}: {refusal.said}",
                "The work stays approved. Mend what the hook found, or reject the work.",
            )
        if refusal.kind == "disk":
            return RemoteRefused(
                f"{remote} could not store the commit: {refusal.said}",
                "The work stays approved. Check the remote's disk space and permissions.",
            )
        return RemoteRefused(
            f"{remote} refused the push to {self._source.default} by its own rules, and nobody "
            f"else had moved that branch: {refusal.said}",
            "The work stays approved. If the branch is protected, land from an account that may "
            "push to it, or merge a pull request, which closes the issue too. If merge commits are "
            "barred, run `git beads config set land.method squash`.",
        )

    def _fast_forward(self, commit: Oid) -> bool:
        branch = self._source.default
        if self._space.repo.ref(f"refs/heads/{branch}") != self.tip:
            return False
        said = branches.fast_forward(self._space.repo, branch, commit, self.tip)
        if said and not self.refresh():
            raise WouldLoseData(
                f"{branch} cannot be moved: {said}",
                "The work stays approved. Commit, move or finish what is in the way, and run "
                "`git beads land` again.",
            )
        return not said
