"""A Markdown checklist as issues. An item that is indented under another is its child.

Depth goes by indentation alone. CommonMark is stricter, and would read an item that was indented
by too little as a sibling, and one indented by too much as mere text.
"""

from __future__ import annotations

import re
import textwrap
from collections import Counter
from dataclasses import dataclass, field

from gitbeads.errors import NotAnExport
from gitbeads.formats import dialects
from gitbeads.formats.dialects import Incoming
from gitbeads.formats.report import ImportReport
from gitbeads.model.types import Document

_BULLET = r"(?:[-*+\u2022\u2013\u2014]|\d{1,9}[.)])"
_BOX = re.compile(
    rf"(?:{_BULLET}\s*)?(?:\[(\s*|\s*[xX\u2713\u2714]\s*|[-/~])\](?![(:\[])|([\u2610-\u2612]))(.*)"
)
_PLAIN = re.compile(rf"{_BULLET}\s+(\S.*)")
HEADING = re.compile(r"(#{1,6})\s+(.*)")
_FENCE = re.compile(r"`{3,}+(?!.*`)|~{3,}")
_STATUSES = {"": "", "\u2610": "", "/": "in_progress", "-": "cancelled", "~": "cancelled"}
_COVERS = frozenset(("closed", "description", "dep/parent-child/"))


@dataclass
class Item:
    line: int
    indent: int
    title: str
    #: None for an item without a box, which is an issue only if one with a box is under it.
    status: str | None
    parent: Item | None
    headings: tuple[str, ...]
    is_issue: bool = False
    text: list[str] = field(default_factory=list)
    identity: Document = field(default_factory=dict)


def has_box(line: str) -> bool:
    return _BOX.match(line.strip()) is not None


def read(
    lines: list[str],
    items: list[Item],
    owners: list[Item | None],
    report: ImportReport,
    prefix: str,
) -> list[Incoming]:
    """The issues of an `outline`."""
    if not any(item.is_issue for item in items):
        raise NotAnExport(
            "the file has no checklist items",
            "Write each issue like `- [ ] Title`. Nothing was changed.",
        )
    for number, (line, owner) in enumerate(zip(lines, owners, strict=True), 1):
        while owner and not owner.is_issue:
            owner = owner.parent
        if owner and owner.line != number:
            owner.text.append(line)

    objects = []
    last: dict[tuple[str, ...], str] = {}
    seen: Counter[tuple[str, ...]] = Counter()
    for item in (item for item in items if item.is_issue):
        place = (item.parent.identity["_uid"],) if item.parent else item.headings
        path = tuple(map(dialects.plain, (*place, item.title)))
        item.identity = dialects.identity_of(prefix, *path, str(seen[path]))
        seen[path] += 1
        raw = {
            "title": item.title,
            "description": textwrap.dedent("\n".join(item.text)).strip("\n"),
            "status": item.status or None,
            "parent": item.parent and item.parent.identity["id"],
            "section": item.headings[-1] if item.headings else None,
        }
        # Numbered steps follow one another.
        if numbered := re.match(r"\s*(\d+)[.)]", lines[item.line - 1]):
            if (before := last.get(place)) and int(numbered[1]) > 1:
                raw["depends_on"] = before
            last[place] = item.identity["id"]
        objects.append((item.line, raw | item.identity))
    return dialects.read_parts(objects, report, lambda _: _COVERS)


def expand_indent(line: str) -> str:
    text = line.lstrip()
    return (" " * len(line[: len(line) - len(text)].expandtabs(4)) + text).rstrip()


def outline(lines: list[str], report: ImportReport) -> tuple[list[Item], list[Item | None]]:
    """The items, and for each line the item that it lies in."""
    items: list[Item] = []
    owners: list[Item | None] = []
    headings: dict[int, str] = {}
    current: Item | None = None
    closer, opened = "", 0
    for number, line in enumerate(lines, 1):
        text = line.lstrip()
        indent = len(line) - len(text)
        if closer:  # inside code or a comment
            if closer in text if closer == "-->" else text.startswith(closer):
                closer = ""
        elif text:
            while current and current.indent >= indent:
                current = current.parent
            above = tuple(headings.values())
            if fence := _FENCE.match(text):
                closer, opened = fence[0], number
            elif text.startswith("<!--") and "-->" not in text:
                closer, opened = "-->", number
            elif not current and (heading := HEADING.match(text)):
                level = len(heading[1])
                headings = {k: v for k, v in headings.items() if k < level}
                headings[level] = heading[2].rstrip("# ")
            elif box := _BOX.match(text):
                status = _STATUSES.get((box[2] or box[1]).strip(), "closed")
                items.append(
                    current := Item(number, indent, box[3].strip(), status, current, above)
                )
                outer: Item | None = current
                while outer and not outer.is_issue:
                    outer.is_issue, outer = True, outer.parent
            elif plain := _PLAIN.match(text):
                if re.match(r"\[[^P]\]\s", plain[1]):  # [P] is spec-kit's mark of parallel work
                    report.error(number, f"{plain[1][:3]} is not a box; write [ ] or [x]")
                items.append(current := Item(number, indent, plain[1], None, current, above))
        owners.append(current)
    if closer and any(map(has_box, lines[opened:])):
        report.error(opened, f"no {closer} ends what starts here, so no later item was read")
    return items, owners
