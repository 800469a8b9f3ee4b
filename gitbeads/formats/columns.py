"""What the columns of a table, and the words in them, mean here."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Mapping

from gitbeads.formats import languages
from gitbeads.model.schema import FIELDS
from gitbeads.model.types import Document

#: Meaning -> its headings. Where a table has several of them, the earliest listed is taken.
_SINGLE = {name: name for name in FIELDS} | {
    "id": "issue_key work_item_key key id issue_id task_id ticket_id card_id ticket number #",
    "title": "title summary subject task_name card_name issue_title task name issue "
    "item work_item todo",
    "description": "description card_description body details",
    "acceptance_criteria": "acceptance_criteria acceptance",
    "notes": "notes note",
    "status": "status state",
    "priority": "priority prio",
    "issue_type": "issue_type work_type type kind",
    "assignee": "assignee assigned_to assigned assignees members",
    "estimated_minutes": "estimated_minutes estimate_minutes estimate_min minutes",
    "created_at": "created_at created created_on created_date date_created creation_date",
    "created_by": "created_by reporter creator author",
    "updated_at": "updated_at updated updated_on updated_date last_updated last_modified modified "
    "modified_at last_activity_date",
    "started_at": "started_at started",
    "due_at": "due_at due_date due due_on deadline",
    "defer_until": "defer_until defer",
    "external_ref": "external_ref url card_url link",
    "closed_at": "closed_at resolved closed_on closed_date completed_at completed_on "
    "completed_date",
    "close_reason": "close_reason resolution",
    "_uid": "uid",
    # These are no fields, but settle one.
    "number": "issue_id work_item_id",
    "category": "status_category",
    "done": "done completed complete closed due_complete",
    "cancelled": "canceled cancelled canceled_at",
    "column": "section_column list_name",
    "order": "order ordinal",
    "thread": "comments_json",
    "archived": "archived archived_at",
    "seconds": "original_estimate",
    "hours": "estimated_hours estimate_hours estimate_h",
    "estimate": "estimate",
}
#: Columns that may be repeated, as Jira repeats them for each value.
_MANY = {
    "labels": "labels label tags tag",
    "comments": "comment comments",
    "parent": "parent parent_id parent_key parent_task parent_issue epic_link",
    "depends_on": "depends_on blocked_by blocked_by_dependencies dependencies "
    "inward_issue_link_blocks",
    "blocks": "blocks blocking blocking_dependencies outward_issue_link_blocks",
    "related": "related related_to outward_issue_link_relates",
    "duplicates": "duplicates duplicate_of outward_issue_link_duplicate",
}
_HEADINGS = {
    meaning: [
        spelling.replace("_", "")
        for name in names.split()
        for spelling in (name, *languages.HEADINGS.get(name, "").split())
    ]
    for meaning, names in (_SINGLE | _MANY).items()
}
MEANINGS = [*FIELDS, "closed_at", "close_reason", *_MANY]
#: The headings by which a tracker's export is known, and those that mean something else in it.
_EXPORTS = {
    ("task_id", "parent_task", "assignee_email"): {"notes": "description"},  # Asana
    ("author_username", "time_estimate"): {"time_estimate": "original_estimate"},  # GitLab
}
_ALL_HEADINGS = {name for names in _HEADINGS.values() for name in names}


def _meanings(**words: str) -> dict[str, str]:
    return {word: meaning for meaning, spellings in words.items() for word in spellings.split()}


def _translated(*names: str) -> dict[str, str]:
    return _meanings(**{name: languages.VALUES[name] for name in names})


STATUSES = _translated("open", "in_progress", "closed") | _meanings(
    open="open opened to_do todo new backlog not_started reopened ready triage "
    "selected_for_development pending planned not_done remaining \u2b1c \u2610 \u23f3",
    in_progress="in_progress inprogress doing started active wip in_review in_development review "
    "\U0001f6a7 \U0001f504",
    deferred="on_hold postponed draft",
    closed="closed done complete completed resolved fixed finished \u2705 \u2714 \u2713 \u2611",
    wontfix="wontfix won_t_fix won_t_do wont_do",
)
PRIORITIES = _translated("P0", "P1", "P2", "P3", "P4") | _meanings(
    P0="highest blocker urgent", P2="major normal", P3="minor", P4="lowest trivial"
)
RESOLUTIONS = _translated("unresolved", "Duplicate", "Cancelled")
TYPES = _translated("task", "bug", "story", "epic") | _meanings(
    task="sub_task subtask issue",
    feature="new_feature improvement enhancement",
    bug="defect",
    story="user_story",
)
#: A row of data can hold these, so they alone make no header of a row that is below one.
_ALSO_VALUES = frozenset((*STATUSES, "task", "issue"))
_STATES = frozenset((*STATUSES, *PRIORITIES))
#: The columns that show a table to be of work.
_TELLING = ("status", "done", "priority", "assignee", "due_at")
TRUTHS = _meanings(
    true="true yes y 1 x ✓ ✔ ☑ done wahr vrai", false="false no n 0 ☐ \u274c falsch faux"
)
#: Boxes as Markdown has them.
BOXES = {"[x]": "closed", "[]": "open", "[ ]": "open"}
_FILLER = re.compile(r"^recently_|(_(tasks|items|issues|work|this_week|this_month|\d+))+$")
#: What people and programs put in a cell that has no value.
NOTHING = frozenset(
    (
        "-",
        "\u2013",
        "\u2014",
        "n/a",
        "#n/a",
        "na",
        "null",
        "none",
        "nan",
        "unassigned",
        "no priority",
    )
)


def word(text: str) -> str:
    """Text without its case, spacing and punctuation: `Due Date` and `dueDate` are `due_date`."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", unicodedata.normalize("NFKC", text))
    return "_".join(re.findall(r"[^\W_]+", text.lower())) or text.strip(" \ufe0f")


def worded(raw: Document) -> Document:
    """An object with its keys as `word` spells them."""
    return {word(key): value for key, value in raw.items()}


def is_status(text: str) -> bool:
    """Whether a heading is that of a board's column, such as `To do`."""
    return word(text) in STATUSES


def group_status(name: str) -> str | None:
    """The status of the work in a column or a group such as `Completed tasks (3)`."""
    return STATUSES.get(_FILLER.sub("", word(name[:200])))


def slug(text: str) -> str:
    """For the start of an id."""
    return word(text).replace("_", "-")[:60]


def heading(cell: str) -> str:
    return word(cell[:200]).removeprefix("custom_field_").removesuffix("_utc")


def renamed(cells: list[str], mapping: Mapping[str, str]) -> list[str]:
    """A header under its tracker's and the user's names. Those beat the usual headings."""
    wanted = {word(given): meaning for given, meaning in mapping.items()}
    present = {*map(heading, cells)}
    for own in (own for signs, own in _EXPORTS.items() if present.issuperset(signs)):
        wanted = {k: v for k, v in own.items() if v not in wanted.values()} | wanted
    taken = {
        name for cell in cells if word(cell) in wanted for name in assign([wanted[word(cell)]])
    }
    return (
        [
            wanted.get(word(cell))
            or (f"other {cell}" if assign([cell]).keys() & taken - _MANY.keys() else cell)
            for cell in cells
        ]
        if wanted
        else cells
    )


def assign(cells: list[str]) -> dict[str, list[int]]:
    """The positions of the columns that have each meaning."""
    free: dict[str, list[int]] = {}
    for place, cell in enumerate(cells):
        if (name := heading(cell).replace("_", "")) in _ALL_HEADINGS:
            free.setdefault(name, []).append(place)
    found = {}
    for meaning, names in _HEADINGS.items() if free else ():
        given = [name for name in names if free.get(name)]
        if given and meaning in _MANY:
            found[meaning] = [place for name in given for place in free.pop(name)]
        elif given:
            found[meaning] = [free[given[0]].pop(0)]
    return found


def score(cells: list[str], above: list[list[str]]) -> int:
    """How much a row looks like a header. Without a title it is none."""
    found = assign(cells)
    if "title" not in found:
        return 0
    names = [word(cells[place]) for places in found.values() for place in places]
    filled = sum(map(bool, cells))
    may_be_data = len(names) < filled and _ALSO_VALUES.issuperset(names)
    if may_be_data and any(sum(map(bool, row)) >= filled and assign(row) for row in above):
        return 0
    return len(found)


def names(header: list[str], mapping: Mapping[str, str]) -> dict[int, str]:
    """What each column that has a heading is, however that is spelled."""
    known = assign(renamed(header, mapping))
    found = {place: heading(cell) for place, cell in enumerate(header) if cell}
    return found | {place: meaning for meaning, places in known.items() for place in places}


def header_test(header: list[str], mapping: Mapping[str, str]) -> Callable[[list[str]], bool]:
    """Tells whether a row repeats this header, or heads another table of the same things."""
    own = [cell.lower() for cell in header if cell]
    known = _ALL_HEADINGS - _ALSO_VALUES | {cell.replace(" ", "") for cell in own}
    meanings = assign(renamed(header, mapping)).keys()

    def is_header(row: list[str]) -> bool:
        filled = [cell.lower() for cell in row if cell]
        if 2 * sum(cell.replace(" ", "") in known for cell in filled) < len(filled):
            return False
        row = renamed(row, mapping)
        return filled == own or bool(score(row, [header]) and len(meanings & assign(row)) > 1)

    return is_header


def is_strange_header(row: list[str], header: list[str]) -> bool:
    """Whether a row that stands apart heads a table of other things, as `Status, Count` does."""
    words = [word(cell) for cell in row if cell]
    if len(words) < 2 or any(re.search(r"\d", w) or w in _STATES for w in words):
        return False
    words = [one for one in words if one not in _ALSO_VALUES]
    return bool({*words} & {*map(word, header)} or assign(words).keys() & {"title", *_TELLING})


def lists_work(header: list[str], mapping: Mapping[str, str]) -> bool:
    """A table of names and descriptions may as well list the fields of a form."""
    found = assign(header := renamed(header, mapping))
    titles = {word(header[place]) for place in found.get("title", ())}
    return bool(titles - {"name", "item", "subject"} or found.keys() & _TELLING)
