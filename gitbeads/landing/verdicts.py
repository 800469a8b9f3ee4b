"""Keeping the issues in step with a landing: closing what landed, and sending work back."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial

from gitbeads.engine import door, remotes
from gitbeads.engine.lifecycle import following, proof
from gitbeads.engine.transaction import Transaction
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError
from gitbeads.index import awaited, queries
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.issues import write
from gitbeads.issues.edit import Edit
from gitbeads.landing import queue
from gitbeads.landing.queue import Piece, viewing
from gitbeads.landing.report import NOT_LANDED
from gitbeads.model import times
from gitbeads.model.moves import MOVES
from gitbeads.model.types import Document, Uid
from gitbeads.steering import checking, review
from gitbeads.sync.exchange import Exchange, sync

#: What was heard from the remote this long ago still counts as current. So quick landings share
#: a sync, which would take longer than each of them.
_CURRENT_SECONDS = 2.0


class Verdicts:
    def __init__(self, space: Workspace, objection: Callable[[Uid], str] | None) -> None:
        self._space = space
        self._objection = objection
        self._has_remote = bool(remotes.recorded(space))
        self._heard = self._settled = -_CURRENT_SECONDS
        #: Why the issues could not be sent, when that was last warned of.
        self._unsent = ""
        #: The pieces that have landed and are yet to be closed, each with its commit and check.
        self._landed: dict[Piece, tuple[str, Document | None, str]] = {}
        #: The approvals that stood when the refs were last read, and where those were.
        self._standing: tuple[Mapping[str, str], dict[str, Piece]] = {}, {}

    def hear(self, *, now: bool = False) -> None:
        """Get the verdicts that were given elsewhere. Without them nothing may land."""
        if self._has_remote and (now or time.monotonic() - self._heard > _CURRENT_SECONDS):
            # A run has just approved the work, and must not land what no other clone knows of.
            sync(self._space, pull=True, push=self._space.is_a_run)
            self._heard = time.monotonic()

    def current(self, piece: Piece) -> Piece | None:
        """The piece as it now stands; None if that approval does not, or it has landed."""
        if self._standing[0] != self._space.tips():
            self._space.catch_up()
            tips = self._space.tips()
            self._standing = tips, {one.gate["uid"]: one for one in queue.approved(self._space)}
        return self._standing[1].get(piece.gate["uid"])

    def objection(self, piece: Piece) -> str:
        """Why the caller no longer stands by its approval; or ""."""
        return self._objection(piece.uid) if self._objection else ""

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

    def lacking(self, pieces: Sequence[Piece]) -> dict[Piece, list[str]]:
        """Those without a proof that the project has come to require since their approval."""

        def find(piece: Piece, transaction: Transaction) -> list[str]:
            return Edit(transaction, piece.uid).lacking(
                MOVES["land"].needs, piece.code, as_landed=True
            )

        found: dict[Piece, list[str]] = {}
        if not self._space.read(proof.required):
            return found
        for piece in pieces:
            with viewing(self._space, piece.view):
                if lacks := self._space.write(partial(find, piece)):
                    found[piece] = lacks
        return found

    def keep_check(self, piece: Piece, check: Document) -> None:
        with viewing(self._space, piece.view):
            self._space.write(lambda transaction: checking.keep(transaction, [piece.uid], check))

    def landed(self, piece: Piece, commit: str, check: Document | None, remark: str = "") -> None:
        """`remark` becomes a comment."""
        self._landed[piece] = commit, check, remark
        if time.monotonic() - self._settled > _CURRENT_SECONDS:
            self.settle()

    def close_landed(self) -> None:
        """Now, so that what they block is free."""
        for view in dict.fromkeys(piece.view for piece in self._landed):
            with viewing(self._space, view):
                self._space.write(partial(self._close, view))
        self._landed.clear()

    def send_back(self, piece: Piece, reason: str) -> None:
        """On the remote first, so that of two landers only one does it."""
        space = self._space

        def work(transaction: Transaction) -> None:
            if piece.gate["uid"] in awaited.closing_gates(transaction.db):
                review.reject(transaction, piece.uid, NOT_LANDED + reason)

        with viewing(space, piece.view):
            if self._has_remote and not piece.is_ephemeral:
                with suppress(BeadsError):  # `settle` says what is wrong
                    Exchange(space, door.choose(space)).run(proposal=work)
            space.write(work)
        self.settle()

    def settle(self) -> None:
        """Close what has landed, and tell the remote. If a kill comes first, the next run does."""
        space = self._space
        self.close_landed()
        space.catch_up()
        try:
            if self._has_remote:
                sync(space)
                self._heard = time.monotonic()
        except BeadsError as error:
            if error.message != self._unsent:
                space.notify(f"the issues were not sent: {error.message.rstrip('.')}. {error.hint}")
            self._unsent = error.message
        self._settled = time.monotonic()

    def _close(self, view: str, transaction: Transaction) -> None:
        """Most are closed by now, as any write follows the code. It cannot tell every squash."""
        transaction.automatic = True
        for piece, (commit, check, remark) in self._landed.items():
            if piece.view == view and Edit(transaction, piece.uid).state != "deleted":
                if check:
                    checking.keep(transaction, [piece.uid], check)
                if remark:
                    write.comment(transaction, piece.uid, remark)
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
