"""What an issue keeps of the plan that made it, and how it is compared with a row."""

from __future__ import annotations

import os
import re
from collections import defaultdict

from gitbeads.errors import NotARepository
from gitbeads.formats import columns, dialects
from gitbeads.formats.dialects import Incoming
from gitbeads.formats.plans import marks
from gitbeads.formats.plans.pairing import Side
from gitbeads.git.repo import Repo
from gitbeads.model import dropping
from gitbeads.model.origins import IMPORT, PLAN, is_planned
from gitbeads.model.records import value_of, values
from gitbeads.model.schema import PARENT, is_undone
from gitbeads.model.types import Document, Record, Uid

#: The metadata of a plan's epic, and of a checklist's items.
FILE, TITLE = "plan_file", "plan_title"
#: True for a task that the copy which was imported last lacks, and for one that has come back.
LEFT, RETURNED = "metadata/plan_left", "metadata/plan_returned"
#: In place of the folder of a file that is not in the working tree.
OUTSIDE = ".../"
_ALL_DONE = re.compile(r"\b(100%|(\d+) ?(/|of) ?\2\b)")


def note_file(repo: Repo, path: str | None, rows: list[Incoming]) -> None:
    """Let the topmost rows say where they are from. A checklist from elsewhere is anybody's."""
    inside = _in_worktree(repo, path) if path else None
    for row in rows:
        if row.plan and (inside or row.plan.epic) and all(edge[0] != PARENT for edge in row.edges):
            row.values[f"metadata/{TITLE}"] = row.plan.title
            if path:
                name = row.plan.name or row.plan.epic
                row.values[f"metadata/{FILE}"] = inside or OUTSIDE + name


def _in_worktree(repo: Repo, path: str) -> str | None:
    try:
        home = Repo.find(os.path.dirname(path := os.path.abspath(path)))
    except NotARepository:
        return None
    is_ours = home.common_dir == repo.common_dir
    return path if is_ours and not os.path.isabs(path := home.relative(path)) else None


def is_open(task: Document) -> bool:
    return task.keys().isdisjoint(("closed", "deleted"))


def is_dropped(task: Document) -> bool:
    closed = task.get("closed")
    return isinstance(closed, dict) and bool(dropping.verdict(closed.get("reason")))


def is_deleted(record: Record) -> bool:
    """One whose import was undone is not, as the next import makes it again."""
    return bool(value_of(record, "deleted")) and not is_undone(record)


def is_made(record: Record) -> bool:
    was_imported = "created_at" in record and record["created_at"][1] in (IMPORT, PLAN)
    return was_imported and not is_undone(record)


def targets(record: Record, kind: str) -> list[Uid]:
    """Where the edges of a type lead that the file gave it, also if they were removed here."""
    start = f"dep/{kind}/"
    return [
        Uid(key.removeprefix(start))
        for key, (_, _, value) in record.items()
        if key.startswith(start) and is_planned(record, key) == (value is not None)
    ]


def text_of(task: Document, *more: str) -> str:
    keys = ("description", "acceptance_criteria", *more)
    return "\n".join(str(task.get(key) or "") for key in keys)


def unticked(text: str) -> str:
    return dialects.plain(re.sub(r"\[[xX ]\]", "", text))


def is_top(record: Record) -> bool:
    """Whether it is the epic of some plan, or a topmost item of some checklist."""
    return value_of(record, f"metadata/{TITLE}") is not None and not targets(record, PARENT)


def bare(title: object) -> str:
    """An earlier release kept the number in the title."""
    words = marks.read(str(title or ""), is_heading=False).title
    return dialects.plain(re.sub(r"`|\*\*|(?<=[\w`*)])[.!]$", "", words) or words).casefold()


def _place(task: Document, plan_title: str) -> str:
    """The heading over it, unless that is over all tasks, or says how they stand."""
    section = marks.uncounted(bare(task.get("extra/section")))
    return "" if columns.is_status(section) or section == plan_title else section


def _side(task: Document, title: str, place: str, needs: set[str], *, is_ticked: bool) -> Side:
    return Side(
        title=title,
        text=unticked(text_of(task)),
        number=str(task.get("spec_id") or task.get("extra/order") or ""),
        place=place,
        needs=frozenset(needs),
        is_closed=not is_open(task),
        is_dropped=is_dropped(task),
        is_ticked=is_ticked and "closed" in task,
        has_left=LEFT in task,
        has_returned=RETURNED in task,
    )


def row_sides(rows: list[Incoming], titles: list[str], plan_title: str) -> list[Side]:
    top = marks.uncounted(bare(plan_title))
    named = {row.name: title for row, title in zip(rows, titles, strict=True)}
    sides = []
    for row, title in zip(rows, titles, strict=True):
        edges = [(kind, named[name]) for kind, name, _ in row.edges if name in named]
        parent = next((other for kind, other in edges if kind == PARENT), "")
        needs = {other for kind, other in edges if kind == "blocks"}
        place = parent or _place(row.values, top)
        sides.append(_side(row.values, title, place, needs, is_ticked=True))
    return sides


def stored_sides(
    records: dict[Uid, Record], owners: dict[Uid, str], plan_title: str
) -> dict[Side, Uid]:
    """As the file last had them, as far as that can be told."""
    titles = {
        uid: bare(value_of(record, "title"))
        if is_planned(record, "title") or uid not in owners
        else owners[uid]
        for uid, record in records.items()
    }
    sides, top = {}, marks.uncounted(bare(plan_title))
    for uid, record in records.items():
        parent = next((titles[one] for one in targets(record, PARENT) if one in titles), "")
        needs = {titles[one] for one in targets(record, "blocks") if one in titles}
        task, is_ticked = values(record), is_planned(record, "closed")
        sides[_side(task, titles[uid], parent or _place(task, top), needs, is_ticked=is_ticked)] = (
            uid
        )
    return sides


def follow_counts(rows: list[Side], stored: list[Side]) -> None:
    """Give each stored title the count that the file now has after it, as `(2/3)` or `(70%)`.

    Not where that would hide work: `Canary (50%)` may be what follows a finished `Canary (5%)`.
    """
    moved: dict[str, str] = {}
    for is_numbered in (True, False):
        went, came = _only_in(stored, rows, is_numbered), _only_in(rows, stored, is_numbered)
        for old, new in ((went[key], came[key]) for key in sorted(went.keys() & came.keys())):
            if new.is_closed or not old.is_closed or _ALL_DONE.search(old.title):
                moved[old.title], old.title = new.title, new.title
    for one in stored if moved else ():
        one.place = moved.get(one.place, one.place)
        one.needs = frozenset(moved.get(title, title) for title in one.needs)


def _only_in(
    sides: list[Side], others: list[Side], is_numbered: bool
) -> dict[tuple[str, str], Side]:
    """Those whose titles the others lack, by what tells them apart without their counts."""
    taken, found = {one.title for one in others}, defaultdict(list)
    for one in (one for one in sides if one.title not in taken):
        found[marks.uncounted(one.title), one.number if is_numbered else ""].append(one)
    return {key: alike[0] for key, alike in found.items() if len(alike) == 1}
