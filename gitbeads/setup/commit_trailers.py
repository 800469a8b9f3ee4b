"""Naming the work in hand in the message of a new commit."""

from __future__ import annotations

import os
import re

from gitbeads.engine.workspace import Workspace
from gitbeads.git import messages
from gitbeads.git.repo import Repo
from gitbeads.index import awaited, documents, requests
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.model import times
from gitbeads.model.schema import Issue
from gitbeads.model.text import one_line


def add(space: Workspace, path: str) -> None:
    repo = space.repo
    wanted = space.read(documents.settings).get("commits.trailer") == "true"
    if not wanted or repo.is_stealthy or _is_replaying(repo) or messages.is_called_off(repo, path):
        return
    # Git tells its hooks when the commit was first made. An amended one keeps that date.
    authored = re.match(r"@?(\d+) ", os.environ.get("GIT_AUTHOR_DATE", ""))
    for issue in space.read(lambda db: _of_this_branch(repo, db, _in_hand(db, space.session))):
        since = (times.instant(issue.started_at) or 0) // times.SECOND
        if not authored or int(authored[1]) >= since:
            messages.add_trailer(repo, path, f"Bead: {one_line(issue.id)}")


def _of_this_branch(repo: Repo, db: Database, held: list[Issue]) -> list[Issue]:
    """A claim with a branch of its own is left out on that of any other work."""
    from gitbeads.engine.branching import made_here
    from gitbeads.engine.branching.position import Position

    position = Position(repo, db, {})
    if not held or position.branch in ("", position.default):
        return held
    made = made_here.stints(position)
    stints = [stint for stint in made if stint.branch != position.default]
    here = [one for one in stints if one.branch == position.branch and one.is_open]
    begun = here[0].begun if here else times.now() // times.SECOND
    claims = [
        (times.instant(one.claim and one.claim["since"]) or 0) // times.SECOND for one in held
    ]

    def is_elsewhere(issue: Issue, claimed: int) -> bool:
        taken = {wait.tip for wait in awaited.load(db) if wait.issue != issue.uid}
        since = [one for one in stints if one.begun >= claimed and one.tip not in taken]
        if not since or since[:1] == here:
            return False
        is_earlier = bool(here) and stints.index(here[0]) < stints.index(since[0])
        is_later = any(since[0].begun <= other <= begun for other in claims if other > claimed)
        start = here[0].start if here else position.head
        return is_earlier or is_later or made_here.is_others_work(position, made, start)

    return [
        issue
        for issue, claimed in zip(held, claims, strict=True)
        if not is_elsewhere(issue, claimed)
    ]


def _in_hand(db: Database, session: str) -> list[Issue]:
    """The session's claims, less those that it parked to wait for an answer or for other work."""
    rows = Selection(db).claimed_by(session).rows("id")
    held = dict(zip(rows, documents.load(db, rows), strict=True))
    claimed = {
        n: times.instant(issue.claim and issue.claim["since"]) or 0 for n, issue in held.items()
    }
    blocked = Selection(db).among(rows).blocked_by_edges().rows()
    found = []
    for n, issue in held.items():
        asked = [one for one in requests.about(db, n) if one["details"].get("blocking")]
        parked = [times.instant(question["created_at"]) or 0 for question in asked]
        has_moved_on = any(claimed[n] < time < max(claimed.values()) for time in parked)
        is_waiting = any(one["open"] for one in asked) or (n in blocked and blocked != rows)
        if not (has_moved_on or is_waiting):
            found.append(issue)
    return found


def _is_replaying(repo: Repo) -> bool:
    folders = (os.path.join(repo.git_dir, name) for name in ("rebase-merge", "rebase-apply"))
    return any(map(os.path.exists, folders)) or repo.has_root_ref("CHERRY_PICK_HEAD")
