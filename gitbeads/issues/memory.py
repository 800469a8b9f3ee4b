"""Facts that last, and daily notes."""

from __future__ import annotations

from datetime import datetime, timedelta

from gitbeads.engine.workspace import Workspace
from gitbeads.errors import NotFound
from gitbeads.index.database import Database
from gitbeads.model import limits, quickjson, times
from gitbeads.model.types import Document
from gitbeads.store.layout import JOURNAL, MEMORIES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.engine.transaction import Transaction
    from gitbeads.model.shapes import Memory, Note


def _records(
    db: Database, kind: str, search: str | None, since: int = 0
) -> list[tuple[int, Document]]:
    """Newest first, with their times. With `search`, those whose values hold all its words."""
    words = (search or "").casefold().split()
    found = db.execute(
        "SELECT time, doc FROM records WHERE kind = ? AND time >= ? ORDER BY time DESC, uid",
        (kind, since),
    )
    records = ((time, quickjson.loads(doc)) for time, doc in found)
    return [
        (time, doc)
        for time, doc in records
        if all(
            word in " ".join(str(doc.get(k, "")) for k in ("key", "value", "text")).casefold()
            for word in words
        )
    ]


def memories(db: Database, search: str | None = None) -> list[Memory]:
    return [
        {
            "key": str(doc.get("key", "")),
            "value": doc["value"],
            "updated_at": times.format_utc(time),
        }
        for time, doc in _records(db, MEMORIES, search)
        if isinstance(doc.get("value"), str)
    ]


def notes(db: Database, search: str | None = None, since: int = 0) -> list[Note]:
    """The journal, oldest first."""
    return [
        {
            "text": doc["text"],
            "author": str(doc.get("author", "")),
            "created_at": times.format_utc(time),
        }
        for time, doc in reversed(_records(db, JOURNAL, search, since))
        if isinstance(doc.get("text"), str)
    ]


def start_of_day(days_ago: int) -> int:
    day = datetime.fromtimestamp(times.now() // times.SECOND).date() - timedelta(days=days_ago)
    return times.instant(times.parse(day.isoformat())) or 0


def remember(space: Workspace, text: str, key: str | None) -> Memory:
    import re

    from gitbeads.model import ids

    limits.check_text("the memory", text)
    if key is None:
        # The hash keeps two facts that start alike from replacing each other.
        slug = "-".join(re.findall(r"\w+", text.lower())[:5])[:40]
        key = f"{slug}-{ids.derive_uid('memory text', text)[:4]}".strip("-")
    limits.check_text("the key", limits.check_length("the key", key, limits.NAME_CHARS))
    uid = ids.uid_for_memory(key)

    def work(transaction: Transaction) -> Memory:
        draft = transaction.draft(MEMORIES, uid)
        if draft.get("value") not in (None, text):
            transaction.notices.append(
                f"replaced the memory {key}; `git beads undo` brings the old one back"
            )
        draft.set("key", key)
        draft.set("value", text)
        transaction.save(MEMORIES, uid, draft, f"Remember {key}")
        return {"key": key, "value": text, "updated_at": times.format_utc(draft.record["value"][0])}

    return space.write(work)


def forget(space: Workspace, key: str) -> Memory:
    from gitbeads.model import ids

    uid = ids.uid_for_memory(key)

    def work(transaction: Transaction) -> Memory:
        draft = transaction.draft(MEMORIES, uid)
        if (value := draft.get("value")) is None:
            raise NotFound(f"there is no memory called {key!r}", "See `git beads memories`.")
        draft.set("value", None)
        transaction.save(MEMORIES, uid, draft, f"Forget {key}")
        return {"key": key, "value": value, "updated_at": times.format_utc(draft.time)}

    return space.write(work)


def journal(space: Workspace, text: str) -> Note:
    from gitbeads.model import ids

    limits.check_text("the note", text)

    def work(transaction: Transaction) -> Note:
        draft = transaction.draft(JOURNAL, uid := ids.random_uid())
        draft.set("text", text)
        draft.set("author", draft.actor)
        transaction.save(JOURNAL, uid, draft, f"Note: {text[:120]}")
        return {"text": text, "author": draft.actor, "created_at": times.format_utc(draft.time)}

    return space.write(work)
