"""Where an issue stands: its status and its readiness as one word."""

from __future__ import annotations

from collections.abc import Collection

#: The built-in stages, in the order in which work passes them. A custom status is a stage too.
STAGES = {
    "on_hold": "On hold",
    "blocked": "Blocked",
    "ready": "Ready",
    "in_progress": "In progress",
    "closed": "Closed",
}
#: The stages that only an issue's code leads to, each with the way there.
BY_CODE = {
    "review": "Run `git beads review request {}` on its branch.",
    "merging": "Approve its review, or run `git beads close {} --when-merged` on its branch.",
}


def way_by_code(stage: str, statuses: Collection[str]) -> str:
    """How to reach a stage that no move leads to; "" for others. A project's own status wins."""
    return "" if stage in statuses else BY_CODE.get(stage, "")


def stage_name(stage: str) -> str:
    names = STAGES | {"merging": "To land", "tombstone": "Deleted"}
    return names.get(stage) or stage.replace("_", " ").capitalize()
