"""Taking work, and getting back to it."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from gitbeads.api import types
from gitbeads.api.base import Base, operation
from gitbeads.model import limits
from gitbeads.model.schema import Issue


class Working(Base):
    @property
    def session(self) -> str:
        """The session that claims and checkpoints belong to."""
        return self._space.session

    @operation
    def claim(
        self, id: str, *, lease: str | None = None, local: bool = False, force: bool = False
    ) -> Issue:
        """Take an issue for this session, or raise LostRace. Its data has `confirmed`.

        The remote is asked first, unless `local`. If it cannot be, the claim is provisional.
        """
        from gitbeads.claims.claiming import claim

        return claim(self._space, [id], lease, local=local, force=force)[0]

    @operation
    def claim_all(
        self,
        ids: Sequence[str],
        *,
        lease: str | None = None,
        local: bool = False,
        check: Callable[[], object] | None = None,
    ) -> list[Issue]:
        """Claim all of these issues, or none.

        A claim on a remote cannot be part of a transaction. So `check`, the changes that are to
        follow, is tried first and taken back; if it raises, nothing is claimed.
        """
        from gitbeads.claims.claiming import claim

        if check:
            self._space.writer.try_out(check)
        return claim(self._space, list(dict.fromkeys(ids)), lease, local=local)

    @operation
    def claim_next(
        self,
        *,
        lease: str | None = None,
        local: bool = False,
        **filters: types.Unpack[types.Filters],
    ) -> Issue:
        """Claim the first of `next`, or raise NotFound."""
        from gitbeads.claims.claiming import claim_next

        return claim_next(self._space, filters, lease, local=local)

    @operation
    def release(self, id: str, *, local: bool = False, force: bool = False) -> Issue:
        """Give up a claim, so that the issue is open and unassigned."""
        from gitbeads.claims.claiming import release

        return release(self._space, id, local=local, force=force)

    @operation
    def prime(self, budget: int = limits.RECAP_CHARS) -> types.Recap:
        """The recap, in at most `budget` characters; 0 for no limit."""
        from gitbeads.sessions.recap import prime

        return prime(self._space, budget)

    @operation
    def checkpoint(
        self,
        *,
        resolve: Sequence[str] = (),
        clear: bool = False,
        **fields: types.Unpack[types.CheckpointFields],
    ) -> types.Checkpoint:
        """Change this session's checkpoint, and return it. With no arguments, only return it.

        A text is replaced and a list is added to. `resolve` drops the entries that hold a text.
        """
        from gitbeads.sessions import checkpoints

        given = {key: value for key, value in fields.items() if value not in (None, [], ())}
        if given or resolve or clear:
            return checkpoints.checkpoint(self._space, given, list(resolve), clear)
        return checkpoints.current(self._space)

    @operation
    def heartbeat(self) -> types.Checkpoint:
        """Say that this session is alive, and renew its leases. Returns its checkpoint."""
        from gitbeads.sessions.checkpoints import heartbeat

        return heartbeat(self._space)

    @operation
    def sessions(self) -> list[types.SessionEntry]:
        """Every session of the last 30 days that this clone knows of, the latest first."""
        from gitbeads.sessions.checkpoints import registry

        return registry(self._space)

    @operation
    def remember(self, text: str, key: str | None = None) -> types.Memory:
        """Keep a fact for later recaps. One with the same key is replaced."""
        from gitbeads.issues.memory import remember

        return remember(self._space, text, key)

    @operation
    def memories(self, search: str | None = None) -> list[types.Memory]:
        """The memories, or those that hold some words, newest first."""
        from gitbeads.issues.memory import memories

        return self._space.read(lambda db: memories(db, search))

    @operation
    def forget(self, key: str) -> types.Memory:
        """Drop a memory, and return it."""
        from gitbeads.issues.memory import forget

        return forget(self._space, key)

    @operation
    def journal(self, text: str) -> types.Note:
        """Add a note to today's journal."""
        from gitbeads.issues.memory import journal

        return journal(self._space, text)

    @operation
    def notes(self, search: str | None = None, *, days: int | None = None) -> list[types.Note]:
        """The journal, oldest first; with `days`, only of so many days up to today."""
        from gitbeads.issues import memory

        since = memory.start_of_day(min(days, 10_000) - 1) if days else 0
        return self._space.read(lambda db: memory.notes(db, search, since))
