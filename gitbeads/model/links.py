"""What in an issue's record ties it to commits of the code."""

from __future__ import annotations

from gitbeads.model import ids, times
from gitbeads.model.records import Draft, value_of
from gitbeads.model.text import to_json
from gitbeads.model.types import Document, Record

#: With a commit's id: its `created_at`, `author` and `subject`; whether a `trailer` made the
#: link; whether it was linked by hand while `unlanded`; and whether it was `removed`, which
#: overrules any trailer.
COMMIT = "commit/"
#: With an id that the issue has had: until when. A trailer may still name it so.
FORMER_ID = "named/"
FACTS = ("created_at", "author", "subject")
#: The groups of keys that `marks` reads.
MARKED = ("commit", "named", "earlier")
_MARKS = {"removed": "unlinked", "trailer": "trailer", "unlanded": "unlanded"}


def change_of(created_at: str, author: str, subject: str) -> str:
    """A name for a commit that stays the same through a rebase."""
    seconds = (times.instant(created_at) or 0) // times.SECOND
    return ids.derive_uid("change", str(seconds), author, subject)[:16]


def facts_of(link: Document) -> Document:
    return {name: str(link.get(name, "")) for name in FACTS}


def is_automatic(record: Record, sha: str) -> bool:
    """Whether it has a link to that commit which nobody asked for."""
    time, _, value = record.get(COMMIT + sha, (0, "", None))
    return isinstance(value, dict) and time < times.SECOND


def removed_changes(record: Record) -> set[str]:
    return {change for what, _, change, _ in marks(record) if what == "unlinked"}


def keep_former_id(draft: Draft) -> None:
    old = value_of(draft.original, "id")
    if isinstance(old, str) and old != draft.get("id"):
        draft.set(FORMER_ID + old, times.format_utc(draft.time))


def marks(record: Record) -> list[tuple[str, str, str, str]]:
    """Rows of the index's `marks`. index/commits.py reads them."""
    found = []
    for key, (_, _, value) in record.items():
        if key.startswith(FORMER_ID) and (until := times.instant(value)) is not None:
            found.append(("named", key.removeprefix(FORMER_ID), "", str(until)))
        elif key.startswith("earlier/") and isinstance(value, dict) and value.get("expected"):
            found.append(("expected", key, "", ""))
        elif key.startswith(COMMIT) and isinstance(value, dict):
            sha, facts = key.removeprefix(COMMIT), facts_of(value)
            what = next((what for flag, what in _MARKS.items() if value.get(flag)), "linked")
            if ids.is_oid(sha):
                found.append((what, sha, change_of(**facts), to_json(facts)))
    return found
