"""The task files of Backlog.md as flat records: YAML at the top, and then named sections."""

from __future__ import annotations

import glob
import os
import re
from collections import Counter

import yaml

from gitbeads import files
from gitbeads.errors import BeadsError, InvalidInput, NotAnExport
from gitbeads.formats import columns, decoding, trackers
from gitbeads.formats.report import ImportReport
from gitbeads.model import limits
from gitbeads.model.text import one_line, to_json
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
                report.error(None, f"{os.path.relpath(path, folder)} was skipped: {error.message}")
    if not found:
        raise NotAnExport(
            f"{folder} is a folder, and holds no tasks of Backlog.md",
            "Name a file, or the folder `backlog`. Nothing was changed.",
        )
    return linked(found)


def linked(tasks: list[Document]) -> list[Document]:
    """A task may name another by its number alone, or under a prefix that has since changed."""
    seen: Counter[str] = Counter()
    numbered: dict[str, str] = {}
    for one in tasks:
        seen[name := one["id"]] += 1
        one["id"] += f"-old{seen[name] - 1}" if seen[name] > 1 else ""  # it reuses archived ids
        if not name.startswith("draft-"):
            numbered.setdefault(_number(name), name)
    for one in tasks:
        for key in one.keys() & {"parent", "dependencies"}:
            names = [name.lower() for name in one[key] if name]
            one[key] = [n if n in seen else numbered.get(_number(n), n) for n in names]
    return tasks


def _number(name: str) -> str:
    return re.sub(r"(?<!\d)0+(?=\d)", "", name.rpartition("-")[2])


def task(data: bytes) -> Document:
    if len(data) > limits.VALUE_BYTES:
        raise InvalidInput(f"it has more than {limits.VALUE_BYTES:,} bytes")
    text = "\n".join(line.rstrip() for line in decoding.text_lines(data)).lstrip()
    top, closed, body = f"{text}\n".removeprefix("---").partition("\n---\n")
    # Backlog.md takes `@name` without the quotes that YAML asks for.
    top = re.sub(
        r"(?m)^(?:assignee|reporter):.*|^ *- @.*",
        lambda line: re.sub(r"(?<=[ \[,])(@[^,\]\n\"]*)", r'"\1"', line[0]),
        top,
    )
    try:
        given = yaml.load(top, yaml.BaseLoader) if closed and text.startswith("---") else None
    except (yaml.YAMLError, RecursionError) as error:
        cause = one_line(" ".join(str(error).split()), 160)
        raise InvalidInput(f"the YAML at its top is wrong ({cause})", "Mend it.") from None
    record: Document = {}
    for key, value in given.items() if isinstance(given, dict) else ():
        items = [v for v in (value if isinstance(value, list) else [value]) if isinstance(v, str)]
        name = {"parent_task_id": "parent"}.get(word := columns.word(key), word)
        is_list = isinstance(value, list) or name in ("parent", "dependencies")
        record[name] = items if is_list else "".join(items)
    if not (isinstance(record.get("id"), str) and record["id"]):
        raise InvalidInput("it has no id at its top", "Add one.")
    record |= {"id": record["id"].lower()} | trackers.people(record.get("assignee"))
    return (
        record | {"reporter": trackers.people(record.get("reporter"))["assignee"]} | _sections(body)
    )


def _sections(body: str) -> Document:
    """Any heading that is not one of its own stays in the text that it stands in."""
    found: dict[str, list[str]] = {name: [] for name in _SECTIONS.values()}
    current, is_marked, is_code = "description", False, False
    for line in body.split("\n"):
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
