"""What is up for review: its commits, its change, and whether it still merges."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial

from gitbeads.engine import remotes
from gitbeads.engine.branching import landing
from gitbeads.engine.branching.code_source import CodeSource
from gitbeads.engine.branching.position import Position
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import GitFailed, NoRemote, NotFound, ReadOnly, RemoteUnreachable
from gitbeads.git import log
from gitbeads.git.combining import Combiner
from gitbeads.git.repo import Repo
from gitbeads.landing import stacks, under_review
from gitbeads.landing.stacks import Ground, Stacks
from gitbeads.model import times
from gitbeads.model.code import code_of
from gitbeads.model.shapes import ChangedFile, Commit, Request
from gitbeads.model.types import Document, Oid
from gitbeads.steering import review as reviewing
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
    #: An earlier commit of the issue that was reverted after it landed, and is not in this.
    reverted: str = ""


def review_diff(
    space: Workspace, typed: str, *, since_rejection: bool, patch: bool, fetch: bool
) -> ReviewDiff:
    space.require_present_clone()
    repo = space.repo
    position = space.read(lambda db: Position(repo, db, {}))
    source = CodeSource(space, position)
    target = _refreshed(space, source) if fetch else source.as_last_seen()
    target = target or position.final
    asked = under_review.review(space, typed)
    review, rejected = asked.request, asked.rejected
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
        shown = _Shown(repo, combiner, target, space.read(partial(Stacks, repo)))
        found = shown.describe(review, rejected if since_rejection else None, patch)
    reviewing.note_shown(space, review)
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
        space.notify(f"{error.message.rstrip('.')}. This goes by what was last fetched")
    return None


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
    def __init__(self, repo: Repo, combiner: Combiner, target: str, known: Stacks) -> None:
        self._repo = repo
        self._combiner = combiner
        self._target = target
        self._known = known

    def describe(self, review: Request, rejected: Request | None, patch: bool) -> ReviewDiff:
        code, combiner, target = code_of(review["details"]), self._combiner, self._target
        tip = code["tip"]
        is_over = self._known.standing(review["issue_id"]) == stacks.LANDED
        has_landed = is_over and self._known.has_landed(tip)
        has_landed |= bool(landing.wholly_landed(self._repo, [code], target))
        ground = self._ground(review, has_landed)
        found = ReviewDiff(review, code.get("branch", ""), tip, ground.base, "")
        found.has_landed, commits = has_landed, ground.own
        if not has_landed:
            found.conflicts = stacks.merge(combiner, ground, target).conflicts
            found.merges = not found.conflicts
            found.includes = [*dict.fromkeys(one.version.issue_id for one in ground.unapproved)]
            found.reverted = self._known.reverted(tip, review["issue_id"], review["uid"], target)
        old = self._start(ground)
        if rejected:
            # On today's base, so that a rebase or a merge shows as no change of the author's.
            before = self._ground(rejected, has_landed)
            old = combiner.replay(before.tip, before.base, old).tree
            known = {(commit.authored, commit.message) for commit in before.own}
            commits = [one for one in commits if (one.authored, one.message) not in known]
            found.since = before.tip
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

    def _ground(self, review: Request, has_landed: bool) -> Ground:
        """For work that has landed, it is the one that it had when its review was asked for."""
        repo, code = self._repo, code_of(review["details"])
        tip, base = code["tip"], repo.resolve(code["base"]) if "base" in code else None
        if base and (has_landed or log.is_ancestor(repo, tip, self._target)):
            own = log.commits(repo, "--topo-order", "--reverse", tip, f"^{base}")
            return Ground(tip, base, own, [], not has_landed, [])
        about = (review["issue_id"], review["uid"])
        if not (ground := self._known.ground(self._combiner, tip, *about, self._target)).base:
            raise NotFound(
                f"{tip[:12]} shares no history with the default branch",
                "In a shallow clone, run `git fetch --unshallow`.",
            )
        return ground

    def _start(self, ground: Ground) -> str:
        """The tree to compare with. Work on squashed work may have merged the target as well."""
        other = self._repo.merge_base(ground.tip, self._target) if ground.had else None
        if other and not (merge := self._combiner.merge(other, ground.had[-1])).conflicts:
            return merge.tree
        return self._combiner.tree_of(ground.base)
