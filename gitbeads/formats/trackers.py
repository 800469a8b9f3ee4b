"""The JSON of other trackers as flat records, whose keys `sheets` reads as headings."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gitbeads.formats import columns, ralph
from gitbeads.formats.report import ImportReport
from gitbeads.formats.tables import as_cell
from gitbeads.model import times
from gitbeads.model.text import to_json
from gitbeads.model.types import Document, Value

_DEEPEST = 8
#: Trello's export holds only this many of a board's latest actions.
_TRELLO_ACTIONS = 1000
#: Their keys, and the headings that mean the same here. "" is for what only their pages need.
_TASK_MASTER = {"details": "design", "test_strategy": "acceptance"} | dict.fromkeys(
    ("subtasks", "parent_id", "parent_task_id"), ""
)
_GITLAB = {"web_url": "url", "author": "created_by"} | dict.fromkeys(
    """id iid project_id assignee assignees links references time_stats type issue_type has_tasks
    task_status task_completion_status user_notes_count merge_requests_count""".split(),  # noqa: SIM905
    "",
)
_ASANA = {"gid": "id", "notes": "description", "permalink_url": "url", "due_at": "due_at"} | (
    dict.fromkeys(
        """resource_type resource_subtype memberships subtasks parent dependencies dependents
        hearted hearts liked likes num_hearts num_likes followers workspace assignee_status
        due_on html_notes""".split(),  # noqa: SIM905
        "",
    )
)
_TRELLO = {"desc": "description", "short_url": "url", "date_last_activity": "updated_at"} | {
    **{key: key for key in ("name", "due", "due_complete", "start")},
    "pos": "order",
}


def is_foreign(raw: Document) -> bool:
    """Whether an object has a sign of another tracker, and none of bd."""
    keys = {*map(columns.word, raw)} if "issue_type" not in raw or "iid" in raw else set()
    if not keys or "_type" in raw:
        return False
    if "id" not in keys and (_listed(raw) or _tags(raw)):
        return True
    signs = {"iid", "gid", "subtasks", "test_strategy", "cards", "fields", "user_stories"}
    signs |= set() if "status" in keys else {"state", "done", "completed"}
    signs |= {"title"} if "id" not in keys or raw.get("id", 0) in ("", None) else set()
    meanings = set() if "title" in keys else columns.assign([*raw]).keys()
    is_named_otherwise = "title" in meanings and bool(meanings & {"id", "status"})
    return bool(keys & signs) or is_named_otherwise or type(raw.get("id")) is int


class Reader:
    """Counts each row as it finds it, so that one that is then lost does not go unseen."""

    def __init__(self, line: int, report: ImportReport) -> None:
        self._line = line
        self._report = report

    def _rows(self, value: Value, depth: int = 0) -> list[Document]:
        """The objects of a list. Anything else in it is named."""
        items = value if isinstance(value, list) else []
        self._report.rows += len(items)
        found = _objects(items) if depth <= _DEEPEST else []
        for _ in range(len(items) - len(found)):
            cause = "no object" if depth <= _DEEPEST else f"nested more than {_DEEPEST} deep"
            self._report.error(self._line, f"an entry of a list of tasks is {cause}")
        return found

    def records(self, raw: Document) -> Iterator[Document]:
        keys = columns.worded(raw)
        if "cards" in keys and "lists" in keys:
            yield from _trello(raw, self._rows(keys["cards"]), self._report)
        elif "user_stories" in keys:
            self._report.rows += 1
            yield from ralph.records(keys, [*map(columns.worded, self._rows(keys["user_stories"]))])
        elif "id" not in keys and (tags := _tags(raw)):
            for tag, tasks in tags.items():
                prefix = "tm" if columns.word(tag) == "master" else columns.slug(tag)
                yield from self._tasks(self._rows(tasks), f"{prefix}-", "", 0)
        elif keys.keys().isdisjoint(("id", "iid", "gid")) and (items := _listed(raw)):
            for item in self._rows(items):
                yield from self._one(item)
        else:
            self._report.rows += 1
            yield from self._one(raw)

    def _one(self, raw: Document) -> Iterator[Document]:
        keys = columns.worded(raw)
        if "iid" in keys:
            yield _gitlab(keys)
        elif "gid" in keys:
            yield from self._asana(keys, "", 0)
        elif keys.keys() & {"subtasks", "test_strategy"}:
            yield from self._tasks([raw], "tm-", "", 0)
        elif isinstance(fields := raw.get("fields"), dict):  # Jira's
            parent = fields.get("parent")
            yield fields | {"key": raw.get("key"), "parent": parent and _field(parent, "key")}
        else:
            yield raw

    def _asana(self, given: Document, parent: str, depth: int) -> Iterator[Document]:
        record = _translated(given, _ASANA)
        record["due_at"] = given.get("due_at") or given.get("due_on")
        record["parent"] = parent or _field(given.get("parent"), "gid")
        sections = [member.get("section") for member in _objects(given.get("memberships"))]
        record["section_column"] = sections[:1]
        record["depends_on"] = [other.get("gid") for other in _objects(given.get("dependencies"))]
        yield record
        for subtask in self._rows(given.get("subtasks"), depth + 1):
            yield from self._asana(subtask, as_cell(given.get("gid")), depth + 1)

    def _tasks(
        self, tasks: list[Document], prefix: str, parent: str, depth: int
    ) -> Iterator[Document]:
        """A subtask names a sibling by its number alone, and any other subtask as `TASK.NUMBER`."""
        found = [*map(columns.worded, tasks)]
        siblings = {as_cell(task.get("id")) for task in found}

        def name(number: Value) -> str:
            number = as_cell(number)
            is_sibling = parent and number in siblings and "." not in number
            return f"{parent}.{number}" if is_sibling else f"{prefix}{number}"

        for task in found:
            needs, record = task.get("dependencies"), _translated(task, _TASK_MASTER)
            record |= {"id": name(task["id"]) if as_cell(task.get("id")) else None}
            record |= {"dependencies": [*map(name, needs)] if isinstance(needs, list) else needs}
            is_pending = columns.word(as_cell(task.get("status"))) == "pending"
            yield record | {"parent": parent} | ({"status": "open"} if is_pending else {})
            # One without an id is named by its title.
            above = record["id"] or as_cell(task.get("title") or task.get("name"))
            if isinstance(parts := task.get("subtasks"), list):
                parts = [{"title": one} if isinstance(one, str) else one for one in parts]
                yield from self._tasks(self._rows(parts, depth + 1), prefix, above, depth + 1)


def _objects(value: Value) -> list[Document]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _field(value: Value, key: str) -> Value:
    return value.get(key) if isinstance(value, dict) else None


def _listed(raw: Document) -> list[Value]:
    """The records of an object that only wraps them, as `{"data": [...]}` does."""
    lists = [value for value in raw.values() if _objects(value)]
    return lists[0] if len(lists) == 1 and "title" not in columns.assign([*raw]) else []


def _translated(given: Document, table: dict[str, str]) -> Document:
    named = ((table.get(columns.word(key), key), value) for key, value in given.items())
    return {key: value for key, value in named if key}


def people(names: Value) -> Document:
    """An issue here has one assignee. Where there are more, all are kept beside it."""
    found = [as_cell(name).lstrip("@") for name in (names if isinstance(names, list) else [names])]
    return {"assignee": found[:1]} | ({"assignees": found} if len(found) > 1 else {})


def _gitlab(given: Document) -> Document:
    record = _translated(
        {key: value for key, value in given.items() if value is not False}, _GITLAB
    )
    record |= {"id": given["iid"] and f"gl-{as_cell(given['iid'])}"} | people(
        given.get("assignees") or given.get("assignee")
    )
    record["type"] = "bug" if given.get("issue_type") == "incident" else None
    return record | {"original_estimate": _field(given.get("time_stats"), "time_estimate")}


def _trello(board: Document, cards: list[Document], report: ImportReport) -> Iterator[Document]:
    lists, members = (
        {as_cell(one["id"]): one for one in _objects(board.get(key)) if one.get("id")}
        for key in ("lists", "members")
    )
    boxes: dict[str, list[str]] = {}
    for checklist in sorted(_objects(board.get("checklists")), key=_position):
        boxes.setdefault(as_cell(checklist.get("idCard")), []).extend(
            f"- [{'x' if item.get('state') == 'complete' else ' '}] {item.get('name')}"
            for item in sorted(_objects(checklist.get("checkItems")), key=_position)
        )
    comments: dict[str, list[Document]] = {}
    for action in (actions := _objects(board.get("actions"))):
        if action.get("type") == "commentCard":
            data, author = action.get("data"), as_cell(action.get("memberCreator"))
            comments.setdefault(as_cell(_field(_field(data, "card"), "id")), []).append(
                {"author": author, "text": _field(data, "text"), "created_at": action.get("date")}
            )
    if len(actions) == _TRELLO_ACTIONS:
        report.notice(
            None, "Trello exports only the last 1,000 actions, so comments may be missing"
        )
    for card in cards:
        id, keys = as_cell(card.get("id")), columns.worded(card)
        column = lists.get(as_cell(card.get("idList"))) or {"name": card.get("list")}
        record = {ours: keys.get(theirs) for theirs, ours in _TRELLO.items()}
        short = card.get("shortLink") or id
        record |= {"id": short and f"trello-{short}", "list_name": column.get("name")}
        record["archived"] = bool(card.get("closed") or column.get("closed"))
        if re.fullmatch("[0-9a-f]{24}", id):  # it starts with the second of its making
            record["created_at"] = times.format_utc(int(id[:8], 16) * times.SECOND)
        assigned = card.get("idMembers") if isinstance(card.get("idMembers"), list) else []
        record |= people([members.get(as_cell(member), member) for member in assigned or ()])
        record["labels"] = [t.get("name") or t.get("color") for t in _objects(card.get("labels"))]
        record["attachments"] = [one.get("url") for one in _objects(card.get("attachments"))]
        record["custom_field_items"] = card.get("customFieldItems")
        record["acceptance"] = "\n".join(boxes.get(id, ()) if id else ())
        yield record | {"comments_json": to_json(comments.get(id, []) if id else [])}


def _position(item: Document) -> float:
    return pos if isinstance(pos := item.get("pos"), int | float) else 0


def _tags(raw: Document) -> dict[str, Value]:
    """Task Master's lists of tasks, by tag."""
    tagged = {"master": raw} if "tasks" in map(columns.word, raw) else raw
    return {
        tag: tasks
        for tag, content in tagged.items()
        if isinstance(content, dict)
        for key, tasks in content.items()
        if columns.word(key) == "tasks"
    }
