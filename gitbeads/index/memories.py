"""Rows of the index as memories."""

from __future__ import annotations

from gitbeads.index.database import EACH, Database, among
from gitbeads.model import quickjson, times

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from gitbeads.model.shapes import Memory


def count(db: Database) -> int:
    return int(db.execute("SELECT count(*) FROM memories").fetchone()[0])


def newest(db: Database, limit: int = -1) -> list[int]:
    query = "SELECT n FROM memories JOIN records USING (n) ORDER BY memories.time DESC, uid LIMIT ?"
    return [n for (n,) in db.execute(query, (limit,))]


def placed(db: Database) -> list[int]:
    """Those that are pinned, or have paths or labels."""
    return [n for (n,) in db.execute("SELECT n FROM memories WHERE placed")]


def row_of(db: Database, uid: str) -> int:
    query = "SELECT n FROM records WHERE kind = 'memories' AND uid = ?"
    return int(db.execute(query, (uid,)).fetchone()[0])


def load(db: Database, rows: Sequence[int]) -> dict[int, Memory]:
    """In the order given."""
    query = (
        f"SELECT n, m.time, author, doc FROM memories m JOIN records USING (n) WHERE n IN {EACH}"
    )
    found: dict[int, Memory] = {}
    for n, time, author, text in db.execute(query, (among(rows),)):
        doc = quickjson.loads(text)
        found[n] = {
            "key": str(doc.get("key", "")),
            "value": doc["value"],
            "updated_at": times.format_utc(time),
            "author": author,
            "pinned": doc.get("pinned") is True,
            "paths": _texts(doc.get("paths")),
            "labels": _texts(doc.get("labels")),
        }
    return {n: found[n] for n in rows}


def _texts(value: object) -> list[str]:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []
