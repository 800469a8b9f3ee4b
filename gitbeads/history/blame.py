"""From the code to the issues that its commits name."""

from __future__ import annotations

import os
import re
from typing import cast

from gitbeads.engine.branching.trailers import mentioned
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import GitFailed, InvalidInput
from gitbeads.git import log
from gitbeads.index import documents, queries
from gitbeads.index.database import Database
from gitbeads.model import times
from gitbeads.model.schema import Issue
from gitbeads.model.shapes import BlamedCommit, Commit, Story
from gitbeads.model.types import Uid


def why(space: Workspace, path: str, lines: str) -> list[BlamedCommit]:
    """For each commit that blame names: its issues, each with its decisions and failed attempts."""
    try:
        shas = log.blame(space.repo, os.path.realpath(path), lines)
    except GitFailed as error:
        raise InvalidInput(
            error.message, "Name a tracked file, as FILE, FILE:LINE or FILE:FIRST-LAST."
        ) from None
    listed = "\n".join(shas).encode()
    commits = log.commits(space.repo, "--no-walk=unsorted", "--stdin", stdin=listed) if shas else []

    def work(db: Database) -> list[BlamedCommit]:
        named = mentioned(db, [commit.message for commit in commits])
        return [
            {**_described(commit), "issues": [_story(db, uid) for uid in uids]}
            for commit, uids in zip(commits, named, strict=True)
        ]

    return space.read(work)


def named_in_subjects(space: Workspace) -> dict[str, Commit]:
    """For each word that a subject has in parentheses, as bd's users write ids: the last commit."""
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


def _story(db: Database, uid: Uid) -> Story:
    n = queries.row_of(db, uid) or 0
    [issue] = documents.load(db, [n])
    decisions = queries.Selection(db).of_type("decision").live().linked_to(n)
    return _outline(issue) | {
        "decisions": [_outline(decision) for decision in documents.load(db, decisions.rows())],
        "failed_attempts": [attempt for attempt in issue.attempts if attempt["failed"]],
    }


def _outline(issue: Issue) -> Story:
    keys = ("id", "title", "status", "description", "design", "close_reason")
    return cast("Story", {key: issue.fields[key] for key in keys if key in issue.data})
