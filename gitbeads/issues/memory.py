"""Facts that last, and daily notes."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime, timedelta

from gitbeads.engine.workspace import Workspace
from gitbeads.errors import InvalidInput, NotFound
from gitbeads.index import documents
from gitbeads.index import memories as stored
from gitbeads.index.database import Database
from gitbeads.model import limits, times
from gitbeads.model.text import one_line
from gitbeads.store.layout import JOURNAL, MEMORIES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.engine.transaction import Transaction
    from gitbeads.model.records import Draft
    from gitbeads.model.shapes import Memory, Note


#: The share of two memories' words that must be in both.
_ALIKE = 0.5


def memories(
    space: Workspace, search: str | None, exact: bool, path: str | None = None
) -> list[Memory]:
    """Newest first. With `search`, those that hold its words, and then those that nearly do."""
    found = space.read(lambda db: [*stored.load(db, stored.newest(db)).values()])
    if path is not None:
        from gitbeads.issues.recall import bears_on

        found = [one for one in found if any(bears_on(pattern, path) for pattern in one["paths"])]
    if not (search and found):
        return found
    from gitbeads.index import forgiving

    texts = [f"{memory['key']} {memory['value']}" for memory in found]
    places = forgiving.holding(texts, search)
    near = forgiving.Near() if exact else forgiving.among(texts, search, places)
    for place in near.rows:
        found[place]["near_match"] = True
    if near.told:
        space.notify(near.told)
    return [found[place] for place in (*places, *near.rows)]


def notes(db: Database, search: str | None = None, since: int = 0) -> list[Note]:
    """The journal, oldest first. With `search`, the notes that hold all its words."""
    words = (search or "").casefold().split()
    return [
        {"text": text, "author": str(doc.get("author", "")), "created_at": times.format_utc(time)}
        for time, doc in reversed([*documents.records_since(db, JOURNAL, since)])
        if isinstance(text := doc.get("text"), str) and all(w in text.casefold() for w in words)
    ]


def start_of_day(days_ago: int) -> int:
    day = datetime.fromtimestamp(times.now() // times.SECOND).date() - timedelta(days=days_ago)
    return times.midnight(day)


def remember(
    space: Workspace,
    text: str | None,
    key: str | None,
    *,
    pinned: bool | None = None,
    paths: Sequence[str] | None = None,
    labels: Sequence[str] | None = None,
) -> Memory:
    """An argument that is None stays as it was."""
    import re
    import shlex

    from gitbeads.model import ids

    if text is not None:
        limits.check_text("the memory", text)
    elif key is None or (pinned, paths, labels) == (None, None, None):
        raise InvalidInput(
            "there is nothing to remember",
            "Give a text; or the key of a memory, with a new pin, paths or labels for it.",
        )
    if key is None:
        assert text is not None
        _refuse_a_key_as_text(space, text)
        # The hash keeps two facts that start alike from replacing each other.
        slug = "-".join(re.findall(r"\w+", text.lower())[:5])[:40]
        key = f"{slug}-{ids.derive_uid('memory text', text)[:4]}".strip("-")
    limits.check_text("the key", limits.check_length("the key", key, limits.NAME_CHARS))
    uid = ids.uid_for_memory(key)
    given = {"pinned": pinned, "paths": paths and list(paths), "labels": labels and list(labels)}
    scope = {name: value for name, value in given.items() if value is not None}
    for word in (*(paths or ()), *(labels or ())):
        limits.check_text("a path or label", limits.check_length("it", word, limits.NAME_CHARS))

    def work(transaction: Transaction) -> Memory:
        draft = transaction.draft(MEMORIES, uid)
        is_new = draft.get("value") is None and not transaction.steps
        if text is None:
            _require(draft, key)
        elif draft.get("value") not in (None, text):
            transaction.notices.append(
                f"replaced the memory {key}; `git beads undo` brings the old one back. It said: "
                + one_line(str(draft.get("value")), 120)
            )
        draft.set("key", key)
        draft.set("value", text or draft.get("value"))
        for name, value in scope.items():
            if value == [] and (held := draft.get(name)):
                transaction.notices.append(f"{key} no longer has the {name} {held!r:.200}")
            draft.set(name, value or None)
        if text and is_new and (like := _resembling(transaction.db, text)):
            transaction.notices.append(
                f"that resembles the memory {like['key']}: {one_line(like['value'], 120)!r}. "
                f"If the new one replaces it, run `git beads forget {shlex.quote(like['key'])}`"
            )
        transaction.save(MEMORIES, uid, draft, f"Remember {key}")
        return _loaded(transaction.db, uid)

    return space.write(work)


def _refuse_a_key_as_text(space: Workspace, text: str) -> None:
    from gitbeads.model import ids

    if space.read(lambda db: stored.exists(db, ids.uid_for_memory(text))):
        raise InvalidInput(
            f"{text!r} is the key of a memory, and no new fact",
            "To pin it, or to change its paths or labels, give it as the key and give no text.",
        )


def _require(draft: Draft, key: str) -> None:
    if not isinstance(draft.get("value"), str):
        raise NotFound(f"there is no memory called {key!r}", "See `git beads memories`.")


def _loaded(db: Database, uid: str) -> Memory:
    return stored.load(db, [n := stored.row_of(db, uid)])[n]


def _resembling(db: Database, text: str) -> Memory | None:
    """A memory that has most of the same words."""
    from gitbeads.index import likeness

    mine = likeness.terms("", text)
    for other in stored.load(db, likeness.memories(db, mine)[:5]).values():
        one, two = (
            {word[:5] for word in words} for words in (mine, likeness.terms("", other["value"]))
        )
        if len(one & two) >= _ALIKE * len(one | two):
            return other
    return None


def forget(space: Workspace, key: str) -> Memory:
    from gitbeads.model import ids

    uid = ids.uid_for_memory(key)

    def work(transaction: Transaction) -> Memory:
        draft = transaction.draft(MEMORIES, uid)
        _require(draft, key)
        memory = _loaded(transaction.db, uid)
        for name in ("value", "pinned", "paths", "labels"):
            draft.set(name, None)
        transaction.save(MEMORIES, uid, draft, f"Forget {key}")
        return memory | {"updated_at": times.format_utc(draft.time)}

    return space.write(work)


def journal(space: Workspace, text: str) -> Note:
    from gitbeads.model import ids

    limits.check_text("the note", text)

    def work(transaction: Transaction) -> Note:
        draft = transaction.draft(JOURNAL, uid := ids.random_uid())
        draft.set("text", text)
        draft.set("author", draft.actor)
        transaction.save(JOURNAL, uid, draft, f"Note: {text}")
        return {"text": text, "author": draft.actor, "created_at": times.format_utc(draft.time)}

    return space.write(work)
