"""One try at landing a piece: make the commit, test that commit, and push that id."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial

from gitbeads.engine import keys
from gitbeads.engine.workspace import Workspace
from gitbeads.git import log, merging
from gitbeads.git.combining import Combiner
from gitbeads.git.spare_worktree import SpareWorktree
from gitbeads.index import documents
from gitbeads.landing import choosing, commits, queue, stacks
from gitbeads.landing.commits import Marks
from gitbeads.landing.queue import Piece
from gitbeads.landing.report import CONFLICTS, LANDED, REPLACED, SENT_BACK, WAITS, Landing
from gitbeads.landing.stacks import Stacks
from gitbeads.landing.target import Target
from gitbeads.landing.testing import Failure, Tests
from gitbeads.landing.verdicts import Verdicts
from gitbeads.model.code import LANDING_METHODS
from gitbeads.model.text import one_line, some
from gitbeads.model.types import Oid
from gitbeads.steering import checking

_LISTED_FILES = 20


class Attempts:
    """Without a `worktree` it is a dry run, which tests nothing and changes nothing."""

    def __init__(
        self,
        space: Workspace,
        tests: Tests,
        verdicts: Verdicts,
        target: Target,
        combiner: Combiner,
        worktree: SpareWorktree | None,
        pieces: Sequence[Piece],
    ) -> None:
        self._repo = space.repo
        self._tests = tests
        self._verdicts = verdicts
        self._target = target
        self._combiner = combiner
        self._worktree = worktree
        self._pieces = pieces
        self._marks = Marks(space.repo, pieces, target.tip)
        self.stacks = space.read(partial(Stacks, space.repo))
        method = space.read(documents.settings).get(keys.LAND_METHOD, "")
        self.method = method if method in LANDING_METHODS else LANDING_METHODS[0]
        self._maker = commits.Maker(space.repo, combiner, self.method)
        #: What has come of each piece so far.
        self.results: dict[Piece, Landing] = {}
        #: Why a piece cannot even be tried; and the required proofs that it lacks.
        self._obstacles: dict[Piece, str] = {}
        self._unproven: dict[Piece, list[str]] = {}
        #: The pieces that are to land whatever they wait for or are built on.
        self._forced: Collection[Piece] = ()
        #: A commit of the default branch that fails by itself, and the pieces that met such a one.
        self.broken: tuple[Oid, Failure] | None = None
        self.blameless: dict[Piece, Oid] = {}
        #: In a dry run: the commit that the default branch would be at.
        self._imagined = target.tip

    def line_up(self, wanted: list[Piece], lacking: Collection[str], *, force: bool) -> list[Piece]:
        """The pieces to try, in their order. `lacking` are the tips that no remote has."""
        repo, main = self._repo, self._target.tip
        fetched = [piece for piece in self._pieces if piece.tip not in lacking]
        new = queue.commits_of(repo, fetched, main)
        order = queue.ordered(self._pieces, wanted, new, self.stacks)
        self._forced = wanted if force else ()
        self._unproven = self._verdicts.lacking(order)
        gets_check = bool(self._tests.check) or not self._worktree
        for piece in order:
            lacks = self._unproven.get(piece, [])
            lacks = [one for one in lacks if not (one == "check" and gets_check)]
            self._obstacles[piece] = choosing.obstacle(repo, piece, main, lacking, lacks)
        return order

    def attempt(self, piece: Piece) -> Landing | None:
        """None if it has to be tried anew, since the default branch or the verdicts have moved."""
        if commit := self._marks.commit_of(piece, self._target.tip):
            return self._was_there(piece, commit)
        if not self._verdicts.current(piece):
            if self._verdicts.has_landed(piece):
                return piece.result(LANDED, "it had landed already")
            return piece.result(WAITS, REPLACED)
        if why := self._obstacles[piece] or self._held_by(piece):
            return piece.result(WAITS, why)
        main, label = self._target.tip, self._target.label
        onto = main if self._worktree else self._imagined
        ground = self.stacks.ground(self._combiner, piece.tip, piece.id, piece.review, main, onto)
        objection = choosing.objection(piece, ground, self.stacks, label)
        if objection and piece not in self._forced:
            outcome, why = objection
            return piece.result(WAITS, why) if outcome == WAITS else self._send_back(piece, why)
        merge = stacks.merge(self._combiner, ground, onto)
        if merge.conflicts:
            return self._send_back(piece, self._conflict(merge.conflicts), merge.conflicts)
        if merge.tree == self._combiner.tree_of(onto):
            return self._adds_nothing(piece, is_merged=not (ground.own or ground.had))
        commit, method = self._maker.make(piece, ground.own, onto, merge.tree)
        if self._worktree:
            return self._test_and_push(piece, commit, method, self._worktree)
        return self._imagine(piece, commit, method)

    def _imagine(self, piece: Piece, commit: Oid, method: str) -> Landing:
        if not self._target.source.transport:
            changed = self._combiner.counts(self._imagined, commit)
            files = {path for one in changed for path in (one["path"], one["old_path"])}
            if why := self._target.in_the_way(files):
                return piece.result(WAITS, why)
        self._imagined = commit
        return piece.result(LANDED, self._remarks(piece, method, self._left_behind(piece)))

    def _held_by(self, piece: Piece) -> str:
        """The work below it that has not landed; or what its issue waits for."""
        if piece in self._forced:
            return ""
        landed = {one.id for one, result in self.results.items() if result.outcome == LANDED}
        for below in piece.after:
            if below.id not in landed:
                return f"it is built on {below.id}, which has not landed"

        along = [one for one in piece.carries if one.id not in landed and one not in self._forced]

        def blockers(held: Piece) -> list[str]:
            found = (self._verdicts.current(held) or held).blockers
            return [why for name, why in found.items() if name not in landed | held.built_on_it]

        if any(map(blockers, [piece, *along])):
            self._verdicts.close_landed()
        for other in along:
            if why := self._obstacles.get(other) or "; ".join(blockers(other)):
                return f"it would take {other.id} along, and that cannot land: {why}"
        return "; ".join(blockers(piece))

    def _conflict(self, files: list[str]) -> str:
        label, named = self._target.label, ", ".join(map(one_line, files[:_LISTED_FILES]))
        named += ", ..." if len(files) > _LISTED_FILES else ""
        rivals = [
            one.id
            for one, result in self.results.items()
            if result.outcome == LANDED and merging.commits(self._repo, [one.code.get("base", "")])
            if set(files) & set(log.files_between(self._repo, one.code["base"], one.tip))
        ]
        since = f", now that it has {some(rivals)}" if rivals else ""
        way_out = f"{'Fetch, and merge' if self._target.source.transport else 'Merge'} {label}"
        way_out += " or rebase on it"
        return f"{CONFLICTS} {label} in {named}{since}. {way_out}"

    def _test_and_push(
        self, piece: Piece, commit: Oid, method: str, worktree: SpareWorktree
    ) -> Landing | None:
        main, label = self._target.tip, self._target.label
        failure, output = self._tests.run(worktree.at(commit).cwd, piece.id)
        if failure and self._is_broken(main, worktree, piece):
            if self._target.refresh():
                return None
            self.blameless[piece] = main
            return piece.result(WAITS, f"{failure.what}, but {label} itself fails too")
        if failure and failure.is_of_setup:  # which often only needs a registry to be back
            failure, output = self._tests.run(worktree.at(commit).cwd, piece.id)
        if failure:
            reason = f"{failure.what} once it was merged with {label} ({main[:12]})"
            return self._send_back(piece, f"{reason}:\n{failure.output}".rstrip(":\n"))
        self._verdicts.hear()
        if not self._verdicts.current(piece) or self._held_by(piece):
            return None
        if objection := self._verdicts.objection(piece):
            return self._send_back(piece, objection)
        tree, check = self._combiner.tree_of(commit), self._tests.check
        passed = checking.outcome(check, 0, output, commit, tree) if check else None
        if passed and piece in self._unproven:  # it has to have that by the time that it lands
            self._verdicts.keep_check(piece, passed)
            passed = None
        left = self._left_behind(piece)
        remarks = self._remarks(piece, method, left)
        if not self._target.advance(piece, commit, worktree.checkout):
            return None
        self._marks.skip(main, commit)
        self._verdicts.landed(piece, commit, passed, left and f"This has landed, but {left}.")
        result = piece.result(LANDED, remarks)
        result.commit = commit
        return result

    def _is_broken(self, main: Oid, worktree: SpareWorktree, piece: Piece) -> bool:
        """A pass is not remembered, as the cause may be the machine's, and may be new."""
        if not (self.broken and self.broken[0] == main):
            failure, _ = self._tests.run(worktree.at(main).cwd, piece.id)
            self.broken = (main, failure) if failure else None
        return self.broken is not None

    def _send_back(self, piece: Piece, reason: str, files: Sequence[str] = ()) -> Landing | None:
        if self._worktree:
            self._verdicts.hear()
            if self._target.refresh() or not self._verdicts.current(piece):
                return None
            self._verdicts.send_back(piece, reason)
        result = piece.result(SENT_BACK, reason)
        result.conflicts = [*files]
        return result

    def _adds_nothing(self, piece: Piece, *, is_merged: bool) -> Landing:
        came_with = [
            other.id
            for other, result in self.results.items()
            if result.outcome == LANDED and piece in other.carries
        ]
        if is_merged and not (came_with or self._verdicts.is_closed(piece)):
            reason = f"{self._target.label} has its commits, but their changes were taken out again"
            return piece.result(WAITS, f"{reason}; they need a new commit, and a new review")
        result = self._was_there(piece, self._target.tip)
        result.reason = f"it goes with {came_with[0]}" if came_with else result.reason
        return result

    def _was_there(self, piece: Piece, commit: str) -> Landing:
        if self._worktree:
            self._verdicts.landed(piece, commit, None)
        return piece.result(LANDED, "it had landed already")

    def _left_behind(self, piece: Piece) -> str:
        head = self._target.source.later_head(piece.code)
        if not head or self.stacks.is_reviewed(head):
            return ""
        return (
            f"its branch has moved to {head[:12]} since the review. Only {piece.tip[:12]} was "
            "approved, so the later changes are left out, and need a review of their own"
        )

    def _remarks(self, piece: Piece, method: str, left_behind: str) -> str:
        said = [left_behind] if left_behind else []
        if gone := self.stacks.reverted(piece.tip, piece.id, piece.review, self._target.tip):
            said.append(f"its earlier work ({gone[:12]}) was reverted, and is not brought back")
        if method != self.method:
            said.append("it is squashed, as its commits do not apply one by one")
        said += [f"a question was still open: {one_line(q, 200)}" for q in piece.questions]
        return "; ".join(said)
