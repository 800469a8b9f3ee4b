"""What a project asks for before work counts as done."""

from __future__ import annotations

from gitbeads.engine import keys
from gitbeads.index import documents, queries, requests
from gitbeads.index.database import Database
from gitbeads.model.schema import SYSTEM_TYPES, Issue

EXEMPT_LABEL = "no-proof"


def required(db: Database) -> list[str]:
    return [word for word in documents.settings(db).get(keys.REQUIRE, "").split(",") if word]


def lacking(db: Database, issue: Issue) -> list[str]:
    """Which of `check` and `review` the project requires, and the issue does not have."""
    wanted = required(db)
    exempt = issue.issue_type in ("epic", "decision", "milestone", *SYSTEM_TYPES)
    if not wanted or exempt or EXEMPT_LABEL in issue.labels:
        return []
    checks = [attempt for attempt in issue.attempts if "check" in attempt]
    asked = requests.about(db, queries.row_of(db, issue.uid) or 0)
    reviews = [one for one in asked if one["kind"] == "review"]
    has = {
        "check": any(not attempt["failed"] for attempt in checks[-1:]),
        "review": any(
            one["details"].get("approved") and one["details"].get("ended_by") != one["by"]
            for one in reviews[-1:]
        ),
    }
    return [word for word in wanted if not has.get(word, True)]
