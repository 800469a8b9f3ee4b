"""Where an issue stands: its status and its readiness as one word."""

from __future__ import annotations

#: The built-in stages, in the order in which work passes them. A custom status is a stage too.
STAGES = {
    "on_hold": "On hold",
    "blocked": "Blocked",
    "ready": "Ready",
    "in_progress": "In progress",
    "closed": "Closed",
}


def stage_name(stage: str) -> str:
    names = STAGES | {"merging": "To land", "tombstone": "Deleted"}
    return names.get(stage) or stage.replace("_", " ").capitalize()
