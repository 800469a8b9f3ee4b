"""The stage of each issue, in SQL."""

from __future__ import annotations

from collections.abc import Iterable

from gitbeads.index.database import EACH, Database, among
from gitbeads.index.queries import Selection
from gitbeads.index.requests import IN_REVIEW, MERGING
from gitbeads.model.schema import STATUSES

#: The stage of a row of `issues`. Its parameters are `_values`.
_STAGE = f"""CASE
    WHEN status IN ('closed', 'tombstone') THEN status
    WHEN workable AND NOT blocked AND max(held, leased) <= ? AND n NOT IN {EACH} THEN 'ready'
    WHEN status = 'in_progress' AND {IN_REVIEW} THEN 'review'
    WHEN status = 'in_progress' AND {MERGING} THEN 'merging'
    WHEN status IN ('in_progress', 'hooked') THEN 'in_progress'
    WHEN status NOT IN {STATUSES} THEN status
    WHEN (blocked OR n IN {EACH}) AND status != 'deferred' THEN 'blocked'
    ELSE 'on_hold'
END"""


def _values(db: Database) -> tuple[int, str, str]:
    return db.now(), among(db.outside), among(db.outside)


def in_stage(found: Selection, stage: str) -> Selection:
    """Those in a stage, or for `unfinished` in any but the last."""
    if stage == "closed":
        return found.closed()
    if stage == "unfinished":
        return found.unfinished()
    return found.unfinished().where(f"{_STAGE} = ?", *_values(found.db), stage)


def stages_of_done_work(db: Database) -> list[str]:
    """Those of `review` and `merging` that any issue is in."""
    found = (("review", IN_REVIEW), ("merging", MERGING))
    return [stage for stage, has in found if in_stage(Selection(db), stage).where(has).count()]


def stages_of(db: Database, rows: Iterable[int]) -> dict[int, str]:
    query = f"SELECT n, {_STAGE} FROM issues WHERE n IN {EACH}"
    return dict(db.execute(query, (*_values(db), among(rows))))


def outlines(
    db: Database, rows: Iterable[int]
) -> list[tuple[int, str, str, str, str, str, int, str]]:
    """(row, id, uid, title, status, stage, priority, type) of each."""
    return db.execute(
        f"SELECT n, id, uid, json_extract(doc, '$.title'), status, {_STAGE}, priority, type "
        f"FROM issues CROSS JOIN docs USING (n) WHERE n IN {EACH}",
        (*_values(db), among(rows)),
    ).fetchall()
