"""What each actor did since some moment, and where it is stuck now."""

from __future__ import annotations

from gitbeads.engine import at_time
from gitbeads.engine.branching.position import Position
from gitbeads.engine.branching.trailers import mentioned
from gitbeads.engine.workspace import Workspace
from gitbeads.git import log as git_log
from gitbeads.git import shallow
from gitbeads.history.log import Entry, log
from gitbeads.index import documents, queries, requests, statistics
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.model import dropping, times, tries
from gitbeads.model.claims import claims
from gitbeads.model.schema import SYSTEM_TYPES, Issue
from gitbeads.model.shapes import AgentDigest, Request
from gitbeads.model.text import one_line
from gitbeads.model.types import Document
from gitbeads.steering.noted import in_checkpoints
from gitbeads.steering.stalls import troubles

_WIDTH = 140


def digest(space: Workspace, since: str) -> list[AgentDigest]:
    start = at_time.moment(space.repo, since)
    entries = log(space, None, None, since)[::-1]
    changes = [change for entry in entries for change in entry.changes]
    ended_claims = _ended_claims(entries)
    branches = ("--branches", "--exclude=*/beads/*", "--remotes")
    code = git_log.commits(space.repo, *branches, "--no-merges", f"--max-age={start}")
    shallow.require_whole(space.repo, (one.sha for one in code), f"all commits since {since}")
    if space.read(lambda db: Position(space.repo, db, {})).is_narrow:
        space.notify("this clone fetches only one branch, so the commits of others are left out")
    found: dict[str, AgentDigest] = {}

    def of(actor: str) -> AgentDigest:
        empty: AgentDigest = {
            "actor": actor,
            "closed": [],
            "dropped": [],
            "failed": [],
            "asked": [],
            "committed": [],
            "stuck": [],
            "tried": [],
            "cost": tries.add_up([]),
        }
        return found.setdefault(actor, empty)

    def work(db: Database) -> list[AgentDigest]:
        found.clear()
        for change in changes:
            issue = (
                _named(db, change.id)
                if change.field.startswith(("id", "closed", "attempt/"))
                else None
            )
            if issue is None or not change.new:
                continue
            if (
                change.field == "closed"
                and issue.status == "closed"
                and issue.issue_type not in SYSTEM_TYPES
                # An import brings work that was closed long ago.
                and (times.instant(issue.closed_at) or 0) >= start * times.SECOND
            ):
                # Work that closed on approval, or when it landed, is still its author's.
                was_passed_on = requests.about(db, queries.row_of(db, issue.uid) or 0)
                doer = issue.assignee if was_passed_on and issue.assignee else change.actor
                if verdict := dropping.verdict(issue.close_reason):
                    lines, title = of(change.actor)["dropped"], f"({verdict}) {issue.title}"
                else:
                    lines, title = of(doer)["closed"], issue.title
                if (line := _line(issue.id, title)) not in lines:
                    lines.append(line)
            elif (
                change.field == "id"
                and (asked := requests.of(issue))
                and asked["kind"] == "question"
            ):
                of(asked["by"])["asked"].append(_line(asked["issue_id"] or issue.id, asked["text"]))
            elif isinstance(change.new, dict) and change.new.get("failed"):
                of(change.actor)["failed"].append(_line(issue.id, str(change.new.get("text"))))
        for noted in in_checkpoints(space, db):
            if (times.instant(noted["created_at"]) or 0) >= start * times.SECOND:
                of(noted["by"])["asked"].append(_line(noted["id"], noted["text"]))
        reviews = _reviews(db, start)
        named = mentioned(db, code)
        for commit, uids in zip(code[::-1], named[::-1], strict=True):
            # Agents often share git's author, so an issue or a review that names it comes first.
            rows = [queries.row_of(db, uid) or 0 for uid in uids]
            issues = documents.load(db, rows)
            makers = [
                actor
                for issue in issues
                for began, ended, actor in ended_claims.get(issue.id, ())
                if began <= commit.authored <= ended
            ][-1:]
            makers += [
                r["by"] for r in reviews if commit.sha[:12] in str(r["details"].get("commits"))
            ]
            makers += [issue.assignee for issue in issues if issue.assignee]
            makers += [one["author"] for issue in issues for one in issue.attempts if tries.of(one)]
            of([*makers, commit.author][0])["committed"].append(
                _line(commit.sha[:10], commit.subject)
            )
        for one in requests.pending(db):
            if one["kind"] == "review" or one["details"].get("blocking"):
                wanted = "a review" if one["kind"] == "review" else f"an answer: {one['text']}"
                of(one["by"])["stuck"].append(_line(one["issue_id"], f"waits for {wanted}"))
        for item in troubles(space, db):
            of(item["by"])["stuck"].append(_line(item["id"], item["text"]))
        for actor, by_issue in _tries(db, start).items():
            totals = {name: tries.add_up(facts) for name, facts in by_issue.items()}
            of(actor)["tried"] = [_line(name, tries.in_words(one)) for name, one in totals.items()]
            of(actor)["cost"] = tries.add_up(one for facts in by_issue.values() for one in facts)
        return [found[actor] for actor in sorted(found)]

    return space.read(work)


def _ended_claims(entries: list[Entry]) -> dict[str, list[tuple[int, int, str]]]:
    """By issue: the second in which each began, that in which it ended, and its holder."""
    found: dict[str, list[tuple[int, int, str]]] = {}
    for entry in entries:
        ended = (times.instant(entry.created_at) or 0) // times.SECOND
        for change in entry.changes:
            if change.field.startswith("claim/") and not change.new:
                for claim in claims({change.field: (0, "", change.old)}):
                    span = (claim.since // times.SECOND, ended, claim.actor)
                    found.setdefault(change.id, []).append(span)
    return found


def _tries(db: Database, start: int) -> dict[str, dict[str, list[Document]]]:
    """By actor, and by issue."""
    found: dict[str, dict[str, list[Document]]] = {}
    for _, name, actor, facts in statistics.tries(db, start * times.SECOND, times.NEVER):
        found.setdefault(actor, {}).setdefault(name, []).append(facts)
    return found


def _reviews(db: Database, start: int) -> list[Request]:
    recent = Selection(db).of_type("merge-request").changed_since(start * times.SECOND)
    return [one for one in map(requests.of, documents.load(db, recent.rows())) if one]


def _named(db: Database, name: str) -> Issue | None:
    rows = [queries.row_of(db, uid) or 0 for uid in queries.named(db, name)[:1]]
    return next(iter(documents.load(db, rows)), None)


def _line(name: str, text: str) -> str:
    return one_line(f"{name} {text}", _WIDTH)
