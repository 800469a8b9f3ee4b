"""How far each open epic has come."""

from __future__ import annotations

from dataclasses import dataclass

from gitbeads.index import documents
from gitbeads.index.database import Database
from gitbeads.model.schema import PARENT, Issue

_CHILDREN = f"""
    SELECT epic.n, count(DISTINCT child.n),
        count(DISTINCT CASE WHEN child.status = 'closed' THEN child.n END)
    FROM issues epic CROSS JOIN edges e CROSS JOIN issues child
    WHERE epic.type = 'epic' AND epic.status NOT IN ('closed', 'tombstone')
    AND e.dst = epic.n AND e.type = '{PARENT}' AND child.n = e.src AND child.status != 'tombstone'
    GROUP BY epic.n ORDER BY epic.priority, epic.id
"""


@dataclass
class Epic:
    issue: Issue
    #: Its own children, not theirs; and how many of those are closed.
    children: int
    closed: int


def epics(db: Database) -> list[Epic]:
    found = db.execute(_CHILDREN).fetchall()
    issues = documents.load(db, [row[0] for row in found])
    return [Epic(issue, *row[1:]) for issue, row in zip(issues, found, strict=True)]
