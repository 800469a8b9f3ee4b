"""What a run can take now, and whether more may come."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

from gitbeads.engine.workspace import Workspace
from gitbeads.errors import NotFound
from gitbeads.index import documents, graph, queries, requests, troubles
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.issues.edit import Edit
from gitbeads.issues.read import get, select
from gitbeads.model import times, tries
from gitbeads.model.arguments import Filters
from gitbeads.model.schema import Issue
from gitbeads.model.text import count, one_line, some
from gitbeads.model.types import Document
from gitbeads.planning import foundations, ranking
from gitbeads.workplaces import endings, headings, marks, prompt


@dataclass
class Outlook:
    #: How many issues a run could take, and how many more are blocked.
    ready: int
    blocked: int
    #: The ids of all the issues whose reviews wait.
    reviews: list[str]
    #: The ids of the work that its actor has handed in or that is on a run's branch, and
    #: that is approved for it to land.
    approved: list[str]
    #: The ids of the work in hand whose end could give it more to do.
    under_way: list[str]


@dataclass
class Planned:
    """An issue that a run would take."""

    id: str
    title: str
    #: It can start when the waves before it have landed. The first is 1.
    wave: int
    prompt: str


def outlook(
    space: Workspace, db: Database, filters: Filters, lease: str, taken: Collection[str]
) -> Outlook:
    """The uids that were `taken` count even if they no longer fit, as by their status."""
    asked = requests.pending(db)
    gates = [one for one in asked if one["details"].get("closes") and "review" in one["details"]]
    fitting = select(db, filters, deep=True).unfinished()
    approved: list[str] = []
    under_way: list[str] = []
    for gate in gates:
        uid = requests.subject(db, gate["uid"])
        scope = Selection(db) if uid in taken else fitting
        n = (uid and queries.row_of(db, uid)) or 0
        # A person may have mended it on a run's branch, and have asked for the review themselves.
        is_of_run = str(gate["details"].get("branch")).startswith(tries.BRANCH)
        own = scope.among([n]).one_of("assignee", [] if is_of_run else [space.actor]).rows()
        age = db.now() - (times.instant(gate["created_at"]) or 0)
        for issue in documents.load(db, own):
            # A run lands what it has approved itself, unless it has died.
            is_anothers = gate["by"] == space.actor and not marks.load(space.repo, issue.uid)
            is_left = is_anothers and age < times.duration(lease)
            (under_way if is_left else approved).append(issue.id)
    held = Selection(db).leased(db.now()).rows("id")
    for n, issue in zip(held, documents.load(db, held), strict=True):
        # Another run's work comes back if that run dies. A person's is only worth its dependents.
        is_of_run = bool(issue.claim and issue.claim["session"].startswith(tries.SESSION))
        if fitting.among([*graph.waiting_on(db, [n]), *([n] if is_of_run else [])]).count():
            under_way.append(issue.id)
    return Outlook(
        ranking.offered(space, db, filters).count(),
        requests.not_waiting(fitting.blocked(db.now())).count(),
        [one["issue_id"] for one in asked if one["kind"] == "review"],
        approved,
        under_way,
    )


def held_up(db: Database, filters: Filters) -> list[str]:
    """The ids of what waits for a person, and fits the filters or keeps back work that does."""
    asked = [one for one in requests.pending(db) if one["details"].get("blocking") is not False]
    uids = [uid for one in asked if (uid := requests.subject(db, one["uid"]))]
    uids += [uid for _, _, uid, _, _ in troubles.failing_or_handed_to(db, None)]
    fitting = select(db, filters, deep=True).unfinished()
    every = filter(None, (queries.row_of(db, uid) for uid in dict.fromkeys(uids)))
    rows = (n for n in every if fitting.among([n, *graph.waiting_on(db, [n])]).count())
    return [queries.identity(db, n)[1] for n in rows]


def waiting(db: Database, ids: Sequence[str]) -> list[Document]:
    found = {}
    for id in ids:
        with suppress(NotFound):
            if (issue := get(db, id)).status not in ("closed", "tombstone"):
                found[issue.uid] = {"id": issue.id, "title": issue.title, "why": _why(db, issue)}
    return list(found.values())


def _why(db: Database, issue: Issue) -> str:
    if queries.is_failing(db, issue.uid):
        failures = [one["text"] for one in issue.attempts if one["failed"]]
        return "It is in the inbox. " + failures[-1].partition("\n")[0].rstrip(":")
    for one in (one for one in issue.data.get("requests", ()) if one["open"]):
        if one["kind"] == "review":
            return "It waits for a review"
        if one["details"].get("closes"):
            return "It is approved, and has not landed"
        if one["kind"] == "question" and one["id"] in issue.blocked_by:
            return f"It waits for an answer: {one_line(one['text'], 300)}"
    if reasons := issue.data.get("blocked_reasons"):
        return f"It is not ready: {'; '.join(reasons)}"
    if "human" in issue.labels:
        return "It is labelled for a person"
    if times.is_ahead(issue.defer_until):
        return f"It is deferred until {issue.defer_until}"
    if issue.status == "open":
        return "It is ready again"
    return f"Its status is {issue.status}"


def passed_over(space: Workspace, db: Database, filters: Filters) -> list[str]:
    """Why ready work that fits the filters is not taken, in a sentence for each cause."""
    ready = select(db, filters | {"unattended": False}, deep=True).ready(db.now()).leaves()
    vetted = select(db, filters, deep=True).ready(db.now()).rows()
    lacking = foundations.lacking(space, db, on_default=True)
    mine = ready if filters.get("assignee") else ready.not_assigned_to_others(space.actor)
    causes = {
        "came from an import or a forge. To run it, name it with --id, --label or --parent, "
        f"or assign it to {space.actor}": ready.without(vetted),
        f"is assigned to others than {space.actor}": ready.without(mine.rows()),
        "builds on closed work that has not landed": ready.among([*lacking]),
    }
    said = []
    for cause, found in causes.items():
        if ids := [queries.identity(db, n)[1] for n in found.rows(limit=6)]:
            number = count(found.count(), "ready issue")
            said.append(f"Passed over {number} ({some(ids)}). Such work {cause}.")
    return said


def rehearse(space: Workspace, filters: Filters, check: str) -> list[Planned]:
    """As if each try passed and landed. Nothing is kept."""
    found: list[tuple[str, str, str, int]] = []
    with space.writer.rehearse() as transaction:
        db, wave = transaction.db, 1
        for live in marks.abandoned(space.repo):  # as `recover` would
            live.end(is_settled=False)
            for uid in queries.claimed_by(db, live.session):
                endings.release(transaction, uid, keep_assignee=True)
        while issues := headings.in_the_way(space, db, filters) or _ranked(space, db, filters):
            work = [one for one in issues if not headings.is_finished(db, one)]
            found += [(one.uid, one.id, one.title, wave) for one in work]
            wave += bool(work)
            for issue in issues:
                edit = Edit(transaction, issue.uid)
                edit.set_closed(None)
                edit.save("")
            transaction.index.settle()
    return [
        Planned(id, title, wave, prompt.compose(space, uid, filters, check))
        for uid, id, title, wave in found
    ]


def _ranked(space: Workspace, db: Database, filters: Filters) -> list[Issue]:
    ranked = ranking.rank(db, ranking.offered(space, space.with_outside(db), filters), None)
    return documents.load(db, [one.row for one in ranked])
