"""Our records as `bd import` accepts them. It takes a whole file or none of it.

The rules are those of bd 1.0: the Go types that a line is decoded into, `ValidateWithCustom`, and
the widths of its columns.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from gitbeads.errors import LimitExceeded
from gitbeads.index import listings
from gitbeads.index.database import Database
from gitbeads.issues import vocabulary
from gitbeads.model import schema, times
from gitbeads.model.text import to_json
from gitbeads.model.types import Document, Value
from gitbeads.model.view import as_comment

#: The author of the comments that hold what a field had no room for.
OVERFLOW = "gitbeads (continued)"
_TEXT_BYTES = 65535
_NAME_BYTES = 255
_WORD_BYTES = 32
_WIDTHS = {
    **dict.fromkeys(("description", "design", "acceptance_criteria", "notes"), _TEXT_BYTES),
    **dict.fromkeys(("close_reason", "payload"), _TEXT_BYTES),
    **dict.fromkeys(("assignee", "owner", "created_by", "closed_by_session"), _NAME_BYTES),
    **dict.fromkeys(("external_ref", "source_system", "sender", "await_id"), _NAME_BYTES),
    **dict.fromkeys(("actor", "target", "source_formula", "source_location"), _NAME_BYTES),
    **dict.fromkeys(("wisp_type", "await_type", "mol_type", "work_type"), _WORD_BYTES),
    "event_kind": _WORD_BYTES,
    "title": 500,
    "spec_id": 1024,
    "compacted_at_commit": 64,
}
TIMES = (
    *("created_at", "updated_at", "started_at", "closed_at", "due_at", "defer_until"),
    *("compacted_at", "deleted_at"),
)
_NUMBERS = {"estimated_minutes": 31, "compaction_level": 31, "original_size": 31, "timeout": 63}
_FLAGS = ("pinned", "ephemeral", "is_template", "no_history")
_SETS = ("labels", "dependencies", "comments", "attempts")
_TYPED = {*_WIDTHS, *TIMES, *_NUMBERS, *_FLAGS, *_SETS, *schema.FIELDS, "metadata"}
_TYPED |= {"waiters", "bonded_from"}
#: For each field of words: the setting that adds more, bd's own, and what stands in for any other.
_WORDS = {
    "status": ("status.custom", (*schema.STATUSES, "tombstone"), "deferred"),
    "issue_type": (
        "types.custom",
        (*schema.WORK_TYPES, "message", "molecule", "gate", "event"),
        "task",
    ),
}


class Shaper:
    """`seen` are records that bd itself wrote, whose statuses and types it therefore knows."""

    def __init__(self, db: Database, seen: Iterable[Document] = ()) -> None:
        self._live = listings.live_ids(db)
        self._custom = {
            name: {
                word
                for word in vocabulary.custom(db, setting)
                if re.fullmatch(r"[a-z][a-z0-9_-]{0,31}", word) and word not in built_in
            }
            for name, (setting, built_in, _) in _WORDS.items()
        }
        self._known = {name: {*_WORDS[name][1], *self._custom[name]} for name in _WORDS}
        for raw in seen:
            for name, known in self._known.items():
                known.add(str(raw.get(name)))

    def setup_commands(self) -> list[str]:
        """What a new bd database must be told before it takes the export."""
        return [
            f"bd config set {_WORDS[name][0]} {','.join(sorted(words))}"
            for name, words in self._custom.items()
            if words
        ]

    def shape(self, record: Document) -> Document:
        if record.get("_type") == "memory":
            value = _pieces(record["value"], _TEXT_BYTES)[0]
            return {"_type": "memory", "key": record["key"][:245], "value": value}
        if len(record["id"]) > _NAME_BYTES:
            raise LimitExceeded(
                f"the id {record['id'][:60]}... is longer than bd's {_NAME_BYTES} characters",
                "Rename it with `git beads update ID --id NEW-ID`.",
            )
        issue = {name: value for name, value in record.items() if _decodes(name, value)}
        issue["title"] = issue["title"] or "(untitled)"
        if issue["status"] not in ("closed", "tombstone"):
            issue.pop("closed_at", None)
        elif issue["status"] == "closed":
            issue.setdefault("closed_at", issue["updated_at"])
        if issue.get("ephemeral"):
            issue.pop("no_history", None)
        for name in issue.keys() & TIMES:
            issue[name] = _second(issue[name])

        labels = list(record.get("labels", ()))
        for name, (_, _, stand_in) in _WORDS.items():
            if issue[name] not in self._known[name]:
                labels.append(f"{name.removeprefix('issue_')}:{issue[name]}")
                issue[name] = stand_in
        comments = list(_comments(record))
        for name in [name for name in issue if name in _WIDTHS]:
            issue[name], *rest = _pieces(issue[name], _WIDTHS[name])
            comments += _continued(issue, name, rest, issue["created_at"])
        sets = {
            "labels": sorted(set(map(short_name, labels))),
            "dependencies": self._edges(record),
            "comments": comments,
        }
        return issue | {name: members for name, members in sets.items() if members}

    def _edges(self, record: Document) -> list[Document]:
        """bd holds one edge for a pair of issues. One that orders work is the one to keep."""
        edges: dict[str, Document] = {}
        ordering = (schema.PARENT, *schema.BLOCKERS, schema.WAITS_FOR)
        rank = {kind: place for place, kind in enumerate(ordering)}
        for edge in sorted(record.get("dependencies", ()), key=lambda e: rank.get(e["type"], 9)):
            target = edge["depends_on_id"]
            if target in edges or not (target in self._live or target.startswith("external:")):
                continue
            shaped = {"issue_id": record["id"], "depends_on_id": target}
            shaped["type"] = _pieces(edge["type"], _WORD_BYTES)[0]
            shaped["created_at"] = _second(edge.get("created_at")) or _second(record["created_at"])
            for name in sorted(edge.keys() & {"created_by", "metadata", "thread_id"}):
                shaped[name] = edge[name] if isinstance(edge[name], str) else to_json(edge[name])
            edges[target] = shaped
        return [edges[target] for target in sorted(edges)]


def _decodes(name: str, value: Value) -> bool:
    """Whether Go can read a field, as we hold it, into the type that bd gives it."""
    if name in _WIDTHS:
        return isinstance(value, str)
    if name in TIMES:
        return times.instant(value) is not None
    if name in _NUMBERS:
        return type(value) is int and 0 <= value < 2 ** _NUMBERS[name]
    if name in _FLAGS:
        return type(value) is bool
    if name == "waiters":
        return isinstance(value, list) and all(isinstance(item, str) for item in value)
    if name == "bonded_from":
        return isinstance(value, list) and all(
            isinstance(item, dict) and all(isinstance(part, str) for part in item.values())
            for item in value
        )
    # Go matches keys without regard to case.
    return name not in _SETS and (name in _TYPED or name.casefold() not in _TYPED)


def _second(text: Value) -> str | None:
    """bd stores whole seconds, and would take a finer time for another comment on each import."""
    instant = times.instant(text)
    return None if instant is None else times.format_utc(instant - instant % times.SECOND)


def short_name(text: str) -> str:
    return _pieces(text, _NAME_BYTES)[0]


def _pieces(text: str, first: int) -> list[str]:
    """The text cut between characters: at most `first` bytes, and the rest in comments' worth."""
    data, pieces = text.encode(), list[str]()
    while data or not pieces:
        pieces.append(data[: _TEXT_BYTES - 100 if pieces else first].decode(errors="ignore"))
        data = data[len(pieces[-1].encode()) :]
    return pieces


def _comments(record: Document) -> Iterator[Document]:
    """Comments, and attempts as comments. They have no ids: releases of bd differ on the type."""
    for entry in (*record.get("comments", ()), *record.get("attempts", ())):
        said = entry["text"] if "issue_id" in entry else as_comment(entry)
        text, *rest = _pieces(said, _TEXT_BYTES)
        moment = _second(entry.get("created_at")) or _second(record["created_at"])
        author = short_name(entry["author"])
        yield {"issue_id": record["id"], "author": author, "text": text, "created_at": moment}
        yield from _continued(record, "comment", rest, moment)


def _continued(issue: Document, what: str, rest: list[str], moment: Value) -> list[Document]:
    base = {"issue_id": issue["id"], "author": OVERFLOW, "created_at": moment}
    return [base | {"text": f"[{what}, part {n}] {text}"} for n, text in enumerate(rest, 2)]
