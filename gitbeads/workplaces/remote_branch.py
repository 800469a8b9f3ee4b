"""An issue's branch on the remote, to which other machines and people may push too."""

from __future__ import annotations

from functools import partial

from gitbeads.engine import credentials, door
from gitbeads.engine.branching.code_source import CodeSource
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import RemoteRefused
from gitbeads.git import log
from gitbeads.git.code_transport import Refusal
from gitbeads.git.repo import Repo
from gitbeads.model.types import Oid
from gitbeads.workplaces.marks import Mark


class RemoteBranch:
    def __init__(self, space: Workspace, source: CodeSource, mark: Mark) -> None:
        self._space = space
        self._source = source
        self._mark = mark

    @property
    def is_shared(self) -> bool:
        return self._source.transport is not None and not self._space.repo.is_stealthy

    @property
    def tip(self) -> str:
        """When the remote last answered; "" for none."""
        return self._source.heads.get(self._mark.branch, "") if self.is_shared else ""

    def is_ours(self) -> bool:
        """Whether it is as this clone has left it, by our last push or by an agent's since."""
        if self.tip == self._mark.pushed:
            return True
        moves = [
            str(tip)
            for tip, _, _ in log.reflog(self._space.repo, f"refs/heads/{self._mark.branch}")
        ]
        since = moves.index(self._mark.pushed) if self._mark.pushed in moves else 0
        return self.tip in moves[since:]

    def move_to(self, tip: Oid, checkout: Repo, base: str) -> str:
        """Returns why the remote does not have that commit; or "". `base` is one that it has."""
        mark = self._mark
        while self.is_shared and (old := mark.pushed) != tip:
            if not (refusal := self._send(tip, checkout)):
                break
            self._source.look()
            if not self.tip or self.is_ours():
                mark.pushed = self.tip
            if mark.pushed != old:
                continue
            by = "this clone's pre-push hook" if refusal.kind == "hook" else "the remote"
            said = "somebody else has pushed to it" if refusal.kind == "race" else refusal.said
            why = f"{by} refused the push of {mark.branch}: {credentials.redact(said)}"
            if refusal.kind in ("policy", "disk") and not old and self._send(Oid(base), checkout):
                raise RemoteRefused(
                    why, "It refuses that branch even with no work on it. Allow such branches."
                )
            return why
        return ""

    def _send(self, tip: Oid, checkout: Repo) -> Refusal | None:
        mark, transport = self._mark, self._source.transport
        assert transport
        send = partial(transport.push_branch, mark.branch, tip, mark.pushed, checkout)
        refusal = door.let_code_out(self._space, mark.branch, {"branch": mark.branch}, send)
        if refusal is None:
            mark.pushed = tip
            mark.save(self._space.repo)
        return refusal
