"""The values that were displaced, and that nobody has settled."""

from __future__ import annotations

from gitbeads.index.database import Database
from gitbeads.model import quickjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.model.shapes import Displaced


def find(db: Database, *, uid: str | None = None, actor: str | None = None) -> list[Displaced]:
    """Of one record, of one actor, or all of them."""
    rows = db.execute(
        f"""
        SELECT m.kind, m.uid, field, actor, detail, coalesce(
            (SELECT id FROM issues WHERE uid = m.uid),
            (SELECT json_extract(doc, '$.key') FROM records WHERE kind = m.kind AND uid = m.uid),
            m.kind)
        FROM marks m WHERE what = 'displaced' AND actor = coalesce(:actor, actor)
        {"" if uid is None else "AND m.uid = :uid"} ORDER BY 6, 3, 4
        """,
        {"uid": uid, "actor": actor},
    )
    found: list[Displaced] = []
    for kind, uid_here, field, by, detail, name in rows:
        lost, kept_by, kept = quickjson.loads(detail)
        found.append(
            {
                "id": str(name),
                "uid": uid_here,
                "kind": kind,
                "field": field,
                "kept": kept,
                "kept_by": kept_by,
                "displaced": lost,
                "displaced_by": by,
            }
        )
    return found
