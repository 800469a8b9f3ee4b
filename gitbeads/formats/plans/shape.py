"""Which headings and items of a plan are its work. All the rest is text about that."""

from __future__ import annotations

import re
from collections.abc import Callable

from gitbeads.errors import InvalidInput
from gitbeads.formats.plans.marks import TASKS
from gitbeads.formats.plans.outline import Node, Outline
from gitbeads.model.text import one_line, some

_CRITERIA = ("criteria",)
#: Under these, not even a box is work.
_NEVER = (*_CRITERIA, "goal", "undone")
_ASIDES = (*_NEVER, "aside", "maybe")
#: An item that names a file or a property, as in "Modify: `a.py`" or "**Risk**: low".
_DETAIL = re.compile(r"(?:\*\*)?(?:\w+ )?\w+(?:\*\*)?:|`[^` ]+`(?: [-\u2013\u2014(]|:|$)")
#: A section of a plain list may have this many lines of other text.
_MOST_PROSE = 3

Test = Callable[[Node], object]


def find(top: Node, is_wanted: Test, skipped: tuple[str, ...] = _ASIDES) -> list[Node]:
    """The outermost nodes that are wanted, outside items and outside sections on those topics."""
    found = []
    for node in top.children:
        if is_wanted(node):
            found.append(node)
        elif node.kind != "item" and topic(node) not in skipped:
            found += find(node, is_wanted, skipped)
    return found


def topic(node: Node) -> str:
    """An item has one only if it is a mere label, as `- Acceptance:` is."""
    if node.kind != "item":
        return "" if node.marks.word else node.marks.topic
    is_label = re.fullmatch(r"\W*(\w+ ){0,2}\w+\W*", node.written) and not node.marks.name
    return node.marks.topic if is_label and node.children and not node.box else ""


def _is_item(node: Node) -> bool:
    return node.kind == "item"


def _is_boxed(node: Node) -> bool:
    is_work = _is_item(node) and topic(node) != "criteria"
    return is_work and bool(node.box or find(node, _is_boxed, _CRITERIA))


def _boxes(section: Node) -> list[Node]:
    """Where any is plainly work, so are those under headings such as Tests or Later."""
    return find(section, _is_boxed) and find(section, _is_boxed, _NEVER)


def _has_id(node: Node) -> bool:
    return bool(node.box and node.marks.word == "t")


def _is_numbered(node: Node) -> bool:
    return node.kind == "heading" and bool(node.marks.name)


class Shape:
    """With `bullets`, the file is known to be a plan, so even a bare list is work."""

    def __init__(self, outline: Outline, *, bullets: bool) -> None:
        self._outline = outline
        self._bullets = bullets
        #: spec-kit gives every task an id, so nothing without one is a task.
        self.has_ids = any(map(_has_id, outline.root.below()))

    def top(self) -> list[Node]:
        """By the first of these signs that the file has."""
        root = self._outline.root
        if self.has_ids:
            return self._within(root)
        sections = find(root, lambda node: not _is_item(node) and topic(node) == "work")
        numbered = [node for section in sections for node in find(section, _is_numbered)]
        found = (
            self._one_series(find(root, self._is_named))
            # `### Task 1` often just follows the last `##`, whatever that is about.
            or self._one_series(
                find(root, lambda n: _is_numbered(n) and n.marks.word == "task", ())
            )
            or self._one_series(find(root, self._holds_boxes))
            or self._one_series(numbered)
            or self._one_series(find(root, lambda node: node.kind == "bold" and node.marks.word))
        )
        for node in found:
            if node.marks.word == "part" and node.marks.topic in _ASIDES and not self._within(node):
                raise _cannot_tell(f"the parts are tasks or chapters (line {node.line + 1})")
        steps = [node for section in sections for node in self._of_section(section)]
        # Steps under a heading of another kind may only tell how something works.
        if steps and all(node.marks.word == "step" and _is_astray(node) for node in found):
            found = self._one_place([*found, *steps]) if found else []
        if found:
            return self._with_other_boxes(self._with_strays(_with_their_series(found, numbered)))
        boxes = _boxes(root)
        is_log = all(_place(one).marks.title.lower() == "progress" for one in boxes)
        is_boxed = all(map(_is_boxed, steps)) if is_log else any(map(_is_boxed, steps))
        if boxes and (is_boxed or not steps):
            return self._with_siblings(boxes)
        files = find(root, self._is_file_to_change, _NEVER)
        return self._with_strays(
            self._one_place([*dict.fromkeys([*steps, *boxes, *files])] if steps else [])
            or self._one_place(find(root, lambda n: _is_numbered(n) and not topic(n)))
            or self._one_series(find(root, self._is_named, ("criteria", "undone")))
            or self._one_series(files)
            or find(root, _is_boxed, _CRITERIA)
            or self._lists()
            or self._one_series(find(root, self._is_named, _CRITERIA))
        )

    def parts(self, nodes: list[Node]) -> list[list[Node]]:
        """Of each of some siblings.

        Boxes are small steps where most phases have none, and plain items where any has none.
        """
        found = [self._within(node) for node in nodes]
        phases = [parts for node, parts in zip(nodes, found, strict=True) if not _is_item(node)]
        lists = [parts for parts in phases if parts]
        if 2 * len(lists) < len(phases):
            for parts in phases:
                parts[:] = [one for one in parts if one.marks.name]
        elif len(lists) < len(phases):
            for parts in phases:
                parts[:] = [one for one in parts if one.marks.name or _is_boxed(one)]
        return found

    def _within(self, node: Node) -> list[Node]:
        """The tasks that a task or a phase consists of."""
        word, number = node.marks.word, node.marks.number
        if self.has_ids:
            return find(node, lambda n: _has_id(n) or self._holds_ids(n), ())
        if word in TASKS or (_is_item(node) and "." in number):
            return find(
                node,
                lambda n: (
                    (n.box or n.kind == "heading")
                    and n.marks.number.startswith(f"{number}.")
                    and n.marks.word in ("", word)
                ),
            )
        if _is_item(node):
            is_list = not node.marks.name and self._bullets
            found = find(node, lambda n: _is_boxed(n) or (is_list and n.ordinal), _CRITERIA)
            return [one for one in found if one.marks.word != "step" or not node.marks.name]
        return (
            find(node, lambda n: _is_numbered(n) and topic(n) != "criteria")
            or find(node, lambda n: n.kind == "bold" and n.marks.word != "step")
            or [one for one in _boxes(node) if word or one.marks.word != "step"]
            or (self._only_list(node) if word else [])
        )

    def _is_named(self, node: Node) -> bool:
        """A heading such as `Task 1`; or a numbered one of which such headings are the parts."""
        if node.kind != "heading" or not node.marks.name:
            return False
        return bool(node.marks.word or (not topic(node) and find(node, self._is_named)))

    def _holds_boxes(self, node: Node) -> bool:
        """A numbered heading over boxes. Under `6. Verification`, only numbered ones are work."""
        boxes = find(node, _is_boxed) if _is_numbered(node) else []
        return any(one.marks.number or not topic(node) for one in boxes)

    def _holds_ids(self, node: Node) -> bool:
        is_phase = node.kind == "heading" and node.marks.word
        return bool(is_phase and any(map(_has_id, node.below())))

    def _is_file_to_change(self, node: Node) -> bool:
        above = node.parent.marks.title if node.parent else ""
        return _is_numbered(node) and bool(re.match(r"(?i)files? (to|changes)", above))

    def _with_strays(self, found: list[Node]) -> list[Node]:
        """The numbers may go on under any later heading."""
        found = [*found]
        for node in self._outline.root.below() if found else ():
            last = found[-1]
            is_alike = (node.marks.word, node.depth) == (last.marks.word, last.depth)
            if (
                is_alike
                and node.line > last.line
                and _rank(last)
                and _rank(node) == _rank(last) + 1
            ):
                found.append(node)
        return found

    def _with_other_boxes(self, found: list[Node]) -> list[Node]:
        """Where the phases consist of boxes, so do the other sections; unless they sum those up."""
        inside = [one for parts in self.parts(found) for one in parts]
        if not any(one.box for one in inside):
            return found
        is_marked, chosen = any(one.marks.name for one in inside), set(found)
        others = find(self._outline.root, lambda node: node in chosen or _is_boxed(node))
        others = [n for n in others if not n.marks.word and bool(n.marks.name) == is_marked]
        return sorted({*found, *others}, key=lambda node: node.line)

    def _with_siblings(self, boxes: list[Node]) -> list[Node]:
        """An item without a box is work too, in a plan's plain list or in a numbered one."""
        if any(one.marks.name for one in boxes):
            return boxes
        chosen, lists = set(boxes), {one.parent for one in boxes}
        items = find(self._outline.root, _is_item)
        if self._bullets and self._is_plain(items):
            with_boxes = {*map(_place, boxes)}
            chosen.update(one for one in items if _place(one) in with_boxes)
        chosen.update(one for one in items if one.ordinal and one.parent in lists)
        return sorted(chosen, key=lambda node: node.line)

    def _of_section(self, section: Node) -> list[Node]:
        """Under a heading such as `Steps`: numbered lines or items, else headings, else a list."""
        inner = find(section, lambda node: not _is_item(node) and topic(node) == "work")
        parts = [n for n in section.children if n.kind == "heading" and topic(n) in ("", "maybe")]
        return (
            find(section, _is_boxed)
            or [node for one in inner if one.kind == "heading" for node in self._of_section(one)]
            or [one for one in section.children if one.kind == "bold" or one.ordinal]
            or (parts if len(parts) > 1 and not all(map(topic, parts)) else [])
            or find(section, lambda node: node.ordinal)
            or self._only_list(section)
        )

    def _only_list(self, section: Node) -> list[Node]:
        """The items of a section that is just a list of things to do."""
        items = find(section, _is_item)
        [place, *others] = {one.parent for one in items} or {None}
        if others or not place or (place is not section and topic(place) != "work"):
            return []
        if all(one.ordinal for one in items):
            return items
        is_detail = any(_DETAIL.match(one.written) for one in items)
        return items if self._is_plain(items) and not is_detail else []

    def _is_plain(self, items: list[Node]) -> bool:
        """Whether the sections of these items hold little else."""
        outline = self._outline
        for place in {one.parent for one in items if one.parent}:
            end = max(node.line for node in place.children)
            prose = [
                n
                for n in range(place.line + 1, end)
                if outline.owners[n] is place and outline.lines[n]
            ]
            is_code = any(outline.is_quoted[n] for n in prose)
            if place.depth > 1 and (len(prose) > _MOST_PROSE or is_code):
                return False
        return True

    def _lists(self) -> list[Node]:
        """All of a file that is only lists; else the one list that its title stands over."""
        root = self._outline.root
        items = find(root, lambda node: _is_item(node) and (self._bullets or node.ordinal))
        places = {*map(_place, items)}
        others = [node for node in root.below() if node.kind == "heading" and node not in places]
        is_document = any(topic(node) for node in root.below() if not _is_item(node))
        has_details = any(_DETAIL.match(one.written) and not one.ordinal for one in items)
        if self._is_plain(items) and not is_document and not (has_details and len(places) > 1):
            return items
        found = self._one_place(items)
        is_numbered = any(one.ordinal for one in found)
        is_alone = all(topic(node) or node.depth == 1 for node in others)
        if found and not (is_alone and (is_numbered or _place(found[0]).depth <= 1)):
            raise _cannot_tell(f"the list on line {found[0].line + 1} is the tasks")
        return [
            one
            for one in found
            if one.ordinal or not (is_numbered and one.parent and one.parent.kind == "label")
        ]

    def _one_series(self, found: list[Node]) -> list[Node]:
        """Two sections may each have a `Phase 1`, or one sprints: a summary, or another option."""
        places = {(node.marks.word, node.marks.number): _place(node) for node in found}
        is_repeated = any(places[n.marks.word, n.marks.number] is not _place(n) for n in found)
        words = {place: word for (word, _), place in places.items()}
        is_mixed = len({*words.values()}) > 1 and "" not in words.values()
        return self._one_place(found) if is_repeated or is_mixed else found

    def _one_place(self, found: list[Node]) -> list[Node]:
        """Those of the one section that has any; or of several, of the one that is called Tasks."""
        places = [*dict.fromkeys(map(_place, found))]
        for name in (
            r"tasks?( list)?$",
            r"(implementation )?(steps|tasks)$",
            r"implementation( plan)?$",
        ):
            named = [one for one in places if re.match(name, one.marks.title.lower())]
            if len(places) > 1 and len(named) == 1 and named[0].depth > 1:
                places = named
        if len(places) > 1:
            named_places = [f"{one_line(p.written, 50)!r} (line {p.line + 1})" for p in places]
            raise _cannot_tell(f"the tasks are those under {some(named_places)}, or all of those")
        return [node for node in found if _place(node) in places]


def _with_their_series(found: list[Node], numbered: list[Node]) -> list[Node]:
    """Boxes, or a word such as `Step`, may mark only some headings of a series. And the `numbered`
    ones of a section of work are the first phase, if the others start at the second."""
    first, ranks = found[0], {*map(_rank, found)}
    places = {one.parent for one in found if one.parent and not topic(one)}
    beside = [one for place in places for one in place.children if _rank(one) not in ranks]
    before = [one for one in numbered if _rank(first) == 2 and one.line < first.line]
    series = (one for one in (*beside, *before) if _is_numbered(one) and not one.marks.word)
    return sorted({*found, *(one for one in series if not topic(one))}, key=lambda node: node.line)


def _place(node: Node) -> Node:
    """The heading that it stands under."""
    return next(one for one in node.above() if one.kind == "heading")


def _is_astray(node: Node) -> bool:
    return _place(node).depth > 1 and all(topic(one) != "work" for one in node.above())


def _rank(node: Node) -> int:
    """Its number, if that is a whole one."""
    return int(node.marks.number) if node.marks.number.isdecimal() else node.ordinal or 0


def _cannot_tell(whether: str) -> InvalidInput:
    return InvalidInput(
        f"cannot tell whether {whether}",
        "Put the tasks under a heading `## Tasks`, or write each like `### Task 1: Title` or "
        "`- [ ] Title`. Nothing was changed.",
    )
