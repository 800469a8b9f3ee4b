"""Issues as small JSON. Whatever is the default, empty or only bookkeeping is left out."""

from __future__ import annotations

from collections.abc import Mapping

from gitbeads.model.schema import Issue, Issues
from gitbeads.model.types import Document, Value

_USUAL = {"status": "open", "issue_type": "task"}
_IN_A_LIST = ("id", "title", "priority", *_USUAL, "assignee", "labels", "parent", "due_at")
_ALONE = (
    *("description", "design", "acceptance_criteria", "notes", "close_reason", "compaction"),
    *("defer_until", "estimated_minutes", "external_ref", "metadata", "claim", "blocked_reasons"),
    "updated_at",
)
_TEXT_CHARS = 4000
_ENTRIES = 10


def _some(data: Mapping[str, Value], keys: tuple[str, ...]) -> Document:
    return {key: data[key] for key in keys if data.get(key) not in (None, "", [], _USUAL.get(key))}


def headline(data: Mapping[str, Value]) -> Document:
    return _some(data, _IN_A_LIST)


def line(issue: Issue, *more: str) -> Document:
    return _some(issue.data, (*_IN_A_LIST, *more))


def listing(issues: Issues) -> Document:
    more = (issues.total or 0) - len(issues)
    return {"issues": [line(issue, "near_match") for issue in issues]} | (
        {"more": more} if more > 0 else {}
    )


def details(issue: Issue, full: bool) -> Document:
    """Unless `full`, long texts and lists are cut, and `cut` names them."""
    data: Mapping[str, Value] = issue.data if full else issue.brief
    found = _some(data, (*_IN_A_LIST, *_ALONE))
    for key in ("dependencies", "dependents"):
        found[key] = [_some(edge, ("id", "title", "status", "type")) for edge in data.get(key, ())]
    for key in ("attempts", "comments"):
        found[key] = [
            _some(e, ("author", "created_at", "text", "failed")) for e in data.get(key, ())
        ]
    found["requests"] = [
        _some(one, ("id", "kind", "by", "text", "outcome")) for one in data.get("requests", ())
    ]
    found["displaced"] = [
        _some(one, ("field", "displaced_by")) for one in data.get("displaced", ())
    ]
    found = {key: value for key, value in found.items() if value != []}
    if full:
        return found
    short = {key: _shortened(value) for key, value in found.items()}
    cut = [key for key in found if short[key] != found[key]]
    return short | ({"cut": cut} if cut else {})


def _shortened(value: Value) -> Value:
    if isinstance(value, str) and len(value) > _TEXT_CHARS:
        return f"{value[: _TEXT_CHARS // 2]}\n[…]\n{value[-_TEXT_CHARS // 2 :]}"
    if isinstance(value, list):
        return [_shortened(item) for item in value[-_ENTRIES:]]
    return {k: _shortened(v) for k, v in value.items()} if isinstance(value, dict) else value
