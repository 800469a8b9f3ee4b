"""What had happened to an issue when a try looked, so that it can tell what has happened since."""

from __future__ import annotations

from gitbeads.engine.workspace import Workspace
from gitbeads.git.objects import Objects
from gitbeads.index import documents, queries, requests
from gitbeads.landing.report import CONFLICTS, NOT_LANDED
from gitbeads.model import times, tries
from gitbeads.model.attention import release_reason
from gitbeads.model.code import code_of
from gitbeads.model.schema import LONG_TEXTS, label_key
from gitbeads.model.shapes import Request
from gitbeads.model.types import Document, Record, Uid
from gitbeads.store import layout, trees

#: Why work that a run has approved is sent back before it lands.
CHANGED = "the issue got a change, a comment or an answer since the run approved it"
_WORDS = ("title", "comment/", "note/", *LONG_TEXTS)


class Earlier:
    def __init__(self, space: Workspace, uid: Uid) -> None:
        asked = space.read(lambda db: requests.about(db, queries.row_of(db, uid) or 0))
        with Objects(space.repo) as objects:
            root = objects.root(space.tips()[layout.MAIN])
            self._record = trees.read(objects, root, layout.record_path(layout.ISSUES, uid))
        self._actor, self._uid = space.actor, uid
        self._comments = {k: one for k, one in self._record.items() if k.startswith("comment/")}
        self._reviews = [one for one in asked if one["kind"] == "review"]
        self.questions = [one for one in asked if one["kind"] == "question"]
        #: The facts of all its tries.
        self.tries = [facts for _, _, facts in tries.in_order(self._record)]

    def counted(self) -> list[Document]:
        """The tries that count against it. One that lost a race to land did nothing wrong."""
        lost = {one["details"].get("tip") for one in self._reviews if _was_overtaken(one)}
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

    def releases(self) -> dict[str, str]:
        """By the key of each comment with which it was given back: the reason."""
        said = {key: release_reason(value) for key, (_, _, value) in self._comments.items()}
        return {key: reason for key, reason in said.items() if reason is not None}

    @property
    def has_word_since_rejection(self) -> bool:
        """Whether somebody else has answered or commented, perhaps to say that it may stay so."""
        since = self._record.get("handoff", (0,))[0]
        said = [time for time, actor, _ in self._comments.values() if actor != self._actor]
        said += [times.instant(one["created_at"]) or 0 for one in self.questions if not one["open"]]
        return any(time > since for time in said)

    def own_comments(self) -> int:
        return sum(actor == self._actor for _, actor, _ in self._comments.values())

    def is_outdated(self, space: Workspace) -> bool:
        """Whether others have changed the task, commented or answered since."""
        before, now = self.words_of_others(), Earlier(space, self._uid).words_of_others()
        return any(before.get(key) != value for key, value in now.items())

    def has_word_since_own_approval(self, space: Workspace) -> bool:
        """For work that another run of its actor has approved. Only the clocks can tell."""
        tried = tries.in_order(self._record)
        if not (tried and self._reviews):
            return False
        is_own = self._reviews[-1]["details"].get("ended_by") == self._actor
        uids = [Uid(one["uid"]) for one in self._answered_by_others()]
        answers = space.read(
            lambda db: documents.load(db, [queries.row_of(db, u) or 0 for u in uids])
        )
        said = [time for time, _, _ in self._of_others().values()]
        said += [times.instant(one.closed_at) or 0 for one in answers]
        return is_own and any(time > tried[-1][0] for time in said)

    def _answered_by_others(self) -> list[Request]:
        answered = (one for one in self.questions if not one["open"])
        return [one for one in answered if one["details"].get("ended_by") != self._actor]

    def _of_others(self) -> Record:
        return {
            key: held
            for key, held in self._record.items()
            if (key.startswith(_WORDS) or key == label_key("human")) and held[1] != self._actor
        }

    def words_of_others(self) -> Document:
        said = {key: value for key, (_, _, value) in self._of_others().items()}
        return said | {one["uid"]: one["outcome"] for one in self._answered_by_others()}


def _has_conflicted(review: Request) -> bool:
    return NOT_LANDED + CONFLICTS in review["outcome"]


def _was_overtaken(review: Request) -> bool:
    return _has_conflicted(review) or NOT_LANDED + CHANGED in review["outcome"]
