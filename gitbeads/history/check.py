"""The gate for CI: cycles, unfinished work, and commits that name blocked issues."""

from __future__ import annotations

from dataclasses import dataclass

from gitbeads.engine import keys
from gitbeads.engine.branching.trailers import mentioned, trailers
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import GitFailed, InvalidInput
from gitbeads.git import log
from gitbeads.git.repo import Repo
from gitbeads.index import documents, graph, queries
from gitbeads.index.database import Database
from gitbeads.index.queries import UNFINISHED
from gitbeads.issues import requirements
from gitbeads.issues.read import explain, select
from gitbeads.model import times
from gitbeads.model.arguments import Filters


@dataclass
class Failure:
    #: `cycle`, `open`, `blocked` or `unproven`.
    check: str
    id: str
    message: str


def check(
    space: Workspace, *, none_open: Filters | None, commits: str | None, code: Repo | None
) -> list[Failure]:
    """Looks for cycles; and if asked, for open issues and for blocked ones in commits."""
    messages = _commits(code or space.repo, commits) if commits is not None else []

    def work(db: Database) -> list[Failure]:
        failures = [
            Failure(
                "cycle", queries.identity(db, path[0])[1], f"a cycle: {graph.describe(db, path)}"
            )
            for path in graph.cycles(db)
        ]
        if none_open is not None:
            for issue in documents.load(
                db, select(db, none_open, deep=True).where(UNFINISHED).rows()
            ):
                failures.append(
                    Failure("open", issue.id, f"{issue.id} is {issue.status}: {issue.title}")
                )
        if requirements.required(db):
            since = times.instant(documents.settings(db).get(keys.REQUIRED_SINCE)) or 0
            for issue in documents.load(
                db, queries.Selection(db).where("closed >= ?", since).rows()
            ):
                failures += [
                    Failure("unproven", issue.id, f"{issue.id} was closed without a {word}")
                    for word in requirements.lacking(db, issue)
                ]
        closing = {name for c in messages for word, name in trailers(c.message) if word == "closes"}
        named = {uid: commit for commit in messages for uid in mentioned(db, commit.message)}
        for uid, commit in named.items():
            [issue] = documents.load(db, [n := queries.row_of(db, uid) or 0])
            explain(db, n, issue, times.now())
            # A blocker that these same commits close is no obstacle.
            if issue.status == "blocked" or set(issue.blocked_by) - closing:
                reasons = "; ".join(issue.data["blocked_reasons"])
                failures.append(
                    Failure("blocked", issue.id, f"{commit.sha[:12]} names {issue.id}: {reasons}")
                )
        return failures

    return space.read(work)


def _commits(repo: Repo, span: str) -> list[log.Logged]:
    try:
        return log.commits(repo, "--end-of-options", span)
    except GitFailed:
        raise InvalidInput(
            f"{span!r} is not a range of commits that this clone has",
            "Write it like origin/main..HEAD. In a shallow clone, run `git fetch --unshallow`.",
        ) from None
