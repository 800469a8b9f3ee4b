"""An issue and its link to GitHub, and the per-field merge between the two sides.

The link is a record of kind `github` with the issue's uid. Under `seen/` it holds what GitHub
last had for each field, which tells a change made there from one made here, and makes the echo
of our own change no change. What comes from GitHub is stamped with GitHub's time, so that clones
which take in one change write the same bytes.
"""

from __future__ import annotations

from gitbeads.engine.transaction import Transaction
from gitbeads.formats import dialects, gh
from gitbeads.formats.gh import LINKS
from gitbeads.github.payloads import Comment, Ticket
from gitbeads.github.report import Conflict
from gitbeads.model import ids, origins, schema, times
from gitbeads.model.origins import OUTSIDE
from gitbeads.model.records import Draft, same, values
from gitbeads.model.types import Document, Uid, Value
from gitbeads.model.view import entry_id
from gitbeads.store.layout import ISSUES

ACTOR = origins.FORGE
LABEL = "label/"
_TEXTS = ("title", "description")


def essence(key: str, value: Value) -> Value:
    """What counts when two values are compared. Text is hashed, so that it is stored once."""
    if not value:
        return None
    if key in _TEXTS:
        text = gh.unmark(value)[0].strip()
        return ids.derive_uid("text", text) if text else None
    return str(value).lower() if key == "assignee" else True


def field_names(keys: list[str]) -> list[str]:
    names = {"label": "labels", "comment": "comments", "closed": "status"}
    names |= {"blocks": "blockers", schema.PARENT: "parent"}
    groups = (key.partition("/")[0] for key in keys)
    return list(dict.fromkeys(names.get(group, group) for group in groups))


class Pair:
    def __init__(self, transaction: Transaction, uid: Uid) -> None:
        self.transaction = transaction
        self.uid = uid
        self.issue = Draft(transaction.record(ISSUES, uid), 0, ACTOR)
        self.link = Draft(transaction.record(LINKS, uid), 0, ACTOR)
        self.is_new = not self.issue.record
        #: The synced keys that were changed here.
        self.taken: list[str] = []
        self.conflicts: list[Conflict] = []

    @property
    def name(self) -> str:
        return str(self.issue.get("id") or self.uid)

    def ours(self) -> Document:
        """The synced fields. GitHub's labels ignore case, so each is under its lower case."""
        held = values(self.issue.record)
        found = {key: held[key] for key in (*_TEXTS, "assignee") if isinstance(held.get(key), str)}
        found |= (
            {"closed": held["closed"] | {"": True}} if isinstance(held.get("closed"), dict) else {}
        )
        return found | {key.lower(): key[len(LABEL) :] for key in held if key.startswith(LABEL)}

    def seen(self, key: str) -> Value:
        return self.link.get(f"seen/{key}")

    def _keys(self, *sides: Document) -> list[str]:
        seen = (key.removeprefix("seen/") for key, _ in self.link.members("seen/"))
        return sorted({*_TEXTS, *seen}.union(*sides))

    def unsent(self) -> Document:
        """The fields that changed here, with None for what was removed."""
        ours = self.ours()
        return {
            key: ours.get(key)
            for key in self._keys(ours)
            if essence(key, ours.get(key)) != self.seen(key)
        }

    def unsent_comments(self) -> list[tuple[str, str]]:
        """The key and the text of each, oldest first."""
        found = [
            (times.instant(entry.get("created_at")) or 0, key.partition("/")[2], entry["text"])
            for key, entry in self.issue.members("comment/")
            if isinstance(entry, dict) and isinstance(entry.get("text"), str)
            if "github_id" not in entry and self.link.get(key) is None
        ]
        return [(key, text) for _, key, text in sorted(found)]

    def attach(self, repo: str, ticket: Ticket, name: str) -> None:
        """Link the issue to this one on GitHub. A new issue is given `name`."""
        former = self.link.get("url")
        for key in list(self.link.record):
            write(self.link, key, None, ticket.time)
        write(self.link, "issue", {"repo": repo, "number": ticket.number}, ticket.time)
        write(self.link, "url", ticket.url, ticket.time)
        if self.issue.get("external_ref") in (None, former):
            write(self.issue, "external_ref", ticket.url, 0)
        if self.is_new:
            # With the least stamp: the clone that published the issue knows these better.
            first = {"id": name, "created_at": ticket.created_at, "created_by": ticket.author}
            for key, value in (dialects.DEFAULTS | first).items():
                write(self.issue, key, value, 0)

    def _theirs(self, ticket: Ticket) -> Document:
        # An issue here has one assignee. It stays the same one for as long as it can.
        usual = (essence("assignee", self.issue.get("assignee")), self.seen("assignee"))
        kept = [name for wanted in usual for name in ticket.assignees if name.lower() == wanted]
        closed = {"at": ticket.closed_at, "reason": ticket.close_reason}
        return {
            "title": ticket.title,
            "description": ticket.text or None,
            "closed": {k: v for k, v in closed.items() if v} or None if ticket.closed_at else None,
            "assignee": next(iter(kept + ticket.assignees), None),
        } | {schema.label_key(label).lower(): label for label in ticket.labels}

    def merge(self, ticket: Ticket, *, unknown_past: bool = False, sent: Document) -> list[str]:
        """Take in GitHub's changes. Returns the keys of `sent` that it did not accept.

        With `unknown_past`, the two have no common state, and each difference goes by its date.
        """
        if ticket.time < self.link.record.get("time", (0,))[0] - times.SECOND:
            return []  # another clone has seen a later state
        ours, theirs = self.ours(), self._theirs(ticket)
        dropped = []
        for key in self._keys(ours, theirs):
            here, there = essence(key, ours.get(key)), essence(key, theirs.get(key))
            before = self.seen(key)
            if key in sent and there == before:
                dropped.append(key)
            elif key in sent:
                before = essence(key, sent[key])
            if here == there or (there == before and not unknown_past):
                pass  # 1. They agree, or only we changed it.
            elif here == before and not unknown_past:
                self._take(key, theirs.get(key), ours.get(key), ticket)  # 2. Only they did.
            else:
                self._settle(key, theirs.get(key), ours.get(key), ticket)  # 3. Both did.
            write(self.link, f"seen/{key}", there, ticket.time)
        everyone = ticket.assignees if len(ticket.assignees) > 1 else None
        if write(self.issue, "extra/assignees", everyone, ticket.time):
            self.taken.append("assignee")
        if self.link.changed:
            write(self.link, "time", ticket.time, ticket.time)
        self._touch(ticket.time)
        return dropped

    def _settle(self, key: str, theirs: Value, ours: Value, ticket: Ticket) -> None:
        register = LABEL + (ours or theirs) if key.startswith(LABEL) else key
        time, actor, _ = self.issue.record.get(register, (-1, ACTOR, None))
        [name] = field_names([key])
        shown = [bool(side) if key == "closed" else side for side in (ours, theirs)]
        if time > ticket.time:
            self.conflicts.append(Conflict(self.name, name, shown[0], shown[1], "here"))
            return
        if actor not in OUTSIDE:
            self.conflicts.append(Conflict(self.name, name, shown[1], shown[0], "github"))
        self._take(key, theirs, ours, ticket)

    def _take(self, key: str, theirs: Value, ours: Value, ticket: Ticket) -> None:
        self.taken.append(key)
        if not key.startswith(LABEL):
            write(self.issue, key, theirs, ticket.time)
        elif theirs:
            write(self.issue, LABEL + theirs, True, ticket.time)
        else:
            for spelling in [held for held in self.issue.record if held.lower() == key]:
                write(self.issue, spelling, None, ticket.time)
        if key == "closed" and not theirs:
            write(self.issue, "status", "open", ticket.time)

    def merge_comment(self, comment: Comment) -> None:
        entry: Document = {
            "author": comment.author,
            "text": comment.text,
            "created_at": comment.created_at,
        }
        key, time = f"comment/{gh.comment_key(comment.id)}", comment.time
        if f"comment/{entry_id(entry)}" in self.issue.record:  # it came in a file
            key = f"comment/{entry_id(entry)}"
            write(self.link, key, comment.id, time)
        if len(comment.key) == 16:
            marked = f"comment/{comment.key}"
            posted, held = self.link.get(marked), self.issue.get(marked)
            if _says(held, comment.text) and type(posted) is int and posted < comment.id:
                return  # a second copy, which whoever posted it removes
            unclaimed = posted is None and (comment.by_insider or marked not in self.issue.record)
            if _says(held, comment.text) or posted == comment.id or unclaimed:
                key, time = marked, time if held else 0
                write(self.link, key, comment.id, comment.time)
        held = self.issue.get(key)
        if _says(held, comment.text) or (key in self.issue.record and not isinstance(held, dict)):
            return
        entry = (held or entry) | {"text": comment.text, "github_id": comment.id}
        write(self.issue, key, entry, time)
        self.taken.append(key)
        self._touch(comment.time)

    def _touch(self, time: int) -> None:
        if self.taken and time > (times.instant(self.issue.get("updated_at")) or -1):
            write(self.issue, "updated_at", times.format_utc(time), time)

    def save(self) -> None:
        self.transaction.save(ISSUES, self.uid, self.issue)
        self.transaction.save(LINKS, self.uid, self.link)


def _says(entry: Value, text: str) -> bool:
    return isinstance(entry, dict) and gh.unmark(entry.get("text"))[0].strip() == text.strip()


def write(draft: Draft, key: str, value: Value, time: int) -> bool:
    """Set a register at GitHub's time, or just after the value that it replaces."""
    if same(draft.get(key), value):
        return False
    draft.time = max(time, draft.record.get(key, (-1,))[0] + 1)
    draft.set(key, value)
    return True
