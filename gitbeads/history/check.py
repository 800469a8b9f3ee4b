"""The gate for CI: cycles, unfinished work, and commits that name blocked issues."""

from __future__ import annotations

import re
from dataclasses import dataclass

from gitbeads.engine import keys
from gitbeads.engine.branching.trailers import issues_of, meant, read
from gitbeads.engine.lifecycle import proof
from gitbeads.engine.lifecycle.work import is_verdict
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import GitFailed, InvalidInput
from gitbeads.git import log, shallow
from gitbeads.git.repo import Repo
from gitbeads.index import awaited, conditions, documents, graph, queries, requests
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.issues.read import explain, select, with_whole_ids
from gitbeads.model import times
from gitbeads.model.arguments import Filters
from gitbeads.model.fields import listed
from gitbeads.model.schema import Issue
from gitbeads.model.types import Oid


@dataclass
class Failure:
    #: `cycle`, `open`, `blocked` or `unproven`; or, for a name that leads nowhere, `label` or
    #: `trailer`.
    check: str
    id: str
    message: str


def check(
    space: Workspace, *, none_open: Filters | None, commits: str | None, code: Repo | None
) -> list[Failure]:
    """Looks for cycles; and if asked, for open issues and for blocked ones in commits."""
    if commits is not None and code is None:
        space.require_code()
    repo = code or space.repo
    made = _commits(repo, commits) if commits is not None else []
    trailers = list(zip(made, read([commit.message for commit in made]), strict=True))

    def work(db: Database) -> list[Failure]:
        failures = [
            Failure(
                "cycle", queries.identity(db, path[0])[1], f"a cycle: {graph.describe(db, path)}"
            )
            for path in graph.cycles(db)
        ]
        closing = {
            queries.identity(db, queries.row_of(db, uid) or 0)[1]
            for commit, found in trailers
            for word, name in found
            if word == "closes"
            for uid in meant(db, name, commit)
        }
        # What these same commits finish is no obstacle, and nor is its review or its merge.
        finished = closing | _handed_in(db, {commit.sha for commit in made}, space.branch)
        if none_open is not None:
            rows = select(db, with_whole_ids(db, none_open), deep=True).unfinished().rows()
            failures += [
                Failure("open", issue.id, f"{issue.id} is {issue.status}: {issue.title}")
                for issue in documents.load(db, rows)
                if issue.id not in finished
            ]
            failures += _unknown_labels(db, none_open)
        if proof.required(db):
            since = times.instant(documents.settings(db).get(keys.REQUIRED_SINCE)) or 0
            rows = Selection(db).finished().closed_since(since).rows()
            failures += [
                Failure("unproven", issue.id, f"{issue.id} was closed without a {word}")
                for n, issue in zip(rows, documents.load(db, rows), strict=True)
                for word in _never_had(db, n, issue)
            ]
            for wait in awaited.load(db):
                if wait.kind == "closed" and wait.unproven():
                    name = queries.identity(db, queries.row_of(db, wait.uid) or 0)[1]
                    failures.append(Failure("unproven", name, f"{name} landed with later changes"))
        for commit, found in trailers:
            failures += _dead_trailers(db, commit, found)
        named = zip(made, issues_of(db, repo, made), strict=True)
        for uid, commit in {uid: commit for commit, uids in named for uid in uids}.items():
            [issue] = documents.load(db, [n := queries.row_of(db, uid) or 0])
            explain(db, n, issue, db.now())
            own = {request["id"] for request in requests.about(db, n) if is_verdict(request)}
            if issue.status == "blocked" or set(issue.blocked_by) - finished - own:
                reasons = "; ".join(issue.data["blocked_reasons"])
                failures.append(
                    Failure("blocked", issue.id, f"{commit.sha[:12]} names {issue.id}: {reasons}")
                )
        return failures

    return space.read(work)


def _unknown_labels(db: Database, filters: Filters) -> list[Failure]:
    """A slip of the finger would otherwise let every check pass."""
    plain = [*listed(filters.get("labels")), *listed(filters.get("any_labels"))]
    unknown = [label for label in plain if not queries.was_ever_used(db, label)]
    for label in conditions.labels_wanted(query) if (query := filters.get("where")) else ():
        if not queries.was_ever_used(db, label, as_pattern=True):
            unknown.append(label)
    remedy = "see `git beads label list`, or if it is new, give it to an issue once"
    return [
        Failure("label", "", f"no issue ever had the label {label!r}; {remedy}")
        for label in dict.fromkeys(unknown)
    ]


def _dead_trailers(db: Database, commit: log.Logged, found: list[tuple[str, str]]) -> list[Failure]:
    """`Closes: #12` and an address are another tracker's. Plain words beside an id are prose."""
    ours = [name for word, name in found if word == "bead" or not re.search("#|://", name)]
    issues = {name: meant(db, name, commit) for name in ours if name}
    has_an_id = any(issues.values()) or len(ours) < len(found)
    dead = [
        name
        for name, uids in issues.items()
        if not Selection(db).one_of("uid", [*uids, ""]).live().count()
        if uids or "-" in name or not has_an_id
    ]
    return [
        Failure(
            "trailer",
            name,
            f"{commit.sha[:12]} names {name}, which is {'deleted' if issues[name] else 'no issue'}",
        )
        for name in dead
    ]


def _handed_in(db: Database, commits: set[Oid], branch: str) -> set[str]:
    """The ids of the work that waits for the review or the merge of these commits."""
    return {
        queries.identity(db, queries.row_of(db, wait.issue) or 0)[1]
        for wait in (awaited.load(db) if commits else [])
        if wait.kind in ("review", "closing") and (wait.tip in commits or branch in wait.branches)
    }


def _never_had(db: Database, n: int, issue: Issue) -> list[str]:
    """The proof that closed work lacks. It came by an import, or from a clone that was behind."""
    checks = [attempt for attempt in issue.attempts if "check" in attempt]
    reviews = [one for one in requests.about(db, n) if one["kind"] == "review"]
    has = {
        "check": any(not attempt["failed"] for attempt in checks[-1:]),
        "review": any(
            one["details"].get("approved") and one["details"].get("ended_by") != one["by"]
            for one in reviews[-1:]
        ),
    }
    return [word for word in proof.required(db, issue.issue_type, issue.labels) if not has[word]]


def _commits(repo: Repo, span: str) -> list[log.Logged]:
    if span.startswith(".."):  # which to git is HEAD, and so no commit at all
        raise InvalidInput(f"the range {span!r} has no start", "See that its variable is set.")
    try:
        made = log.commits(repo, "--end-of-options", span)
    except GitFailed:
        raise InvalidInput(
            f"{span!r} is not a range of commits that this clone has",
            "Write it like origin/main..HEAD. In a shallow clone, run `git fetch --unshallow`.",
        ) from None
    shallow.require_whole(repo, (commit.sha for commit in made), f"all the commits of {span}")
    return made
