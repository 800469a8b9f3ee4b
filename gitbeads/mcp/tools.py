"""The tools. Each docstring and schema sits in every agent's context, so each word must earn it."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gitbeads.api.tracker import Tracker
from gitbeads.errors import InvalidInput, NotFound
from gitbeads.mcp import views
from gitbeads.model.filters import FILTERS
from gitbeads.model.limits import RECAP_BYTES, check_count
from gitbeads.model.schema import FIELDS, Issue
from gitbeads.model.text import to_json
from gitbeads.model.types import Document, Value

Run = Callable[..., Document | str]

_LIMIT = 20
_TEXT = {"type": "string"}
_FLAG = {"type": "boolean"}
_TEXTS = {"type": "array", "items": _TEXT}
_COUNT = {"type": "integer"}
_HINTS = {
    "priority": "0 (urgent) to 4",
    "issue_type": "task, bug, feature, epic",
    "acceptance_criteria": "- [ ] lines",
}


def _fields(*names: str) -> Document:
    """The schemas of these fields of an issue."""
    return {name: _COUNT if FIELDS[name].stored is int else _TEXT for name in names}


def _hint(name: str) -> Document:
    return {"description": _HINTS[name]} if name in _HINTS else {}


def _filters(*one: str, several: tuple[str, ...] = ()) -> Document:
    """The schemas of these filters: those that take one value here, and those that take several."""
    return {name: _TEXTS if name in several else _TEXT for name in FILTERS if name in one + several}


_FILTERS = _filters("assignee", "parent", several=("labels",)) | {"limit": _COUNT}
_FIELDS = _fields(
    "title", "description", "design", "acceptance_criteria", "priority", "issue_type", "assignee"
) | {"parent": _TEXT}


@dataclass(frozen=True)
class Tool:
    run: Run
    description: str
    schema: Document
    read_only: bool


TOOLS: dict[str, Tool] = {}


def _tool(properties: Document, *, read_only: bool = False) -> Callable[[Run], Run]:
    """A parameter of the function that has no default is required."""

    def register(run: Run) -> Run:
        required = [
            name
            for name, parameter in inspect.signature(run).parameters.items()
            if name in properties and parameter.default is parameter.empty
        ]
        schema = {"type": "object", "properties": properties}
        description = " ".join((run.__doc__ or "").split())
        TOOLS[run.__name__] = Tool(
            run, description, schema | ({"required": required} if required else {}), read_only
        )
        return run

    return register


@_tool({"full": _FLAG}, read_only=True)
def recap(tracker: Tracker, full: bool = False) -> str:
    """Where you left off."""
    return tracker.prime(0 if full else RECAP_BYTES, for_tools=True).text


@_tool({"session": _TEXT, "files": _FLAG, "snapshot": _TEXT})
def resume(
    tracker: Tracker, session: str | None = None, files: bool = False, snapshot: str | None = None
) -> str:
    """Take over a session, or restore lost files."""
    if session is None and snapshot is None and not files:
        raise InvalidInput("there is nothing to resume", "Give a session, or set files.")
    said = [] if session is None else tracker.up(resume=session).warnings
    if files or snapshot is not None:
        try:
            said.append(to_json(views.restored(tracker.restore_snapshot(snapshot))))
        except NotFound as error:
            raise NotFound(error.message, views.snapshots(tracker.snapshots())) from None
    return "\n".join([tracker.prime(for_tools=True).text, *said])


@_tool(_FILTERS, read_only=True)
def ready(tracker: Tracker, limit: int = _LIMIT, **filters: Value) -> Document:
    """Open issues that nothing blocks."""
    return views.listing(tracker.ready(limit=limit, count=True, **filters))


@_tool({"id": _TEXT, "full": _FLAG}, read_only=True)
def show(tracker: Tracker, id: str, full: bool = False) -> Document:
    """Read one issue. Long parts are cut unless full."""
    return views.details(tracker.get(id), full)


@_tool({"text": _TEXT} | _filters("status") | _FILTERS, read_only=True)
def search(tracker: Tracker, text: str = "", limit: int = _LIMIT, **filters: Value) -> Document:
    """Find issues, closed too. Without text, list unfinished ones."""
    options: Document = {"limit": limit, "count": True} | filters
    return views.listing(
        tracker.search(text, **options) if text.strip() else tracker.issues(**options)
    )


@_tool({"markdown": _TEXT, "key": _TEXT})
def plan(tracker: Tracker, markdown: str, key: str | None = None) -> Document:
    """File an epic from a title and a task list."""
    made = tracker.plan(markdown.encode(), key=key)
    steps = [views.line(issue) for issue in made.issues]
    return {"epic": made.epic.id, "issues": steps, "waves": made.waves}


@_tool(
    {name: schema | _hint(name) for name, schema in _FIELDS.items()}
    | {"labels": _TEXTS, "blocked_by": _TEXTS}
)
def create(tracker: Tracker, title: str, **fields: Value) -> Document:
    """File an issue."""
    issue = tracker.create(title, **fields)
    alike = [views.headline(other) for other in issue.data.get("may_duplicate", ())]
    return views.line(issue) | ({"may_duplicate": alike} if alike else {})


@_tool(
    {"id": _TEXT}
    | _FIELDS
    | {"status": _TEXT | {"description": "open, in_progress, blocked, deferred"}}
    | {"add_labels": _TEXTS, "remove_labels": _TEXTS, "append_notes": _TEXT, "comment": _TEXT}
    | {"commits": _TEXTS | {"description": "to link"}}
    | {"tick": _TEXTS | {"description": "criteria met"}}
)
def update(
    tracker: Tracker, id: str, comment: str = "", commits: Sequence[str] = (), **fields: Value
) -> Document:
    """Change an issue, or comment. An empty string clears a field."""
    if not (fields or comment or commits):
        raise InvalidInput("nothing to change was given", "Give a field or a comment.")

    def work() -> Issue:
        if comment:
            tracker.comment(id, comment)
        if commits:
            tracker.link(id, commits)
        return tracker.update(id, **fields)

    return views.line(tracker.atomically(work))


@_tool(
    {
        "id": _TEXT,
        "reason": _TEXT,
        "when_merged": _FLAG,
        "duplicate_of": _TEXT,
        "not_planned": _FLAG,
    }
)
def close(tracker: Tracker, id: str, reason: str | None = None, **how: Value) -> Document:
    """Finish an issue. On a branch, set when_merged."""
    return views.line(tracker.close(id, reason, **how), "unblocked")


@_tool({"id": _TEXT, "text": _TEXT, "to": _TEXT, "blocking": _FLAG})
def ask(tracker: Tracker, id: str, text: str, **how: Value) -> Document:
    """Ask a person about an issue. blocking holds it."""
    return {"question": tracker.ask(id, text, **how)["id"]}


@_tool({"id": _TEXT, "text": _TEXT})
def answer(tracker: Tracker, id: str, text: str) -> Document:
    """Answer a question."""
    return {"answered": tracker.answer(id, text)["id"]}


@_tool({"id": _TEXT, "note": _TEXT})
def review(tracker: Tracker, id: str, note: str | None = None) -> Document:
    """Put committed work up for review, in place of close."""
    return {"review": tracker.request_review(id, note)["id"]}


@_tool({}, read_only=True)
def inbox(tracker: Tracker) -> Document:
    """What waits for you."""
    items = [
        item | {"text": item["text"][:1000], "blocks": item["blocks"][:_LIMIT]}
        for item in tracker.inbox()
    ]
    return views.first("items", items, _LIMIT)


@_tool(
    {
        "id": _TEXT,
        "depends_on": _TEXT,
        "type": _TEXT | {"description": "blocks, related, discovered-from"},
        "remove": _FLAG,
    }
)
def dep(
    tracker: Tracker, id: str, depends_on: str, type: str | None = None, remove: bool = False
) -> Document:
    """Make id wait for depends_on."""
    if remove:
        return {"removed": tracker.remove_dependency(id, depends_on, type)}
    return {**tracker.add_dependency(id, depends_on, type or "blocks")}


@_tool({"id": _TEXT, "release": _FLAG})
def claim(tracker: Tracker, id: str | None = None, release: bool = False) -> Document:
    """Take an issue before you work on it; without id, the best ready one."""
    if release:
        if id is None:
            raise InvalidInput("release needs an id", "Name the issue to give back.")
        return views.line(tracker.release(id))
    issue = tracker.claim_next() if id is None else tracker.claim(id)
    return views.details(tracker.get(issue.uid), full=False) | tracker.briefing(issue).data


@_tool({"id": _TEXT, "text": _TEXT, "failed": _FLAG})
def attempt(tracker: Tracker, id: str, text: str, failed: bool = False) -> Document:
    """Record what you tried, so nobody repeats a failure."""
    return {"id": tracker.attempt(id, text, failed=failed)["issue_id"], "failed": failed}


@_tool(
    dict.fromkeys(("working_on", "thread", "next", "summary"), _TEXT)
    | dict.fromkeys(("questions", "directives"), _TEXTS)
    | {"decisions": _TEXTS | {"description": "still to make"}}
    | {"resolve": _TEXTS | {"description": "entries to drop"}}
)
def checkpoint(tracker: Tracker, **fields: Value) -> Document | str:
    """Save your thoughts, to outlast a lost context. Lists are added to."""
    if not fields:
        return recap(tracker)
    tracker.checkpoint(**fields)
    return {"saved": list(fields)}


@_tool({"words": _TEXT, "limit": _COUNT, "full": _FLAG}, read_only=True)
def recall(tracker: Tracker, words: str, **how: Value) -> Document:
    """Search past conversation."""
    return {"passages": tracker.recall(words, **how)}


@_tool({"path": _TEXT, "line": _COUNT}, read_only=True)
def why(tracker: Tracker, path: str, line: int | None = None) -> Document:
    """The issues behind some code."""
    return views.reasons(tracker.why(path, line), _LIMIT)


@_tool({"text": _TEXT, "key": _TEXT, "paths": _TEXTS, "pinned": _FLAG})
def remember(
    tracker: Tracker, text: str | None = None, key: str | None = None, **scope: Value
) -> Document:
    """Keep a lasting fact. With a known key, change it."""
    return {"key": tracker.remember(text, key=key, **scope)["key"]}


@_tool({"text": _TEXT, "path": _TEXT, "limit": _COUNT}, read_only=True)
def memories(
    tracker: Tracker, text: str | None = None, path: str | None = None, limit: int = _LIMIT
) -> Document:
    """List or find the facts kept."""
    check_count("limit", limit)
    found = tracker.memories(text, path=path)
    return views.first("memories", [*map(views.without_empty, found)], limit)


@_tool({"key": _TEXT})
def forget(tracker: Tracker, key: str) -> Document:
    """Drop a fact."""
    return {"forgot": tracker.forget(key)["key"]}


@_tool({})
def sync(tracker: Tracker) -> Document:
    """Share issues with the remote. Do it before you stop."""
    report = tracker.sync()
    conflicts = [{"id": conflict.id, "field": conflict.field} for conflict in report.conflicts]
    counts = {name: getattr(report, name) for name in ("created", "updated", "pushed")}
    more = {"others_pushed": report.others_pushed, "conflicts": conflicts}
    return counts | {name: value for name, value in more.items() if value}
