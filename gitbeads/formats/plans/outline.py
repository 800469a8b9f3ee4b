"""Markdown as a tree of its headings, its items, and the labels that lists stand under.

The parser says what each line is. Depth goes by indentation alone, since CommonMark would read an
item that was indented by too little as a sibling, and one indented by too much as mere text.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from gitbeads.errors import InvalidInput, LimitExceeded
from gitbeads.formats import tables
from gitbeads.formats.plans import marks
from gitbeads.formats.plans.marks import Marks

_BULLET = r"(?:[-*+\u2022\u2013\u2014]|(\d{1,9})[.)])"
_BOX = r"(?:\[(\s*|\s*[xX\u2713\u2714]\s*|[-/~])\](?![(:\[])|([\u2610-\u2612]))(\\?\*(?=\s))?"
_ITEM = re.compile(rf"(?:{_BULLET}\s*)?{_BOX}\s*(.*)|{_BULLET}\s+(.*)")
PLAIN_ITEM = re.compile(r"\s*([-*+]|\d+[.)]) ")
_FENCE = re.compile(r"( *)(`{3,}+|~{3,}+)([^`]*)")
_STATUSES = {"": "open", "\u2610": "open", "/": "in_progress", "~": "in_progress", "-": "cancelled"}
#: A heading's depth is its level. Then come a bold `Phase 1`, a bold `Task 1`, and the indented.
_BOLD, _INDENTED = 7, 10
_DEEPEST = 40
#: The last line, which is always empty.
BLANK = -1


@dataclass(eq=False)
class Node:
    #: `heading`, `bold` for a numbered line that stands for one, `label` or `item`.
    kind: str
    #: From 0.
    line: int
    depth: float
    #: Without its bullet and its box.
    written: str
    marks: Marks
    #: The status that its box gives, and its number in a numbered list.
    box: str = ""
    ordinal: int | None = None
    parent: Node | None = None
    children: list[Node] = field(default_factory=list)

    def above(self) -> Iterator[Node]:
        node = self.parent
        while node:
            yield node
            node = node.parent

    def below(self) -> Iterator[Node]:
        for child in self.children:
            yield child
            yield from child.below()


@dataclass
class Outline:
    lines: list[str]
    root: Node
    #: For each line: the node that it lies in; whether it is code, a comment or a quotation; and
    #: whether that began on an earlier line.
    owners: list[Node]
    is_quoted: list[bool]
    is_inside: list[bool]


def has_box(line: str) -> bool:
    return (item := _ITEM.match(line.strip())) is not None and item[5] is not None


def has_list_in_cell(lines: list[str]) -> bool:
    """Whether the first item lies in a quoted cell, so that the file is a table."""
    items = (n for n, line in enumerate(lines) if PLAIN_ITEM.match(line) or has_box(line))
    return tables.is_inside_cell(lines, next(items, 0))


def starts_task(line: str) -> bool:
    """Whether a line is enough to tell that a file is a plan or a checklist."""
    heading = re.match(r"#{1,6}\s(.*)", line)
    return bool(marks.read(heading[1], is_heading=True).name) if heading else has_box(line)


def parse(given: list[str], start: int = 0) -> Outline:
    """The lines before `start` are front matter."""
    lines = [*map(_with_spaces, given), ""]
    kinds, headings = _kinds(lines, start)
    current = root = Node("heading", -1, 0, "", Marks(""))
    owners = []
    for number, (line, kind) in enumerate(zip(lines, kinds, strict=True)):
        text = line.lstrip()
        depth: float = _INDENTED + len(line) - len(text)
        if text and kind != "inside":
            if line.startswith("<<<<<<< "):
                raise InvalidInput(
                    f"line {number + 1} starts a conflict that git has marked",
                    "Resolve it first. Nothing was changed.",
                )
            node = headings.get(number) or _node(kind, number, depth, text)
            while current.parent and current.depth >= (node.depth if node else depth - 0.5):
                current = current.parent
            # A label is over one list. Boxes that follow its bullets after a gap are another.
            is_new_list = node and current.children and not lines[number - 1]
            if node and is_new_list and current.kind == "label" and current.parent:
                is_alike = bool(node.box) == bool(current.children[-1].box)
                current = current if is_alike and node.marks.word != "step" else current.parent
            if node:
                node.parent, current = current, node
                node.parent.children.append(node)
                if sum(1 for _ in node.above()) > _DEEPEST:
                    raise LimitExceeded(f"line {number + 1} is nested too deep", "Flatten it.")
        owners.append(current)
    _forget_lone_numbers([node for node in root.below() if node.marks.number[:1].isdigit()])
    for parent in {node.parent for node in root.below() if node.box and node.parent}:
        # Beside boxes, a tick or a line through an item stands for its box.
        for node in (node for node in parent.children if node.kind == "item"):
            node.box = node.box or node.marks.status
    is_quoted = [kind in ("quoted", "inside") for kind in kinds]
    return Outline(lines, root, owners, is_quoted, [kind == "inside" for kind in kinds])


def _forget_lone_numbers(numbered: list[Node]) -> None:
    """With no number near it, that of `2.0 release` is a part of the title."""
    firsts = [int(re.split(r"\D", node.marks.number)[0]) for node in numbered]
    counts = Counter(firsts)
    for node, first in zip(numbered, firsts, strict=True):
        is_dotted = node.kind == "item" and "." in node.marks.name and not node.marks.word
        if is_dotted and sum(counts[first + step] for step in (-1, 0, 1)) == 1:
            node.marks = Marks(node.written)


def _with_spaces(line: str) -> str:
    """A paste from a page has no-break spaces, which the parser takes for letters."""
    line = line.replace("\xa0", " ")
    text = line.lstrip()
    return (" " * len(line[: len(line) - len(text)].expandtabs(4)) + text).rstrip()


def _node(kind: str, line: int, depth: float, text: str) -> Node | None:
    if kind == "item" and (item := _ITEM.match(text)):
        written, ordinal = item[7] or item[5] or "", item[1] or item[6]
        box = "" if item[5] is None else _STATUSES.get((item[3] or item[2]).strip(), "closed")
        found = marks.read(written, is_heading=False, is_unticked=box == "open")
        node = Node(kind, line, depth, written, found, box)
        node.ordinal = int(ordinal) if ordinal else None
        node.marks.labels += ["optional"] if item[4] else []
        return node
    if kind == "quoted" or len(text) > 300:
        return None
    # Some tools write `<name>Task 1: Title</name>`, and `<verification>` over a list.
    if tag := re.fullmatch(r"<name>(.*)</name>|<(verification|success_criteria)>", text):
        found = marks.read(tag[1] or tag[2].replace("_", " "), is_heading=True)
        return Node("bold" if found.word else "label", line, _BOLD + 1, text, found)
    found, is_bold = marks.read(text, is_heading=True), text.startswith("**")
    is_named = found.word and re.match(rf"{re.escape(found.name)} ?[:\u2013\u2014-]", text)
    if depth == _INDENTED and found.number and (is_bold or is_named):
        return Node("bold", line, _BOLD + (found.word in ("", *marks.TASKS)), text, found)
    if text.rstrip("*_").endswith(":") or (is_bold and text.endswith("**")):
        return Node("label", line, depth - 0.5, text, found)
    return None


def _kinds(lines: list[str], start: int) -> tuple[list[str], dict[int, Node]]:
    """Of each line: `item`, `quoted` where such a block starts, `inside` one, or ""."""
    from markdown_it import MarkdownIt

    kinds, headings = ["inside"] * start + [""] * (len(lines) - start), {}
    parser = MarkdownIt("commonmark").disable(["inline", "reference"])
    if any(line.startswith(("# ", "##")) for line in lines):
        parser.disable("lheading")  # so `---` under a line of text is a rule
    tokens = parser.parse("\n".join([*[""] * start, *_for_parser(lines[start:]), ""]))
    for place, token in enumerate(tokens):
        first, end = token.map or (0, 0)
        if not token.map or kinds[first] in ("quoted", "inside"):
            continue
        if token.type in ("fence", "html_block", "blockquote_open"):
            kinds[first:end] = [kinds[first] or "quoted", *["inside"] * (end - first - 1)]
            is_open = token.content.count("\n") == end - first - 1 or token.type == "html_block"
            if is_open and end >= len(lines) - 1 and "-->" not in token.content:
                _require_no_work(lines, first)
        elif token.type == "list_item_open":
            kinds[first] = "item"
        elif token.type == "heading_open" and not kinds[first] and lines[first][:4].strip():
            text = tokens[place + 1].content.replace("\n", " ")
            found = marks.read(text, is_heading=True)
            headings[first] = Node("heading", first, int(token.tag[1]), text, found)
    return kinds, headings


def _require_no_work(lines: list[str], opened: int) -> None:
    if any(has_box(line) or re.match(r"##+ ", line) for line in lines[opened + 1 :]):
        raise InvalidInput(
            f"the code or comment that starts on line {opened + 1} never ends, and may hide tasks",
            "Close it. Nothing was changed.",
        )


def _for_parser(lines: list[str]) -> list[str]:
    """Without indentation, with any bullet as `-`, no HTML but comments, and no fence in another.

    Agents nest fences of one length. If they all pair up that way, that is what was meant.
    """
    found, inner = [], []
    opened: list[re.Match[str]] = []
    for number, line in enumerate(lines):
        text = line.lstrip()
        item = None if re.fullmatch(r"[-*_ ]+", text) else _ITEM.match(text)
        if item and (item[7] or "").startswith("```"):
            text, item = item[7], None
            line = text.rjust(len(line))
        fence = _FENCE.fullmatch(line)
        if fence and (not opened or fence[2].startswith(opened[0][2])):
            is_deeper = opened and len(fence[1]) >= len(opened[-1][1]) + 4
            closes = bool(opened and not (fence[3] or is_deeper))
            inner += [number] if len(opened) > closes else []
            opened = opened[:-1] if closes else [*opened[-_DEEPEST:], fence]
        if item or (text.startswith("<") and not text.startswith("<!--")):
            text = ("- x" if item else "x") + (" -->" if "-->" in text else "")
        found.append(text)
    for number in [] if opened else inner:
        found[number] = "x"
    return found
