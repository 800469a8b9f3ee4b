"""Getting the default branch and the commits under review from where the code is.

No other branch's tracking ref is moved: unseen, that would let the user's `--force-with-lease`
overwrite somebody's work.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress

from gitbeads.engine import remotes
from gitbeads.engine.branching import pushed_heads
from gitbeads.engine.branching.position import Position
from gitbeads.engine.context import Context
from gitbeads.errors import NotFound, RemoteUnreachable
from gitbeads.git import branches, log, merging
from gitbeads.git.code_transport import CodeTransport
from gitbeads.model.code import branches_of
from gitbeads.model.types import Document, Oid

#: How a shallow clone gets more history, until it has where the work began.
_DEEPER = ("--deepen=200", "--unshallow")


class CodeSource:
    def __init__(self, context: Context, position: Position) -> None:
        self._context = context
        self._repo = context.repo
        self._position = position
        self.default = position.default
        #: The remote that has the default branch; None where only this clone has it.
        self.transport: CodeTransport | None = None
        #: That remote's branches, when it last answered.
        self.heads: dict[str, Oid] = {}
        self._has_looked = False

    @property
    def label(self) -> str:
        """The default branch, as the user would name it."""
        return f"{self.transport.remote}/{self.default}" if self.transport else self.default

    def _connect(self, remote: str) -> CodeTransport:
        limit = remotes.time_limit(self._repo)
        return CodeTransport(self._repo, remote, limit, self._context.interactive)

    def known_remote(self) -> CodeTransport | None:
        """The one that had the default branch when that was last fetched. It asks nobody."""
        for remote in self._position.code_remotes:
            if self._repo.ref(f"refs/remotes/{remote}/{self.default}"):
                return self._connect(remote)
        return None

    def as_last_seen(self) -> Oid | None:
        """In place of `fetch_default`: go by what the remote last said."""
        self.transport = self.known_remote()
        seen = pushed_heads.known(self._repo)
        self.heads = {name: Oid(tip) for name, tip in seen.items()}
        return self._position.final

    def look(self) -> None:
        """Ask where the branches are now."""
        known = [self.transport] if self.transport else []
        for transport in known or map(self._connect, self._position.code_remotes):
            heads = transport.heads()
            if not self.default and heads.default in heads.tips:  # a clone of another branch
                self.default = heads.default
                branches.set_remote_head(self._repo, transport.remote, heads.default)
            if self.default in heads.tips:
                self.transport, self.heads, self._has_looked = transport, heads.tips, True
                pushed_heads.note(self._repo, self.heads)
                return
            if self._repo.ref(f"refs/remotes/{transport.remote}/{self.default}"):
                raise NotFound(
                    f"{transport.remote} no longer has the branch {self.default}",
                    f"If it was renamed, run `git remote set-head {transport.remote} --auto`.",
                )

    def fetch_default(self) -> Oid:
        """Where the default branch is now. Its tracking ref is the only ref that this moves."""
        self.look()
        if self.transport:
            self.fetch_branches([self.default])
            self.transport.track(self.default, self.heads[self.default])
        if tip := self.heads.get(self.default) or self._repo.ref(f"refs/heads/{self.default}"):
            return tip
        raise NotFound(
            f"there is no default branch{self.default and f' called {self.default}'}",
            "Name it with `git beads config set branches.default NAME`.",
        )

    def fetch_all(self, wanted: Collection[str]) -> None:
        """Every branch. A clone that was made to hold less than all gets only the `wanted` ones."""
        self.look()
        names = [name for name in self.heads if not remotes.is_data_branch(name)]
        if self._position.is_narrow or self._repo.shallow_commits():
            names = [name for name in names if name in wanted or name == self.default]
        self.fetch_branches(names)

    def fetch_branches(self, names: Sequence[str]) -> None:
        """Those that the remote has, and whose commits are not here."""
        if self.transport:
            self._fetch_heads(self.transport, self.heads, names)

    def _fetch_heads(
        self, transport: CodeTransport, heads: dict[str, Oid], names: Sequence[str]
    ) -> None:
        tips = {name: heads[name] for name in names if name in heads}
        lacking = self.lacking(list(tips.values()))
        transport.fetch_commits([f"refs/heads/{n}" for n, tip in tips.items() if tip in lacking])
        # One that was rewritten since we looked.
        transport.fetch_commits(self.lacking(lacking))

    def later_head(self, code: Document) -> str:
        """Where the branch of some code is, if that has moved on from it or was rewritten."""
        names = [name for name in branches_of(code) if name != self.default]
        heads = [self.heads[name] for name in names if name in self.heads]
        for head in dict.fromkeys([*heads, *self._position.heads_of(*names, local_only=True)]):
            if head != code["tip"] and not log.is_ancestor(self._repo, head, code["tip"]):
                return head
        return ""

    def lacking(self, commits: Sequence[str]) -> list[str]:
        here = set(merging.commits(self._repo, commits) if commits else ())
        return [commit for commit in dict.fromkeys(commits) if commit not in here]

    def fetch(self, codes: Sequence[Document], target: str) -> list[str]:
        """Get that code, with its history back to `target`'s. Returns the tips that nobody has."""
        lacking = self.lacking([code["tip"] for code in codes])
        first = [self.transport.remote] if self.transport else []
        for remote in dict.fromkeys([*first, *self._repo.remotes()]):
            if lacking:
                with suppress(RemoteUnreachable):
                    self._search(self._connect(remote), [c for c in codes if c["tip"] in lacking])
                lacking = self.lacking(lacking)
        tips = [code["tip"] for code in codes if code["tip"] not in lacking]
        for option in _DEEPER:
            is_cut = self._repo.shallow_commits() and self.transport
            if is_cut and not all(self._repo.merge_base(target, tip) for tip in tips):
                assert self.transport
                names = [name for code in codes for name in branches_of(code) if name in self.heads]
                refs = [f"refs/heads/{name}" for name in dict.fromkeys([self.default, *names])]
                self.transport.fetch_commits(refs, option)
        return lacking

    def _search(self, transport: CodeTransport, codes: Sequence[Document]) -> None:
        """By its branch; then by its id, which most hosts serve; then among all the branches."""
        is_known = self._has_looked and self.transport and self.transport.remote == transport.remote
        heads = self.heads if is_known else transport.heads().tips
        tips = [code["tip"] for code in codes]
        self._fetch_heads(transport, heads, [name for code in codes for name in branches_of(code)])
        for tip in self.lacking(tips):
            with suppress(RemoteUnreachable):
                transport.fetch_commits([tip])
        if self.lacking(tips):
            self._fetch_heads(transport, heads, list(heads))
