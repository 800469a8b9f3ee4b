"""What the title of a heading or an item says besides its words: a number, a status, a topic."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

#: What is numbered by one of these is one piece of work. By the others, it may hold several.
TASKS = (
    *("task", "step", "t", "change", "fix", "commit", "item", "ticket", "bug", "issue", "schritt"),
    *("aufgabe", "étape", "tâche", "paso", "tarea", "passo", "tarefa", "шаг", "задача", "步骤"),
    *("任务", "ステップ", "タスク"),
)
WORD = "|".join(TASKS) + (
    "|phase|milestone|stage|part|chunk|wave|batch|tier|track|layer|slice|group|workstream|sprint"
    "|iteration|week|day|pr|epic|feature|user story|story|us|fase|etapa|этап|阶段|フェーズ"
)
NUMBER = r"\d{1,4}[a-z]?(?:\.\d{1,4}[a-z]?){0,4}"
_LETTER = r"(?-i:[A-Z]\.?\d{0,2}|[IVX]{2,4})"
_MARK = re.compile(
    rf"(?i)\[?(?:(?P<word>{WORD})(?:[ #-]{{0,2}}(?P<number>{NUMBER})(?:[-\u2013]\d+)?\b|"
    rf" (?P<letter>{_LETTER})(?= ?[:.(\u2013\u2014-]|$)|(?<=task|hase)(?=:))"
    rf"|(?P<bare>{NUMBER})(?:(?<=\.\d)|(?<=\.\d\d)|(?<=\.\d[a-z])|[.):])(?=[\s*]))"
    r"[\]\s*:.)\uff1a\u2013\u2014]*(?:- )?"
)
_FLAG = re.compile(
    r"\[(P|US\d+)\]\s*|\((P|[Pp]arallel|[Oo]ptional)\):?\s*|\(Priority:? ?P(\d)\)\s*"
)
_DASH = r"[\u2013\u2014-]"
_DONE = r"(?:done|completed?|implemented|finished)"
_TICK = rf"[\u2705\u2714\u2713]\ufe0f?(?: *\**{_DONE}\**)?|[(\[]{_DONE}[)\]]"
_DROPPED = r"(?:cancell?ed|dropped|skipped|descoped|won.?t (?:do|fix))"
#: In a title, these may be about the code, as in "Remove the shim (obsolete)".
_UNWANTED = rf"(?:{_DROPPED}|abandoned|obsolete|no(?:t| longer) (?:needed|planned|required))"
_WHEN = r"(?:(?:in|on|commit) )*(?:[\da-f]{6,40}|[\d/.-]{6,10}|(?:PR )?#\d+)"
_BEGUN = r"[\U0001f6a7\u23f3\U0001f504]|[(\[](?:in.progress|wip|to.?do|pending|not started)[)\]]"
#: At either end of a title. In its middle, they are a part of it.
_STATUSES = {
    "cancelled": re.compile(
        rf"(?i)(?:\u274c )?[(\[]{_DROPPED}(?:(?::| {_DASH}) [^()]{{0,200}})?[)\]]$"
        rf"|(?:{_DASH} )?\u274c \**{_DROPPED}\**$|^[(\[]{_DROPPED}[)\]]"
        rf"| {_DASH} (?:\*\*{_DROPPED}\*\*|(?-i:(?=[A-Z]{{3}})){_DROPPED})$"
    ),
    "": re.compile(rf"(?i)^(?:{_BEGUN}|\[ \])|(?:{_BEGUN})$"),
    "closed": re.compile(
        rf"(?i)^(?:{_TICK}|\[x\])|(?:(?:{_DASH} )?(?:{_TICK})|{_DASH} {_DONE}(?: \u2705)?)"
        rf"(?: ?\({_WHEN}\)| {_WHEN})?$|\({_DONE},? {_WHEN}\)$|^~~|~~$"
    ),
}
_RESERVATION = r"(?:but|except|not|failing|pending|partial\w*|needs|untested|awaiting)"
_SAYS = {
    "closed": re.compile(
        rf"(?i)(?!.*\b{_RESERVATION}\b)"
        rf"[\s*_]*(?:(?:\u2705|\[x\])\W*(?:$|{_DONE})|{_DONE}"
        rf"(?:\W*(?:$|\()|[*_]*(?:\. | \|| {_DASH} )))"
    ),
    "cancelled": re.compile(rf"(?i)\W*{_UNWANTED}[*_]*(?:\W*$|[:,.]| [(\u2013\u2014-])"),
}
_SET_ASIDE = rf"(?:{_UNWANTED}|removed|deferred|postponed|superseded|duplicate|moved to)"
#: A title that is struck out, with a remark after it.
_STRUCK = re.compile(
    rf"(?i)~~([^~]+)~~ ?((?:[(:,]|{_DASH}|{_TICK}|(?:\u2192 ?)?\**(?:{_DONE}|{_SET_ASIDE})\b).*)"
)
#: A remark that says it was done. The reasons for not doing something are too many to list.
_ACHIEVED = re.compile(
    rf"(?i)(?!.*\b(?:{_SET_ASIDE}|not|never)\b)(?:\W*{_WHEN}\W*$|.*(?:{_TICK}|"
    rf"\b(?:{_DONE}|fixed|resolved|shipped|landed|released|merged(?! (?:into|with) task))\b))"
)
#: At the end of a title. Without its `word`, it may be no count of progress, as in `Canary (5%)`.
COUNT = re.compile(
    rf"(?i)(?:(?:^| )[(\[]| {_DASH} (?=.{{1,20}} {_DONE}$))"
    r"(?:(?P<part>\d{1,9}) ?(?:/|of) ?(?P<whole>\d{1,9})(?:, \d{1,3}%)?|(?P<percent>\d{1,3})%)"
    rf"(?P<word>(?: tasks)?(?: {_DONE})?)[)\]]?$"
)
#: Headings and labels by their first words, or after `.*` by later ones. The first fit decides.
_TOPICS = {
    "criteria": r"(.* )?(acceptance|(success|exit|completion|done) criteria|definition of done)"
    r"|done when|ac$|(manual |automated |final )?(verification|validation)( \w+)?$|verify$"
    r"|checkpoints?$|完了条件|受け入れ|検証$|验收|验证$",
    "goal": r"(non.?)?goals?\b|objectives?|purpose|(.* )?constraints|scope$|out of scope",
    "undone": r"roll.?back|won.?t |rejected|alternatives|option \w\b|(.* )?not (doing|planned)"
    r"|future \w",
    "work": r"(\w+ ){0,2}(tasks?|steps|changes|to.?dos?|phases|milestones|task (list|breakdown))$"
    r"|changes (required|needed)$"
    r"|((detailed|proposed|implementation|execution|action) )*(plan|implementation|approach)"
    r"( of work| details)?$|progress$|work( items)?$|action items|roadmap$",
    "aside": r"(.* )?(context|overview|summary|background|notes?|risks?|mitigations?|files?"
    r"|questions|decisions?|considerations|strategy|checklist|references|dependencies|order"
    r"|criteria|requirements|assumptions|analysis|findings|issues|cases|timeline|estimates?"
    r"|causes?)( ?[&/(:]| and | to |$)|problem|why|how to|what |future|later|parallel"
    r"|prerequisite|tech stack|self.review|files|current (behaviou?r|state|flow)",
    # Beside other parts of an implementation, these are one too.
    "maybe": r"(.* )?(examples?|state|architecture|structure|conventions|options|metrics|log"
    r"|status)( ?[&/(:]| and | to |$)|testing|test (plan|results)|tests$|design"
    r"|rollout|format|usage",
}
#: These list what happened or what follows, although their last word is that of work.
_NOT_WORK = r"(next|verification|validation|test\w*|manual|reproduction|breaking|future|no) "


@dataclass
class Marks:
    title: str
    #: Such as `task` and `2.1`. Either may be "".
    word: str = ""
    number: str = ""
    #: Those two as they were written.
    name: str = ""
    #: `closed` or `cancelled`, if it says so.
    status: str = ""
    #: The whole line, if what is taken off the title says when it was done, or why it is not.
    note: str = ""
    #: Whether it says that it runs in parallel with another.
    is_beside: bool = False
    priority: int | None = None
    labels: list[str] = field(default_factory=list)
    #: A key of `_TOPICS`, or "".
    topic: str = ""


def key_of(word: str, number: str) -> tuple[str, str]:
    """The same for `T007` and `t7`, and for `User Story 1` and `US1`."""
    word = "us" if word.lower().endswith("story") else word.lower()
    return word, re.sub(r"(?<![\d])0+(?=\d)", "", number.lower()).removesuffix(".0")


def said_status(text: str) -> str:
    """What follows `Status:`, or fills such a cell, as `closed`, `cancelled` or ""."""
    return next((status for status, words in _SAYS.items() if words.match(text)), "")


def tells_when(remark: str) -> bool:
    """Whether it only says that work is done, or when, as `(commit 1a2b3c4)` does."""
    return re.fullmatch(rf"(?i)\W*(?:{_DONE}|(?:{_DONE}\W+)?{_WHEN})\W*", remark) is not None


def uncounted(title: str) -> str:
    """The title of a phase or a section, without what looks like a count: `(1/3)` or `(50%)`."""
    return COUNT.sub("", title)


def without_status(text: str) -> tuple[str, str]:
    """A title without its signs of progress, and the status that they give."""
    status = ""
    if struck := _STRUCK.fullmatch(text):
        return struck[1], "closed" if _ACHIEVED.match(struck[2][:500]) else "cancelled"
    for name, signs in _STATUSES.items():
        is_struck = text.startswith("~~") and text.endswith("~~") and text.count("~~") <= 2
        if name != "closed" or is_struck or "~~" not in (text[:2], text[-2:]):
            text, found = signs.subn("", text.strip())
            status = status or (name if found else "")
    return text.strip().removeprefix("[ ] "), status


def read(written: str, *, is_heading: bool, is_unticked: bool = False) -> Marks:
    """Beside an empty box, a tick is a part of the title, and what is struck out was given up."""
    text, marks = written.strip(), Marks("")
    if bold := re.match(r"\*\*(.{1,500}?)\*\*", text):
        text = bold[1] + text[bold.end() :]
    text = _take_status(marks, text, is_unticked=is_unticked)
    if is_heading:
        text = re.sub(r"^[^\w`\[(\"'./@#<{]+", "", text)
        text = re.sub(r"^(\d\d?)-(\d\d?)\. ", r"\1.\2 ", text)
    mark = _MARK.match(text)
    # In an item, "Fix 3 bugs" and "Part 2 of the guide" are no numbers.
    is_apart = mark and (re.search(r"[^\w\s]\s*$", mark[0]) or mark.end() == len(text))
    if mark and (is_apart or mark["bare"] or (mark["word"].lower() in ("t", "task") or is_heading)):
        number = mark["number"] or mark["letter"] or mark["bare"] or ""
        marks.word, marks.number = key_of(mark["word"] or "", number)
        marks.name, text = re.sub(r"^\W|\W+$", "", mark[0]), text[mark.end() :]
        for flag in _FLAG.finditer(text):
            name = (flag[1] or flag[2] or "").lower()
            marks.labels += ["parallel" if name[0] == "p" else name] if name else []
            marks.priority = min(int(flag[3]), 4) if flag[3] else marks.priority
        if remark := re.search(r"(?i)\([^()]{0,80}\bparallel\w*( with)?[^()]{0,80}\)", text):
            is_denied = re.search(r"(?i)\bno[nt]?\b|cannot", remark[0])
            marks.is_beside = bool(remark[1] and not is_denied)
            marks.labels += [] if remark[1] or is_denied or not is_heading else ["parallel"]
        text = re.sub(r"^\*\*(.*?)\*\*|^([^*]*)\*\*(?!.*\*\*)", r"\1\2", _FLAG.sub("", text))
        text = _take_status(marks, text.strip(), is_unticked=is_unticked)
    if written.lstrip(" *").startswith("~~") and text.count("~~") == 1:
        text = f"~~{text}"  # it went with the number, from a title that was corrected
    marks.title = text.strip().removesuffix(":") if is_heading else text.strip()
    marks.topic = _topic(marks.title)
    marks.title = marks.title or marks.name
    return marks


def _take_status(marks: Marks, text: str, *, is_unticked: bool) -> str:
    bare, status = without_status(text)
    if is_unticked and status == "closed":
        if not text.startswith("~~"):
            return text
        status = "cancelled"
    marks.status = marks.status if marks.status == "cancelled" else status or marks.status
    is_explained = re.search(rf"(?i)\d|{_DROPPED}\W+\w", text.replace(bare, "", 1))
    if is_explained or _STRUCK.fullmatch(text):
        marks.note = text
    return bare


def _topic(title: str) -> str:
    plain = re.sub(r"\s*\(.*|[\s*_:]+$", "", title[:100].lower().lstrip("*_"))
    topic = next((name for name, words in _TOPICS.items() if re.match(words, plain)), "")
    return "aside" if topic == "work" and re.match(_NOT_WORK, plain) else topic
