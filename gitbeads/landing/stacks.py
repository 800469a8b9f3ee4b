"""What other work a commit was built on."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from gitbeads.git.combining import Combiner
from gitbeads.index import awaited, queries, requests
from gitbeads.index.database import Database
from gitbeads.model.types import Document

_SHORT = 12


class Unapproved(NamedTuple):
    """A commit that was put up for review, and has not passed."""

    tip: str
    issue_id: str
    is_rejected: bool
    #: Whether its issue has ended, so that no later version of it is to come.
    has_ended: bool


class Others:
    """The commits that the issues know to have landed, and those that they know not to be fit."""

    def __init__(self, db: Database) -> None:
        self._landed: set[str] = set()
        for wait in awaited.load(db, "built"):
            self._note(wait.code)
        self._unapproved: list[Unapproved] = []
        for review, subject in requests.reviews_not_passed(db):
            _, name, status = queries.identity(db, subject) if subject else ("", "", "")
            has_ended = status in ("closed", "tombstone")
            tip, name = str(review["details"].get("tip")), name or review["issue_id"]
            self._unapproved.append(Unapproved(tip, name, not review["open"], has_ended))

    def add_landed(self, issue_id: str, code: Document) -> None:
        self._note(code)
        self._unapproved = [
            one._replace(has_ended=True) if one.issue_id == issue_id else one
            for one in self._unapproved
        ]

    def _note(self, code: Document) -> None:
        self._landed.add(code["tip"][:_SHORT])
        self._landed.update(line[:_SHORT] for line in code.get("commits", ()))

    def landed_among(self, commits: Iterable[str]) -> list[str]:
        """Of commits that the default branch lacks: those that it got by a squash or a rebase."""
        return [commit for commit in commits if commit[:_SHORT] in self._landed]

    def unapproved_among(self, commits: Collection[str], but: str) -> list[Unapproved]:
        """`but` is the id of the issue whose commits these are."""
        return [one for one in self._unapproved if one.tip in commits and one.issue_id != but]

    def had(self, combiner: Combiner, target: str, commits: Sequence[str], but: str) -> list[str]:
        """`landed_among`, and those that were sent back and then landed with the same changes."""
        found = self.landed_among(commits)
        for one in self.unapproved_among(commits, but):
            if one.has_ended and one.tip not in found:
                merge = combiner.merge(target, one.tip, had=found)
                if merge == (combiner.tree_of(target), []):
                    found.append(one.tip)
        return found
