"""One run's view of a backlog."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Protocol

from gitbeads.claims import claiming
from gitbeads.engine import leases, processes, remotes, run_agents
from gitbeads.engine.branching.code_source import CodeSource
from gitbeads.engine.branching.position import Position
from gitbeads.engine.lifecycle import proof
from gitbeads.engine.transaction import Transaction
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError, InvalidInput, NotFound, NothingToClaim, RemoteUnreachable
from gitbeads.git import log
from gitbeads.index import awaited
from gitbeads.index.database import Database
from gitbeads.issues import read
from gitbeads.issues.edit import Edit
from gitbeads.landing import lander
from gitbeads.landing.report import REPLACED, LandReport
from gitbeads.landing.testing import Tests
from gitbeads.model import tries
from gitbeads.model.arguments import Filters
from gitbeads.model.schema import Issue
from gitbeads.model.types import Document, Uid
from gitbeads.sync.exchange import sync
from gitbeads.workplaces import earlier, endings, headings, marks, naming, outlook, output, sweeping
from gitbeads.workplaces.marks import LiveTry
from gitbeads.workplaces.outlook import Outlook, Planned
from gitbeads.workplaces.workplace import Workplace


class Opener(Protocol):
    def __call__(self, session: str, folder: str | None = None) -> Workspace: ...


class Shift:
    """What `run` is built on: it takes work, gives it a `Workplace`, and lands it.

    It starts no agent, and nothing in the background: call `sync` now and then. Several threads can
    call it at once. It sees the issues as the default branch does.
    """

    #: The name that it and its agents act under.
    actor: str
    #: The check, or "".
    check: str
    #: Whether the project lets no work land until somebody else has approved it.
    needs_review: bool

    def __init__(
        self, open: Opener, filters: Filters, lease: str, tests: Callable[[Workspace], Tests]
    ) -> None:
        self._open = open
        self._filters: Filters = filters | {"unattended": True}
        self._lease = lease
        self._process = processes.this()
        self._session = f"run-{os.urandom(4).hex()}"
        self._default = ""
        self._taken: set[str] = set()
        #: For the work that it has approved itself, by uid: the issue as its agent knew it.
        self._approved: dict[str, earlier.Earlier] = {}
        self._interruption = threading.Event()
        space = self._space()
        self._repo = space.repo
        space.require_data()
        self._default = space.read(lambda db: Position(space.repo, db, {})).default
        if run_agents.is_workplace(space.repo):
            raise InvalidInput("this worktree is a run's", "Start the run in your own checkout.")
        naming.home_of_worktrees(space.repo)
        sweeping.remove_half_made(space.repo)
        try:
            space.read(self._resolve_filters)
        except NotFound:  # another clone may just have made it
            self.sync(push=False)
            space.read(self._resolve_filters)
        required = space.read(proof.required)
        self.actor, self.check = space.actor, (first := tests(space)).check
        self._setup = first.setup
        self.needs_review = "review" in required
        if "check" in required and not self.check:
            raise InvalidInput(
                "this project requires a check, and there is none",
                "Add --check COMMAND, or run `git beads config set check.command COMMAND`.",
            )

    def _space(self, session: str = "", folder: str | None = None) -> Workspace:
        space = self._open(session or self._session, folder)
        space.named_branch = "" if folder else self._default
        space.process, space.is_a_run = self._process, True
        space.is_interrupted = self._interruption.is_set
        return space

    def _resolve_filters(self, db: Database) -> None:
        """A wrong one is refused."""
        self._filters = read.with_whole_ids(db, self._filters)
        read.select(db, self._filters)

    def _tests(self, space: Workspace) -> Tests:
        """They stay as they were at the start, whatever an agent does to the clone's config."""
        return Tests(
            space, self.check or None, self._setup, no_check=not self.check, is_needed=False
        )

    def interrupt(self) -> None:
        """End every check and set-up, now and later, with KeyboardInterrupt in its thread."""
        self._interruption.set()

    def sync(self, *, push: bool = True, code: bool = False) -> None:
        """Exchange the issues, if there is a remote. With `code`, see what has been merged too."""
        space = self._space()
        if remotes.recorded(space):
            sync(space, push=push)
        if code and (marks.every(space.repo) or space.read(awaited.load)):
            CodeSource(space, space.read(lambda db: Position(space.repo, db, {}))).fetch_default()

    def unpushed(self) -> str:
        """The name of the default branch, if this clone's has commits that no agent will get."""
        space = self._space()
        position = space.read(lambda db: Position(space.repo, db, {}))
        local, final = position.local, position.final
        is_ahead = local and final and not log.is_ancestor(space.repo, local, final)
        return position.default if is_ahead else ""

    def outlook(self) -> Outlook:
        """What is ready, what waits, and what is under way."""
        space = self._space()
        return space.read(
            lambda db: outlook.outlook(space, db, self._filters, self._lease, self._taken)
        )

    def waiting(self, ids: Sequence[str]) -> list[Document]:
        """Those of these issues that are unfinished, and the others of its backlog that wait for
        a person. Each has `id`, `title` and `why`.
        """
        return self._space().read(
            lambda db: outlook.waiting(db, [*ids, *outlook.held_up(db, self._filters)])
        )

    def passed_over(self) -> list[str]:
        """Why some ready work that fits the filters is not taken."""
        space = self._space()
        return space.read(lambda db: outlook.passed_over(space, db, self._filters))

    def rehearse(self) -> list[Planned]:
        """All that it would take if every try landed, in order."""
        return outlook.rehearse(self._space(), self._filters, self.check)

    def clear_the_way(self) -> None:
        """Close the finished epics that its work waits for, and that its filters would hide."""
        space = self._space()
        while found := space.read(lambda db: headings.in_the_way(space, db, self._filters)):
            space.write(partial(headings.close, found[0].uid))

    def take(self) -> Workplace | None:
        """Claim the best work. An epic whose children are all closed is closed on the way."""
        space = self._space(f"{tries.SESSION}{os.urandom(5).hex()}")
        live = LiveTry.begin(space.repo, space.session)
        try:
            while True:
                issue = claiming.claim_next(space, self._filters, self._lease, local=False)
                if remotes.recorded(space) and not issue.data["confirmed"]:
                    keep = issue.fields["was_assigned"]
                    space.write(partial(endings.release, uid=issue.uid, keep_assignee=keep))
                    sync(space)  # which says what is wrong
                    raise RemoteUnreachable("the remote did not confirm a claim", "Try again.")
                if not space.read(partial(headings.is_finished, issue=issue)):
                    self._taken.add(issue.uid)
                    return self._workplace(space, issue, live)
                space.write(partial(headings.close, issue.uid))
        except NothingToClaim:
            live.end(is_settled=True)
            return None
        except BaseException:
            live.end(is_settled=False)
            raise

    def _workplace(self, space: Workspace, issue: Issue, live: LiveTry) -> Workplace:
        open_at = partial(self._space, live.session)
        return Workplace(
            open_at, space, issue, live, self._tests(space), self._filters, self._approved
        )

    def tend(self, places: Sequence[Workplace]) -> list[Workplace]:
        """Renew their leases. Returns those whose claim somebody has ended or taken."""
        space, lost = self._space(), []
        for place in places:
            with space.acting_as(space.actor, place.session):
                if leases.is_due(space):
                    space.renew_leases()
                    with suppress(RemoteUnreachable):  # the next sync takes it along
                        self.sync()
            if space.read(place.standing_in) in (endings.GONE, endings.PUT_BACK):
                lost.append(place)
        return lost

    def recover(self) -> list[str]:
        """Save and give back what a killed run of this clone has left. Returns the issues' ids."""
        names = []
        for live in marks.abandoned(self._repo):
            space = self._space(live.session)
            if issue := space.read(partial(endings.unrecorded, space.repo, live.session)):
                place = self._workplace(space, issue, live)
                try:
                    _save_what_can_be(space, place)
                    place.put_back(tries.STOPPED, "Its run was killed")
                finally:
                    place.close()
                names.append(issue.id)
                continue
            is_settled = False
            try:
                space.write(lambda t: endings.release_all(t, None, False))
                is_settled = True
            finally:
                live.end(is_settled=is_settled)
        return names

    def excuse(self, sessions: Mapping[str, str]) -> None:
        """Take the blame off tries, each named by its session, with the id of its issue."""

        def work(transaction: Transaction) -> None:
            for id in set(sessions.values()):
                endings.excuse(transaction, Edit.of(transaction, id, deleted=True).uid, {*sessions})

        self._space().write(work)

    def failure_of_default(self, id: str) -> str:
        """How the set-up or the check for that issue fails on the default branch; or ""."""
        space = self._space()
        return lander.failure_of_default(space, self._tests(space), id)

    def land(self, ids: Sequence[str]) -> LandReport:
        """As `Tracker.land`. What a run has approved goes back if its issue has changed."""
        space = self._space()

        def objection(uid: Uid) -> str:
            if known := self._approved.get(uid):
                has_changed = known.is_outdated(space)
            else:
                has_changed = earlier.Earlier(space, uid).has_word_since_own_approval(space)
            return earlier.CHANGED if has_changed else ""

        report = lander.land(
            space, ids, self._tests(space), force=False, dry_run=False, objection=objection
        )
        # Such work is not held up: it is being redone, or has a new approval to land by.
        report.results = [one for one in report.results if one.reason != REPLACED]
        return report

    def sweep(self, *, last: bool = False) -> list[str]:
        """Remove the worktrees and branches of closed work, if clean and landed.

        The `last` sweep also takes any that hold no work, and old output. Returns those that stay.
        """
        space = self._space()
        if last:
            output.forget_old(space.repo)
        return sweeping.sweep(space, unfinished_too=last)


def _save_what_can_be(space: Workspace, place: Workplace) -> None:
    try:
        place.save(was_cut_off=True)
    except BeadsError as error:
        space.notify(f"the work in {place.folder} is not pushed: {error.message}")
