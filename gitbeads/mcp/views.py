"""Issues as small JSON. Whatever is the default, empty or only bookkeeping is left out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from gitbeads import BlamedCommit, RestoreReport, Snapshot
from gitbeads.model.schema import Issue, Issues
from gitbeads.model.text import some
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


def without_empty(data: Mapping[str, Value]) -> Document:
    return {key: value for key, value in data.items() if value}


def first(name: str, items: Sequence[Value], limit: int) -> Document:
    """A `limit` of 0 is none."""
    shown = items[: limit or None]
    return {name: shown} | without_empty({"more": len(items) - len(shown)})


def reasons(commits: Sequence[BlamedCommit], limit: int) -> Document:
    """Each issue once, with those of its commits that the lines are from."""
    issues: dict[str, Document] = {}
    for commit in commits:
        for story in commit["issues"]:
            told = issues.setdefault(story["id"], _shortened(without_empty(story)))
            told.setdefault("commits", []).append(f"{commit['sha'][:12]} {commit['subject']}")
    bare = sum(not commit["issues"] for commit in commits)
    return first("issues", [*issues.values()], limit) | without_empty({"unlinked_commits": bare})


def snapshots(found: Sequence[Snapshot]) -> str:
    """A hint that offers them."""
    listed = [
        f"{one['id']} of {one['created_at']} on {one['branch']}, with {some(one['files'])}"
        for one in found[:_ENTRIES]
    ]
    return f"Give one of these as the snapshot: {'; '.join(listed)}." if found else "There is none."


def restored(report: RestoreReport) -> Document:
    return {"restored": report.files} | without_empty(
        {"conflicts": report.conflicts, "left_out": report.left_out}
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
        _some(one, ("field", "displaced", "displaced_by")) for one in data.get("displaced", ())
    ]
    found["commits"] = [f"{one['sha'][:12]} {one['subject']}" for one in data.get("commits", ())]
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
