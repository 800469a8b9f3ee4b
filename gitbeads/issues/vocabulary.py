"""The statuses, types and edge types that a project may use."""

from __future__ import annotations

from gitbeads.errors import InvalidInput
from gitbeads.index import documents, queries
from gitbeads.index.database import Database
from gitbeads.model import schema


def custom(db: Database, setting: str) -> list[str]:
    """The words that the project added in `status.custom` or `types.custom`."""
    return [word for word in documents.settings(db).get(setting, "").split(",") if word]


def prefix(db: Database) -> str:
    """The start of new ids."""
    return documents.settings(db).get("prefix") or "bead"


def status(db: Database, word: str) -> str:
    return _known(db, "status", schema.status_name(word), schema.STATUSES, "status.custom")


def issue_type(db: Database, word: str) -> str:
    built_in = (*schema.WORK_TYPES, *schema.SYSTEM_TYPES)
    return _known(db, "type", schema.type_name(word), built_in, "types.custom")


def edge_type(db: Database, word: str) -> str:
    kind = schema.edge_type(word)
    if kind in schema.EDGE_TYPES or queries.has_edge_type(db, kind):
        return kind
    raise InvalidInput(
        f"{word!r} is not a type of edge", f"Use one of: {', '.join(schema.EDGE_TYPES)}."
    )


def _known(db: Database, column: str, word: str, built_in: tuple[str, ...], setting: str) -> str:
    """Refuse a slip of the finger. What an import brought in counts as known."""
    if word in built_in:
        return word
    if word in (own := custom(db, setting)) or queries.has_value(db, column, word):
        return word
    raise InvalidInput(
        f"{word!r} is not a known {column}",
        f"Use one of: {', '.join([*built_in, *own])}. "
        f"Or add it with `git beads config set {setting} NAME,NAME`.",
    )
