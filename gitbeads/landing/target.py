"""The default branch, and moving it from one exact commit to the next."""

from __future__ import annotations

import re
from collections.abc import Collection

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
        self.source = source
        self.tip = source.fetch_default()
        self.label = source.label
        #: The last refusal of a push; and what it said, until a push gets through.
        self.refusal: BeadsError | None = None
        self.said: str | None = None
        #: Whether that refusal will meet every piece.
        self.refuses_all = False

    def refresh(self) -> bool:
        """Returns whether somebody else has moved it."""
        before, self.tip = self.tip, self.source.fetch_default()
        return self.tip != before

    def advance(self, piece: Piece, commit: Oid, checkout: Repo) -> bool:
        """False if it was not at `tip`. `checkout` has that commit checked out."""
        is_local = self.source.transport is None
        has_moved = self._fast_forward(commit) if is_local else self._push(piece, commit, checkout)
        if has_moved:
            self.tip, self.said = commit, None
        return has_moved

    def in_the_way(self, files: Collection[str]) -> str:
        """For a dry run with no remote: why `advance` could not change these files here; or ""."""
        branch = self.source.default
        said = branches.in_the_way(self._space.repo, branch, files)
        return said and f"{branch} cannot be moved: {said}"

    def _push(self, piece: Piece, commit: Oid, checkout: Repo) -> bool:
        transport, branch = self.source.transport, self.source.default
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
        self.refusal = self._refused(refusal, transport.remote, piece.id)
        # One that is said twice, or that names the branch's protection, will meet every piece.
        is_again = self.said is not None and _without_ids(self.said) == _without_ids(refusal.said)
        self.refuses_all = is_again or refusal.kind == "disk" or "protected" in refusal.said.lower()
        self.said = refusal.said
        raise self.refusal

    def _refused(self, refusal: Refusal, remote: str, name: str) -> BeadsError:
        if refusal.kind == "hook":
            return BeadsError(
                f"this clone's pre-push hook stopped the push of {name}: {refusal.said}",
                "The work stays approved. Mend what the hook found, or reject the work.",
            )
        if refusal.kind == "disk":
            return RemoteRefused(
                f"{remote} could not store the commit: {refusal.said}",
                "The work stays approved. Check the remote's disk space and permissions.",
            )
        return RemoteRefused(
            f"{remote} refused the push of {name} to {self.source.default} by its own rules, "
            f"and nobody else had moved that branch: {refusal.said}",
            "The work stays approved. If the branch is protected, land from an account that may "
            "push to it, or merge a pull request, which closes the issue too. If merge commits are "
            "barred, run `git beads config set land.method squash`. If the work itself is at "
            f"fault, send it back with `git beads review reject {name} REASON`.",
        )

    def _fast_forward(self, commit: Oid) -> bool:
        branch = self.source.default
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


def _without_ids(text: str) -> str:
    return re.sub(r"\b[0-9a-f]{7,}\b", "", text)
