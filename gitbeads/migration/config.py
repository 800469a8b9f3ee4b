"""bd's settings as ours."""

from __future__ import annotations

import re

from gitbeads.engine import settings
from gitbeads.engine.transaction import Transaction
from gitbeads.errors import BeadsError
from gitbeads.formats.importing import ACTOR
from gitbeads.model.records import Draft
from gitbeads.model.types import Document
from gitbeads.store.layout import SETTINGS, SETTINGS_UID

_MEMORY = "kv.memory."
_RENAMED = {"issue_prefix": "prefix", "issue-prefix": "prefix", "id.prefix": "prefix"}
_LISTS = ("status.custom", "types.custom")
_SECRET = r"(?i)api[_-]?key|secret|token(?![a-z])|passw|credential|(^|[._-])pat$"
#: What every bd database is born with, or what only says where bd keeps its data.
_UNREMARKABLE = r"(auto_)?compact(ion)?_.*|sync[.-]branch|schema_version|export\.path|.*_version"
#: Later than the stamp of any default, and earlier than anything that a person chose.
_STAMP = 2**34


def our_key(key: str) -> str | None:
    """The shared setting that one of bd's becomes, if it is one that we can honour."""
    key = _RENAMED.get(key, key)
    if key.startswith("kv.") and not key.startswith(_MEMORY):
        key = settings.CUSTOM + key
    return key if key in ("prefix", *_LISTS) or key.startswith(settings.CUSTOM) else None


def names_a_secret(key: str) -> bool:
    return re.search(_SECRET, key) is not None


def our_value(key: str, value: str) -> str:
    """bd writes a list as JSON too, and a status may have a category: `review:wip`."""
    return re.sub(r':\w+|[\[\]"]', "", value) if key in _LISTS else value


def memories(config: dict[str, str]) -> list[Document]:
    return [
        {"_type": "memory", "key": key.removeprefix(_MEMORY), "value": value}
        for key, value in config.items()
        if key.startswith(_MEMORY) and value
    ]


def adopt(
    transaction: Transaction, config: dict[str, str], usual_prefix: str
) -> tuple[dict[str, str], list[str]]:
    """Store the settings that nobody has chosen here. Returns those in force, and what differs."""
    stored = transaction.record(SETTINGS, SETTINGS_UID)
    draft = Draft(stored, _STAMP, ACTOR)
    wanted: dict[str, str] = {}
    differences, left = [], []
    for name, text in sorted(config.items()):
        if not text or name.startswith(_MEMORY) or re.fullmatch(_UNREMARKABLE, name):
            continue
        key = our_key(name)
        if key is None or names_a_secret(name):
            left.append(name)
            continue
        if key in _LISTS:
            text = f"{wanted.get(key, '')},{text}"
        try:
            wanted[key] = settings.lookup(key).check(our_value(key, text))
        except BeadsError as error:
            differences.append(f"setting {name}: {error.message}")
        if key == "status.custom" and (graded := re.findall(r"[\w-]+:(?:active|done)", text)):
            differences.append(
                f"setting {name}: the categories of {', '.join(graded)} are not kept; "
                "here such an issue is unfinished, and not ready"
            )
    if usual_prefix and stored.get("prefix", (0, ""))[1] == "":
        try:
            wanted.setdefault("prefix", settings.check_prefix(usual_prefix))
        except BeadsError as error:
            differences.append(error.message)

    for key, value in wanted.items():
        time, actor, held = stored.get(key, (0, "", None))
        if actor in ("", ACTOR):
            draft.time = max(_STAMP, time + 1)
            draft.set(key, value)
        elif held != value:
            differences.append(f"setting {key} is {value!r} in bd; {held or ''!r} here was kept")
    transaction.save(SETTINGS, SETTINGS_UID, draft, "Take bd's settings")
    if left:
        differences.append(f"settings not carried over: {', '.join(left)}")
    return {key: value for key, value in wanted.items() if draft.get(key) == value}, differences
