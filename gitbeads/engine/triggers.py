"""The work that the engine sets off in the tiers above it. Only a type checker loads this."""

from typing import Protocol

from gitbeads.index.database import Database
from gitbeads.index.outside import Held
from gitbeads.model.schema import Issue
from gitbeads.model.types import Oid, Uid


class Committed(Protocol):
    """What is wanted of a transaction that has ended. `Transaction` describes each of these."""

    tips: dict[str, Oid]
    created: list[Issue]
    saved: list[tuple[Uid, list[str]]]
    external: list[str]
    changed: bool
    renewed: bool
    automatic: bool
    is_awaited: bool
    may_be_awaited: bool
    is_trail: bool

    @property
    def shared_steps(self) -> list[tuple[str, str]]: ...


class Triggers(Protocol):
    def after_commit(self, db: Database) -> None:
        """The issues have changed. The lock is still held."""

    def after_write(self, transaction: Committed) -> None:
        """A transaction has ended, and the lock is free."""

    def after_activity(self) -> None:
        """The session's own record has changed."""

    def after_purge(self) -> None:
        """A sync has brought a purge, or made one."""

    def after_sync(self, remote: str, *, share: bool) -> int:
        """A remote has our refs. With `share`, snapshots follow; it returns how many did."""

    def fetch_copy(self, *, whole: bool) -> None:
        """If this is a remote's copy: bring it up to date, or with `whole` get its history."""

    def held_from_outside(self, db: Database) -> Held:
        """The rows that other projects hold up."""
