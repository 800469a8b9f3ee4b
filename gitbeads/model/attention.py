"""What in an issue's record calls for a person, or for a look at the code."""

from __future__ import annotations

from collections.abc import Iterable

from gitbeads.model import quickjson, spells, tries
from gitbeads.model.code import branches_of, code_of
from gitbeads.model.ids import is_oid
from gitbeads.model.records import Draft, value_of
from gitbeads.model.schema import LONG_TEXTS, request_kind
from gitbeads.model.text import count, to_json
from gitbeads.model.types import Document, Record, Register, Value

#: This many failed attempts, with no act of a person since, are work that keeps failing.
FAILURES = 3
#: How the comment of a release begins.
RELEASED = "Released: "
#: The label with which bd's users ask for a person, and its key.
HUMAN = "human"
HUMAN_KEY = f"label/{HUMAN}"
#: A record with none of these groups of keys, and without that label, has no mark.
MARKED = ("handoff", "attempt", "metadata", "code", "later", "landed", "deleted", "was")
#: With a key: the stamp of an act that was undone. It frees no failing work, and voids no check.
UNMEANT = "unmeant/"

#: A row of the index's `marks`: (what, field, actor, detail).
Mark = tuple[str, str, str, str]


def marks(record: Record, doc: Document) -> list[Mark]:
    found = _code_marks(record, doc)
    for time, actor, facts in tries.in_order(record) if "attempts" in doc else []:
        found.append(("try", str(time), actor, to_json(facts)))
    found += [("spell", state, str(began), str(ended)) for state, began, ended in spells.of(record)]
    if doc["status"] in ("closed", "tombstone"):
        return found
    if is_handed_over(record):
        time, actor, handoff = record["handoff"]
        found.append(("handoff", actor, str(handoff.get("to")), str(handoff.get("note", ""))))
        found.append(since("handoff", time, actor))
    if failed := failures(record):
        time, actor, text = failed[-1]
        found.append(("failing", actor, "", f"{count(len(failed), 'failure')}; the last: {text}"))
        found.append(since("failing", time, actor))
    if value_of(record, HUMAN_KEY):
        found.append(since(HUMAN, *record[HUMAN_KEY][:2]))
    return found


def since(what: str, time: int, actor: str) -> Mark:
    """Says when something began to wait for a person, and through whom."""
    return ("since", what, actor, str(time))


def is_handed_over(record: Record) -> bool:
    """A handover is news until the issue is claimed, or its status changes."""
    time, _, handoff = record.get("handoff", (0, "", None))
    is_news = isinstance(handoff, dict) and record.get("status", (0,))[0] <= time
    return is_news and handoff.get("to") == value_of(record, "assignee")


def attempts(record: Record) -> list[Register]:
    """Less those that `outdate_attempts` has marked."""
    return [
        register
        for key, register in record.items()
        if key.startswith("attempt/") and isinstance(register[2], dict)
        if not value_of(record, key.replace("attempt/", "spent/"))
    ]


def failures(record: Record) -> list[tuple[int, str, str]]:
    """For work that keeps failing: (time, actor, text) of the failures since a person acted."""
    tried = attempts(record)
    failed = [one for one in tried if one[2].get("failed")]
    if not _are_enough(failed):
        return []
    acts = [time for time, _, attempt in tried if "check" in attempt and not attempt.get("failed")]
    acts += [record[key][0] for key in _acts(record, record)]
    failed = [one for one in failed if one[0] > max(acts, default=0)]
    if not _are_enough(failed):
        return []
    return sorted((time, by, str(attempt.get("text"))) for time, by, attempt in failed)


def _are_enough(failed: list[Register]) -> bool:
    """A run counts its own tries, and marks the last."""
    facts = [tries.of(attempt) for _, _, attempt in failed]
    return facts.count({}) >= FAILURES or any(one.get("last") for one in facts)


def release_reason(comment: Value) -> str | None:
    """What it says, if it is the comment of a release."""
    text = str(comment.get("text")) if isinstance(comment, dict) else ""
    return text.removeprefix(RELEASED) if text.startswith(RELEASED) else None


def _acts(record: Record, keys: Iterable[str]) -> list[str]:
    """Those of the keys that a person's act wrote."""
    agents = {actor for _, actor, attempt in attempts(record) if attempt.get("failed")}
    found = []
    for key in keys:
        _, actor, value = record[key]
        if not is_meant(record, key):
            continue
        is_words = key.startswith(("comment/", "note/", *LONG_TEXTS))
        is_advice = (is_words and release_reason(value) is None) or key == "handoff"
        # A person may share their name with their agent, so any reopening counts.
        if (is_advice and actor not in agents) or (key == "closed" and not value):
            found.append(key)
    return found


def call_again(draft: Draft, before: Record, after: Record) -> None:
    """For an undo: what called for a person before the change does so again."""
    if is_handed_over(before) and draft.get("handoff") == before["handoff"][2]:
        draft.stamp_as_before("handoff", before)
    if value_of(before, HUMAN_KEY) and HUMAN_KEY in draft.changed:
        draft.stamp_as_before(HUMAN_KEY, before)
    if failures(before):
        changed = [key for key in after if after[key] != before.get(key)]
        own = [key for key in changed if key in draft.changed or draft.record[key] == after[key]]
        for key in _acts(draft.record, own):
            disown(draft, key)


def disown(draft: Draft, key: str) -> None:
    """Say that the key's present stamp is of an act that was undone."""
    draft.set(UNMEANT + key, draft.record[key][0])


def is_meant(record: Record, key: str) -> bool:
    return key not in record or value_of(record, UNMEANT + key) != record[key][0]


def outdate_attempts(draft: Draft) -> None:
    """A person's act comes after the attempts that they saw, even those that are dated ahead."""
    ahead = [
        key
        for key, held in draft.record.items()
        if held[0] > draft.time and key.startswith("attempt/")
    ]
    if ahead and (acts := _acts(draft.record, draft.changed)):
        for key in ahead:
            has_failed = isinstance(held := draft.get(key), dict) and held.get("failed")
            if has_failed or "closed" in acts:
                draft.set(key.replace("attempt/", "spent/"), True)


def _code_marks(record: Record, doc: Document) -> list[Mark]:
    found: list[Mark] = []
    for key, (_, _, value) in record.items():
        group, _, rest = key.partition("/")
        if group == "later" and isinstance(value, dict) and is_oid(value.get("tip")):
            facts = {name: bool(value.get(name)) for name in ("same", "other")}
            later = code_of(value) | facts | {"at": str(value.get("at"))}
            found.append((group, rest, "", to_json(later)))
        elif group == "landed" and is_oid(value):
            found.append((group, rest, "", value))
    kind, code = request_kind(doc), value_of(record, "code")
    if kind and doc["status"] not in ("closed", "tombstone"):
        code = doc["metadata"]["request"]
        kind = "closing" if code.get("closes") else kind
    elif doc["status"] == "closed" and isinstance(code, dict):
        kind, code = "closed", code if code.get("at") == doc.get("closed_at") else {}
    else:
        return found
    if is_oid(code.get("tip")):
        is_built = kind == "closed" and value_of(record, f"landed/{code['tip']}")
        code = code_of(code) | {"merged": bool(code.get("merged"))}
        branches = quickjson.dumps(branches_of(code))
        found.append(("built" if is_built else "code", branches, kind, to_json(code)))
    return found
