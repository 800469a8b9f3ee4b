"""A stored record as lines that a person can read in a diff."""

from __future__ import annotations

from gitbeads.errors import DamagedData
from gitbeads.model import codec
from gitbeads.model.text import lines, one_line, to_json


def as_text(data: bytes) -> list[str]:
    """A record as `key: value` lines, with its id and title first. Stamps are left out."""
    try:
        record = codec.decode(data)
    except DamagedData as error:
        return [f"not a record: {error.message}"]
    out = []
    for key in sorted(record, key=lambda key: (key not in ("id", "title"), key)):
        if (value := record[key][2]) is not None:
            first, *rest = lines(value) if isinstance(value, str) else [to_json(value)]
            out += [f"{one_line(key)}: {first}", *(f"    {line}" for line in rest)]
    return out
