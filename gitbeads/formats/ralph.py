"""Ralph's `prd.json` as flat records: an epic, and its stories in the order of their priority."""

from __future__ import annotations

import re
from itertools import groupby

from gitbeads.formats import columns
from gitbeads.formats.plans.steps import require_few_edges
from gitbeads.formats.tables import as_cell
from gitbeads.model.types import Document


def records(prd: Document, stories: list[Document]) -> list[Document]:
    """Keys are as `columns.word` spells them. All such files number their stories alike."""
    branch = as_cell(prd.get("branch_name")).removeprefix("ralph/")
    title = ": ".join(filter(None, (as_cell(prd.get("name") or prd.get("project")), branch)))
    others = (prd.get("title"), prd.get("description"), *(one.get("title") for one in stories))
    title = title or next(filter(None, map(as_cell, others)), "PRD")[:100]
    epic = columns.slug(title)

    def name(id: object) -> str:
        return f"{epic}-{columns.slug(as_cell(id))}"

    found, before, undone = [], list[str](), list[str]()
    for _, level in groupby(sorted(stories, key=_rank), _rank):
        alike = [_record(story) | {"parent": epic} for story in level]
        for record in alike:
            record["id"] = name(record.get("id") or record.get("title"))
            needs = record.get("depends_on")
            record["depends_on"] = [*map(name, needs)] if isinstance(needs, list) else before
        # A story that passes does not stand for the undone ones before it.
        own = [record["id"] for record in alike if not record["done"]]
        before = [*(record["id"] for record in alike), *([] if own else undone)]
        undone = own or undone
        found += alike
    require_few_edges(sum(len(record["depends_on"]) for record in found), len(found))
    named = ("user_stories", "name", "project", "branch_name")
    top = {key: value for key, value in prd.items() if key not in named}
    is_done = all(record["done"] for record in found)
    return [top | {"id": epic, "title": title, "type": "epic", "done": is_done}, *found]


def _rank(story: Document) -> float:
    """Lower comes first. Stories without one follow, side by side."""
    number = re.search(r"\d{1,9}(\.\d+)?", as_cell(story.get("priority")))
    return float(number[0]) if number else float("inf")


def _record(story: Document) -> Document:
    record = {key: value for key, value in story.items() if key not in ("priority", "passes")}
    record["done"] = columns.TRUTHS.get(as_cell(story.get("passes")).lower()) == "true"
    if isinstance(lines := story.get("acceptance_criteria"), list):
        box = "- [x] " if record["done"] else "- [ ] "
        record["acceptance_criteria"] = "\n".join(box + as_cell(line) for line in lines)
    is_ranked = _rank(story) != float("inf")
    return record | {"order" if is_ranked else "priority": story.get("priority")}
