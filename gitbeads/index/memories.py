"""Rows of the index as memories."""

from __future__ import annotations

from gitbeads.index.database import EACH, Database, among
from gitbeads.model import quickjson, times
from gitbeads.model.types import Document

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


def exists(db: Database, uid: str) -> bool:
    query = "SELECT 1 FROM records JOIN memories USING (n) WHERE kind = 'memories' AND uid = ?"
    return db.execute(query, (uid,)).fetchone() is not None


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


def lines(db: Database) -> list[Document]:
    """As an export has them, by key."""
    query = "SELECT n, records.time FROM memories JOIN records USING (n)"
    changed = dict(db.execute(query))
    found = []
    for n, memory in sorted(load(db, list(changed)).items(), key=lambda item: item[1]["key"]):
        line: Document = {"_type": "memory", "key": memory["key"], "value": memory["value"]}
        line |= {name: value for name, value in memory.items() if value or name == "author"}
        if (last := times.format_utc(changed[n])) != memory["updated_at"]:
            line["scoped_at"] = last
        if not times.instant(line["updated_at"]):  # bd dates none
            del line["updated_at"]
        found.append(line)
    return found


def note_lines(db: Database) -> list[Document]:
    """The journal, as memories with no key. bd passes those over, but fails on an unknown type."""
    query = "SELECT uid, time, doc FROM records WHERE kind = 'journal' ORDER BY time, uid"
    notes = ((uid, time, quickjson.loads(doc)) for uid, time, doc in db.execute(query))
    return [
        {"_type": "memory", "key": "", "value": note["text"], "journal": True, "_uid": uid}
        | {"updated_at": times.format_utc(time), "author": str(note.get("author", ""))}
        for uid, time, note in notes
        if isinstance(note.get("text"), str)
    ]
