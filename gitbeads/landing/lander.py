"""`land`: one run, which tries each piece of approved work in its turn."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack

from gitbeads.engine import credentials
from gitbeads.engine.branching.code_source import CodeSource
from gitbeads.engine.branching.position import Position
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
from gitbeads.git.combining import Combiner
from gitbeads.git.lock import write_lock
from gitbeads.git.spare_worktree import SpareWorktree
from gitbeads.landing import choosing, queue
from gitbeads.landing.attempts import Attempts
from gitbeads.landing.queue import Piece, viewing
from gitbeads.landing.report import LANDED, WAITS, Landing, LandReport
from gitbeads.landing.target import Target
from gitbeads.landing.testing import Tests
from gitbeads.landing.verdicts import Verdicts
from gitbeads.model.text import one_line
from gitbeads.model.types import Uid
from gitbeads.model.walks import reach

#: How often in a row the default branch may move under one piece.
_RACES = 20


def land(
    space: Workspace,
    ids: Sequence[str] | None,
    tests: Tests,
    *,
    force: bool,
    dry_run: bool,
    objection: Callable[[Uid], str] | None = None,
) -> LandReport:
    """`objection` is asked last of all, with an issue's uid, why its work has to go back."""
    if force and ids is None:
        raise InvalidInput("--force is for work that is named", "Give the ids.")
    space.require_data()
    with ExitStack() as held:
        worktree = None
        if not dry_run:
            _take_turn(space, held)
            worktree = held.enter_context(SpareWorktree(space.repo))
        verdicts = Verdicts(space, objection)
        verdicts.hear()
        source = CodeSource(space, space.read(lambda db: Position(space.repo, db, {})))
        target = Target(space, source)
        # What an isolated branch has changed of the issues counts only once it has landed.
        held.enter_context(viewing(space, source.default))
        pieces = queue.approved(space)
        done, wanted = choosing.named(space, pieces, ids)
        lacking = source.fetch([piece.code for piece in pieces], target.tip)
        combiner = held.enter_context(Combiner(space.repo, target.tip, keep=not dry_run))
        combiner.act_as(space.actor)
        attempts = Attempts(space, tests, verdicts, target, combiner, worktree, pieces)
        order = attempts.line_up(wanted, lacking, force=force)
        error = _Run(space, attempts, verdicts, target).through(order)
        if not dry_run:
            _finish(verdicts, attempts.results)
        check, results = credentials.redact(tests.check), [*done, *attempts.results.values()]
        return LandReport(target.label, target.tip, attempts.method, check, dry_run, results, error)


def failure_of_default(space: Workspace, tests: Tests, issue_id: str) -> str:
    """Why the default branch fails by itself, where the tests are for that issue; or ""."""
    with ExitStack() as held:
        _take_turn(space, held)
        source = CodeSource(space, space.read(lambda db: Position(space.repo, db, {})))
        checkout = held.enter_context(SpareWorktree(space.repo)).at(source.fetch_default())
        failure, _ = tests.run(checkout.cwd, issue_id)
    if not failure:
        return ""
    return f"{failure.what} on {source.label} itself:\n{failure.output}".rstrip(":\n")


def _take_turn(space: Workspace, held: ExitStack) -> None:
    try:
        held.enter_context(write_lock(space.repo, "land.lock", patience=1))
    except Busy:
        space.notify("another `land` is running in this clone; this one waits for it")
        held.enter_context(write_lock(space.repo, "land.lock", patience=float("inf")))


def _finish(verdicts: Verdicts, results: Mapping[Piece, Landing]) -> None:
    verdicts.settle()
    unblocked = verdicts.unblocked()
    for piece, result in results.items():
        result.unblocked = unblocked.get(piece.uid, []) if result.outcome == LANDED else []


class _Run:
    def __init__(
        self, space: Workspace, attempts: Attempts, verdicts: Verdicts, target: Target
    ) -> None:
        self._space = space
        self._attempts = attempts
        self._verdicts = verdicts
        self._target = target

    def through(self, order: list[Piece]) -> dict[str, str] | None:
        """Gives each piece a result. Returns the error that was no piece's fault, if any."""
        error = None
        try:
            for number, piece in enumerate(order):
                self._space.progress(f"Landing {one_line(piece.id)}", number, len(order))
                self._try(piece)
            self._retry_blameless(order)
        except BeadsError as stop:
            error = stop
        except KeyboardInterrupt:
            landed = [result.id for result in self._attempts.results.values() if result.commit]
            said = f"{', '.join(landed)} landed" if landed else "no work is known to have landed"
            self._space.notify(f"{said} before the interruption; run `git beads land` to go on")
            raise
        for piece in order:
            self._attempts.results.setdefault(
                piece, piece.result(WAITS, "the run stopped before its end")
            )
        error = error or self._target.refusal
        return error.data() if error else None

    def _try(self, piece: Piece) -> None:
        for race in range(_RACES):
            try:
                result = self._attempts.attempt(piece)
            except (GitFailed, WouldLoseData) as error:  # other work may be clear of that
                result = piece.result(WAITS, f"{error.message}. {error.hint}")
            except BeadsError as error:
                if error is not self._target.refusal:
                    raise
                result = piece.result(WAITS, f"its push was refused: {self._target.said}")
                if self._target.refuses_all:
                    self._attempts.results[piece] = result
                    raise
            if result:
                self._attempts.results[piece] = result
                if result.outcome == LANDED:
                    self._attempts.stacks.add_landed(piece.id, piece.code)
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
        attempts = self._attempts
        followers = {
            piece: [one for one in order if piece in one.after or piece.id in one.blockers]
            for piece in order
        }
        while any(tried != self._target.tip for tried in attempts.blameless.values()):
            waiting, attempts.blameless = reach(attempts.blameless, followers), {}
            for piece in order:
                if piece in waiting and attempts.results[piece].outcome == WAITS:
                    del attempts.results[piece]
                    self._try(piece)
        if attempts.blameless and attempts.broken:
            commit, failure = attempts.broken
            raise CheckFailed(
                f"{failure.what} on {self._target.label} itself ({commit[:12]}), so no work was "
                f"sent back for that:\n{failure.output}".rstrip(":\n"),
                "Mend that branch or the command. Approved work that mends it can still land. The "
                "check has only the commit's files; --setup can install what git ignores.",
            )
