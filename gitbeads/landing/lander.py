"""`land`: make the commit, test that commit, and push that id, for one piece after another."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial

from gitbeads.engine import credentials, keys
from gitbeads.engine.branching.code_source import CodeSource
from gitbeads.engine.branching.position import Position
from gitbeads.engine.lifecycle import proof
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import (
    BeadsError,
    Busy,
    CheckFailed,
    GitFailed,
    InvalidInput,
    LostRace,
    WouldLoseData,
)
from gitbeads.git import log, merging, revisions
from gitbeads.git.combining import Combiner
from gitbeads.git.lock import write_lock
from gitbeads.git.spare_worktree import SpareWorktree
from gitbeads.index import documents
from gitbeads.landing import choosing, commits, queue, stacks
from gitbeads.landing.queue import Piece, viewing
from gitbeads.landing.report import LANDED, SENT_BACK, WAITS, Landing, LandReport
from gitbeads.landing.stacks import Stacks
from gitbeads.landing.target import Target
from gitbeads.landing.testing import Failure, Tests
from gitbeads.landing.verdicts import Verdicts
from gitbeads.model.code import LANDING_METHODS
from gitbeads.model.text import one_line, some
from gitbeads.model.types import Oid
from gitbeads.model.walks import reach
from gitbeads.steering import checking

#: How often in a row the default branch may move under one piece.
_RACES = 20
_LISTED_FILES = 20


def land(
    space: Workspace, ids: Sequence[str] | None, tests: Tests, *, force: bool, dry_run: bool
) -> LandReport:
    if force and ids is None:
        raise InvalidInput("--force is for work that is named", "Give the ids.")
    space.require_data()
    with ExitStack() as held:
        worktree = None
        if not dry_run:
            _take_turn(space, held)
            worktree = held.enter_context(SpareWorktree(space.repo))
        verdicts = Verdicts(space)
        verdicts.hear()
        source = CodeSource(space, space.read(lambda db: Position(space.repo, db, {})))
        target = Target(space, source)
        # What an isolated branch has changed of the issues counts only once it has landed.
        held.enter_context(viewing(space, source.default))
        combiner = held.enter_context(Combiner(space.repo, target.tip, keep=not dry_run))
        combiner.act_as(space.actor)
        return _Lander(space, tests, verdicts, source, target, combiner, worktree).run(ids, force)


def _take_turn(space: Workspace, held: ExitStack) -> None:
    try:
        held.enter_context(write_lock(space.repo, "land.lock", patience=1))
    except Busy:
        space.notify("another `land` is running in this clone; this one waits for it")
        held.enter_context(write_lock(space.repo, "land.lock", patience=float("inf")))


class _Lander:
    """Without a `worktree` it is a dry run, which tests nothing and changes nothing."""

    def __init__(
        self,
        space: Workspace,
        tests: Tests,
        verdicts: Verdicts,
        source: CodeSource,
        target: Target,
        combiner: Combiner,
        worktree: SpareWorktree | None,
    ) -> None:
        self._space, self._repo = space, space.repo
        self._tests = tests
        self._verdicts = verdicts
        self._source = source
        self._target = target
        self._combiner = combiner
        self._worktree = worktree
        self._stacks = space.read(partial(Stacks, space.repo))
        method = space.read(documents.settings).get(keys.LAND_METHOD, "")
        self._method = method if method in LANDING_METHODS else LANDING_METHODS[0]
        self._maker = commits.Maker(space.repo, combiner, self._method)
        self._results: dict[Piece, Landing] = {}
        #: The pieces that another run has landed, by which commit; and how far that is known.
        self._landed_before: dict[Piece, Oid] = {}
        self._searched_to: str | None = None
        self._pieces: list[Piece] = []
        self._obstacles: dict[Piece, str] = {}
        #: The pieces that are to land whatever they wait for or are built on.
        self._forced: list[Piece] = []
        #: The proofs that pieces lack, of those that the project requires.
        self._unproven: dict[Piece, list[str]] = {}
        #: A commit of the default branch that fails by itself, and the pieces that wait for that.
        self._broken: tuple[Oid, Failure] | None = None
        self._blameless: dict[Piece, Oid] = {}
        #: In a dry run: the commit that the default branch would be at.
        self._imagined = target.tip

    def run(self, ids: Sequence[str] | None, force: bool) -> LandReport:
        check = credentials.redact(self._tests.check)
        report = LandReport(self._target.label, "", self._method, check, not self._worktree)
        done, order = self._choose(ids, force)
        try:
            for number, piece in enumerate(order):
                self._space.progress(f"Landing {one_line(piece.id)}", number, len(order))
                self._try(piece)
            self._retry_blameless(order)
            if self._target.refusal:
                raise self._target.refusal
        except BeadsError as error:
            report.error = error.data()
        for piece in order:
            self._results.setdefault(piece, self._waits(piece, "the run stopped before its end"))
        if self._worktree:
            self._verdicts.settle()
            unblocked = self._verdicts.unblocked()
            for piece, result in self._results.items():
                result.unblocked = unblocked.get(piece.uid, []) if result.outcome == LANDED else []
        report.tip, report.results = self._target.tip, [*done, *self._results.values()]
        return report

    def _choose(self, ids: Sequence[str] | None, force: bool) -> tuple[list[Landing], list[Piece]]:
        """What there is nothing to do for; and the pieces to try, in order."""
        space, repo, main = self._space, self._repo, self._target.tip
        pieces = self._pieces = queue.approved(space)
        done, wanted = choosing.named(space, pieces, ids)
        self._forced = wanted if force else []
        lacking = self._source.fetch([piece.code for piece in pieces], main)
        asked = "".join(f"{piece.tip}\n" for piece in pieces if piece.tip not in lacking)
        new = log.commits(repo, "--stdin", stdin=f"{asked}^{main}\n".encode()) if asked else []
        order = queue.ordered(pieces, wanted, new, self._stacks)
        ends = [piece.code[end] for piece in pieces for end in ("tip", "base") if end in piece.code]
        self._searched_to = revisions.common_ancestor(repo, merging.commits(repo, [main, *ends]))
        self._unproven = self._verdicts.lacking(order) if space.read(proof.required) else {}
        will_check = bool(self._tests.check) or not self._worktree
        for piece in order:
            lacks = (
                one for one in self._unproven.get(piece, ()) if one != "check" or not will_check
            )
            self._obstacles[piece] = choosing.obstacle(
                repo, piece, main, lacking, next(lacks, None)
            )
        return done, order

    def _find_landed(self) -> None:
        main = self._target.tip
        if self._searched_to != main and self._pieces:
            span = [main, f"^{self._searched_to}"] if self._searched_to else [main]
            self._landed_before |= commits.landed_by(self._repo, self._pieces, span)
        self._searched_to = main

    def _try(self, piece: Piece) -> None:
        for race in range(_RACES):
            self._find_landed()
            try:
                result = self._attempt(piece)
            except (GitFailed, WouldLoseData) as error:  # other work may be clear of that
                result = self._waits(piece, f"{error.message}. {error.hint}")
            if result:
                self._results[piece] = result
                if result.outcome == LANDED:
                    self._stacks.add_landed(piece.id, piece.code)
                return
            time.sleep(race / _RACES)
            self._target.refresh()
            self._verdicts.hear(now=True)
        raise LostRace(
            f"{self._target.label} could not be moved for {piece.id}, {_RACES} times in a row",
            "Others kept pushing first, or it is locked. The work stays approved; land it again.",
        )

    def _retry_blameless(self, order: list[Piece]) -> None:
        """Later work may have mended the default branch."""
        while any(tried != self._target.tip for tried in self._blameless.values()):
            waiting = reach(self._blameless, _followers(order))
            self._blameless = {}
            for piece in (piece for piece in order if piece in waiting):
                if self._results[piece].outcome == WAITS:
                    del self._results[piece]
                    self._try(piece)
        if self._blameless and self._broken:
            commit, failure = self._broken
            raise CheckFailed(
                f"{failure.what} on {self._target.label} itself ({commit[:12]}), so no work was "
                f"sent back for that:\n{failure.output}".strip(),
                "Mend that branch or the command. Approved work that mends it can still land.",
            )

    def _attempt(self, piece: Piece) -> Landing | None:
        """None if it has to be tried anew, since the default branch or the verdicts have moved."""
        if commit := self._landed_before.get(piece):
            return self._was_there(piece, commit)
        if not self._verdicts.current(piece):
            if self._verdicts.has_landed(piece):
                return self._result(piece, LANDED, "it had landed already")
            return self._waits(piece, "its approval was taken back or replaced meanwhile")
        if why := self._obstacles[piece] or self._held_by(piece):
            return self._waits(piece, why)
        main, label = self._target.tip, self._target.label
        onto = main if self._worktree else self._imagined
        ground = self._stacks.ground(self._combiner, piece.tip, piece.id, piece.review, main, onto)
        objection = choosing.objection(piece, ground, self._stacks, label)
        if objection and piece not in self._forced:
            outcome, why = objection
            return self._waits(piece, why) if outcome == WAITS else self._send_back(piece, why)
        merge = stacks.merge(self._combiner, ground, onto)
        if merge.conflicts:
            return self._send_back(piece, self._conflict(merge.conflicts), merge.conflicts)
        if merge.tree == self._combiner.tree_of(onto):
            return self._adds_nothing(piece, is_merged=not (ground.own or ground.had))
        commit, method = self._maker.make(piece, ground.own, onto, merge.tree)
        remarks = self._remarks(piece, method)
        if not self._worktree:
            self._imagined = commit
            return self._result(piece, LANDED, "; ".join(remarks))
        return self._test_and_push(piece, commit, remarks, self._worktree)

    def _held_by(self, piece: Piece) -> str:
        """The work below it that has not landed; or what its issue waits for."""
        if piece in self._forced:
            return ""
        landed = {one.id for one, result in self._results.items() if result.outcome == LANDED}
        for below in piece.after:
            if below.id not in landed:
                return f"it is built on {below.id}, which has not landed"

        def blockers() -> list[str]:
            found = (self._verdicts.current(piece) or piece).blockers
            return [why for name, why in found.items() if name not in landed | piece.built_on_it]

        if blockers():
            self._verdicts.close_landed()
        return "; ".join(blockers())

    def _conflict(self, files: list[str]) -> str:
        label, named = self._target.label, ", ".join(map(one_line, files[:_LISTED_FILES]))
        named += ", ..." if len(files) > _LISTED_FILES else ""
        rivals = [
            one.id
            for one, result in self._results.items()
            if result.outcome == LANDED and merging.commits(self._repo, [one.code.get("base", "")])
            if set(files) & set(log.files_between(self._repo, one.code["base"], one.tip))
        ]
        since = f", now that it has {some(rivals)}" if rivals else ""
        return f"it conflicts with {label} in {named}{since}. Merge {label}, or rebase on it"

    def _test_and_push(
        self, piece: Piece, commit: Oid, remarks: list[str], worktree: SpareWorktree
    ) -> Landing | None:
        main, label = self._target.tip, self._target.label
        failure, output = self._tests.run(worktree.at(commit).cwd)
        if failure and self._is_broken(main, worktree):
            if self._target.refresh():
                return None
            self._blameless[piece] = main
            return self._waits(piece, f"{failure.what}, but {label} itself fails too")
        if failure and failure.is_of_setup:  # which often only needs a registry to be back
            failure, output = self._tests.run(worktree.at(commit).cwd)
        if failure:
            reason = f"{failure.what} once it was merged with {label} ({main[:12]})"
            return self._send_back(piece, f"{reason}:\n{failure.output}".rstrip(":\n"))
        self._verdicts.hear()
        if not self._verdicts.current(piece) or self._held_by(piece):
            return None
        tree, check = self._combiner.tree_of(commit), self._tests.check
        passed = checking.outcome(check, 0, output, commit, tree) if check else None
        if passed and piece in self._unproven:  # it has to have that by the time that it lands
            self._verdicts.keep_check(piece, passed)
            passed = None
        outcome = self._target.advance(piece, commit, worktree.checkout)
        if isinstance(outcome, str):
            return self._waits(piece, outcome)
        if not outcome:
            return None
        if self._searched_to == main:
            self._searched_to = commit
        left = self._left_behind(piece)
        self._verdicts.landed(piece, commit, passed, left and f"This has landed, but {left}.")
        result = self._result(piece, LANDED, "; ".join(remarks))
        result.commit = commit
        return result

    def _is_broken(self, main: Oid, worktree: SpareWorktree) -> bool:
        """A pass is not remembered, as the cause may be the machine's, and may be new."""
        if not (self._broken and self._broken[0] == main):
            failure, _ = self._tests.run(worktree.at(main).cwd)
            self._broken = (main, failure) if failure else None
        return self._broken is not None

    def _send_back(self, piece: Piece, reason: str, files: Sequence[str] = ()) -> Landing | None:
        if self._worktree:
            self._verdicts.hear()
            if self._target.refresh() or not self._verdicts.current(piece):
                return None
            self._verdicts.send_back(piece, reason)
        result = self._result(piece, SENT_BACK, reason)
        result.conflicts = [*files]
        return result

    def _adds_nothing(self, piece: Piece, *, is_merged: bool) -> Landing:
        came_with = any(
            result.outcome == LANDED and log.is_ancestor(self._repo, piece.tip, other.tip)
            for other, result in self._results.items()
        )
        if is_merged and not (came_with or self._verdicts.is_closed(piece)):
            reason = f"{self._target.label} has its commits, but their changes were taken out again"
            return self._waits(piece, f"{reason}; they need a new commit, and a new review")
        return self._was_there(piece, self._target.tip)

    def _was_there(self, piece: Piece, commit: str) -> Landing:
        if self._worktree:
            self._verdicts.landed(piece, commit, None)
        return self._result(piece, LANDED, "it had landed already")

    def _left_behind(self, piece: Piece) -> str:
        head = self._source.later_head(piece.code)
        if not head or self._stacks.is_reviewed(head):
            return ""
        return (
            f"its branch has moved to {head[:12]} since the review. Only {piece.tip[:12]} was "
            "approved, so the later changes are left out, and need a review of their own"
        )

    def _remarks(self, piece: Piece, method: str) -> list[str]:
        said = [*filter(None, [self._left_behind(piece)])]
        if method != self._method:
            said.append("it is squashed, as its commits do not apply one by one")
        return said + [f"a question was still open: {one_line(q, 200)}" for q in piece.questions]

    def _waits(self, piece: Piece, reason: str) -> Landing:
        return self._result(piece, WAITS, reason)

    def _result(self, piece: Piece, outcome: str, reason: str) -> Landing:
        branch = piece.code.get("branch", "")
        return Landing(piece.id, piece.title, outcome, piece.author, branch, piece.tip, "", reason)


def _followers(pieces: Sequence[Piece]) -> dict[Piece, list[Piece]]:
    return {piece: [one for one in pieces if piece in one.after] for piece in pieces}
