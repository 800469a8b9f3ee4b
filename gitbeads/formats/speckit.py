"""spec-kit's `tasks.md` as flat records: a feature, its phases, and their tasks in order."""

from __future__ import annotations

import re
import textwrap
from collections import Counter
from itertools import groupby

from gitbeads.formats import checklist, columns
from gitbeads.formats.checklist import Item
from gitbeads.formats.report import ImportReport
from gitbeads.model.types import Document

_ID = r"T(?:\d{2,4}[a-z]?|XXX)"
_TASK = re.compile(rf"(?i)[*\[]*({_ID})\b[*\]:.]*\s*((?:\[(?:P|US\d+)\]\s*)*)(.*)")
_NEEDS = re.compile(
    rf"(?i)(?:depends?\son|blocked\sby):?((?:(?:[\s,&+\u2013-]|and|to|through)*+{_ID}\b)+)"
)
_PHASE = re.compile(r"(?i)\W*phase\s+([\w.]*\w)")


def is_one(items: list[Item]) -> bool:
    """Whether a list has phases, with numbered tasks in them."""
    return any(
        _TASK.match(item.title) and _phase(item) for item in items if item.status is not None
    )


def _phase(item: Item) -> str:
    return next((heading for heading in item.headings if _PHASE.match(heading)), "")


def records(
    lines: list[str], items: list[Item], owners: list[Item | None], report: ImportReport
) -> list[tuple[int, Document]]:
    """A task waits for the one before it. A run of tasks marked [P] waits for what precedes it.

    A phase waits for the phase before it, except that user stories do not wait for each other.
    """
    tasks = {i.line: task for i in items if i.status is not None and (task := _TASK.match(i.title))}
    texts = _texts(lines, owners, set(tasks))
    heading = next((line[2:].strip() for line in lines if line.startswith("# ")), "Tasks")
    title = re.sub(r"(?i)^(implementation\s)?tasks:\s*", "", heading)
    folder = re.search(r"(?i)specs/(\d+-[\w-]+)", texts.get("", ""))
    feature = (folder[1].lower() if folder else columns.word(title).replace("_", "-"))[:60]
    found: list[tuple[int, Document]] = []
    used: Counter[str] = Counter()

    def add(line: int, key: str, record: Document) -> Document:
        used[name := f"{feature}-{key}".lower().rstrip("-")] += 1
        record["id"] = name + (f"-{used[name]}" if used[name] > 1 else "")
        found.append((line, record))
        return record

    top = add(1, "", {"title": title, "type": "epic", "description": texts.get("", "")})
    shared: list[str] = []  # the last tasks of the latest phase that is no story
    stories: list[str] = []
    for name, group in groupby((item for item in items if item.line in tasks), _phase):
        members = list(group)
        rank = re.search(r"(?i)priority:?\s*P([0-9])", name)
        common = {"priority": min(int(rank[1]), 4) if rank else None}
        is_story = re.search(r"(?i)user\sstor|\bUS\d", name) or all(
            "US" in tasks[item.line][2].upper() for item in members
        )
        phase = top
        if number := _PHASE.match(name):
            about: Document = {"title": name, "type": "epic", "description": texts.get(name, "")}
            about |= {"parent": top["id"], "done": _are_done(members)} | common
            phase = add(members[0].line - 1, f"phase{number[1]}", about)
        before, section = shared if is_story else [*shared, *stories], members[0].headings
        beside: list[str] = []
        for item in members:
            key, marks, text = tasks[item.line].groups()
            labels = [mark.lower() for mark in re.findall(r"\w+", marks)]
            if beside and ("p" not in labels or item.headings != section):
                before, beside = beside, []
            section = item.headings
            record: Document = {
                "title": f"{key.upper()} {text}",
                "description": texts.get(item.line, ""),
            }
            record |= {"status": item.status or "open", "parent": phase["id"]} | common
            record["labels"] = ["parallel" if label == "p" else label for label in labels]
            record["named"], record["depends_on"] = _needs(item.title, feature), before
            id = add(item.line, key, record)["id"]
            before, beside = (before, [*beside, id]) if "p" in labels else ([id], [])
        if is_story:
            stories += beside or before
        else:
            shared, stories = beside or before, []
    top["done"] = _are_done([item for item in items if item.line in tasks])
    _add_named(found)
    if loose := [i for i in items if i.status is not None and not i.parent and i.line not in tasks]:
        report.notice(loose[0].line, f"boxes with no task number are kept as text: {len(loose)}")
    return found


def _are_done(items: list[Item]) -> bool:
    return all(item.status in ("closed", "cancelled") for item in items)


def _needs(title: str, feature: str) -> list[str]:
    """The tasks that a title says it depends on. `T004-T006` is three."""
    said = " ".join(_NEEDS.findall(title)).lower()
    names = re.findall(f"(?i){_ID}", said)
    for first, last in re.findall(r"t(\d+)\s*(?:[\u2013-]|to|through)\s*t(\d+)", said):
        names += [f"t{n:0{len(first)}}" for n in range(int(first), int(last))[:200]]
    return [f"{feature}-{name}" for name in names]


def _add_named(found: list[tuple[int, Document]]) -> None:
    """What a task names beats the order: none waits, by its place, for one that looks ahead."""
    place = {record["id"]: number for number, (_, record) in enumerate(found)}
    early = {
        record["id"]
        for _, record in found
        if any(place.get(name, 0) > place[record["id"]] for name in record.get("named", ()))
    }
    for _, record in found:
        placed = [name for name in record.get("depends_on", ()) if name not in early]
        record["depends_on"] = [n for n in (*placed, *record.pop("named", ())) if n != record["id"]]


def _texts(lines: list[str], owners: list[Item | None], tasks: set[int]) -> dict[int | str, str]:
    """What stands under each task, by its line; under each phase, by its name; and the rest."""
    found: dict[int | str, list[str]] = {}
    phase, level = "", 0
    for number, (line, owner) in enumerate(zip(lines, owners, strict=True), 1):
        while owner and owner.line not in tasks:
            owner = owner.parent
        heading = None if owner else checklist.HEADING.match(line)
        if heading and _PHASE.match(heading[2]):
            phase, level = heading[2].rstrip("# "), len(heading[1])
        elif number not in tasks:
            phase = "" if heading and len(heading[1]) <= level else phase
            found.setdefault(owner.line if owner else phase, []).append(line)
    return {key: textwrap.dedent("\n".join(text)).strip("\n-") for key, text in found.items()}
