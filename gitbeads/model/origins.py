"""Text that came in from outside: anybody may have written it, and nobody here may have read it."""

from __future__ import annotations

from gitbeads.model.records import Draft
from gitbeads.model.schema import LONG_TEXTS
from gitbeads.model.types import Record, Value

#: The actors that an import and a forge write under. They are the same in every clone, so that two
#: imports of one file give the same bytes.
IMPORT, FORGE = "import", "github"
#: For what an import of a plan changes later, so that the next one can tell that from other edits.
PLAN = "plan import"
OUTSIDE = (IMPORT, FORGE, PLAN)
#: The starts of the keys that say what an issue is, and of all that hold text.
OWN_WORDS = ("id", "title", "note/", "closed", *LONG_TEXTS)
WORDS = ("comment/", "attempt/", *OWN_WORDS)


def has_outside_text(record: Record, words: tuple[str, ...] = WORDS) -> bool:
    return any(
        actor in OUTSIDE and value and key.startswith(words)
        for key, (_, actor, value) in record.items()
    )


def is_plans_edge(edge: Value) -> bool:
    return isinstance(edge, dict) and edge.get("created_by") == PLAN


def is_planned(record: Record, key: str) -> bool:
    """Whether a register is as a plan had it. An edge says so itself, even after an export."""
    time, actor, value = record.get(key, (0, "", None))
    return is_plans_edge(value) or actor == PLAN or (time, actor) == (0, IMPORT)


def is_unvetted(record: Record, words: tuple[str, ...] = WORDS) -> bool:
    """Whether it has such text, and nobody here has assigned it."""
    _, chooser, assignee = record.get("assignee", (0, "", None))
    is_assigned = assignee and chooser not in OUTSIDE
    return not is_assigned and has_outside_text(record, words)


def set_again(draft: Draft, key: str, earlier: Record) -> None:
    """Give a key its earlier value. Text from outside stays so, whoever brings it back."""
    _, author, value = earlier.get(key, (0, "", None))
    editor = draft.actor
    if draft.record.get(key, (0, ""))[1] == PLAN and (not author or is_planned(earlier, key)):
        draft.actor = PLAN  # so that it goes on following the file
    elif author in OUTSIDE and key.startswith(WORDS):
        draft.actor = author
    draft.set(key, value)
    draft.actor = editor
