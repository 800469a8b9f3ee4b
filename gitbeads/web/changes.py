"""An entry of an issue's history in words."""

from __future__ import annotations

from itertools import takewhile
from operator import eq

from gitbeads.api.results import Change, Entry
from gitbeads.model.schema import PARENT
from gitbeads.model.text import one_line, to_json
from gitbeads.model.types import Value

#: What happened, then the value before and the value after, either of which may be empty.
Line = tuple[str, str, str]

_SHOWN, _CONTEXT = 120, 20
_QUIET = ("created_at", "created_by", "started_at")
#: For a key that is there or not: what its coming and its going are called, and what to quote.
_EVENTS = {
    "closed": ("Closed it", "Reopened it", "reason"),
    "deleted": ("Deleted it", "Restored it", "reason"),
    "comment": ("Commented", "Removed a comment", "text"),
    "attempt": ("Recorded an attempt", "Removed an attempt", "text"),
    "code": ("Closed with the code of", "Dropped the code of", "branch"),
    "claim": ("Claimed it for session", "Ended the claim of session", "session"),
}


def in_words(entry: Entry) -> list[Line]:
    if any(change.field == "id" and change.old is None for change in entry.changes):
        return [("Created it" if entry.summary.startswith("Create") else entry.summary, "", "")]
    return [_line(change) for change in entry.changes if change.field not in _QUIET]


def _line(change: Change) -> Line:
    group, _, member = change.field.partition("/")
    old, new = change.old, change.new
    if group == "claim" and old and new:
        return "Renewed or confirmed the claim", "", ""
    if group in _EVENTS:
        came, went, key = _EVENTS[group]
        return (came, "", _member(new, key)) if new else (went, _member(old, key), "")
    if group == "label":
        return ("Added the label", "", member) if new else ("Removed the label", member, "")
    if group == "dep":
        kind = member.partition("/")[0]
        what = {"blocks": "the blocker", PARENT: "the parent"}.get(kind, f"a {kind} link to")
        name = _member(new or old, "id")
        return (f"Added {what}", "", name) if new else (f"Removed {what}", name, "")
    before, after = _text(old), _text(new)
    skip = sum(takewhile(bool, map(eq, before, after))) - _CONTEXT
    if skip > 0 and max(len(before), len(after)) > _SHOWN:  # start near where they differ
        before, after = "…" + before[skip:], "…" + after[skip:]
    name = ("notes" if group == "note" else change.field).replace("_", " ").capitalize()
    return f"{name}:", one_line(before, _SHOWN), one_line(after, _SHOWN)


def _member(value: Value, key: str) -> str:
    return one_line(_text(value.get(key)), _SHOWN) if isinstance(value, dict) else ""


def _text(value: Value) -> str:
    return "" if value is None else value if isinstance(value, str) else to_json(value)
