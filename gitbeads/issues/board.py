"""Issues by stage, a page at a time: what a board or a long list shows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from gitbeads.engine.lifecycle import proof
from gitbeads.errors import InvalidInput
from gitbeads.git.repo import Repo
from gitbeads.index import (
    conditions,
    documents,
    graph,
    listings,
    losses,
    names,
    queries,
    requests,
    search,
)
from gitbeads.index.database import Database
from gitbeads.index.matches import Matches
from gitbeads.index.stages import in_stage, stages_of, stages_of_done_work
from gitbeads.issues import read, vocabulary
from gitbeads.issues.read import commits_of
from gitbeads.model import limits, schema
from gitbeads.model.arguments import Filters
from gitbeads.model.schema import Issue
from gitbeads.model.shapes import Commit, Request
from gitbeads.model.stages import STAGES


@dataclass
class Card:
    issue: Issue
    #: What names it and nothing else: its id, or its uid where two issues share the id.
    key: str
    stage: str
    #: The questions, reviews and gates that are open about it.
    asked: list[Request] = field(default_factory=list)
    #: Which of `check` and `review` the project requires of such work before it is closed.
    proof: list[str] = field(default_factory=list)

    @property
    def is_request(self) -> bool:
        """Whether it is a question, a review or a gate, which the columns of a board leave out."""
        return requests.of(self.issue) is not None

    @property
    def text(self) -> str:
        """All that a search looks at. A form feed ends the title, as no phrase goes past that."""
        return "\f".join(search.searchable(self.issue.fields))


@dataclass
class Page:
    cards: list[Card]
    total: int
    #: Counted from 1.
    number: int
    #: Whether the text was words to look for, as against a query or nothing.
    is_search: bool = False
    #: Whether closed issues could be among them.
    has_closed: bool = True
    #: How the search was loosened, if it was.
    loosened: str = ""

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


def issue_page(repo: Repo, db: Database, id: str) -> IssuePage:
    [card] = cards(db, [n := names.resolve(db, id)])
    if asked := requests.about(db, n):
        card.issue.data["requests"] = asked
    if lost := losses.find(db, uid=card.issue.uid):
        card.issue.data["displaced"] = lost
    return IssuePage(card, links(db, n), commits_of(repo, db, card.issue.uid, card.issue.id))


def page(
    db: Database,
    filters: Filters,
    text: str,
    stage: str | None,
    sort: str | None,
    number: int,
    *,
    all: bool,
    as_column: bool,
) -> Page:
    """That page of what `list`, `search`, `ready` or `blocked` gives; past the end, the last."""
    if conditions.is_query(text):
        where = f"({filters['where']}) AND ({text})" if filters.get("where") else text
        filters, text = filters | {"where": where}, ""
    is_search = bool(text.strip('"\0 \t\n'))
    with_closed = all or is_search or bool(stage or read.statuses_named(filters))
    scope = read.scope(db, filters, all=with_closed, deep=stage in ("ready", "blocked"))
    whole, scope = scope, in_stage(scope, stage) if stage else scope
    most = max(1, min(number, 2**31)) * limits.PAGE
    if is_search:
        matches = Matches(scope, text, sort, most, whole=whole if as_column else None)
        rows, total, told = matches.rows, matches.count(), matches.told
    else:
        rows, total, told = scope.rows(sort or "priority", most), scope.count(), ""
    number = max(1, min(number, -(-total // limits.PAGE)))
    shown = cards(db, rows[(number - 1) * limits.PAGE :])
    return Page(shown, total, number, is_search, with_closed, told)


def cards(db: Database, rows: Sequence[int]) -> list[Card]:
    now = db.now()
    shared = set(queries.shared_names(db, set(rows)))
    stage, is_strict = stages_of(db, rows), proof.required(db)
    found = []
    for n, issue in zip(rows, documents.load(db, rows), strict=True):
        read.explain(db, n, issue, now)
        named = issue.id not in shared and issue.status != "tombstone"
        asked = [one for one in requests.about(db, n) if one["open"]]
        needs = proof.required(db, issue.issue_type, issue.labels) if is_strict else []
        found.append(Card(issue, issue.id if named else issue.uid, stage[n], asked, needs))
    return found


def uids(db: Database, filters: Filters, sort: str) -> list[str]:
    found = read.select(db, filters, deep=True, with_requests=True).live()
    return [queries.identity(db, n)[0] for n in found.rows(sort)]


def links(db: Database, n: int) -> list[Link]:
    found = graph.links(db, n)
    rows = list({far for _, _, far, _ in found if far})
    card = dict(zip(rows, cards(db, rows), strict=True))
    return [Link(kind, incoming, card[far] if far else name) for kind, incoming, far, name in found]


def stages(db: Database) -> list[str]:
    """The built-in stages, with the project's own statuses before `closed`."""
    *early, closed = STAGES
    own = [word for word in choices(db, "status") if word not in schema.STATUSES]
    return [*dict.fromkeys([*early, *stages_of_done_work(db), *own]), closed]


def choices(db: Database, column: str) -> list[str]:
    """The values of `status`, `type`, `assignee` or `label` that are known or in common use."""
    if column not in ("status", "type", "assignee", "label"):
        raise InvalidInput(f"{column!r} has no choices", "Use status, type, assignee or label.")
    used = listings.commonest_values(db, column, limits.CHOICES)
    built_in, setting = {
        "status": (schema.STATUSES, "status.custom"),
        "type": (schema.WORK_TYPES, "types.custom"),
    }.get(column, ((), ""))
    declared = vocabulary.custom(db, setting)
    return list(dict.fromkeys([*built_in, *declared, *sorted(used, key=str.lower)]))


def known_ids(db: Database, words: Sequence[str]) -> set[str]:
    """Those of the words that are the id of one live issue."""
    return listings.unambiguous_ids(db, words)
