"""What a remote can send: records, the meta blob, trees and commits."""

import json
from contextlib import suppress

from fuzz.properties import UID, exported, indexed, strict_json
from gitbeads.errors import BeadsError, DamagedData
from gitbeads.git import formats
from gitbeads.model import codec, limits, records
from gitbeads.model.text import to_json
from gitbeads.model.view import issue_view
from gitbeads.store import meta

_WHEN = "2025-03-01T09:00:00Z"
_CLAIM = {"since": 1, "until": 9, "lease": 8, "session": "s", "actor": "a", "confirmed": False}
_VALUES = [
    {"id": "x-1", "title": "Login", "status": "deferred", "priority": 1, "due_at": _WHEN},
    {"id": "x-2", "closed": {"at": _WHEN, "reason": "r"}, "deleted": {"by": "a"}, "label/ux": True},
    {"id": "x-3", "claim/1": _CLAIM, "claim/2": _CLAIM | {"confirmed": True}, "pinned": True},
    {"id": "x-4", "notes": "a", "note/1": "a", "note/2": "b", "extra/cost": [1.5, -2, None]},
    {"id": "x-5", "comment/1": {"text": "t", "created_at": _WHEN}, "attempt/2": {"failed": 1}},
    {"id": "x-6", "metadata": '{"a": 1e300, "b": ["\\ud83d\\ude00"]}', "metadata/c": {"d": 2}},
    {"id": "x-7", f"dep/blocks/{UID}": {"id": "x-7"}, "dep/parent-child/0": {"type": "t"}},
    {"id": "x-8", "dep/waits-for/1": {"metadata": "any-children"}, "extra/closed_at": _WHEN},
    {"id": "x-9", "extra/close_reason": 5, "estimated_minutes": 90, "defer_until": _WHEN},
]


def _stamped(values):
    return {key: (time, "a", value) for time, (key, value) in enumerate(values.items())}


_OTHER = _stamped({key: "other" for values in _VALUES[:2] for key in values})
SEEDS = [
    *(codec.encode(_stamped(values)) for values in _VALUES),
    *(json.dumps(values).encode() for values in _VALUES),
    codec.encode({"id": (limits.MAX_TIME, "", "x-1"), "extra/raw": (0, "", b"\0\xff")}),
    meta.first(),
    codec.encode({"format": "gitbeads", "version": 2, "epoch": 3, "later": [1]}),
    b"40000 issues\0" + b"a" * 20 + b"100644 meta\0" + b"\0" * 20,
    b"100644 meta\0" + b"b" * 32,
    b"tree %s\nparent %s\nauthor A <a@b> 1700000000 +0100\n\nClose x-1\n" % (b"a" * 40, b"b" * 40),
]


def check(data):
    for parse, holds in (
        (codec.decode, _record),
        (_from_json, _record),
        (meta.parse, _meta),
        (lambda data: formats.parse_tree(data, 20), lambda tree: _tree(tree, 20)),
        (lambda data: formats.parse_tree(data, 32), lambda tree: _tree(tree, 32)),
        (formats.parse_commit, _commit),
    ):
        try:
            parsed = parse(data)
        except BeadsError:
            continue
        holds(parsed)


def _from_json(data):
    """Few changes to CBOR leave it valid, so the view is also reached through JSON."""
    with suppress(ValueError, RecursionError):
        if isinstance(values := json.loads(data), dict):
            data = codec.encode(_stamped(values))
            return codec.decode(data)
    raise DamagedData("not an object")


def _record(record):
    stored = codec.encode(record)
    assert codec.decode(stored) == record
    assert codec.encode(codec.decode(stored)) == stored
    merged = codec.encode(records.merge(record, _OTHER))
    assert merged == codec.encode(records.merge(_OTHER, record))

    doc, _ = issue_view(UID, record)
    # A clone that wrote a record and one that received it hold its keys in different orders.
    assert repr(issue_view(UID, _reversed(record))) == repr(issue_view(UID, record))
    assert strict_json(to_json(doc))["id"] == doc["id"]
    with indexed((UID, record)) as db:
        assert len(exported(db, "jsonl").decode().splitlines()) == ("id" in record)
        assert b"\x1b" not in exported(db, "csv") + exported(db, "markdown")


def _reversed(value):
    if isinstance(value, dict):
        return {key: _reversed(value[key]) for key in reversed(value)}
    return type(value)(map(_reversed, value)) if isinstance(value, list | tuple) else value


def _meta(parsed):
    epoch = parsed.epoch + 1
    assert meta.parse(meta.changed(parsed, epoch=epoch))[:2] == (parsed.version, epoch)


def _tree(tree, id_bytes):
    assert formats.parse_tree(formats.format_tree(tree), id_bytes) == tree


def _commit(commit):
    data = formats.format_commit(commit.tree, commit.parents, commit.author, "a@b", commit.message)
    again = formats.parse_commit(data)
    assert (again.tree, again.parents) == (commit.tree, commit.parents)
    assert again.message == commit.message + "\n" and again.author and again.seconds
