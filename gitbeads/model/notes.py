"""Appending to an issue's notes."""

from __future__ import annotations

from gitbeads.model import ids, times
from gitbeads.model.records import Draft, time_after

#: How the keys of what was appended begin.
APPENDED = "note/"


def append(draft: Draft, text: str) -> None:
    """Notes are read in the order of their keys, so this one follows any that is dated ahead."""
    time = draft.time
    for key, _ in draft.members(APPENDED):
        if (made := ids.entry_time(key.removeprefix(APPENDED))) >= time:
            time = time_after(made, times.now())
    draft.set(APPENDED + ids.entry_key(time), text)
