"""Keeping a file from bringing back what a purge took out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from gitbeads.errors import InvalidInput
from gitbeads.formats.dialects import Incoming, Source
from gitbeads.model import times
from gitbeads.model.records import values
from gitbeads.model.secrets import REPLACEMENT, Secret, out_of
from gitbeads.model.types import Document, Record, Value
from gitbeads.store import scrubbing


def without_secrets(issue: Incoming, secrets: Sequence[Secret]) -> Incoming:
    record: Record = {key: (0, "", value) for key, value in issue.values.items()}
    edges = [(kind, name, out_of(secrets, rest)) for kind, name, rest in issue.edges]
    return replace(issue, values=values(scrubbing.scrubbed(record, secrets)), edges=edges)


def plan_without_secrets(plan: Source, rows: list[Incoming], secrets: Sequence[Secret]) -> Source:
    title = out_of(secrets, plan.title)
    if title != plan.title and rows[0].uid is None:
        raise InvalidInput(
            "the plan's title holds a secret that was purged, and its ids may be made from that",
            "Take the secret out of the title. Nothing was changed.",
        )
    return replace(plan, title=title)


def with_stored_keys(wanted: Document, stored: Record) -> Document:
    """A purge gives an entry a key that no file's copy of it leads to, old or new."""
    renamed = {key: one[2] for key, one in stored.items() if scrubbing.is_renamed_entry(key)}
    if not renamed:
        return wanted
    keyed = {}
    for key, value in wanted.items():
        group = key.partition("/")[0]
        same = (k for k, held in renamed.items() if k.startswith(f"{group}/") and _was(held, value))
        keyed[key if key in stored else next(same, key)] = value
    return keyed


def _was(held: Value, entry: Value) -> bool:
    if not isinstance(held, dict) or not isinstance(entry, dict):
        return False
    one, two = (times.instant(side.get("created_at")) or 0 for side in (held, entry))
    return abs(one - two) < times.SECOND and all(  # bd keeps whole seconds
        piece in str(entry.get(part))
        for part in ("author", "text")
        for piece in str(held.get(part)).split(REPLACEMENT)
    )
