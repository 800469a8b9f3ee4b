"""An entry of an issue's history in words."""

from __future__ import annotations

from datetime import date
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from gitbeads.api.results import Change, Entry
from gitbeads.model import times
from gitbeads.model.schema import PARENT
from gitbeads.model.text import one_line, to_json
from gitbeads.model.types import Value


class Line(NamedTuple):
    """What happened, then the value before and the value after, either of which may be empty."""

    words: str
    old: str = ""
    new: str = ""

    @property
    def is_cut(self) -> bool:
        return max(len(self.old), len(self.new)) > _SHOWN

    def short(self) -> tuple[str, str]:
        """Both values on a line each, from near where they differ."""
        skip = sum(takewhile(bool, map(eq, self.old, self.new))) - _CONTEXT
        old, new = ("…" + text[skip:] if skip > 0 and self.is_cut else text for text in self[1:])
        return one_line(old, _SHOWN), one_line(new, _SHOWN)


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
    "handoff": ("Handed it to", "Took back the handover to", "to"),
}
_NAMES = {
    "note": "Notes",
    "due_at": "Due",
    "defer_until": "Deferred until",
    "estimated_minutes": "Estimate",
    "issue_type": "Type",
    "acceptance_criteria": "Acceptance",
}


def in_words(entry: Entry) -> list[Line]:
    if any(change.field == "id" and change.old is None for change in entry.changes):
        return [Line("Created it" if entry.summary.startswith("Create") else entry.summary)]
    return [_line(change) for change in entry.changes if change.field not in _QUIET]


def _line(change: Change) -> Line:
    group, _, member = change.field.partition("/")
    old, new = change.old, change.new
    if group == "claim" and old and new:
        return Line("Renewed or confirmed the claim")
    if group in _EVENTS:
        came, went, key = _EVENTS[group]
        return Line(came, "", _member(new, key)) if new else Line(went, _member(old, key))
    if group == "tick":
        return Line("Ticked", "", change.about) if new else Line("Unticked", change.about)
    if group == "label":
        return Line("Added the label", "", member) if new else Line("Removed the label", member)
    if group == "dep":
        kind = member.partition("/")[0]
        what = {"blocks": "the blocker", PARENT: "the parent"}.get(kind, f"a {kind} link to")
        name = _member(new or old, "id")
        return Line(f"Added {what}", "", name) if new else Line(f"Removed {what}", name)
    name = _NAMES.get(group) or change.field.replace("_", " ").capitalize()
    return Line(f"{name}:", value_in_words(group, old), value_in_words(group, new))


def value_in_words(field: str, value: Value) -> str:
    if value is None:
        return ""
    if field in ("due_at", "defer_until") and (instant := times.instant(value)) is not None:
        return _day_and_time(value, instant)
    if field == "answer":
        return _member(value, "reason")
    if field == "closed" and isinstance(value, dict):
        return f"Closed: {value['reason']}" if value.get("reason") else "Closed"
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = value if isinstance(value, str) else to_json(value)
    if field == "status":
        return text.replace("_", " ")
    return {"priority": f"P{text}", "estimated_minutes": f"{text} min"}.get(field, text)


def _day_and_time(stored: str, instant: int) -> str:
    """Such as `1 March 2027`, with the time only if one was meant."""
    if day := times.whole_day(stored):
        return date.fromisoformat(day).strftime("%-d %B %Y")
    return times.format_local(instant, "%-d %B %Y at %H:%M").removesuffix(" at 00:00")


def _member(value: Value, key: str) -> str:
    return value_in_words(key, value.get(key)) if isinstance(value, dict) else ""
