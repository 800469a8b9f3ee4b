"""The words that somebody may be in the middle of typing."""

from __future__ import annotations

from gitbeads.index.database import EACH, Database, among
from gitbeads.index.queries import LIVE, UNFINISHED

_MOST = 200


def ids(db: Database, start: str, status: str | None) -> dict[str, str]:
    """Ids with their titles: the likely ones, else any, else those without their prefix."""
    likely = "status = :status" if status else UNFINISHED
    for column, condition in (("id", likely), ("id", LIVE), ("short", likely), ("short", LIVE)):
        found = db.execute(
            f"SELECT n FROM issues WHERE {column} BETWEEN :start AND :start || char(1114111) "
            f"AND {condition} ORDER BY {column}",
            {"start": start, "status": status},
        ).fetchall()
        if found:
            # The last is kept, or a shell would fill in what only the first few have in common.
            rows = among(n for (n,) in found[:_MOST] + found[-1:])
            return dict(
                db.execute(
                    f"SELECT {column}, json_extract(doc, '$.title') FROM issues "
                    f"JOIN docs USING (n) WHERE n IN {EACH} ORDER BY 1",
                    (rows,),
                )
            )
    return {}
