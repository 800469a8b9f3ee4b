"""A `--where` query as a condition on the `issues` table. Its values are always parameters."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from difflib import get_close_matches

from gitbeads.errors import BeadsError, InvalidInput
from gitbeads.index import names, packing
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.model import bd_dates, query, schema, times
from gitbeads.model.query import Comparison, Group
from gitbeads.model.schema import FIELDS, PARENT

#: SQL, and the values of its parameters.
Condition = tuple[str, list[object]]


def _stored(field: str) -> str:
    doc = "doc" if field in packing.FACTS else "unpacked(packed)"
    return f"(SELECT json_extract({doc}, '$.{field}') FROM docs WHERE docs.n = issues.n)"


_LABELLED = "n IN (SELECT n FROM labels WHERE {})"
_CHILD = f"n IN (SELECT src FROM edges WHERE edges.type = '{PARENT}' AND {{}})"
_METADATA = f"EXISTS (SELECT 1 FROM json_each({_stored('metadata')}) m WHERE m.key = ?{{}})"
_SPELLED = "CASE WHEN m.type IN ('true', 'false') THEN m.type ELSE CAST(m.value AS TEXT) END"

_ALIASES = {
    "labels": "label", "desc": "description", "acceptance": "acceptance_criteria",
    "spec": "spec_id", "template": "is_template", "issue_type": "type", "defer_until": "defer",
} | {f"{name}_at": name for name in ("created", "updated", "started", "closed", "due")}  # fmt: skip
_TIMES = {name: name for name in ("created", "updated", "started", "closed")} | {
    "due": f"iif(due IS NULL, NULL, due_here({_stored('due_at')}))",
    "defer": f"iif(deferred = {times.NEVER}, instant({_stored('defer_until')}), "
    "nullif(deferred, 0))",
}
_SEARCHED = ("title", *schema.LONG_TEXTS, "external_ref", "close_reason")
_NAMES = {"assignee": "assignee"} | {
    name: _stored(name) for name in ("owner", "created_by", "mol_type")
}
_PATTERNS = {"id": "id", "spec_id": _stored("spec_id")}
_FLAGS = ("pinned", "ephemeral", "is_template")
_NAMING = ("id", "label", "parent", "assignee", "created_by", "external_ref", "spec_id")
_KNOWN = (
    *("status", "priority", "type", "label", "parent", "has_metadata_key"),
    *(*_NAMES, *_SEARCHED, *_TIMES, *_PATTERNS, *_FLAGS),
)


def narrowed(
    found: Selection, text: str, known_status: Callable[[str], str], *, to_named: bool = False
) -> Selection:
    """`known_status` refuses a slip of the finger, which would otherwise match nothing.

    With `to_named`, it is to what any part of the query names, as against describes.
    """
    db = found.db
    if not db.has_functions:  # SQLite refuses to replace one while any statement is under way
        db.create_function("fold", 1, lambda value: str(value or "").casefold(), deterministic=True)
        db.create_function("instant", 1, times.instant, deterministic=True)
        db.create_function("due_here", 1, _due_here)
        db.has_functions = True

    def condition(node: Comparison | Group) -> Condition:
        if to_named and not _may_name(text, node):
            return "0", []
        if isinstance(node, Group):
            parts = [condition(part) for part in node.parts]
            joined = f" {'OR' if to_named else node.word} ".join(sql for sql, _ in parts)
            sql = f"NOT {joined}" if node.word == "NOT" else f"({joined})"
            return sql, [value for _, values in parts for value in values]
        field = _field(text, node)
        if node.operator.text not in ("=", "!=") and field != "priority" and field not in _TIMES:
            cause = f"{node.field.text} can only be compared with = or !="
            raise query.mistake(text, node.operator, cause)
        if not node.value.text.strip() and field != "metadata":
            cause, hint = "the value is empty", "If no value is what you mean, write none."
            raise query.mistake(text, node.value, cause, hint)
        try:
            sql, values = _compared(db, field, node, known_status)
        except BeadsError as error:
            raise query.mistake(text, node.value, error.message, error.hint) from None
        return f"{'NOT ' * (node.operator.text == '!=')}({sql})", values

    sql, values = condition(query.parse(text))
    return found.where(sql, *values)


def _may_name(text: str, node: Comparison | Group) -> bool:
    if isinstance(node, Group):
        return node.word != "NOT"
    return node.operator.text == "=" and not node.is_none and _field(text, node) in _NAMING


def is_query(text: str) -> bool:
    """Whether it starts by comparing one of our fields, as against words such as `DEBUG=1`."""
    start = re.match(r"(?i)[\s(]*(?:not[\s(]+)*([a-z_][\w.]*)\s*(?:!=|[<>=])", text)
    return bool(start and _field_called(start[1]))


def statuses_named(text: str) -> list[str]:
    """The statuses that a query names. Asking about the time of closing names `closed`."""
    return [
        "closed" if field == "closed" else schema.status_name(node.value.text)
        for node in query.comparisons(query.parse(text))
        if (field := _field(text, node)) in ("status", "closed")
    ]


def values_named(text: str, field: str) -> list[str]:
    """What a query says that a field equals."""
    found = (node for node in query.comparisons(query.parse(text)) if node.operator.text == "=")
    return [node.value.text for node in found if _field(text, node) == field]


def labels_wanted(text: str) -> list[str]:
    """The labels, or patterns of them, that a query asks for. One that it rules out is not."""

    def wanted(node: Comparison | Group, is_negated: bool) -> list[str]:
        if isinstance(node, Group):
            is_negated ^= node.word == "NOT"
            return [label for part in node.parts for label in wanted(part, is_negated)]
        is_ruled_out = is_negated != (node.operator.text == "!=")
        is_label = _field(text, node) == "label" and not node.is_none
        return [node.value.text] if is_label and not is_ruled_out else []

    return wanted(query.parse(text), False)


def _field_called(word: str) -> str | None:
    if (word := word.lower()).startswith("metadata."):
        return "metadata"
    field = _ALIASES.get(word, word)
    return field if field in _KNOWN else None


def _field(text: str, node: Comparison) -> str:
    if not (field := _field_called(word := node.field.text.lower())):
        guess = "".join(f"Did you mean {like}? " for like in get_close_matches(word, _KNOWN, 1))
        hint = f"{guess}The fields are: {', '.join(_KNOWN)} and metadata.KEY."
        raise query.mistake(text, node.field, f"there is no field called {word!r:.60}", hint)
    return field


def _compared(
    db: Database, field: str, node: Comparison, known_status: Callable[[str], str]
) -> Condition:
    """For `!=`, the condition of `=`. It is never NULL, so that NOT means what it says."""
    value = db.actor() if field in _NAMES and node.value.text == schema.ME else node.value.text
    operator = "=" if node.operator.text == "!=" else node.operator.text
    if field == "status":
        return "status = ?", [known_status(value)]
    if field == "priority":
        return f"priority {operator} ?", [FIELDS["priority"].convert(value)]
    if field == "type":
        return "type = ?", [schema.type_name(value)]
    if field in _TIMES:
        return _dated(_TIMES[field], operator, node, db.now())
    if field in _FLAGS:
        return f"{_stored(field)} IS {'NOT ' * bool(FIELDS[field].convert(value))}NULL", []
    if field == "has_metadata_key":
        return _METADATA.format(""), [value]
    if field == "metadata":
        key = node.field.text.partition(".")[2]
        if node.is_none:
            return f"NOT {_METADATA.format('')}", [key]
        return _METADATA.format(f" AND {_SPELLED} = ?"), [key, value]
    if field in ("label", "parent") and node.is_none:
        return "NOT " + (_LABELLED if field == "label" else _CHILD).format("1"), []
    if field == "label":
        return _LABELLED.format("label = ? OR label GLOB ?"), [value, value]
    if field == "parent":
        return _CHILD.format("dst = ?"), [names.resolve(db, value)]
    column = _PATTERNS.get(field) or _NAMES.get(field) or _stored(field)
    if node.is_none:
        return f"coalesce({column}, '') = ''", []
    if field in _PATTERNS:
        return f"coalesce({column}, '') GLOB ?", [re.sub(r"[?\[]", r"[\g<0>]", value)]
    test = "fold({}) = ?" if field in _NAMES else "instr(fold({}), ?) > 0"
    return test.format(column), [value.casefold()]


def _dated(column: str, operator: str, node: Comparison, now: int) -> Condition:
    """`7d` is seven days ago. A day is the whole local day, and `=` means on that day."""
    if node.is_none:
        if operator != "=":
            raise InvalidInput("nothing is before or after none", "Use = or != with it.")
        return f"{column} IS NULL", []
    value = node.value.text
    ago = "-" if re.fullmatch(r"(?i)(\d+[hdwmy])+", value) else ""
    word = bd_dates.in_our_words(ago + value, times.day_of(now))
    instant = times.instant(times.parse(word, now)) or 0
    if operator == "=":
        return f"coalesce({column} BETWEEN ? AND ?, 0)", [*_whole_day(instant)]
    if operator in ("<=", ">") and times.is_day(word):
        instant = _whole_day(instant)[1]
    return f"coalesce({column} {operator} ?, 0)", [instant]


def _whole_day(instant: int) -> tuple[int, int]:
    """The first and the last instant of its local day."""
    try:
        day = times.day_of(instant)
        return times.midnight(day), times.midnight(day + timedelta(1)) - 1
    except (ValueError, OverflowError, OSError):  # at an end of the calendar
        return instant, instant + times.DAY - 1


def _due_here(text: object) -> int | None:
    """A due day is that day in every zone."""
    if day := times.whole_day(text):
        with suppress(InvalidInput):  # at the very end of the calendar
            return times.instant(times.parse_deadline(day))
    return times.instant(text)
