"""The stage of each issue, in SQL."""

from __future__ import annotations

from gitbeads.index.database import EACH, Database, among
from gitbeads.index.requests import IN_REVIEW
from gitbeads.model.schema import STATUSES

#: The stage of a row of `issues`. Its parameters are `stage_values`.
STAGE = f"""CASE
    WHEN status IN ('closed', 'tombstone') THEN status
    WHEN workable AND NOT blocked AND max(held, leased) <= ? AND n NOT IN {EACH} THEN 'ready'
    WHEN status = 'in_progress' AND {IN_REVIEW} THEN 'review'
    WHEN status IN ('in_progress', 'hooked') THEN 'in_progress'
    WHEN status NOT IN {STATUSES} THEN status
    WHEN (blocked OR n IN {EACH}) AND status != 'deferred' THEN 'blocked'
    ELSE 'on_hold'
END"""


def stage_values(db: Database) -> tuple[int, str, str]:
    return db.now(), among(db.outside), among(db.outside)
