"""Where work is being done: this clone's worktrees, and branches here and on the remote."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from gitbeads.engine import listeners, remotes
from gitbeads.engine.branching import pushed_heads, trailers
from gitbeads.engine.branching.position import Position
from gitbeads.engine.workspace import Workspace
from gitbeads.git import branches, log, spare_worktree, worktree
from gitbeads.git.log import Logged
from gitbeads.git.objects import Objects
from gitbeads.git.repo import Repo, modified_at
from gitbeads.index import awaited, documents, queries, requests
from gitbeads.index.awaited import Awaited
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.model import times
from gitbeads.model.code import branches_of, code_of
from gitbeads.model.schema import Issue
from gitbeads.model.types import Oid
from gitbeads.model.walks import reach
from gitbeads.sessions import checkpoints

#: What no issue accounts for counts as work only if it is this recent, and this short: a branch
#: that is kept for a release is nobody's work in hand.
_RECENT_SECONDS = 3 * 86400
_MOST_COMMITS = 50
_MOST_ISSUES = 500


@dataclass(eq=False)
class Place:
    branch: str
    #: Its latest commit; "" before the first.
    tip: str
    checkout: Repo | None = None
    #: Who made that commit, when, and with what words.
    author: str = ""
    committed: int = 0
    message: str = ""
    issue: Issue | None = None
    #: What it has changed that the default branch lacks; and what of that is not committed.
    files: set[str] = field(default_factory=set)
    uncommitted: set[str] = field(default_factory=set)
    #: Whether it is under way, as against left behind.
    is_live: bool = True

    @property
    def folder(self) -> str:
        return self.checkout.cwd if self.checkout else ""

    @property
    def session(self) -> str:
        return self.issue.claim["session"] if self.issue and self.issue.claim else ""

    @property
    def holder(self) -> str:
        return self.issue.assignee if self.issue else self.author


def find(space: Workspace, only: Sequence[str] = ()) -> tuple[str, list[Place]]:
    """The default branch's latest commit, and the places; with `only` those of their files."""
    repo = space.repo
    position = space.read(lambda db: Position(repo, db, {}))
    pushed = pushed_heads.known(repo)
    targets = _existing(repo, [pushed.get(position.default, ""), position.final or ""])
    if not targets:
        return "", []
    places = _in_worktrees(repo)
    waits = [wait for wait in space.read(awaited.load) if wait.kind != "gate"]
    places += _on_branches(repo, waits, position, pushed, places)
    commits = _existing(repo, [place.tip for place in places])
    places = [place for place in places if place.tip in commits or place.checkout]
    for place in (place for place in places if place.tip in commits):
        last = commits[place.tip]
        place.author, place.committed, place.message = last.author, last.committed, last.message
    places = _without_deleted(repo, waits, pushed, _latest_of_each(places))
    space.read(lambda db: _attribute(space, db, waits, position.default, places))
    recent = time.time() - _RECENT_SECONDS
    places = [p for p in places if p.checkout or p.issue or p.committed > recent]
    tips = [place.tip for place in places if place.tip]
    new = log.changed_files(repo, *tips, *(f"^{tip}" for tip in targets)) if tips else {}
    parents = {commit: change.parents for commit, change in new.items()}
    # The issues may know of a landing before the default branch is fetched.
    landed = space.read(awaited.landed_tips) & new.keys() if new else set()
    on_default = reach([position.local or "", *landed], parents)
    for place in places:
        below = on_default if place.branch != position.default else ()
        own = [new[c] for c in reach([place.tip], parents) if c in new and c not in below]
        if place.checkout:
            place.uncommitted = {change.path for change in worktree.changes(place.checkout, only)}
        place.files = {path for change in own for path in change.files} | place.uncommitted
        place.files &= set(only) if only else place.files
        is_touched = any(modified_at(f"{place.folder}/{f}") > recent for f in place.uncommitted)
        is_short = bool(own) and len(own) <= _MOST_COMMITS and place.committed > recent
        place.is_live = bool(place.issue) or is_touched or is_short
    newest = max(targets.values(), key=lambda commit: commit.committed)
    return newest.sha, [place for place in places if place.files]


def _existing(repo: Repo, commits: Sequence[str]) -> dict[str, log.Logged]:
    asked = "".join(f"{commit}\n" for commit in set(commits) if commit).encode()
    options = ("--no-walk", "--ignore-missing", "--stdin")
    return {one.sha: one for one in log.commits(repo, *options, stdin=asked)} if asked else {}


def _in_worktrees(repo: Repo) -> list[Place]:
    heads, found = repo.refs("refs/heads/"), []
    for checkout in branches.checkouts(repo):
        if not os.path.basename(checkout.cwd).startswith(spare_worktree.PREFIX):
            branch = checkout.branch()
            tip = heads.get(f"refs/heads/{branch}") or checkout.resolve("HEAD")
            found.append(Place(branch, tip or "", checkout))
    return found


def _on_branches(
    repo: Repo, waits: list[Awaited], position: Position, pushed: dict[str, str], known: list[Place]
) -> list[Place]:
    """A branch may be in this several times, as several remotes have it."""
    tips = list(pushed.items())
    for ref, tip in repo.refs("refs/heads/", "refs/remotes/").items():
        tips.append((ref.split("/", 3 if ref.startswith("refs/remotes/") else 2)[-1], tip))
    tips += [(wait.branch, wait.tip) for wait in waits]
    taken = {"HEAD", position.default, *(place.branch for place in known)} - {""}
    return [
        Place(name, tip)
        for name, tip in dict.fromkeys(tips)
        if name not in taken and not remotes.is_data_branch(name)
    ]


def _without_deleted(
    repo: Repo, waits: list[Awaited], pushed: dict[str, str], places: list[Place]
) -> list[Place]:
    """A tracking ref outlasts its branch, until the user prunes it."""
    if not pushed:
        return places
    seen_at, local = pushed_heads.seen_at(repo), repo.refs("refs/heads/")
    awaited_tips = {wait.tip for wait in waits}

    def exists(place: Place) -> bool:
        is_here = place.checkout or f"refs/heads/{place.branch}" in local
        is_newer = place.committed > seen_at - 1
        return bool(is_here or is_newer or place.branch in pushed or place.tip in awaited_tips)

    return [*filter(exists, places)]


def _latest_of_each(places: list[Place]) -> list[Place]:
    """Of two commits made in one second, the first listed counts."""
    latest: dict[str, Place] = {}
    for place in sorted(places, key=lambda place: -place.committed):
        latest.setdefault(place.folder or place.branch or place.tip, place)
    return list(latest.values())


def _attribute(
    space: Workspace, db: Database, waits: list[Awaited], default: str, places: list[Place]
) -> None:
    """Give each place its issue, by the best sign that there is."""
    begun = documents.load(db, Selection(db).in_progress().work().rows("updated", _MOST_ISSUES))
    with Objects(space.repo) as objects:
        everyone = checkpoints.everyone(space, objects) if begun else []
    on_branch = {session.text("session"): session.text("branch") for session in everyone}
    by_folder: dict[str, Issue] = {}
    by_branch: dict[str, Issue] = {}
    # Later signs count for more: work that was sent back, that waits, and that is in hand.
    codes = [(r["issue_id"], code_of(r["details"])) for r in requests.rejections(db)]
    for wait in waits:
        if n := queries.row_of(db, wait.issue):
            codes.append((queries.identity(db, n)[1], wait.code))
    for name, code in codes:
        for issue in documents.load(db, Selection(db).with_id(name).rows(limit=1)):
            by_branch |= dict.fromkeys([*branches_of(code), code.get("tip", "")], issue)
    folders = listeners.folders(space.repo)
    for issue in reversed(begun):
        session = issue.claim["session"] if issue.claim else ""
        if branch := on_branch.get(session):
            by_branch[branch] = issue
        if session in folders:
            by_folder[folders[session]] = issue
    by_branch = {name: issue for name, issue in by_branch.items() if name not in (default, "")}
    for place in places:
        found = by_folder.get(place.folder) or by_branch.get(place.branch)
        place.issue = found or (None if place.checkout else by_branch.get(place.tip))
    _attribute_by_words(db, [place for place in places if not place.issue], begun, places)


def _attribute_by_words(
    db: Database, unknown: list[Place], begun: list[Issue], places: list[Place]
) -> None:
    """By an id in the name of its branch or in its last commit; else by who made that commit."""
    recent = [place for place in unknown if place.committed > time.time() - 10 * _RECENT_SECONDS]
    by_uid = {issue.uid: issue for issue in begun}
    placed = {p.issue.uid for p in places if p.issue and p.checkout}
    last = [Logged(Oid(p.tip), [], p.author, p.committed, p.committed, p.message) for p in recent]
    mentions = trailers.mentioned(db, last) if begun else []
    for place, uids in zip(recent, mentions, strict=False):
        found = [
            issue
            for issue in begun
            if issue.id in place.branch
            if re.search(rf"(?<!\w){re.escape(issue.id)}(?![\w.])", place.branch)
        ]
        found += [by_uid[uid] for uid in uids if uid in by_uid and not place.checkout]
        theirs = [
            i for i in begun if i.claim and i.assignee == place.author and i.uid not in placed
        ]
        is_since = theirs and place.committed >= _claimed_at(theirs[0]) and not place.checkout
        place.issue = next(iter(found), theirs[0] if is_since and len(theirs) == 1 else None)


def _claimed_at(issue: Issue) -> int:
    return (times.instant(issue.claim and issue.claim["since"]) or 0) // times.SECOND
