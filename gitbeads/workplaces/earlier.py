"""What had happened to an issue when a try looked, so that it can tell what has happened since."""

from __future__ import annotations

from gitbeads.engine.workspace import Workspace
from gitbeads.git.objects import Objects
from gitbeads.index import queries, requests
from gitbeads.landing.report import CONFLICTS, NOT_LANDED
from gitbeads.model import tries
from gitbeads.model.code import code_of
from gitbeads.model.schema import LONG_TEXTS
from gitbeads.model.shapes import Request
from gitbeads.model.types import Document, Uid
from gitbeads.store import layout, trees

_WORDS = ("title", "comment/", "note/", *LONG_TEXTS)


class Earlier:
    def __init__(self, space: Workspace, uid: Uid) -> None:
        asked = space.read(lambda db: requests.about(db, queries.row_of(db, uid) or 0))
        with Objects(space.repo) as objects:
            root = objects.root(space.tips()[layout.MAIN])
            self._record = trees.read(objects, root, layout.record_path(layout.ISSUES, uid))
        self._actor = space.actor
        self._reviews = [one for one in asked if one["kind"] == "review"]
        self.questions = [one for one in asked if one["kind"] == "question"]
        #: The facts of all its tries.
        self.tries = [facts for _, _, facts in tries.in_order(self._record)]

    def counted(self) -> list[Document]:
        """The tries that count against it. One that lost a race to land did nothing wrong."""
        lost = {one["details"].get("tip") for one in self._reviews if _has_conflicted(one)}
        return [
            facts | {"outcome": tries.OVERTAKEN}
            if facts["outcome"] == tries.HANDED_IN and str(facts.get("tip")) in lost
            else facts
            for facts in tries.counted(self._record)
        ]

    @property
    def rejection(self) -> Request | None:
        """Its last review, if that went against it."""
        for last in self._reviews[-1:]:
            if last["details"].get("approved") is False and "tip" in code_of(last["details"]):
                return last
        return None

    @property
    def could_not_land(self) -> bool:
        return bool(self.rejection and NOT_LANDED in self.rejection["outcome"])

    @property
    def has_conflicted(self) -> bool:
        return bool(self.rejection and _has_conflicted(self.rejection))

    def own_comments(self) -> int:
        held = (one for key, one in self._record.items() if key.startswith("comment/"))
        return sum(actor == self._actor for _, actor, _ in held)

    def words_of_others(self) -> Document:
        """All that others have said of the task: its texts, comments and answers."""
        said = {
            key: value
            for key, (_, actor, value) in self._record.items()
            if key.startswith(_WORDS) and actor != self._actor
        }
        answered = (one for one in self.questions if not one["open"])
        by_others = (one for one in answered if one["details"].get("ended_by") != self._actor)
        return said | {one["uid"]: one["outcome"] for one in by_others}


def _has_conflicted(review: Request) -> bool:
    return NOT_LANDED + CONFLICTS in review["outcome"]
