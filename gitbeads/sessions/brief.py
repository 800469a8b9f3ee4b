"""What a task is, and what is already known about it: the part of a recap that `claim` gives."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError
from gitbeads.git.objects import Objects
from gitbeads.index import awaited, documents, graph, memories, names, queries, requests
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.issues import recall
from gitbeads.issues.recall import Focus
from gitbeads.model import origins, times
from gitbeads.model.code import code_of
from gitbeads.model.schema import Issue
from gitbeads.model.text import one_line, plain
from gitbeads.sessions.budget import QUOTES, Item, Recap, Section, fit, texts
from gitbeads.sessions.news import hearing
from gitbeads.store import layout, trees

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.model.shapes import LastCheckpoint, Memory

_BRIEF_BYTES = 7000
_MOST_ITEMS = 200
_ANCESTORS = 3
_ANSWER_DAYS = 7
_WITHHELD = "(Its text came from an import or a forge, and is left out.)"


def show(work: list[Issue]) -> str:
    return f"show {plain(work[0].id)}" if work else "list"


def headline(issue: Issue) -> Item:
    state = "" if issue.status == "open" else f" ({issue.status})"
    data = {"id": issue.id, "title": one_line(issue.title, 300), "priority": issue.priority}
    return Item(
        f"{issue.id} [P{issue.priority}] {issue.title}{state}", data | {"status": issue.status}
    )


def task(
    db: Database,
    work: list[Issue],
    most: int = 1200,
    withholds: Callable[[Issue], bool] | None = None,
) -> list[Section]:
    """What the first issue asks for, and the bounds that those around it set, in `most` each."""
    issue = Issue(work[0].uid, work[0].brief) if work else None
    parents = _ancestors(db, issue) if issue else []

    def told(other: Issue) -> Item:
        if withholds and withholds(other):
            return Item(f"{other.id} {_WITHHELD}", {"id": other.id, "title": "", "text": _WITHHELD})
        return _in_full(other, most)

    above, more = [*map(told, parents)], show(work)

    def text(key: str, heading: str, rank: int, width: int) -> Section:
        value = str(issue.fields.get(key, "")).strip() if issue else ""
        items = [Item(value, value[:width], True)] if value else []
        return Section(key, heading, items, more, rank, width=width)

    return [
        text("description", "The task:", 1, 1800),
        text("acceptance_criteria", "It is done when:", 1, 1000),
        Section(
            "dropped_blockers",
            "It waited for this work, which was closed without being done:",
            [*map(told, _dropped_blockers(db, [issue, *parents]))] if issue else [],
            more,
            1,
            width=400,
        ),
        text("design", "Its design:", 3, 1000),
        text("notes", "Its notes:", 4, 700)._replace(key="issue_notes"),
        Section("parents", "It is part of:", above, more, 3, width=1400),
        Section(
            "linked_decisions",
            "Decisions that bind it:",
            [*map(told, _decisions(db, [issue, *parents]))] if issue else [],
            more,
            3,
            width=500,
        ),
    ]


def kept_from_run(space: Workspace, work: Issue, other: Issue) -> bool:
    """Whether `other` would bring text from outside to an agent whose work has none."""
    with Objects(space.repo) as objects:
        root = objects.root(space.tips()[layout.MAIN])
        own, theirs = (
            trees.read(objects, root, layout.record_path(layout.ISSUES, one.uid))
            for one in (work, other)
        )
    return origins.is_unvetted(theirs, origins.OWN_WORDS) and not origins.has_outside_text(own)


def _ancestors(db: Database, issue: Issue) -> list[Issue]:
    found: list[Issue] = []
    while issue.parent and len(found) < _ANCESTORS:
        if not (above := documents.load(db, Selection(db).one_of("id", [issue.parent]).rows())):
            break
        found.append(issue := above[0])
    return found


def _decisions(db: Database, issues: list[Issue]) -> list[Issue]:
    rows = [n for i in issues for n in graph.linked(db, queries.row_of(db, i.uid) or 0)]
    return documents.load(db, Selection(db).among(rows).of_type("decision").live().rows(limit=5))


def _dropped_blockers(db: Database, issues: list[Issue]) -> list[Issue]:
    """Each with only its reason, since that is what matters of it."""
    rows = [queries.row_of(db, issue.uid) or 0 for issue in issues]
    return [
        Issue(other.uid, {key: other.fields[key] for key in ("id", "title", "close_reason")})
        for other in documents.load(db, Selection(db).dropped_blockers_of(rows).rows(limit=5))
    ]


def _in_full(issue: Issue, most: int) -> Item:
    issue = Issue(issue.uid, issue.brief)
    parts = [issue.description, issue.design, issue.acceptance_criteria, issue.close_reason]
    said = " | ".join(
        " ".join(part[: most * 3 // 2].split())[:most] for part in parts if part.strip()
    )
    text = f"{issue.id} {issue.title}" + (f": {said}" if said else "")
    return Item(text, {"id": issue.id, "title": issue.title, "text": said})


def comments(reader: str | None, work: list[Issue], rejected: Section, most: int = 8) -> Section:
    """Others' comments, the latest first. They stay in every recap, since one may say stop."""
    found = [(i, c) for i in work for c in i.comments if c["author"] != reader]
    # A rejection is also made a comment.
    verdicts = tuple(f". {item.data['text']}" for item in rejected.items)
    found = [(issue, one) for issue, one in found if not one["text"].endswith(verdicts)]
    found.sort(key=lambda pair: -(times.instant(pair[1].get("created_at")) or 0))
    items = [
        Item(
            f"{i.id}, {c['author']}: {c['text']}",
            {"issue_id": i.id, "author": c["author"], "text": c["text"][:1000]},
        )
        for i, c in found[:most]
    ]
    heading = "What others said on your work, the latest first:"
    return Section("comments", heading, items, show(work), 1, len(found), width=600, first=4)


def answers(db: Database, work: list[Issue], asker: str | None = None) -> Section:
    """The questions about this work; and those of `asker` that were answered lately."""
    found = [one for i in work for one in requests.about(db, queries.row_of(db, i.uid) or 0)]
    if asker is not None:
        lately = requests.answered_since(db, times.now() - _ANSWER_DAYS * times.DAY)
        found += [one for one in lately if one["by"] == asker and one not in found]
    found = sorted((q for q in found if q["kind"] == "question"), key=lambda q: q["created_at"])
    items = [
        Item(
            f"{q['issue_id'] or q['id']}: {one_line(q['text'], 200)} "
            + ("(no answer yet)" if q["open"] else f"Answer: {q['outcome']}"),
            {
                "issue_id": q["issue_id"],
                "question": q["text"][:1000],
                "answer": q["outcome"][:2000],
            },
        )
        for q in found[:-9:-1]
    ]
    return Section(
        "answers", "Questions, and their answers:", items, show(work), 1, len(found), 800
    )


def handed_in(db: Database, work: list[Issue]) -> list[str]:
    """A sentence for each piece of work that is done, as far as its author goes."""
    return [
        f"{issue.id} is handed in, and waits for its {'review' if kind == 'review' else 'merge'}"
        for issue in work
        for kind in dict.fromkeys(wait.kind for wait in awaited.load(db, issue=issue.uid))
        if kind in ("review", "closing")
    ]


def rejections(db: Database, work: list[Issue]) -> Section:
    """The work whose last review went against it."""
    items = []
    for issue in work:
        asked = requests.about(db, queries.row_of(db, issue.uid) or 0)
        reviews = [one for one in asked if one["kind"] == "review"]
        if reviews and reviews[-1]["details"].get("approved") is False:
            verdict = reviews[-1]["outcome"]
            code = code_of(reviews[-1]["details"])
            branch = code.get("commits") and code.get("branch")
            text = f"{issue.id}: {verdict}" + (
                f" (It is on the branch {branch}.)" if branch else ""
            )
            items.append(Item(text, {"issue_id": issue.id, "text": verdict}))
    heading = "Work that was rejected in review, and is not done:"
    return Section("rejections", heading, items, show(work), 0, width=1200)


def failures(work: list[Issue], reverts: list[str]) -> Section:
    failed = [(issue.id, a["text"]) for issue in work for a in issue.attempts[::-1] if a["failed"]]
    items = [
        Item(f"{id}: {text}", {"issue_id": id, "text": text}) for id, text in failed[:_MOST_ITEMS]
    ]
    items += [
        Item(text, {"issue_id": work[0].id if work else "", "text": text}) for text in reverts
    ]
    heading = "What already failed, so do not repeat it:"
    return Section("failed_attempts", heading, items, show(work), 2, width=600, first=5)


def last_holder(left: LastCheckpoint | None) -> Section:
    said = [left["next"], left["thread"]] if left else []
    items = texts([f"{left['actor']}: {text}" for text in said if text and left])
    return Section("last_holder", "The last to work on it left off at:", items, "sessions", 2)


def memory_line(memory: Memory) -> Item:
    age = times.in_words(max(0, times.now() - (times.instant(memory["updated_at"]) or 0)))
    about = f"{memory['author'] or 'unknown'}, {age} ago"
    return Item(f"{memory['key']} ({about}): {memory['value']}", memory)


def knowledge(db: Database, focus: Focus, everything: bool) -> list[Section]:
    """Memories and closed work that bear on the work in hand; with `everything`, all memories."""
    chosen = recall.relevant_memories(db, focus)
    if everything:
        keys = {memory["key"] for memory in chosen}
        chosen += [
            m for m in memories.load(db, memories.newest(db)).values() if m["key"] not in keys
        ]
    earlier = []
    for issue in recall.earlier_work(db, focus):
        failed = [attempt["text"][:200] for attempt in issue.attempts if attempt["failed"]][-2:]
        said = [issue.close_reason[:300], *(f"Failed: {text}" for text in failed)]
        data = {"id": issue.id, "title": issue.title, "outcome": said[0], "failed": failed}
        earlier.append(Item(f"{issue.id} {issue.title}: {' '.join(filter(None, said))}", data))
    lines, total = [*map(memory_line, chosen)], memories.count(db)
    has_pin = any(memory["pinned"] for memory in chosen)
    return [
        Section(
            "memories", "Memories:", lines, "memories", 2 if has_pin else 4, total, 600, first=6
        ),
        Section(
            "earlier_work", "Closed work that was like it:", earlier, "search TEXT", 6, width=500
        ),
    ]


def briefing(space: Workspace, id: str, left: LastCheckpoint | None = None) -> Recap:
    """What somebody who takes an issue needs to know. The data is what the issue itself lacks."""

    def work(db: Database) -> Recap:
        issues = documents.load(db, [names.resolve(db, id)])
        sections = [
            rejected := rejections(db, issues),
            *task(db, issues),
            answers(db, issues),
            comments(space.actor, issues, rejected),
            failures(issues, []),
            last_holder(left),
            *(s._replace(total=0) for s in knowledge(db, Focus(issues), False)),
        ]
        fitted = fit([QUOTES.format(">")], sections, [], _BRIEF_BYTES)
        around = (
            "rejections",
            "answers",
            "dropped_blockers",
            "parents",
            "linked_decisions",
            "last_holder",
            "memories",
            "earlier_work",
        )
        found = {key: items for key in around if (items := fitted.kept[key])}
        return Recap(fitted.text if any(fitted.kept.values()) else "", found)

    told = space.read(work)
    if space.is_writable and not space.transaction:
        with suppress(BeadsError, OSError):
            hearing.discount(space, told.text)
    return told
