"""From the code to the issues of its commits."""

from __future__ import annotations

import os
import re
from typing import cast

from gitbeads.engine.branching.trailers import issues_of
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import GitFailed, InvalidInput
from gitbeads.git import log, shallow
from gitbeads.index import documents, graph, queries
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.model import times
from gitbeads.model.schema import Issue
from gitbeads.model.shapes import BlamedCommit, Commit, Story
from gitbeads.model.types import Uid


def why(space: Workspace, path: str, lines: str) -> list[BlamedCommit]:
    """For each commit that blame names: its issues, each with its decisions and failed attempts."""
    space.require_code()
    repo = space.repo
    try:
        shas = log.blame(repo, os.path.realpath(path), lines)
    except GitFailed as error:
        raise InvalidInput(
            error.message, "Name a tracked file, as FILE, FILE:LINE or FILE:FIRST-LAST."
        ) from None
    shallow.require_whole(repo, shas, "which commits these lines are from")
    commits = log.these(repo, shas)

    def work(db: Database) -> list[BlamedCommit]:
        return [
            {**_described(commit), "issues": [_story(db, n) for n in _with_originals(db, uids)]}
            for commit, uids in zip(commits, issues_of(db, repo, commits), strict=True)
        ]

    return space.read(work)


def _with_originals(db: Database, uids: list[Uid]) -> list[int]:
    """Their rows, and after a duplicate the issue that it gave way to."""
    rows = [queries.row_of(db, uid) or 0 for uid in uids]
    for n in sorted({*rows} - {*Selection(db).among(rows).unfinished().rows()}):
        rows += [to for kind, _, _, to in graph.edges_from(db, n) if to and kind == "duplicates"]
    return list(dict.fromkeys(rows))


def named_in_subjects(space: Workspace) -> dict[str, Commit]:
    """For each word that a subject has in parentheses, as bd's users write ids: the last commit."""
    space.require_code()
    found: dict[str, Commit] = {}
    for commit in log.commits(space.repo, "--branches", "--remotes", "--fixed-strings", "--grep=("):
        for word in re.findall(r"\(([^()\s]+)\)", commit.subject):
            found.setdefault(word, _described(commit))
    return found


def _described(commit: log.Logged) -> Commit:
    when = times.format_utc(commit.authored * times.SECOND)
    return {
        "sha": commit.sha,
        "created_at": when,
        "author": commit.author,
        "subject": commit.subject,
    }


def _story(db: Database, n: int) -> Story:
    [issue] = documents.load(db, [n])
    decisions = Selection(db).of_type("decision").live().linked_to(n)
    return _outline(issue) | {
        "decisions": [_outline(decision) for decision in documents.load(db, decisions.rows())],
        "failed_attempts": [attempt for attempt in issue.attempts if attempt["failed"]],
    }


def _outline(issue: Issue) -> Story:
    keys = ("id", "title", "status", "description", "design", "close_reason")
    return cast("Story", {key: issue.fields[key] for key in keys if key in issue.data})
