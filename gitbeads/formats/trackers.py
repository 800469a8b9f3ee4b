"""The JSON of Task Master and of GitLab, as a table. `sheets` then reads it like any other."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.formats import columns
from gitbeads.formats.tables import Row
from gitbeads.model.text import to_json
from gitbeads.model.types import Document, Value

_DEEPEST = 8
#: Their keys, and the headings that mean the same here.
_TASK_MASTER = {"details": "design", "testStrategy": "acceptance", "updatedAt": "updated_at"}
_GITLAB = {"web_url": "url", "author": "created_by", "assignees": "assignee"}
_GITLAB_KEPT = (
    "title",
    "description",
    "state",
    "labels",
    "created_at",
    "updated_at",
    "closed_at",
    "due_date",
)


def is_foreign(raw: Document) -> bool:
    """Whether an object has a sign of another tracker, and none of bd."""
    if "id" not in raw:
        return "tasks" in raw or any(
            isinstance(tag, dict) and "tasks" in tag for tag in raw.values()
        )
    signs = ("iid", "subtasks", "testStrategy", *(() if "status" in raw else ("state",)))
    return "iid" in raw or ("issue_type" not in raw and any(sign in raw for sign in signs))


def table(objects: list[tuple[int, Document]]) -> tuple[list[str], list[Row]]:
    """The header and the rows."""
    found = [(line, record) for line, raw in objects for record in _records(raw)]
    header = list(dict.fromkeys(key for _, record in found for key in record))
    return header, [(line, [_cell(record.get(key)) for key in header]) for line, record in found]


def _records(raw: Document) -> Iterator[Document]:
    if "iid" in raw:
        kept = {key: raw.get(key) for key in _GITLAB_KEPT} | {"id": f"gl-{raw['iid']}"}
        people = raw.get("assignees")
        raw = raw | {"assignees": people[:1] if isinstance(people, list) else people}
        yield kept | {ours: raw.get(theirs) for theirs, ours in _GITLAB.items()}
    elif "id" in raw:
        yield from _tasks([raw], "tm-", "") if "state" not in raw else [raw]
    else:
        for tag, content in ({"master": raw} if "tasks" in raw else raw).items():
            prefix = "tm" if tag == "master" else columns.word(tag).replace("_", "-")
            yield from _tasks(
                content.get("tasks") if isinstance(content, dict) else [], f"{prefix}-", ""
            )


def _tasks(tasks: Value, prefix: str, parent: str) -> Iterator[Document]:
    """A subtask names a sibling by its number alone, and any other subtask as `TASK.NUMBER`."""
    if not isinstance(tasks, list) or parent.count(".") > _DEEPEST:
        return
    tasks = [task for task in tasks if isinstance(task, dict)]
    siblings = {_cell(task.get("id")) for task in tasks}

    def name(number: Value) -> str:
        number = _cell(number)
        is_sibling = parent and number in siblings and "." not in number
        return f"{parent}.{number}" if is_sibling else f"{prefix}{number}"

    for task in tasks:
        needs = task.get("dependencies")
        record = {
            _TASK_MASTER.get(key, key): task[key]
            for key in task
            if key not in ("subtasks", "parentId", "parentTaskId")
        }
        record |= {"id": name(task.get("id")), "parent": parent}
        record |= {"dependencies": [*map(name, needs)] if isinstance(needs, list) else None}
        is_pending = columns.word(_cell(task.get("status"))) == "pending"
        yield record | ({"status": "open"} if is_pending else {})
        yield from _tasks(task.get("subtasks"), prefix, record["id"])


def _cell(value: Value) -> str:
    if isinstance(value, list):
        items = map(_cell, value)
        return ", ".join(
            '"' + item.replace('"', '""') + '"' if "," in item else item for item in items
        )
    if isinstance(value, dict):
        return str(value.get("username") or value.get("name") or to_json(value))
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).strip()
