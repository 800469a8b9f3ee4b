"""The branches that an actor began in this checkout, and the claims that they were begun for."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from itertools import takewhile

from gitbeads.engine.branching import made_here
from gitbeads.engine.branching.made_here import Stint
from gitbeads.engine.branching.position import Position
from gitbeads.index import awaited, queries
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.model import times
from gitbeads.model.types import Document, Record, Uid

#: Claims that one command makes are no further apart than this.
_AT_ONCE = times.SECOND // 10


class ClaimedBranches:
    """It asks git once, however many issues are closed."""

    def __init__(
        self, position: Position, db: Database, actor: str, record: Callable[[Uid], Record]
    ) -> None:
        self._position, self._db, self._actor, self._record = position, db, actor, record
        self._mine = Selection(db).one_of("assignee", [actor])

    @cached_property
    def stints(self) -> list[Stint]:
        return made_here.stints(self._position)

    @cached_property
    def current(self) -> Stint | None:
        """That of the branch which is checked out."""
        branch = self._position.branch
        return next((one for one in self.stints if one.branch == branch and one.is_open), None)

    @cached_property
    def fork(self) -> str | None:
        """Where the branch which is checked out leaves the default one."""
        head, final = self._position.head, self._position.final
        return self._position.repo.merge_base(head, final) if head and final else None

    @cached_property
    def merged(self) -> Document:
        """The code of the branch which is checked out, if that has been merged."""
        stint = made_here.of_branch(self._position, self._position.branch)
        return made_here.merged_code(self._position, stint) if stint else {}

    @cached_property
    def holders(self) -> dict[Uid, int]:
        """The work whose branch is checked out, until it is handed in; with its rows."""
        rows = {queries.identity(self._db, n)[0]: n for n in self._mine.in_progress().rows()}
        own = (uid for uid in rows if self.current in self.of(uid))
        return {uid: rows[uid] for uid in own if not awaited.load(self._db, issue=uid)}

    def claimed(self, uid: Uid) -> int | None:
        """When the actor started on it, if it is their work in progress."""
        claimed, claimant, status = self._record(uid).get("status", (0, "", None))
        return claimed if (claimant, status) == (self._actor, "in_progress") else None

    def of(self, uid: Uid) -> list[Stint]:
        """Its own branches."""
        return [stint for stint in self._during(uid) if stint.branch != self._position.default]

    def on_default(self, uid: Uid) -> list[str]:
        """The commits that may have been made for it on the default branch itself."""
        after = (self.claimed(uid) or 0) // times.SECOND  # one of that second ended earlier work
        made = (stint for stint in self._during(uid) if stint.branch == self._position.default)
        return [stint.tip for stint in made if stint.begun > after]

    def _during(self, uid: Uid) -> list[Stint]:
        """Those that were begun after its claim, and before any other."""
        if (claimed := self.claimed(uid)) is None:
            return []
        others = self._mine.without([queries.row_of(self._db, uid) or 0])

        def is_its_own(stint: Stint) -> bool:
            end = (stint.begun + 1) * times.SECOND
            return not others.started_between(claimed - _AT_ONCE, end).any_order(1)

        since = claimed // times.SECOND
        return list(takewhile(is_its_own, (one for one in self.stints if one.begun >= since)))
