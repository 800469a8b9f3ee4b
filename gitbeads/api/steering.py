"""Steering a fleet: questions, review, landing, gates, plans, and what needs a person."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import partial

from gitbeads.api import types
from gitbeads.api.base import Base, checked, for_people, operation
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import InvalidInput
from gitbeads.model import limits
from gitbeads.model.schema import Issue
from gitbeads.model.types import Document


class Steering(Base):
    @operation
    def ask(
        self,
        id: str,
        text: str,
        *,
        to: str | None = None,
        blocking: bool = False,
        key: str | None = None,
    ) -> types.Request:
        """Ask about an issue. A `blocking` question keeps it out of `ready` till answered.

        `key` is as for `create`.
        """
        from gitbeads.steering.questions import ask

        return self._space.write(lambda t: ask(t, id, text, to, blocking, key))

    @operation
    def answer(self, id: str, text: str) -> types.Request:
        """Answer a question, named by its own id or by that of the issue that it is about.

        An issue with the label `human` is a question too. It loses the label, and stays open.
        """
        from gitbeads.steering.questions import answer

        return answer(self._space, id, text)

    @operation
    def inbox(self) -> list[types.InboxItem]:
        """All that waits for this actor, or for anybody."""
        from gitbeads.steering.inbox import inbox

        return self._space.read(lambda db: inbox(self._space, db))

    @operation
    def request_review(
        self, id: str, note: str | None = None, *, to: str | None = None, check: str | None = None
    ) -> types.Request:
        """Put the code that is checked out up for review. `check` is as for `close`."""
        from gitbeads.steering import closing, review

        return closing.checked(self._space, [id], check, lambda t: review.request(t, id, note, to))

    @operation
    def approve(self, id: str, note: str | None = None) -> Issue:
        """Pass a review. The issue closes now, or when its code reaches the default branch."""
        from gitbeads.steering.review import approve

        return self._space.write(lambda transaction: approve(transaction, id, note))

    @operation
    def reject(self, id: str, reason: str) -> Issue:
        """Fail a review or take its approval back, and hand the issue back to its author."""
        from gitbeads.steering.review import reject

        return self._space.write(lambda transaction: reject(transaction, id, reason))

    @operation
    def review(self, id: str) -> types.Review:
        """An issue's latest review, or the one with that id: with the issue and its last check."""
        from gitbeads.landing.under_review import review

        return review(self._space, id)

    @operation
    def review_diff(
        self, id: str, *, since_rejection: bool = False, patch: bool = True, fetch: bool = True
    ) -> types.ReviewDiff:
        """What an issue's latest review is of, or the review with that id. It fetches first.

        With `since_rejection`, it has only what the author changed since the last rejected commit.
        Without `fetch`, a remote is asked only for commits that this clone lacks.
        """
        from gitbeads.landing.review_diff import review_diff

        return review_diff(
            self._space, id, since_rejection=since_rejection, patch=patch, fetch=fetch
        )

    @operation
    def landings(self, since: str = "-7d") -> list[types.LandingEntry]:
        """The approved work that waits; then what has landed, and what went back, since a date."""
        from gitbeads.landing.overview import landings

        return landings(self._space, since)

    @for_people("land work")
    @operation
    def land(
        self,
        ids: Sequence[str] | None = None,
        *,
        check: str | None = None,
        no_check: bool = False,
        setup: str | None = None,
        force: bool = False,
        dry_run: bool = False,
    ) -> types.LandReport:
        """Take approved work to the default branch: all of it, or those issues and what they need.

        Each commit is tested with `check`, after `setup`; by default these are the settings
        `check.command` and `worktree.setup`. With `force`, the named issues land whatever they wait
        for or are built on. Once work is being tried, a failure raises nothing: see the report's
        `results` and `error`.
        """
        from gitbeads.landing.lander import land
        from gitbeads.landing.testing import Tests

        self._space.prepare()
        if no_check and setup:
            raise InvalidInput("--no-check runs no check and no set-up", "Give one or the other.")
        tests = Tests(self._space, check, setup, no_check=no_check, is_needed=not dry_run)
        return land(self._space, ids, tests, force=force, dry_run=dry_run)

    @for_people("start a run")
    @checked
    def shift(
        self,
        *,
        check: str | None = None,
        no_check: bool = False,
        setup: str | None = None,
        lands: bool = False,
        lease: str = limits.RUN_LEASE,
        **filters: types.Unpack[types.Filters],
    ) -> types.Shift:
        """What a run works with. It acts as `runner`, unless this tracker was given an actor.

        `check` and `setup` are as for `land`. One that `lands` needs a check, or `no_check`.
        """
        from gitbeads.landing.testing import Tests
        from gitbeads.model import tries
        from gitbeads.workplaces.shift import Shift

        own = self._space
        own.require_present_clone()
        own.prepare()

        # Under a person's BEADS_ACTOR, their comments and verdicts would pass for its agents'.
        def open(session: str, folder: str | None = None) -> Workspace:
            actor, where = own.given_actor or tries.ACTOR, folder or own.repo.cwd
            return Base(where, actor=actor, session=session, on_notice=own.notify)._space

        tests = partial(Tests, check=check, setup=setup, no_check=no_check, is_needed=lands)
        return Shift(open, filters, lease, tests)

    @operation
    def handoff(self, id: str, to: str, note: str | None = None) -> Issue:
        """End any claim, and give the issue to another actor."""
        from gitbeads.steering.review import hand_off

        return self._space.write(lambda transaction: hand_off(transaction, id, to, note))

    @operation
    def add_gate(
        self,
        id: str,
        *,
        until: str | None = None,
        merged: str | None = None,
        person: str | None = None,
        ci: str | None = None,
        key: str | None = None,
    ) -> types.Request:
        """Hold an issue up for one thing: a time, a merge, a person ("" for any) or a CI job."""
        from gitbeads.steering import asking, gates

        return self._space.write(
            lambda t: gates.add(
                asking.shared(t, id), until=until, merged=merged, person=person, ci=ci, key=key
            )
        )

    @operation
    def open_gate(self, id: str, reason: str | None = None) -> list[types.Request]:
        """Open a gate, an issue's only gate, or all that wait for the CI job of that name."""
        from gitbeads.steering.gates import open_by_hand

        return self._space.write(lambda transaction: open_by_hand(transaction, id, reason))

    @operation
    def gates(self) -> list[types.Request]:
        """The gates that are shut."""
        from gitbeads.index.requests import pending

        return [request for request in self._space.read(pending) if request["kind"] == "gate"]

    @checked
    def wait(self, id: str, timeout: float | None = None) -> tuple[str, Issue]:
        """Wait, fetching now and then. Gives `closed`, `answered`, `unblocked` or `timeout`."""
        from gitbeads.steering.waiting import wait

        return wait(self._space, id, timeout)

    @operation
    def digest(self, since: str = "yesterday") -> list[types.AgentDigest]:
        """What each actor closed, failed at, asked and committed, and where it is stuck."""
        from gitbeads.steering.digest import digest

        self._space.require_present_clone()
        return digest(self._space, since)

    @operation
    def plan(
        self,
        path: str | os.PathLike[str] | bytes,
        variables: Mapping[str, str] | None = None,
        *,
        key: str | None = None,
        dry_run: bool = False,
        encoding: str | None = None,
    ) -> types.Plan:
        """Make an epic from a Markdown list or a formula of bd. `key` is as for `create`.

        Bytes in place of a path are the Markdown itself.
        """
        from gitbeads.steering.plans import plan

        return plan(self._space, os.fspath(path), variables or {}, key, dry_run, encoding)

    @operation
    def plan_of(self, id: str) -> types.Plan:
        """All that is under an issue, with its waves. Raises DependencyCycle if it has none."""
        from gitbeads.steering.plans import stored_plan

        return self._space.read(lambda db: stored_plan(db, id))

    def formulas(self) -> dict[str, Document]:
        """The formulas in `.beads/formulas`, here and at home, each with its `source`."""
        from gitbeads.steering.plans import formulas

        return formulas(self._space)
