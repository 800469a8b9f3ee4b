"""Telling what somebody changed in bd from what bd merely did to a record of ours.

A record that went through bd comes back with its times rounded, its long text cut, and without
whatever bd has no place for. None of that is an edit.
"""

from __future__ import annotations

from collections.abc import Iterable

from gitbeads.formats import exporting
from gitbeads.index.database import Database
from gitbeads.migration.shape import OVERFLOW, TIMES, Shaper, short_name
from gitbeads.model import ids, schema, times
from gitbeads.model.types import Document, Value

#: bd drops `_uid`, but keeps metadata. So a clone that gets the file first makes no twin.
_UID = "gitbeads_uid"
#: The fields that every release of bd exports, so that their absence means they were cleared.
_CLEARABLE = (
    *("description", "design", "acceptance_criteria", "notes", "assignee", "external_ref"),
    *("estimated_minutes", "due_at", "defer_until", "pinned", "ephemeral", "is_template"),
    *("closed_at", "close_reason", "closed_by_session", *schema.COMPOUNDS["deleted"].values()),
)
_COMPARED = (*_CLEARABLE, "title", "status", "priority", "issue_type", "updated_at")


def name_of(raw: Document) -> tuple[str, str]:
    kind = "memory" if raw.get("_type") == "memory" else "issue"
    return kind, str(raw.get("key" if kind == "memory" else "id"))


class Comparison:
    """The store, beside some records from bd."""

    def __init__(self, db: Database, seen: Iterable[Document]) -> None:
        self._shaper = Shaper(db, seen)
        self.ours: dict[tuple[str, str], Document] = {}
        for record in exporting.records(db, notes=False):
            if name_of(record) not in self.ours or record["status"] != "tombstone":
                self.ours[name_of(record)] = record

    def outgoing(self, record: Document) -> Document:
        """One of ours for a file that bd will write again."""
        shaped = self._shaper.shape(record)
        if "_uid" in shaped and isinstance(metadata := shaped.get("metadata", {}), dict):
            shaped["metadata"] = metadata | {_UID: shaped["_uid"]}
        return shaped

    def incoming(self, raw: Document) -> Document:
        """One of bd's, with all that is only an echo put back as we have it."""
        raw = _with_uid(raw)
        ours = self.ours.get(name_of(raw))
        if ours is None or name_of(raw)[0] == "memory" or _is_another(raw, ours):
            return raw
        if times.instant(raw.get("updated_at")) is None:
            return raw  # a record without a time of its own must not borrow ours
        shaped = self._shaper.shape(ours)
        unstated = {k: v for k, v in ours.items() if k not in _CLEARABLE or k not in shaped}
        merged = {"priority": 0} | raw
        for name in shaped.keys() & merged.keys() & ours.keys():
            if _alike(name, merged[name], shaped[name]):
                merged[name] = ours[name]
        for name in ("status", "issue_type"):
            merged.setdefault(name, schema.FIELDS[name].default)
        labels, edges = set(_labels(raw)), _edges(raw)
        if isinstance(raw.get("labels", []), list):
            gone = set(_labels(shaped)) - labels
            still = {label for label in _labels(ours) if short_name(label) not in gone}
            merged["labels"] = sorted(labels - set(_labels(shaped)) | still)
        if len(edges) == len(_list(raw, "dependencies")):
            removed = _edges(shaped).keys() - edges.keys()
            kept = {key: edge for key, edge in _edges(ours).items() if key not in removed}
            merged["dependencies"] = list((edges | kept).values())
        if isinstance(raw.get("comments"), list):
            merged["comments"] = [*ours.get("comments", ()), *_new_comments(raw, shaped)]
        return unstated | merged

    def agrees(self, raw: Document) -> bool:
        """Whether one of bd's already says all that we would tell it."""
        raw = _with_uid(raw)
        shaped = self._shaper.shape(self.ours[name_of(raw)])
        if name_of(raw)[0] == "memory":
            return bool(raw.get("value") == shaped["value"])
        raw = {"status": "open", "priority": 0, "issue_type": "task"} | raw
        return (
            all(_alike(name, raw.get(name), shaped.get(name)) for name in _COMPARED)
            and set(_labels(raw)) == set(_labels(shaped))
            and _edges(shaped).keys()
            <= _edges(raw).keys()
            <= _edges(self.ours[name_of(raw)]).keys()
            and not _new_comments(shaped, raw)
        )


def _with_uid(raw: Document) -> Document:
    metadata = raw.get("metadata")
    if not isinstance(metadata, dict) or not ids.is_uid(metadata.get(_UID)):
        return raw
    rest = {key: value for key, value in metadata.items() if key != _UID}
    bare = {key: value for key, value in raw.items() if key != "metadata"}
    return bare | {"_uid": metadata[_UID]} | ({"metadata": rest} if rest else {})


def _is_another(raw: Document, ours: Document) -> bool:
    """Whether this may be a different issue under the same id, which is for the import to say."""
    if "_uid" in raw:
        return bool(raw["_uid"] != ours.get("_uid"))
    return raw.get("title") != ours["title"] and not _alike(
        "created_at", raw.get("created_at"), ours["created_at"]
    )


def _alike(name: str, one: Value, other: Value) -> bool:
    if one == other or not (one or other):
        return True
    first, second = (times.instant(side) if name in TIMES else None for side in (one, other))
    return first is not None and second is not None and abs(first - second) < times.SECOND


def _list(raw: Document, name: str) -> list[Value]:
    members = raw.get(name) or []
    return members if isinstance(members, list) else [members]


def _labels(raw: Document) -> list[str]:
    return [label for label in _list(raw, "labels") if isinstance(label, str)]


def _edges(raw: Document) -> dict[tuple[str, str], Document]:
    return {
        (str(edge["depends_on_id"]), str(edge.get("type"))): edge
        for edge in _list(raw, "dependencies")
        if isinstance(edge, dict) and "depends_on_id" in edge
    }


def _new_comments(raw: Document, other: Document) -> list[Value]:
    """The comments of `raw` that `other` lacks."""
    moments: dict[tuple[str, str], list[Value]] = {}
    for comment in _list(other, "comments"):
        if isinstance(comment, dict):
            moments.setdefault(_said(comment), []).append(comment.get("created_at"))

    def is_known(comment: Document) -> bool:
        held, moment = moments.get(_said(comment), ()), comment.get("created_at")
        return comment.get("author") == OVERFLOW or any(
            moment is None or _alike("created_at", moment, time) for time in held
        )

    return [c for c in _list(raw, "comments") if not (isinstance(c, dict) and is_known(c))]


def _said(comment: Document) -> tuple[str, str]:
    return str(comment.get("author", "")), str(comment.get("text"))
