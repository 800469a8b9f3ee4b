"""Issues by stage, a page at a time: what a board or a long list shows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from gitbeads.errors import InvalidInput
from gitbeads.index import documents, graph, listings, losses, names, queries, requests, search
from gitbeads.index.commits import commits_of
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.index.stages import any_in_review, in_stage, stages_of
from gitbeads.issues import read, vocabulary
from gitbeads.model import limits, schema
from gitbeads.model.arguments import Filters
from gitbeads.model.schema import Issue
from gitbeads.model.shapes import Commit
from gitbeads.model.stages import STAGES

_MOST_CHOICES = 200


@dataclass
class Card:
    issue: Issue
    #: What names it and nothing else: its id, or its uid where two issues share the id.
    key: str
    stage: str

    @property
    def is_request(self) -> bool:
        """Whether it is a question, a review or a gate, which the columns of a board leave out."""
        return requests.of(self.issue) is not None

    @property
    def text(self) -> str:
        """All that a search looks at."""
        return " ".join(search.searchable(self.issue.fields))


@dataclass
class Page:
    cards: list[Card]
    total: int
    #: Counted from 1.
    number: int

    @property
    def first(self) -> int:
        return (self.number - 1) * limits.PAGE + 1

    @property
    def last(self) -> int:
        return min(self.number * limits.PAGE, self.total)


@dataclass
class Link:
    """An edge, as seen from one of its ends."""

    kind: str
    incoming: bool
    #: The far end; only its name, if it is not in this tracker.
    other: Card | str


@dataclass
class IssuePage:
    card: Card
    links: list[Link]
    commits: list[Commit]


def issue_page(db: Database, id: str) -> IssuePage:
    [card] = cards(db, [n := names.resolve(db, id)])
    if asked := requests.about(db, n):
        card.issue.data["requests"] = asked
    if lost := losses.find(db, uid=card.issue.uid):
        card.issue.data["displaced"] = lost
    return IssuePage(card, links(db, n), commits_of(db, card.issue.id))


def _has_words(text: str) -> bool:
    return bool(text.strip('"\0 \t\n'))


def matching(
    db: Database, filters: Filters, text: str, stage: str | None = None, with_requests: bool = False
) -> Selection:
    found = read.select(db, filters, deep=True, with_requests=with_requests).live()
    found = found.containing(text) if _has_words(text) else found
    return in_stage(found, stage) if stage else found


def ordered(found: Selection, sort: str, limit: int | None = None) -> list[int]:
    """What is closed is neither urgent nor due, so in those orders it comes last."""
    if sort not in ("priority", "due"):
        return found.rows(sort, limit)
    rows = in_stage(found, "unfinished").rows(sort, limit)
    if len(rows) == limit:
        return rows
    return rows + in_stage(found, "closed").rows(sort, limit and limit - len(rows))


def page(
    db: Database, filters: Filters, text: str, stage: str | None, sort: str, number: int
) -> Page:
    """That page; past the end, the last one. In the usual order, the best matches lead."""
    found = matching(db, filters, text, stage)
    total = found.count()
    number = max(1, min(number, -(-total // limits.PAGE)))
    most = number * limits.PAGE
    if _has_words(text) and (sort == "priority" or stage == "closed"):
        rows = matching(db, filters, "", stage).best_matches(text, most)
    else:
        rows = ordered(found, sort, most)
    return Page(cards(db, rows[most - limits.PAGE :]), total, number)


def cards(db: Database, rows: Sequence[int]) -> list[Card]:
    now = db.now()
    shared = set(queries.shared_names(db, set(rows)))
    stage = stages_of(db, rows)
    found = []
    for n, issue in zip(rows, documents.load(db, rows), strict=True):
        read.explain(db, n, issue, now)
        named = issue.id not in shared and issue.status != "tombstone"
        found.append(Card(issue, issue.id if named else issue.uid, stage[n]))
    return found


def uids(found: Selection, sort: str) -> list[str]:
    """The uids of a selection, in order."""
    return [queries.identity(found.db, n)[0] for n in ordered(found, sort)]


def links(db: Database, n: int) -> list[Link]:
    found = graph.links(db, n)
    rows = list({far for _, _, far, _ in found if far})
    card = dict(zip(rows, cards(db, rows), strict=True))
    return [Link(kind, incoming, card[far] if far else name) for kind, incoming, far, name in found]


def stages(db: Database) -> list[str]:
    """The built-in stages, with the project's own statuses before `closed`."""
    *early, closed = STAGES
    own = [word for word in choices(db, "status") if word not in schema.STATUSES]
    review = ["review"] if any_in_review(db) else []
    return [*dict.fromkeys([*early, *review, *own]), closed]


def choices(db: Database, column: str) -> list[str]:
    """The values of `status`, `type`, `assignee` or `label` that are known or in common use."""
    if column not in ("status", "type", "assignee", "label"):
        raise InvalidInput(f"{column!r} has no choices", "Use status, type, assignee or label.")
    used = listings.commonest_values(db, column, _MOST_CHOICES)
    built_in, setting = {
        "status": (schema.STATUSES, "status.custom"),
        "type": (schema.WORK_TYPES, "types.custom"),
    }.get(column, ((), ""))
    declared = vocabulary.custom(db, setting)
    return list(dict.fromkeys([*built_in, *declared, *sorted(used, key=str.lower)]))


def known_ids(db: Database, words: Sequence[str]) -> set[str]:
    """Those of the words that are the id of one live issue."""
    return listings.unambiguous_ids(db, words)
