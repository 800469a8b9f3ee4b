"""An issue's JSON as the index keeps it: compressed, beside the few facts that SQL reads."""

from __future__ import annotations

import zlib

from gitbeads.model import quickjson
from gitbeads.model.types import Document

#: The fields that a query can read without unpacking the rest.
FACTS = (
    *("title", "external_ref", "spec_id", "defer_until", "pinned", "ephemeral", "is_template"),
    *("metadata", "attempts", "order", "former_id", "due_at"),
)
#: What most issues spell, which would otherwise be a fifth of each. The index's version covers it.
_USUAL = (
    b'"design":"","acceptance_criteria":"","notes":"","assignee":"","owner":"","labels":["'
    b'"comments":[{"id":"","issue_id":"","author":"","text":"","status":"in_progress"'
    b'"issue_type":"feature","issue_type":"bug","status":"open","priority":1,"issue_type":"epic"'
    b'{"id":"","title":"","description":"","status":"closed","priority":2,"issue_type":"task",'
    b'"created_at":"202+00:00","created_by":"","updated_at":"202","closed_at":"202","close_reason":"'
)


def pack(doc: Document) -> tuple[str, bytes]:
    """The facts as JSON, and the whole."""
    facts = {name: doc[name] for name in FACTS if name in doc}
    # A small window is quicker to set up, and an issue is short.
    packer = zlib.compressobj(1, zlib.DEFLATED, 12, 5, zdict=_USUAL)
    whole = packer.compress(quickjson.dumps(doc, ascii_only=False).encode()) + packer.flush()
    return quickjson.dumps(facts, ascii_only=False), whole


def text(packed: bytes) -> str:
    try:
        unpacker = zlib.decompressobj(zdict=_USUAL)
        return unpacker.decompress(packed).decode()
    except (zlib.error, TypeError, UnicodeDecodeError) as error:
        raise quickjson.Malformed(str(error)) from None


def unpack(packed: bytes) -> Document:
    doc: Document = quickjson.loads(text(packed))
    return doc
