"""An issue's record as JSON.

The view is total: a register of the wrong shape, which a remote may send, reads as absent.
"""

from collections import defaultdict
from typing import NamedTuple

from gitbeads.errors import BeadsError
from gitbeads.model import limits, times
from gitbeads.model.claims import holder, is_held
from gitbeads.model.ids import derive_uid
from gitbeads.model.records import latest, values
from gitbeads.model.schema import COMPOUNDS, DERIVED, FIELDS
from gitbeads.model.types import Document, Record, Uid, Value

#: JSON keys with a meaning of their own, which a carried-along field may not take.
_RESERVED = frozenset(
    (
        *FIELDS,
        *DERIVED,
        "labels",
        "dependencies",
        "comments",
        "attempts",
        "metadata",
        "_uid",
        "_type",
    )
)


class Edge(NamedTuple):
    kind: str
    uid: Uid
    #: The target's id when the edge was made. It finds a target that had no record then.
    name: str
    detail: Document


def issue_view(uid: Uid, record: Record) -> tuple[Document, list[Edge]]:
    """The issue's JSON, and apart from it the edges, whose targets the index resolves."""
    live = values(record)
    sets: defaultdict[str, Document] = defaultdict(dict)
    for key in sorted([key for key in live if "/" in key]):
        group, _, member = key.partition("/")
        sets[group][member] = live[key]
    live["notes"] = joined_notes(record) if "note" in sets else live.get("notes")
    if "tick" in sets:
        live["acceptance_criteria"] = text_of(record, "acceptance_criteria")
    doc: Document = {"id": uid, "title": ""}
    for name, field in FIELDS.items():
        if name in live and (value := live[name]) not in (None, "") and field.holds(value):
            doc[name] = value
        elif field.default is not None:
            doc[name] = field.default
    if "updated_at" not in doc:
        doc["updated_at"] = times.format_utc(max(latest(record), 0))
    doc.setdefault("created_at", doc["updated_at"])

    for register, status in (("closed", "closed"), ("deleted", "tombstone")):
        if isinstance(state := live.get(register), dict):
            doc["status"] = status
            for member, name in COMPOUNDS[register].items():
                if isinstance(state.get(member), str):
                    doc[name] = state[member]

    has_ended = doc["status"] in ("closed", "tombstone")
    if "claim" in sets and not has_ended and is_held(record) and (claim := holder(record)):
        doc |= {"status": "in_progress", "assignee": claim.actor, "claim": claim.view()}
    if (metadata := _metadata(live.get("metadata"), sets["metadata"])) is not None:
        doc["metadata"] = metadata
    if "label" in sets:
        doc["labels"] = list(sets["label"])
    if "comment" in sets and (comments := _entries(sets["comment"])):
        doc["comments"] = [{"id": entry["id"], "issue_id": doc["id"]} | entry for entry in comments]
    if "attempt" in sets and (attempts := _entries(sets["attempt"])):
        doc["attempts"] = [entry | {"failed": bool(entry.get("failed"))} for entry in attempts]
    for name, value in sets["extra"].items():
        if name not in _RESERVED:
            doc.setdefault(name, _as_stored(value))
    return doc, _edges(sets["dep"])


def joined_notes(record: Record) -> str:
    """The notes, then what was appended to them, less what a later text already includes."""
    written, _, notes = record.get("notes", (0, "", None))
    parts = [notes if isinstance(notes, str) else ""]
    for key in sorted(key for key in record if key.startswith("note/")):
        time, _, text = record[key]
        if isinstance(text, str) and not (time <= written and text in parts[0]):
            parts.append(text)
    return "\n".join(filter(None, parts))


def text_of(record: Record, name: str) -> str:
    """A long text as it reads: the notes with what was appended, the acceptance with its ticks."""
    if name == "notes":
        return joined_notes(record)
    live = values(record)
    ticks = {key.removeprefix("tick/"): live[key] for key in live if key.startswith("tick/")}
    if not isinstance(text := live.get(name), str):
        return ""
    if name == "acceptance_criteria" and ticks:
        from gitbeads.model import boxes

        return boxes.ticked(text, ticks)
    return text


def mistyped(record: Record, doc: Document | None = None) -> list[str]:
    """The fields of an issue that read as absent, because their value is of the wrong type.

    Those that its view `doc` has are known to be right.
    """
    shown = doc or {}
    return [
        name
        for name, field in FIELDS.items()
        if name in record and (value := record[name][2]) is not shown.get(name)
        if value not in (None, "") and not field.holds(value)
    ]


def entry_id(entry: Document, repeat: int = 0) -> str:
    """The key of a comment or an attempt. It follows from the content, since exports renumber."""
    instant = times.instant(entry.get("created_at")) or 0
    parts = (entry.get("author", ""), instant, repeat, entry["text"])
    return derive_uid("entry", *map(str, parts))[:16]


def as_comment(attempt: Document) -> str:
    """For bd, which has no attempts."""
    return f"{'Failed attempt' if attempt.get('failed') else 'Attempt'}: {attempt.get('text')}"


def _as_stored(value: Value) -> Value:
    """With keys in CBOR's order, so that a record's writer sees what those who receive it see."""
    if type(value) is dict:
        keys = sorted(value, key=lambda key: (len(key.encode()), key))
        return {key: _as_stored(value[key]) for key in keys}
    return [_as_stored(item) for item in value] if type(value) is list else value


def _entries(members: Document) -> list[Document]:
    entries = [
        {"id": key}
        | {name: _as_stored(entry[name]) for name in sorted(entry) if name != "issue_id"}
        | {name: str(_as_stored(entry.get(name, ""))) for name in ("author", "text")}
        for key, entry in members.items()
        if isinstance(entry, dict)
    ]
    return sorted(entries, key=_entry_order)


def _entry_order(entry: Document) -> tuple[int, int, str]:
    # By length first, so that comment 10 follows comment 9.
    number = str(entry["id"])
    return times.instant(entry.get("created_at")) or 0, len(number), number


def _metadata(whole: Value, members: Document) -> Value:
    whole = _as_stored(whole)
    if not members:
        return whole
    members = {name: _as_stored(value) for name, value in members.items()}
    if isinstance(whole, str):
        import json

        try:
            whole = json.loads(whole, parse_constant=str)
            # Text can spell what no record holds: 1e999, half of a UTF-16 pair, any depth.
            limits.check_value("metadata", whole)
        except (ValueError, RecursionError, BeadsError):
            whole = None
    return (whole if isinstance(whole, dict) else {}) | members


def _edges(members: Document) -> list[Edge]:
    edges = []
    for member, value in members.items():
        kind, _, uid = member.partition("/")
        given = value if isinstance(value, dict) else {}
        detail = {key: _as_stored(given[key]) for key in sorted(given)}
        name = detail.pop("id", uid)
        if kind and uid:
            edges.append(Edge(kind, Uid(uid), str(name), detail))
    return edges
