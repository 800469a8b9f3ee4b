"""The tasks that a plan's text names, and what it says that they wait for."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gitbeads.formats.plans.marks import NUMBER, WORD, key_of
from gitbeads.formats.plans.order import Task
from gitbeads.formats.plans.steps import require_few_edges
from gitbeads.formats.report import ImportReport
from gitbeads.model.text import one_line, some

_NAME = rf"(?:({WORD})s?[ #-]{{0,2}}|#)?({NUMBER}|(?<=[a-z] )(?-i:[A-Z]))\b(?!%)"
_ASIDE = r"(?:\s*\([^()]{0,80}\))?"
_NAMES = rf"(?>(?:{_NAME}{_ASIDE}(?>(?:[\s,;&+*`\u2013-]|\b(?:and|to|through)\b)*)){{1,40}})"
_WAITS = r"depend(?:s|ent|ing)? (?:up)?on|blocked by"
_NAMED = rf"(?:{WORD})s? ?\d"
#: A line that states all that a task waits for, and a remark that adds to it.
_FIELD = re.compile(
    rf"(?i)(?:^[\s*_>+-]*(?:{_WAITS}|depends|deps|requires|prerequisites?|after)"
    r"|(?:^[\s*_>+-]*|, )dependenc(?:y|ies))[*_]*:[\s*_]*(.*?)(?:, \w+:|$)"
)
_REMARK = re.compile(
    rf"(?i)(?:{_WAITS}|(?:requires|after)(?= {_NAMED})|(?<=\()after(?= \d+\)))"
    rf"[\s*_:`]+({_NAMES}|all\b|[^().;]+(?=\)|\.?$))"
)
#: What stands before such a remark if it denies it, as in "no longer depends on".
_DENIAL = re.compile(
    r"(?i)(?:\b(?:no|not|nothing|none|never|neither|nor|formerly|previously|used to)|n['\u2019]t)"
    r"[*_]* (?:(?!until)[\w*]+ ){0,2}[*_]*$"
)
_LEADS_TO = re.compile(rf"(?i)(?<![\w.])({_NAMES})(?:\u2192|->|blocks|before)\s*(?=({_NAMES}))")

#: From here on, such a line no longer says what the task waits for.
_OTHER_MATTER = re.compile(
    r"(?i)\||\. |\b(?:must|can|may|blocks|unblocks|before|(?:required|needed) by"
    r"|enables|parallel)\b"
)
_NOTHING = re.compile(r"(?i)(none|nothing|n/a|-|\u2014|\u2013|$)(\W|$)")
_LONGEST_LINE = 1000


class Names:
    def __init__(self, epic: Task) -> None:
        self._tasks = [*epic.below()]
        self._places = {task: place for place, task in enumerate(self._tasks)}
        self._spanned = 0
        self._by_key: dict[tuple[str, str], list[Task]] = {}
        for task in self._tasks:
            marks = task.node.marks
            keys = [(marks.word, marks.number or str(task.node.ordinal)), _title_key(marks.title)]
            story = task.children and re.match(r"(?i)(user story|US) ?(\d+)", marks.title)
            for key in [*keys, key_of(story[1], story[2])] if story else keys:
                self._by_key.setdefault(key, []).append(task)

    def one(self, word: str, number: str, near: Task | None = None) -> Task | None:
        """A number may go by another word, as a list's third item is "task 3" or "step 3"."""
        word, number = key_of(word, number)
        words = [word or (near.node.marks.word if near else ""), ""]
        words += ["task", "t"] if word in ("", "task", "step") else []
        found = next(filter(None, (self._by_key.get((one, number)) for one in words)), [])
        beside = [task for task in found[:200] if near and task.parent is near.parent]
        return next(iter(beside or found), None)

    def titled(self, title: str) -> Task | None:
        found = self._by_key.get(_title_key(title), [])
        return found[0] if len(found) == 1 else None

    def all(self, text: str, near: Task | None = None) -> Iterator[Task | str]:
        """As in `Tasks 2-4 and T007`, or by titles. A name that is no task's stays a text."""
        word, before = "", None
        text = re.sub(_ASIDE + r"(?<=\))", "", text)
        listed = re.findall(rf"(?i)(?:^|(?<![\w.-])(?={_NAMED}))({_NAMES})", text)
        if near and near.parent and re.match(r"(?i)all\b", text):
            yield from self._between(self._places.get(near.parent, -1), near)
        elif not listed:
            for title in filter(None, re.split(r", *|; *| and ", text)):
                yield self._by_key.get(_title_key(title), [title])[0]
        numbers = ", ".join(one[0] for one in listed)
        for name in re.finditer(rf"(?i)([\u2013-]\s*|\bto |through )?(?<![\w.]){_NAME}", numbers):
            task = self.one(word := name[2] or word, name[3], near)
            if task and before and name[1]:
                yield from self._between(self._places[before], task)
            if task or not (near and _is_earlier(word, name[3], near)):
                yield task or name[0]
            before = task

    def _between(self, start: int, end: Task) -> list[Task]:
        """Those of the kind of `end`, after that place and before it."""
        found = self._tasks[start + 1 : self._places[end]]
        found = [one for one in found if one.node.depth == end.node.depth]
        self._spanned += len(found)
        require_few_edges(self._spanned, len(self._tasks))
        return found

    def known(self, text: str) -> list[Task]:
        return [one for one in self.all(text) if isinstance(one, Task)]


def _is_earlier(word: str, number: str, task: Task) -> bool:
    """Whether a name that no task has is that of one before it, which was done and taken out."""
    own, (word, number) = task.node.marks, key_of(word, number)
    theirs, its = ([*map(int, re.findall(r"\d+", one))] for one in (number, own.number))
    return word in ("", own.word) and [] < theirs < its


def _title_key(title: str) -> tuple[str, str]:
    return "title", " ".join(re.findall(r"\w+", title.partition(" (")[0].lower()))


def read_needs(epic: Task, prose: dict[int, str], names: Names, report: ImportReport) -> None:
    """`prose` has the lines that are neither code nor quoted."""
    unknown, free = [], list[Task]()

    def add(task: Task, text: str) -> list[str]:
        """Returns the names that are no task's."""
        found, kin = [*names.all(text, task)], {task, *task.below(), *task.above()}
        task.named += [one for one in found if isinstance(one, Task) and one not in kin]
        return [one for one in found if isinstance(one, str)]

    for task in epic.below():
        for number in (task.node.line, *task.text):
            text, missing = prose.get(number, "")[:_LONGEST_LINE], []
            if stated := _FIELD.search(text):
                said = re.sub(r"[_`*\[\]]", "", stated[1]) or _list_under(prose, number)
                said = _OTHER_MATTER.split(said)[0].strip()
                if not _NOTHING.match(said):
                    missing = add(task, said)
                # `Dependencies: none` may be about packages, unless such lines name tasks too.
                if not task.named and re.search("(?i)dependenc|requi", text[: stated.start(1)]):
                    free += [task] if said and not missing else []
                else:
                    task.is_all_named |= bool(said and not missing)
            for remark in [] if stated else _remarks(text):
                if number == task.node.line or remark[2]:
                    missing += add(task, remark[1])
            unknown += [(number + 1, repr(one_line(name, 40))) for name in missing]
    if any(task.is_all_named for task in epic.below()):
        for task in free:
            task.is_all_named = True
    for task, number, said in _in_tables(epic, prose, names):
        missing = [] if _NOTHING.match(said) else add(task, said)
        task.is_all_named |= not missing
        unknown += [(number + 1, repr(one_line(name, 40))) for name in missing]
    if unknown:
        listed = some([*dict.fromkeys(name for _, name in unknown)])
        report.notice(unknown[0][0], f"tasks are said to need {listed}, which name no task here")
    _follow_order(epic, names, report)
    # A section on dependencies says things like "Task 3 depends on Task 1" and "T001 -> T004".
    for line in (prose.get(number, "")[:_LONGEST_LINE] for number in epic.text):
        if not re.match(rf"(?i)[^:]{{0,70}}?\b({_NAMED}|\d+\.\d)", line):
            continue
        if said_of := next(_remarks(line), None):
            subject = re.sub(r"[()]|^\W*(\d+\. )?", ", ", line[: said_of.start()].partition(":")[0])
            for task in names.known(subject.strip(", ")):
                add(task, said_of[1])
        for arrow in _LEADS_TO.finditer(line):
            for then in names.known(arrow[4]):
                earlier = (one for one in names.known(arrow[1]) if one.node.line < then.node.line)
                then.named += [one for one in earlier if one not in then.above()]


def _remarks(line: str) -> Iterator[re.Match[str]]:
    return (one for one in _REMARK.finditer(line) if not _DENIAL.search(line, 0, one.start()))


def cells_of(line: str) -> list[str]:
    return [cell.strip(" *`") for cell in line.split("|")[1:]] if line[:1] == "|" else []


def _in_tables(epic: Task, prose: dict[int, str], names: Names) -> Iterator[tuple[Task, int, str]]:
    """Each task of a table with a column such as `Depends on`, with its line and that cell."""
    column = 0
    for number in epic.text:
        cells = cells_of(prose.get(number, "")[:_LONGEST_LINE])
        if 0 < column < len(cells):
            yield from ((task, number, cells[column]) for task in names.known(cells[0])[:1])
        else:
            column = next((at for at, cell in enumerate(cells) if _FIELD.match(f"{cell}:")), 0)


def _follow_order(epic: Task, names: Names, report: ImportReport) -> None:
    """A numbered list under a heading such as `Implementation order` beats the tasks' places."""
    tasks = {task.node for task in epic.below()}
    for node in epic.node.below():
        is_order = node.kind != "item" and re.search(r"(?i)\border$", node.marks.title)
        items = (
            [one for one in node.children if one.ordinal and one not in tasks] if is_order else []
        )
        turns = [names.known(item.marks.name or item.marks.title) for item in items]
        listed = [task for turn in turns for task in turn]
        is_whole = listed and len(listed) == len({*listed}) and all(turns)
        if is_whole and listed[0].parent and {*listed} == {*listed[0].parent.children}:
            for before, turn in zip([[], *turns], turns, strict=False):
                for task in turn:
                    task.named, task.is_all_named = [*task.named, *before], True
        elif items and not all(task.node.marks.name or task.node.ordinal for task in epic.children):
            report.notice(node.line + 1, "this order does not name each task, and is not followed")


def _list_under(prose: dict[int, str], label: int) -> str:
    found: list[str] = []
    while item := re.match(r"\s*[-*+] \W*(.*)", prose.get(label + len(found) + 1, "")):
        found.append(item[1])
    return "; ".join(found)[:_LONGEST_LINE]
