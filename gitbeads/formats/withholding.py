"""Keeping a held credential out of the JSONL files that go out with the code."""

from __future__ import annotations

import json
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from gitbeads.engine import outgoing
from gitbeads.engine.context import Context
from gitbeads.model.types import Value


def without_held(context: Context, old: str, lines: Iterable[str]) -> list[str]:
    """The lines, but with a record as the `old` text has it if it would add a held credential."""
    before, purged = set(old.split("\n")), outgoing.purged_here(context.repo)

    @cache
    def is_holding() -> bool:
        from gitbeads.engine import door

        return bool(door.held(context))

    @cache
    def by_name() -> dict[Value, str]:
        return {_name(line): line for line in before}

    kept = []
    for line in lines:
        new = [] if line in before else [("extra/", json.loads(line))]
        found = outgoing.in_values("", new, purged)
        if not (any(secret not in old for secret in found.values()) and is_holding()):
            kept.append(line)
            continue
        context.notify("a change that seems to hold a credential was kept out of the JSONL file")
        if earlier := by_name().get(_name(line)):
            kept.append(earlier)
    return kept


def _name(line: str) -> Value:
    with suppress(ValueError, RecursionError, AttributeError):
        record = json.loads(line)
        return str(record.get("id") or record.get("_uid")), str(record.get("key"))
    return None
