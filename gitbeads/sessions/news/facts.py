"""What can be heard of an issue, and which of it is news to whoever heard of it before.

A listener keeps only ids and checksums, so it has no text for a purge to find.
"""

from __future__ import annotations

import zlib

from gitbeads.engine.listeners import TEXTS, UNTIL
from gitbeads.index import documents, queries, requests
from gitbeads.index.database import Database
from gitbeads.model.code import REACHED
from gitbeads.model.schema import Issue
from gitbeads.model.secrets import REPLACEMENT
from gitbeads.model.text import count
from gitbeads.model.types import Document, Uid

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.model.shapes import News, Request

STATE = "state"
#: The session has its claim; or it is its actor's with no claim, as in review; or neither.
HELD, OURS, AWAY, ENDED = "held", "ours", "away", "ended"
#: The keys of a record that bear on `STATE`.
STATE_KEYS = ("claim/", "closed", "deleted", "status", "assignee")


class Facts:
    """An issue as one session sees it. `sessions` are those whose claim is its own."""

    def __init__(self, issue: Issue, asked: list[Request], actor: str, sessions: list[str]) -> None:
        self.issue = issue
        self._asked = {f"request/{one['uid']}": one for one in asked if _is_told(one)}
        last = asked[-1]["outcome"] if asked else ""
        self._landing = last if last.startswith(REACHED) else ""
        self._comments = {f"comment/{one['id']}": one for one in issue.comments}
        self.state = _state(issue, actor, sessions)
        #: Its latest review, where its claim was that of another session which this one follows.
        reviews = [one for one in asked if one["kind"] == "review" and one["by"] == actor]
        self._own_review = reviews[-1] if reviews and any(sessions[1:]) else None
        is_asking = any(q["open"] and q["kind"] == "question" and q["by"] == actor for q in asked)
        self.is_wanted = self.state in (HELD, OURS) or (is_asking and self.state == AWAY)
        #: What a listener keeps.
        self.now: Document = {STATE: self.state} | dict.fromkeys(self._comments, 1)
        self.now |= {key: _sum(one["outcome"]) for key, one in self._asked.items()}
        self.now |= {name: [*map(_sum, self._lines(name))] for name in TEXTS}

    @classmethod
    def of(cls, db: Database, uid: str, actor: str, sessions: list[str]) -> Facts | None:
        if not (n := queries.row_of(db, Uid(uid))):
            return None
        issue = documents.stored(db, [n], committed=True)[n]
        return cls(issue, requests.about(db, n), actor, sessions)

    def _lines(self, name: str) -> list[str]:
        """A tick is progress, and no change to what is asked."""
        text = str(self.issue.fields.get(name, "")).replace("[x]", "[ ]").replace("[X]", "[ ]")
        return [line.strip() for line in text.splitlines() if line.strip()]

    def news(self, heard: Document) -> dict[str, News]:
        """By the key that it is heard under, the oldest first."""
        new = [key for key, value in self.now.items() if heard.get(key) != value]
        found = {}
        if (
            STATE in new
            and not self._was_handed_in(new)
            and (told := self._state_news(heard.get(STATE)))
        ):
            found[STATE] = told
        if self.state == AWAY == heard.get(STATE) and not self.is_wanted and UNTIL in heard:
            return found
        # A purge gives a comment another key.
        was_purged = any(key.startswith("comment/") and key not in self.now for key in heard)
        for key in (key for key in new if key in self._asked):
            asked = self._asked[key]
            by, text = str(asked["details"].get("ended_by")), asked["outcome"]
            if asked["open"]:
                found[key] = self._item("question", asked["by"], f"{asked['text']} ({asked['id']})")
            elif asked["kind"] == "question":
                found[key] = self._item("answer", by, f'{text} (to "{asked["text"][:200]}")')
            else:
                found[key] = self._item("verdict", by, text)
        # A rejection and some answers are also made comments.
        decided = [self._asked[key] for key in found if key in self._asked]
        outcomes = tuple(one["outcome"] for one in decided if one["outcome"])
        for key in (key for key in new if key in self._comments):
            comment = self._comments[key]
            is_ours = comment["text"].startswith(("Handed to ", "Answered: "))
            is_old = was_purged and REPLACEMENT in comment["text"]
            if not (is_old or (is_ours and comment["text"].endswith(outcomes))):
                found[key] = self._item("comment", comment["author"], comment["text"])
        for name in (name for name in new if name in TEXTS):
            if changes := self._changes(name, heard.get(name, [])):
                found[name] = self._item(TEXTS[name], "", changes)
        return found

    def _was_handed_in(self, new: list[str]) -> bool:
        """Asking for a review ends a claim, which is no loss."""
        review = self._own_review if self.state == OURS else None
        return review is not None and (review["open"] or f"request/{review['uid']}" in new)

    def _changes(self, name: str, before: list[int]) -> str:
        known, lines = set(before), self._lines(name)
        added = [line for line in lines if _sum(line) not in known]
        gone = len(known - set(self.now[name]))
        if added and len(added) == gone and all(REPLACEMENT in line for line in added):
            return ""
        if added and len(added) < len(lines):
            start = "these lines are new or changed" + (
                f", in place of {count(gone, 'line')}" if gone else ""
            )
            return "\n".join([f"{start}:", *added])
        start = (
            "it now reads:" if added or not gone else f"with {count(gone, 'line')} less, it reads:"
        )
        return "\n".join([start, *lines]) if lines else "it is now empty"

    def _state_news(self, before: str | None) -> News | None:
        issue = self.issue
        if issue.status == "tombstone":
            by, why = (str(issue.fields.get(key, "")) for key in ("deleted_by", "delete_reason"))
            return self._item("closed", by, f"it was deleted. {why}".strip())
        if self.state == ENDED and self._landing and before != HELD:
            return self._item("landed", "", self._landing)
        if self.state == ENDED:
            return self._item("closed", "", f"it was closed. {issue.close_reason}".strip())
        if before == ENDED or (before, self.state) == (AWAY, HELD):
            whose = "you hold its claim again" if self.state == HELD else "you have no claim on it"
            return self._item("reopened", "", f"its status is {issue.status}, and {whose}")
        if self.state == HELD or not (before == HELD or (before, self.state) == (OURS, AWAY)):
            return None
        now = f"its status is now {issue.status}"
        if claim := issue.claim:
            now = f"{issue.id} is now claimed by {claim['actor']} (session {claim['session']})"
        elif issue.assignee:
            now += f", and it is assigned to {issue.assignee}"
        lost = "your claim was lost" if before == HELD else "it is no longer yours"
        return self._item("lost", "", f"{lost}: {now}")

    def _item(self, kind: str, by: str, text: str) -> News:
        return {"kind": kind, "issue_id": self.issue.id, "by": by, "text": text}


def _state(issue: Issue, actor: str, sessions: list[str]) -> str:
    if issue.status in ("closed", "tombstone"):
        return ENDED
    if issue.claim:
        return HELD if issue.claim["session"] in sessions else AWAY
    is_begun = issue.status == "in_progress" and not issue.assignee
    return OURS if issue.assignee == actor or is_begun else AWAY


def _is_told(request: Request) -> bool:
    """A question that is open; or what was answered or judged, as against withdrawn."""
    if request["open"]:
        return request["kind"] == "question"
    if request["kind"] == "gate" or "ended_by" not in request["details"]:
        return False
    return request["kind"] == "question" or "approved" in request["details"]


def _sum(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))
