"""The values that bd spells differently from us: dates, types and issues."""

from __future__ import annotations

from gitbeads.bd.context import said
from gitbeads.cli import render
from gitbeads.cli.spec import Result
from gitbeads.model import times
from gitbeads.model.schema import Issue, Issues
from gitbeads.model.types import Document

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads import Comment

_TYPES = {"mr": "merge-request", "mol": "molecule", "dec": "decision", "ms": "milestone"}
_TYPES |= {"investigation": "spike", "timebox": "spike", "user-story": "story"}
#: The types that bd hides from its lists and exports unless asked.
INFRASTRUCTURE = ("agent", "rig", "role", "message")
#: What `show` adds to an issue, and a list does not have.
_DETAIL = ("dependencies", "dependents", "comments", "attempts")


def issue_type(word: str) -> str:
    return _TYPES.get(word.lower(), word)


def comments(issue: Issue) -> list[Comment]:
    """Clients insist on a text id and a time, which an old export may lack."""
    return [
        comment
        | {"id": str(comment["id"])}
        | ({} if times.instant(comment.get("created_at")) else {"created_at": issue.created_at})
        for comment in issue.comments
    ]


def plain(issue: Issue) -> Document:
    """The issue alone, as `create`, `update` and `close` print it."""
    return {name: value for name, value in issue.data.items() if name not in _DETAIL}


def listed(issue: Issue) -> Document:
    """In a list, an issue has its edges as they are stored."""
    return plain(issue) | ({"dependencies": issue.dependencies} if issue.dependencies else {})


def named(issue: Issue) -> str:
    return f"{issue.id} — {issue.title}"


def changed(issues: list[Issue], verb: str = "Updated issue:", *, one: bool = False) -> Result:
    data = [plain(issue) for issue in issues]
    return said([f"✓ {verb} {named(issue)}" for issue in issues], data[0] if one else data)


def listing(issues: Issues, none: str) -> Result:
    return Result([*map(listed, issues)], lambda style: render.listing(style, issues, lambda: none))


def step_status(issue: Issue) -> str:
    if issue.status != "open":
        return {"closed": "done", "in_progress": "current"}.get(issue.status, "blocked")
    return "pending" if "blocked_reasons" in issue.data else "ready"
