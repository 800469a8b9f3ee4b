"""How large an edit may make a record. Two edits that are merged can take it past that."""

from __future__ import annotations

from gitbeads.errors import LimitExceeded
from gitbeads.model import codec, limits
from gitbeads.model.records import Draft
from gitbeads.model.schema import LONG_TEXTS
from gitbeads.model.types import Value

_TEXTS = ("comment/", "attempt/", "note/", "metadata", "extra/", *LONG_TEXTS)
#: What a move or another field may add to a record that is full.
_SPARE_BYTES = 64 * 1024


def _is_text(key: str, value: Value) -> bool:
    """The outcome of a check is not, as the issue may need it to close."""
    is_check = key.startswith("attempt/") and isinstance(value, dict) and "check" in value
    return key == "updated_at" or (key.startswith(_TEXTS) and not is_check)


def encoded(draft: Draft, name: str, *, is_exempt: bool) -> bytes:
    """A full record takes no more text, but it can still be changed, closed and trimmed."""
    data = codec.encode(draft.record)
    if len(data) <= limits.RECORD_WRITE_BYTES:
        return data
    growth = len(data) - len(codec.encode(draft.original))
    is_only_text = all(_is_text(key, draft.get(key)) for key in draft.changed)
    is_allowed = is_exempt or growth <= (0 if is_only_text else _SPARE_BYTES)
    if is_allowed and len(data) <= limits.OBJECT_BYTES:
        return data
    raise LimitExceeded(
        f"{name} would have {len(data):,} bytes; the limit is {limits.RECORD_WRITE_BYTES:,}",
        "Keep large text in files. Carry on in a new issue; or shorten this one's texts, and drop "
        "comments with `git beads comments ID --remove ENTRY`.",
    )
