"""What in an unfinished issue's record calls for a person."""

from __future__ import annotations

from gitbeads.model.records import value_of
from gitbeads.model.types import Record

#: This many failed attempts, with no word from anybody else since, are work that keeps failing.
FAILURES = 3


def marks(record: Record) -> list[tuple[str, str, str, str]]:
    """Rows of the index's `marks`: (what, who did it, whom it is for, text)."""
    if value_of(record, "closed") or value_of(record, "deleted"):
        return []
    found = []
    time, actor, handoff = record.get("handoff", (0, "", None))
    # It is news until the issue is claimed, or its status changes.
    is_news = isinstance(handoff, dict) and record.get("status", (0,))[0] <= time
    if is_news and handoff.get("to") == value_of(record, "assignee"):
        found.append(("handoff", actor, str(handoff.get("to")), str(handoff.get("note", ""))))
    failed = sorted(
        (time, actor, str(value.get("text")))
        for key, (time, actor, value) in record.items()
        if key.startswith("attempt/") and isinstance(value, dict) and value.get("failed")
    )
    if len(failed) >= FAILURES:
        since, last = failed[-FAILURES][0], failed[-1]
        words = (r for key, r in record.items() if key.startswith("comment/") and r[0] > since)
        if all(actor == last[1] for _, actor, _ in words):
            found.append(("failing", last[1], "", f"{len(failed)} failures; the last: {last[2]}"))
    return found
