"""Deciding which issue of the store each record of a file is a version of."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cached_property

from gitbeads.engine.transaction import Transaction
from gitbeads.formats import dialects, gh
from gitbeads.formats.dialects import Incoming
from gitbeads.formats.report import ImportReport
from gitbeads.index import listings, queries
from gitbeads.index.database import Database
from gitbeads.model import ids, times
from gitbeads.model.records import values
from gitbeads.model.types import Document, Uid
from gitbeads.store.layout import ISSUES

#: The share of their letters that two wordings of one title have in common.
_ALIKE = 0.6


def issues_by_reference(db: Database) -> dict[str, list[Uid]]:
    """The issues that have each `external_ref`."""
    found: dict[str, list[Uid]] = {}
    for uid, ref in listings.external_references(db):
        found.setdefault(ref, []).append(uid)
    return found


class Matcher:
    def __init__(self, transaction: Transaction, report: ImportReport, overwrite: bool) -> None:
        self._overwrite = overwrite
        self._transaction = transaction
        self._report = report
        self._named: dict[str, list[Uid]] = {}
        self._is_first = queries.size(transaction.db) == 0
        #: The records that were placed, by the issue that they are about.
        self.versions: dict[Uid, list[Incoming]] = {}
        self._firsts: dict[str, Uid] = {}
        #: Stored issues, and the id of the row that each is kept for.
        self._reserved: dict[Uid, str] = {}

    def meant(self, name: str) -> list[Uid]:
        """The issues that an edge to this name may lead to: first that of the file's own row."""
        return [*filter(None, [self._firsts.get(name)]), *self.holders(name)]

    def holders(self, name: str) -> list[Uid]:
        """The issues that have this name, in the store or earlier in the file."""
        if self._is_first:
            return self._named.setdefault(name, [])
        if name not in self._named:
            db, usual = self._transaction.db, ids.uid_for_name(name)
            holders = queries.named(db, name)
            if usual not in holders and queries.row_of(db, usual):
                holders.append(usual)  # imported under this name, and renamed since
            self._named[name] = holders
        return self._named[name]

    def reserve(self, issue: Incoming) -> None:
        """Of rows that have come to share a text, the one that is most like an issue has it."""
        if len(issue.twins) > 1 and not self._is_first and not self.holders(issue.name):
            for uid in self._formers(issue):
                held, given = self._known(uid), issue.values
                is_alike = held.get("assignee") == given.get("assignee")
                if is_alike and ("closed" in held) == ("closed" in given):
                    self._reserved.setdefault(uid, issue.name)

    def place(self, issue: Incoming) -> None:
        """Decide which issue a record is a version of."""
        self._firsts.setdefault(issue.name, self._placed(issue))

    def place_as(self, issue: Incoming, uid: Uid) -> Incoming:
        """Take a record for a version of that issue. Returns it under the issue's own id."""
        self._firsts.setdefault(issue.name, uid)
        if uid in self.versions:
            issue = replace(issue, name=self.versions[uid][0].name)
        elif row := queries.row_of(self._transaction.db, uid):
            issue = replace(issue, name=queries.identity(self._transaction.db, row)[1])
        elif self.holders(issue.name):
            issue = self._renamed(issue, uid, quiet=issue.uid is not None)
        if uid not in (holders := self.holders(issue.name)):
            holders.append(uid)
        self.versions.setdefault(uid, []).append(issue)
        return issue

    def _placed(self, issue: Incoming) -> Uid:
        holders = self.holders(issue.name)
        uid = issue.uid
        former = None if holders or self._is_first else self._former(issue)
        if former:
            uid = former
        elif uid is None:
            uid = next((held for held in holders if not self._is_another(issue, held)), None)
        elif issue.covers is not None:
            uid = self._same_part(issue, uid, holders)
            if uid not in holders and not queries.row_of(self._transaction.db, uid) and holders:
                issue = self._renamed(issue, uid)
                holders = self.holders(issue.name)
        elif (
            (usual := ids.uid_for_name(issue.name)) in holders
            and usual not in self.versions
            and not queries.row_of(self._transaction.db, uid)
            and not self._is_another(issue, usual)
        ):
            uid = usual  # it came here before, through a tool that dropped its uid
        if issue.uid is None and not former and (twin := self._twin(issue, uid, holders)):
            return self._placed(replace(twin, uid=ids.uid_for_name(twin.name), twins=()))
        uid = uid or ids.uid_for_name(issue.name)
        if uid not in holders:
            holders.append(uid)
        self.versions.setdefault(uid, []).append(issue)
        return uid

    def _former(self, issue: Incoming) -> Uid | None:
        """The stored issue that it was, when more or fewer rows shared its title."""
        free = (u for u in self._formers(issue) if self._reserved.get(u, issue.name) == issue.name)
        return next(free, None)

    def _formers(self, issue: Incoming) -> Iterator[Uid]:
        for uid in issue.twins:
            if uid not in self.versions and queries.row_of(self._transaction.db, uid):
                held = self._known(uid)
                if all(held.get(key) == issue.values.get(key) for key in ("title", "description")):
                    yield uid

    def _twin(self, issue: Incoming, match: Uid | None, holders: list[Uid]) -> Incoming | None:
        """The record under another id, if another issue has its own, or had it the last time."""
        if not holders or (match and self._title_of(match) == issue.whole().values.get("title")):
            return None
        issue = issue.whole()
        title = str(issue.values.get("title"))
        content = [title, str(times.instant(issue.values.get("created_at")))]
        if any(self._title_of(held) == title for held in holders):
            content.append(str(issue.values.get("description")))
        seed = ids.derive_uid("twin", *content)
        is_known = match and self.holders(f"{issue.name}-{ids.suffix(seed)}")
        return self._renamed(issue, seed) if is_known or not match else None

    def _renamed(self, issue: Incoming, seed: Uid, *, quiet: bool = False) -> Incoming:
        """A record whose id is taken, under one that ends as `seed` says."""
        name = f"{issue.name}-{ids.suffix(seed)}"
        if not quiet:
            message = f"another issue has this id; this one is kept as {name}"
            self._report.notice(issue.line, message, issue.name)
        return replace(issue, name=name)

    def _same_part(self, issue: Incoming, uid: Uid, holders: list[Uid]) -> Uid:
        """The issue that a partial record with a uid of its own is about."""
        if queries.row_of(self._transaction.db, uid):
            return uid
        title, ref = issue.values.get("title"), issue.values.get("external_ref")
        for other in (*holders, *(self._referring.get(ref, ()) if ref else ())):
            held = values(self._transaction.record(ISSUES, other))
            alike, its_ref = held.get("title") == title, held.get("external_ref")
            if ref and its_ref:
                linked = self._transaction.record(gh.LINKS, other)
                if its_ref == ref and (alike or linked or other in holders):
                    return other
            elif alike and other in holders:
                return other
        return uid

    @cached_property
    def _referring(self) -> dict[str, list[Uid]]:
        return issues_by_reference(self._transaction.db)

    def _known(self, uid: Uid) -> Document:
        """The values of an issue: as it first is in the file, or else as it is stored."""
        if earlier := self.versions.get(uid):
            return earlier[0].whole().values
        return values(self._transaction.record(ISSUES, uid))

    def _title_of(self, uid: Uid) -> object:
        return self._known(uid).get("title")

    def _is_another(self, issue: Incoming, uid: Uid) -> bool:
        """A stored issue is another if it has a different title and a different creation; or
        for a row with no dates, a title that is nothing like it.

        Within one file, different texts are versions of one issue only if their dates show that.
        """
        sides = (issue.whole().values, self._known(uid))
        if any(map(dialects.is_placeholder, sides)):
            return False
        created, updated = (
            {times.instant(side.get(key)) for side in sides} for key in ("created_at", "updated_at")
        )
        is_retitled, is_rewritten = (
            sides[0].get(key) != sides[1].get(key) for key in ("title", "description")
        )
        if is_retitled and len(created) == 2 and None not in created:
            return True
        if is_retitled and not (issue.time or self._overwrite or uid in self.versions):
            one, other = (str(side.get("title"))[:200].lower() for side in sides)
            is_alike = SequenceMatcher(None, one, other).ratio() >= _ALIKE
            return not (is_alike or one in other or other in one)
        is_later = len(updated) == 2 and None not in updated
        is_later &= issue.covers is None or not is_retitled  # a table has no history
        return uid in self.versions and (is_retitled or is_rewritten) and not is_later
