"""Text that came in from outside: anybody may have written it, and nobody here may have read it."""

from __future__ import annotations

from gitbeads.model.schema import LONG_TEXTS
from gitbeads.model.types import Record

#: The actors that an import and a forge write under. They are the same in every clone, so that two
#: imports of one file give the same bytes.
IMPORT, FORGE = "import", "github"
_OUTSIDE = (IMPORT, FORGE)
_WORDS = ("id", "title", "comment/", "note/", "attempt/", *LONG_TEXTS)


def is_unvetted(record: Record) -> bool:
    """Whether it has such text, and nobody here has assigned it."""
    _, chooser, assignee = record.get("assignee", (0, "", None))
    if assignee and chooser not in _OUTSIDE:
        return False
    return any(
        actor in _OUTSIDE and value and key.startswith(_WORDS)
        for key, (_, actor, value) in record.items()
    )
