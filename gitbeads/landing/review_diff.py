"""What is up for review: its commits, its change, and whether it still merges."""

from __future__ import annotations

from dataclasses import dataclass, field

from gitbeads.engine import remotes
from gitbeads.engine.branching import landing
from gitbeads.engine.branching.code_source import CodeSource
from gitbeads.engine.branching.position import Position
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import GitFailed, NoRemote, NotFound, ReadOnly, RemoteUnreachable
from gitbeads.git import log
from gitbeads.git.combining import Combiner
from gitbeads.git.repo import Repo
from gitbeads.index import documents, names, queries, requests
from gitbeads.index.database import Database
from gitbeads.landing.queue import viewing
from gitbeads.landing.stacks import Others
from gitbeads.model import times
from gitbeads.model.code import code_of
from gitbeads.model.shapes import ChangedFile, Commit, Request
from gitbeads.model.types import Document, Oid
from gitbeads.model.walks import reach
from gitbeads.sync.exchange import sync

#: With any of these, what this clone has may still do.
_CANNOT_FETCH = (RemoteUnreachable, NoRemote, ReadOnly, GitFailed)


@dataclass
class ReviewDiff:
    #: The request: the latest of its issue, or the one that was named.
    review: Request
    branch: str
    tip: str
    #: The commit that the change is shown against.
    base: str
    #: The default branch, such as `origin/main`.
    target: str
    #: The rejected commit, if only what changed since then is shown.
    since: str = ""
    #: Oldest first.
    commits: list[Commit] = field(default_factory=list)
    files: list[ChangedFile] = field(default_factory=list)
    patch: str = ""
    has_landed: bool = False
    merges: bool = True
    conflicts: list[str] = field(default_factory=list)
    #: Where its branch is now, if that has moved since the request.
    moved_to: str = ""
    #: The ids of other work, not approved, whose commits are among these.
    includes: list[str] = field(default_factory=list)


def review_diff(space: Workspace, typed: str, since_rejection: bool, patch: bool) -> ReviewDiff:
    space.require_present_clone()
    repo = space.repo
    position = space.read(lambda db: Position(repo, db, {}))
    source = CodeSource(space, position)
    target = _refreshed(space, source) or position.final
    review, rejected = _reviews(space, typed)
    codes = [code_of(review["details"])]
    if "tip" not in codes[0] or not target:
        raise NotFound(f"{review['id']} names no code", f"See `git beads show {review['id']}`.")
    if since_rejection:
        if not rejected:
            raise NotFound(
                f"no earlier review of {review['issue_id']} was rejected",
                "Leave out --since-rejection.",
            )
        codes.append(code_of(rejected["details"]))
    _fetch(source, codes, target)
    with Combiner(repo, target) as combiner:
        shown = _Shown(repo, combiner, target, space.read(Others), review["issue_id"])
        found = shown.describe(review, codes, patch)
    found.target = source.label
    found.moved_to = "" if found.has_landed else source.later_head(codes[0])
    return found


def _refreshed(space: Workspace, source: CodeSource) -> Oid | None:
    try:
        if space.is_writable and not space.transaction:
            if remotes.recorded(space):
                sync(space, pull=True, push=False)
            return source.fetch_default()
    except _CANNOT_FETCH as error:
        space.notify(f"{error.message}. This goes by what was last fetched")
    return None


def _reviews(space: Workspace, typed: str) -> tuple[Request, Request | None]:
    """The one to show, and the last one before it that was rejected."""

    def isolated_on(db: Database) -> str:
        """An issue that was made on an isolated branch is seen only there."""
        named = (r for r in requests.pending(db) if typed in (r["id"], r["issue_id"]))
        unseen = (one for one in named if not requests.subject(db, one["uid"]))
        return next((code_of(one["details"]).get("branch", "") for one in unseen), "")

    def find(db: Database) -> tuple[Request, Request | None]:
        [issue] = documents.load(db, [n := names.resolve(db, typed)])
        if requests.of(issue) and (uid := requests.subject(db, issue.uid)):
            n = queries.row_of(db, uid) or 0
        reviews = [one for one in requests.about(db, n) if one["kind"] == "review"]
        uids = [one["uid"] for one in reviews]
        if not reviews:
            raise NotFound(
                f"{issue.id} was never put up for review", "`git beads inbox` lists what waits."
            )
        *earlier, review = reviews[: uids.index(issue.uid) + 1] if issue.uid in uids else reviews
        failed = [one for one in earlier if one["details"].get("approved") is False]
        return review, next((one for one in failed[::-1] if "tip" in code_of(one["details"])), None)

    with viewing(space, space.read(isolated_on)):
        return space.read(find)


def _fetch(source: CodeSource, codes: list[Document], target: str) -> None:
    lacking = source.fetch(codes, target)
    if codes[0]["tip"] in lacking:
        raise NotFound(
            f"neither this clone nor a remote that answered has the commit {lacking[0][:12]}",
            f"Its author has to push {codes[0].get('branch') or 'it'}; or, if that was rewritten "
            "since, to ask for a new review.",
        )
    if lacking:
        raise NotFound(
            f"the rejected commit {lacking[0][:12]} was replaced, and this clone never had it",
            "Leave out --since-rejection.",
        )


class _Shown:
    def __init__(
        self, repo: Repo, combiner: Combiner, target: str, others: Others, issue_id: str
    ) -> None:
        self._repo = repo
        self._combiner = combiner
        self._target = target
        self._others = others
        self._issue_id = issue_id

    def describe(self, review: Request, codes: list[Document], patch: bool) -> ReviewDiff:
        code, combiner, target = codes[0], self._combiner, self._target
        tip = code["tip"]
        has_landed = bool(landing.landed(self._repo, [code], target))
        has_landed |= bool(self._others.landed_among([tip]))
        base, had, commits = self._ground(code, has_landed)
        found = ReviewDiff(review, code.get("branch", ""), tip, base, "", has_landed=has_landed)
        if not has_landed:
            found.conflicts = combiner.merge(target, tip, had=had).conflicts
            found.merges = not found.conflicts
            unapproved = self._others.unapproved_among([c.sha for c in commits], self._issue_id)
            found.includes = [*dict.fromkeys(one.issue_id for one in unapproved)]
        old = self._start(base, tip, had)
        for rejected in codes[1:]:
            # On today's base, so that a rebase or a merge shows as no change of the author's.
            old_base, _, seen = self._ground(rejected, has_landed)
            old = combiner.replay(rejected["tip"], old_base, old).tree
            known = {(commit.authored, commit.message) for commit in seen}
            commits = [one for one in commits if (one.authored, one.message) not in known]
            found.since = rejected["tip"]
        found.commits = [
            {
                "sha": commit.sha,
                "created_at": times.format_utc(commit.authored * times.SECOND),
                "author": commit.author,
                "subject": commit.subject,
            }
            for commit in commits
        ]
        found.files = combiner.counts(old, tip)
        found.patch = combiner.patch(old, tip) if patch else ""
        return found

    def _ground(self, code: Document, has_landed: bool) -> tuple[str, list[str], list[log.Logged]]:
        """Its base; those of its commits that landed in another form; and its own, oldest first."""
        repo, tip = self._repo, code["tip"]
        then = repo.resolve(code["base"]) if has_landed and "base" in code else None
        new = log.commits(repo, "--topo-order", "--reverse", tip, f"^{then or self._target}")
        shas = [str(commit.sha) for commit in new]
        had = [] if then else self._others.had(self._combiner, self._target, shas, self._issue_id)
        if not (base := then or repo.merge_base(tip, self._target, *had)):
            raise NotFound(
                f"{tip[:12]} shares no history with the default branch",
                "In a shallow clone, run `git fetch --unshallow`.",
            )
        old = reach(had, {str(commit.sha): [*map(str, commit.parents)] for commit in new})
        return base, had, [commit for commit in new if commit.sha not in old]

    def _start(self, base: str, tip: str, had: list[str]) -> str:
        """The tree to compare with. Work on squashed work may have merged the target as well."""
        other = self._repo.merge_base(tip, self._target) if had else None
        if other and not (merge := self._combiner.merge(other, had[-1])).conflicts:
            return merge.tree
        return self._combiner.tree_of(base)
