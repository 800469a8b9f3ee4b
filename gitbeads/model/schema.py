"""What an issue is. Flags, JSON, the index and import all take their fields from `Issue`."""

from __future__ import annotations

from gitbeads.errors import InvalidInput
from gitbeads.model import limits, summaries, types
from gitbeads.model.fields import Deadline, Field, Flag, Line, Minutes, Priority, Text, Time, Word
from gitbeads.model.types import Document, Record, Uid

STATUSES = ("open", "in_progress", "blocked", "deferred", "closed", "pinned", "hooked")
#: An issue in one of these neither blocks nor is blocked.
INACTIVE = ("closed", "pinned", "tombstone")
WORK_TYPES = ("bug", "feature", "task", "epic", "chore", "decision", "spike", "story", "milestone")
#: Issues that tools keep for their own bookkeeping; never offered as work.
SYSTEM_TYPES = ("merge-request", "gate", "molecule", "message", "agent", "role", "rig")

#: The type of the issue that stands for each kind of request. No release offers these as work.
REQUEST_TYPES = {"question": "message", "review": "merge-request", "gate": "gate"}

#: The edge from a request to the issue that it is about.
ABOUT = "tracks"

#: The fields that hold prose of any length.
LONG_TEXTS = summaries.TEXTS

#: In place of an assignee: whoever is acting.
ME = "@me"
#: How the name of a board's session starts. A person sits there, whatever the actor is called.
BOARD = "web-"
#: The label of work that is closed without the proof that a project requires.
EXEMPT_LABEL = "no-proof"
#: How the reason starts of a close that took that label for itself alone.
WITHOUT_PROOF = "Without proof"
#: The reason with which `undo` deletes what a change has made.
UNDONE = "Its creation was undone"
PARENT = "parent-child"
BLOCKERS = ("blocks", "conditional-blocks")
WAITS_FOR = "waits-for"
#: Edges that can hold work up, and so may not form a cycle.
ORDERING_EDGES = (*BLOCKERS, PARENT, WAITS_FOR)
#: Edges from an issue that is closed in favour of another.
GIVING_WAY = ("duplicates", "supersedes")
EDGE_TYPES = (
    *ORDERING_EDGES,
    *("related", "discovered-from", "replies-to", "relates-to", "duplicates", "supersedes"),
    *("tracks", "caused-by", "validates", "until", "delegated-from"),
    *("authored-by", "assigned-to", "approved-by", "attests"),
)
_EDGE_SPELLINGS = {"blocked-by": "blocks", "depends-on": "blocks", "parent": PARENT}
_TYPE_SPELLINGS = {"feat": "feature", "enhancement": "feature", "adr": "decision"}
_STATUS_SPELLINGS = dict.fromkeys(
    ("done", "completed", "cancelled", "canceled", "resolved", "wontfix"), "closed"
) | {"in-progress": "in_progress", "in progress": "in_progress", "deleted": "tombstone"}


class Issue:
    """An issue as it was when read. `data` is its JSON form; absent text reads as ""."""

    id = Line()
    title = Line("--title", help="A new title.")
    description = Text("-d", "--description", "--body", help="What is wanted, and why.")
    design = Text("--design", help="How it will be done.")
    acceptance_criteria = Text("--acceptance", help="How to tell that it is done.")
    notes = Text("--notes", help="Working notes; replaces any that exist.")
    spec_id = Line("--spec-id", help="The specification that it follows.")
    status = Word("-s", "--status", help=", ".join(STATUSES) + ".", default="open")
    priority = Priority("-p", "--priority", help="0 (most urgent) to 4, or P0 to P4.", default=2)
    issue_type = Word("-t", "--type", help=", ".join(WORK_TYPES) + ".", default="task")
    assignee = Line("-a", "--assignee", help="Who does it.")
    owner = Line()
    estimated_minutes = Minutes("-e", "--estimate", help="Such as 90 or 1h30m.")
    created_at = Time()
    created_by = Line()
    updated_at = Time()
    started_at = Time()
    due_at = Deadline("--due", help="A local date or time, `tomorrow`, or `+3d`.")
    defer_until = Time("--defer", help="Keep it out of `ready` until then.")
    external_ref = Line("--external-ref", help="Its name in another tracker.")
    pinned = Flag()
    ephemeral = Flag()
    is_template = Flag()

    def __init__(self, uid: Uid, data: types.IssueData | Document) -> None:
        self.uid = uid
        self.data: types.IssueData = data  # type: ignore[assignment]

    def __repr__(self) -> str:
        return f"<Issue {self.id} {self.title!r}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Issue) and (self.uid, self.data) == (other.uid, other.data)

    def __hash__(self) -> int:
        return hash(self.uid)

    @property
    def fields(self) -> Document:
        """`data` itself, for code that is given the name of a key."""
        return self.data  # type: ignore[return-value]

    @property
    def brief(self) -> types.IssueData:
        """`data` as an agent should read it: once compacted, with a summary for its long text."""
        return summaries.brief(self.fields)  # type: ignore[return-value]

    @property
    def closed_at(self) -> str:
        return str(self.data.get("closed_at", ""))

    @property
    def close_reason(self) -> str:
        return str(self.data.get("close_reason", ""))

    @property
    def parent(self) -> str:
        return str(self.data.get("parent", ""))

    @property
    def labels(self) -> list[str]:
        return list(self.data.get("labels", ()))

    @property
    def dependencies(self) -> list[types.Dependency]:
        """Edges from this issue, each with `depends_on_id` and `type`."""
        return list(self.data.get("dependencies", ()))

    @property
    def dependents(self) -> list[types.Dependency]:
        """Edges to this issue, each with `issue_id` and `type`. Only `get` fills this in."""
        return list(self.data.get("dependents", ()))

    @property
    def comments(self) -> list[types.Comment]:
        """Oldest first, each with `id`, `author`, `text` and `created_at`."""
        return list(self.data.get("comments", ()))

    @property
    def attempts(self) -> list[types.Attempt]:
        """Oldest first, each with `author`, `text`, `failed` and `created_at`."""
        return list(self.data.get("attempts", ()))

    @property
    def claim(self) -> types.Claim | None:
        """Who holds it: `session`, `actor`, `since`, `until` and `confirmed`."""
        return self.data.get("claim")

    @property
    def blocked_by(self) -> list[str]:
        """The issues that hold this one up. Only `blocked`, `get` and a claim fill this in."""
        return list(self.data.get("blocked_by", ()))

    @property
    def unblocked(self) -> list[str]:
        """The issues that closing this one made ready. Only `close` fills this in."""
        return list(self.data.get("unblocked", ()))


class Issues(list[Issue]):
    """A list of issues. `total` is how many there were before any limit, if that was asked for."""

    total: int | None = None


FIELDS: dict[str, Field] = {
    name: field for name, field in vars(Issue).items() if isinstance(field, Field)
}
#: Values that must agree share one register: register -> {member: its name in JSON}.
COMPOUNDS = {
    "closed": {"at": "closed_at", "reason": "close_reason", "session": "closed_by_session"},
    "deleted": {"at": "deleted_at", "by": "deleted_by", "reason": "delete_reason"},
}
#: JSON keys that are worked out on reading, and never stored.
DERIVED = (
    *("parent", "dependency_count", "dependent_count", "comment_count", "dependents"),
    *("blocked_by", "blocked_by_count", "blocked_reasons", "unblocked"),
    *(
        "claim",
        "confirmed",
        "commits",
        "former_ids",
        "project",
        "compaction",
        "may_duplicate",
        "near_match",
        "displaced",
        "requests",
    ),
)


def request_kind(doc: Document) -> str | None:
    """`question`, `review` or `gate`, for the JSON of an issue that is one."""
    metadata = doc.get("metadata")
    if not (isinstance(metadata, dict) and isinstance(metadata.get("request"), dict)):
        return None
    return next((kind for kind, name in REQUEST_TYPES.items() if name == doc["issue_type"]), None)


def judges_code(issue_type: object, details: Document) -> bool:
    """Of a request: whether it is a review, or the gate that closes its issue."""
    return issue_type == REQUEST_TYPES["review"] or bool(details.get("closes"))


def is_undone(record: Record) -> bool:
    """Whether it is deleted only because the change that made it was taken back."""
    deleted = record.get("deleted", (0, "", None))[2]
    return isinstance(deleted, dict) and deleted.get("reason") == UNDONE


def status_name(word: str) -> str:
    word = word.strip().lower()
    return _STATUS_SPELLINGS.get(word, word)


def type_name(word: str) -> str:
    word = word.strip().lower()
    return _TYPE_SPELLINGS.get(word, word)


def edge_type(word: str) -> str:
    word = "-".join(word.lower().replace("_", " ").replace("/", " ").split()) or "blocks"
    return _EDGE_SPELLINGS.get(word, limits.check_length("the edge type", word, limits.NAME_CHARS))


def label_key(label: str) -> str:
    if not label.strip():
        raise InvalidInput("a label is empty", "Give the label a name.")
    return "label/" + limits.check_length("the label", label.strip(), limits.NAME_CHARS)


def metadata_key(key: str) -> str:
    return "metadata/" + limits.check_length("the metadata key", key, limits.NAME_CHARS)


def edge_key(kind: str, target: Uid) -> str:
    return f"dep/{kind}/{target}"
