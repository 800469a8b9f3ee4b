"""Keeping the issues in step with a landing: closing what landed, and sending work back."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from functools import partial

from gitbeads.engine import remotes
from gitbeads.engine.lifecycle import following
from gitbeads.engine.transaction import Transaction
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError
from gitbeads.index import awaited, queries
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.issues.edit import Edit
from gitbeads.landing.queue import Piece, viewing
from gitbeads.model import times
from gitbeads.model.types import Document, Uid
from gitbeads.steering import checking, review
from gitbeads.sync.exchange import sync

#: What was heard from the remote this long ago still counts as current. So quick landings share
#: a sync, which would take longer than each of them.
_CURRENT_SECONDS = 2.0


class Verdicts:
    def __init__(self, space: Workspace) -> None:
        self._space = space
        self._has_remote = bool(remotes.recorded(space))
        self._heard = self._settled = -_CURRENT_SECONDS
        #: The pieces that have landed and are yet to be closed, each with its commit and check.
        self._landed: dict[Piece, tuple[str, Document | None]] = {}
        #: The approvals that stood when the refs were last read, and where those were.
        self._standing: tuple[Mapping[str, str], set[str]] = {}, set()

    def hear(self, *, now: bool = False) -> None:
        """Get the verdicts that were given elsewhere. Without them nothing may land."""
        if self._has_remote and (now or time.monotonic() - self._heard > _CURRENT_SECONDS):
            sync(self._space, pull=True, push=False)
            self._heard = time.monotonic()

    def stands(self, piece: Piece) -> bool:
        """Whether it is still approved, and still waits to land."""
        space = self._space
        if self._standing[0] != (tips := space.tips()):
            self._standing = tips, space.read(awaited.closing_gates)
        return piece.gate["uid"] in self._standing[1]

    def is_closed(self, piece: Piece) -> bool:
        def ask(db: Database) -> bool:
            n = queries.row_of(db, piece.uid)
            return bool(n and queries.identity(db, n)[2] == "closed")

        with viewing(self._space, piece.view):
            return self._space.read(ask)

    def has_landed(self, piece: Piece) -> bool:
        """Whether the issues say so, as against its being closed for another reason."""
        with viewing(self._space, piece.view):
            return bool(self._space.read(lambda db: awaited.load(db, "built", piece.uid)))

    def lacking(self, pieces: Sequence[Piece], needs: Sequence[str]) -> dict[Piece, str]:
        """Those without a proof that the project has come to require since their approval."""

        def find(piece: Piece, transaction: Transaction) -> list[str]:
            return Edit(transaction, piece.uid).lacking(needs, piece.code, as_landed=True)

        found = {}
        for piece in pieces:
            with viewing(self._space, piece.view):
                if lacks := self._space.write(partial(find, piece)):
                    found[piece] = lacks[0]
        return found

    def landed(self, piece: Piece, commit: str, check: Document | None) -> None:
        self._landed[piece] = commit, check
        if time.monotonic() - self._settled > _CURRENT_SECONDS:
            self.settle()

    def send_back(self, piece: Piece, reason: str) -> None:
        def work(transaction: Transaction) -> None:
            if piece.gate["uid"] in awaited.closing_gates(transaction.db):
                review.reject(transaction, piece.uid, reason)

        with viewing(self._space, piece.view):
            self._space.write(work)
        self.settle()

    def settle(self) -> None:
        """Close what has landed, and tell the remote. If a kill comes first, the next run does."""
        space = self._space
        for view in dict.fromkeys(piece.view for piece in self._landed):
            with viewing(space, view):
                space.write(partial(self._close, view))
        self._landed.clear()
        space.catch_up()
        try:
            if self._has_remote:
                sync(space)
                self._heard = time.monotonic()
        except BeadsError as error:
            space.notify(f"the issues were not sent: {error.message}. {error.hint}")
        self._settled = time.monotonic()

    def _close(self, view: str, transaction: Transaction) -> None:
        """Most are closed by now, as any write follows the code. It cannot tell every squash."""
        transaction.automatic = True
        for piece, (commit, check) in self._landed.items():
            if piece.view == view and Edit(transaction, piece.uid).state != "deleted":
                if check:
                    checking.keep(transaction, [piece.uid], check)
                following.arrived(transaction, Uid(piece.gate["uid"]), piece.uid, commit)

    def unblocked(self) -> dict[Uid, list[str]]:
        """By closed issue: the ids of the ready work that it had blocked."""

        def find(db: Database) -> dict[Uid, list[str]]:
            built_on = awaited.builders(db)
            ready = set(Selection(db).among([n for *_, n in built_on]).ready(times.now()).rows())
            found: dict[Uid, list[str]] = {}
            for uid, _, n in built_on:
                if n in ready:
                    found.setdefault(uid, []).append(queries.identity(db, n)[1])
            return found

        return self._space.read(find)
