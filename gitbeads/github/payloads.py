"""What GitHub sends, checked and cut down to what is synced."""

from __future__ import annotations

import re
from dataclasses import dataclass

from gitbeads.formats import gh
from gitbeads.github.client import not_github
from gitbeads.model import times
from gitbeads.model.types import Document, Value

_INSIDERS = ("OWNER", "MEMBER", "COLLABORATOR")


@dataclass(frozen=True)
class Post:
    """What issues and comments have in common."""

    #: Of the issue.
    number: int
    url: str
    text: str
    #: The key and the name in its mark, if `github sync` wrote it. Anybody can type one.
    key: str
    name: str
    author: str
    by_insider: bool
    created_at: str
    time: int


@dataclass(frozen=True)
class Comment(Post):
    id: int


@dataclass(frozen=True)
class Ticket(Post):
    """An issue on GitHub."""

    title: str
    closed_at: str
    close_reason: str | None
    labels: list[str]
    assignees: list[str]
    comments: int
    #: What GitHub's requests about edges name it by.
    id: int
    #: Whether it says that it has a parent or a blocker.
    has_edges: bool


def _text(value: Value) -> str:
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def _post(raw: Value, number: Value) -> Post:
    time = times.instant(raw.get("updated_at"))
    if type(number) is not int or not 0 < number < 2**63 or time is None:
        raise not_github("an item has no number or no date")
    return Post(
        number,
        _text(raw.get("html_url")),
        *gh.unmark(_text(raw.get("body"))),
        _text(gh.login(raw.get("user"))) or "ghost",
        raw.get("author_association") in _INSIDERS,
        _text(raw.get("created_at")),
        max(0, time),
    )


def _list(value: Value) -> list[Value]:
    return value if isinstance(value, list) else []


def ticket(raw: Value) -> Ticket:
    if not isinstance(raw, dict) or raw.get("state") not in ("open", "closed"):
        raise not_github("an issue has no state")
    labels = (
        item.get("name") if isinstance(item, dict) else item for item in _list(raw.get("labels"))
    )
    closed = raw["state"] == "closed"
    return Ticket(
        **vars(_post(raw, raw.get("number"))),
        title=_text(raw.get("title")).strip() or "(no title)",
        closed_at=_text(raw.get("closed_at") or raw["updated_at"]) if closed else "",
        close_reason=gh.close_reason(raw.get("state_reason")),
        labels=[name for label in labels if (name := _text(label).strip())],
        assignees=[name for user in _list(raw.get("assignees")) if (name := _text(gh.login(user)))],
        comments=raw["comments"] if type(raw.get("comments")) is int else 0,
        id=raw["id"] if type(raw.get("id")) is int else 0,
        has_edges=bool(raw.get("parent_issue_url")) or has_blockers(raw),
    )


def has_blockers(raw: Document) -> bool:
    summary = raw.get("issue_dependencies_summary")
    return isinstance(summary, dict) and bool(summary.get("total_blocked_by"))


def tickets(page: list[Value]) -> list[Ticket]:
    """GitHub lists pull requests as issues too."""
    return [ticket(raw) for raw in page if not (isinstance(raw, dict) and "pull_request" in raw)]


def comment(raw: Value) -> Comment:
    if not isinstance(raw, dict) or type(raw.get("id")) is not int:
        raise not_github("a comment has no id")
    number = re.search(r"/([0-9]{1,18})$", _text(raw.get("issue_url")))
    return Comment(**vars(_post(raw, number and int(number[1]))), id=raw["id"])
