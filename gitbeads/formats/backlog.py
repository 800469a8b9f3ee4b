"""The task files of Backlog.md as flat records: YAML at the top, and then named sections."""

from __future__ import annotations

import glob
import os
import re

from gitbeads import files
from gitbeads.errors import BeadsError, InvalidInput, NotAnExport
from gitbeads.formats import columns, decoding, front_matter, trackers
from gitbeads.formats.report import ImportReport
from gitbeads.model import limits
from gitbeads.model.text import to_json
from gitbeads.model.types import Document

#: Its folders, and what each says of the tasks in it. Of two with one id, the first keeps it.
_FOLDERS: dict[str, Document] = {
    "tasks": {},
    "completed": {"done": "yes"},
    "drafts": {"status": "deferred"},
    "archive/tasks": {"archived": "yes"},
    "archive/drafts": {"archived": "yes", "status": "deferred"},
}
_SECTIONS = {
    "description": "description",
    "acceptance_criteria": "acceptance",
    "definition_of_done": "acceptance",
    "implementation_plan": "design",
    "implementation_notes": "notes",
    "notes": "notes",
    "final_summary": "close_reason",
    "comments": "comments_json",
}
_MARK = r"<!-- [A-Z_:]+:(BEGIN|END) -->"
_COMMENT = r"(?ms)^(?:author: ([^\n]*)\n)?(?:created: ([^\n]*)\n)?---\n(.*?)\n---$"


def in_folder(folder: str, report: ImportReport, encoding: str | None) -> list[Document]:
    """`folder` is the backlog, or the project that has it, or one of its folders of tasks."""
    homes = [os.path.join(folder, name) for name in ("backlog", ".backlog", "")]
    home = next((home for home in homes if os.path.isdir(os.path.join(home, "tasks"))), None)
    found = []
    for place, implied in _FOLDERS.items() if home else [("", {})]:
        pattern = os.path.join(glob.escape(os.path.join(home or folder, place)), "*.md")
        for path in sorted(glob.glob(pattern)):
            if os.path.basename(path).lower() == "readme.md":
                continue
            try:
                data = decoding.as_utf8(files.read(path, limits.VALUE_BYTES + 1), report, encoding)
                found.append(task(data) | implied)
            except BeadsError as error:
                report.unreadable(
                    None, f"{os.path.relpath(path, folder)} was skipped: {error.message}"
                )
    if not found:
        raise NotAnExport(
            f"{folder} is a folder, and holds no tasks of Backlog.md",
            "Name a file, or the folder `backlog`. Nothing was changed.",
        )
    return linked(found, report)


def linked(tasks: list[Document], report: ImportReport) -> list[Document]:
    """A task may name another by its number alone, or under a prefix that has since changed."""
    report.rows += len(tasks)
    named: dict[str, list[Document]] = {}
    for one in tasks:
        twins = named.setdefault(name := one["id"], [])
        one["id"] += f"-old{len(twins)}" if twins else ""  # it reuses archived ids
        twins.append(one)
        if not name.startswith("draft-"):
            named.setdefault(_number(name), twins)

    def meant(name: str, by: Document) -> str:
        """Of the tasks that had an id, the one that had it when `by` was made."""
        twins = named.get(name) or named.get(_number(name)) or [{"id": name}]
        earlier = [one for one in twins if _made(one) <= _made(by)]
        chosen = str(max(earlier or twins[:1], key=_made)["id"])
        if len(twins) > 1:
            message = f"several tasks had the id {name}; by their dates, this one means {chosen}"
            report.notice(None, message, by["id"])
        return chosen

    for one in tasks:
        for key in one.keys() & {"parent", "dependencies"}:
            one[key] = [meant(name.lower(), one) for name in one[key] if name]
    return tasks


def _made(task: Document) -> str:
    return str(task.get("created_date", ""))


def _number(name: str) -> str:
    return re.sub(r"(?<!\d)0+(?=\d)", "", name.rpartition("-")[2])


def task(data: bytes) -> Document:
    if len(data) > limits.VALUE_BYTES:
        raise InvalidInput(f"it has more than {limits.VALUE_BYTES:,} bytes")
    lines = [line.rstrip() for line in decoding.text_lines(data)]
    given, start = front_matter.read(lines)
    record: Document = {}
    for key, value in given.items():
        items = [v for v in (value if isinstance(value, list) else [value]) if isinstance(v, str)]
        name = {"parent_task_id": "parent"}.get(word := columns.word(key), word)
        is_list = isinstance(value, list) or name in ("parent", "dependencies")
        record[name] = items if is_list else "".join(items)
    if not (isinstance(record.get("id"), str) and record["id"]):
        raise InvalidInput("it has no id at its top", "Add one.")
    record |= {"id": record["id"].lower()} | trackers.people(record.get("assignee"))
    record["reporter"] = trackers.people(record.get("reporter"))["assignee"]
    return record | _sections(lines[start:])


def _sections(body: list[str]) -> Document:
    """Any heading that is not one of its own stays in the text that it stands in."""
    found: dict[str, list[str]] = {name: [] for name in _SECTIONS.values()}
    current, is_marked, is_code = "description", False, False
    for line in body:
        is_code ^= line.startswith("```")
        word = columns.word(line).removesuffix("_optional") if line.startswith("## ") else ""
        if mark := re.fullmatch(_MARK, line):
            is_marked, is_code = mark[1] == "BEGIN", False
        elif word in _SECTIONS and not (is_marked or is_code):
            current = _SECTIONS[word]
        else:
            found[current].append(re.sub(r"^(- \[.\] )#\d+ ", r"\1", line))
    texts = {name: "\n".join(lines).strip() for name, lines in found.items()}
    said = re.findall(_COMMENT, texts["comments_json"]) or [("", "", texts["comments_json"])]
    comments = [
        {"author": author.lstrip("@"), "text": text}
        | ({"created_at": f"{when.replace(' ', 'T')}:00Z"} if len(when) == 16 else {})
        for author, when, text in said
        if text
    ]
    return texts | {"comments_json": to_json(comments)}
