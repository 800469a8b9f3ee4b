"""How far each open epic has come."""

from __future__ import annotations

from dataclasses import dataclass

from gitbeads.index import documents, statistics
from gitbeads.index.database import Database
from gitbeads.model.schema import Issue


@dataclass
class Epic:
    issue: Issue
    #: Its own children, not theirs; and how many of those are closed.
    children: int
    closed: int


def epics(db: Database) -> list[Epic]:
    found = statistics.children_of_epics(db)
    issues = documents.load(db, [row[0] for row in found])
    return [Epic(issue, *row[1:]) for issue, row in zip(issues, found, strict=True)]
