"""The loop: keep the slots busy, keep the claims alive, keep to the caps, and know when to end."""

from __future__ import annotations

import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from gitbeads import errors
from gitbeads.errors import BeadsError
from gitbeads.model import times, tries
from gitbeads.model.text import count, some
from gitbeads.running.allowance import Allowance
from gitbeads.running.lander import Lander
from gitbeads.running.ledger import Ledger, Summary
from gitbeads.running.orders import Orders
from gitbeads.running.suspicion import Suspicion
from gitbeads.running.syncing import Syncs, patiently
from gitbeads.running.trying import CHECK, NO_BLAME, Try, Verdict

if TYPE_CHECKING:
    from gitbeads import Landing, Outlook, Shift, Totals

T = TypeVar("T")

_TICK_SECONDS, _LOOK_SECONDS = 0.5, 1.0
#: An agent tells its cost just before it exits, and must not be cut off for that.
_SPENT_GRACE = 2.0


class Runner:
    """Its state is the main thread's alone. Other threads hand in what they found as a call."""

    def __init__(self, shift: Shift, orders: Orders, ledger: Ledger) -> None:
        self._shift = shift
        self._orders = orders
        self._ledger = ledger
        self._lander = Lander(shift, ledger, orders.lands and not shift.needs_review)
        self._suspicion = Suspicion()
        self._calls: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._allowance = Allowance(orders)
        self._syncs = Syncs(shift, ledger.warn)
        self._began_at = times.now()
        self._halt = threading.Event()
        #: Why it is ending, once it is: the reason, and that in words.
        self._ending: tuple[str, str] | None = None
        self._fault: BeadsError | None = None
        self._lands = orders.lands
        self._is_landing = False
        self._threads = 0
        self._follow_ups: set[str] = set()
        self._waits_for = ""
        self.slots: dict[int, Try] = {}
        #: What goes on beside the slots.
        self.status = ""

    def interrupt(self) -> None:
        """Any thread may call it."""
        for one in list(self.slots.values()):
            one.stop("the run was interrupted")
        self._ending = "interrupted", "The run was interrupted."
        self._halt_all()

    def _halt_all(self) -> None:
        """Checks and landings too."""
        self._halt.set()
        self._shift.interrupt()

    def run(self, tick: Callable[[], None]) -> Summary:
        """`tick` is called twice a second."""
        self._syncs.sync(is_idle=True)
        self._ledger.warn_of_unpushed(self._shift.unpushed())
        next_look = 0.0
        while True:
            has_news = self._take_calls(0 if not next_look else _TICK_SECONDS)
            self._keep_to_caps()
            if has_news or time.monotonic() >= next_look:
                next_look = time.monotonic() + _LOOK_SECONDS
                try:
                    if self._look():
                        break
                except errors.EXPECTED as error:
                    self._fail(errors.explained(error))
                    if not self._threads:
                        break
                except KeyboardInterrupt:  # from a check of the default branch
                    break
            tick()
        return self._finish()

    def _take_calls(self, seconds: float) -> bool:
        has_news = False
        with suppress(queue.Empty):
            while True:
                self._calls.get(timeout=0 if has_news else seconds)()
                has_news = True
        return has_news

    def _aside(self, work: Callable[[], T], then: Callable[[T | None], None]) -> None:
        """`work` runs in a thread. `then` gets its result here; None if it raised."""

        def run() -> None:
            result, failure = None, None
            try:
                result = work()
            except BaseException as error:
                failure = error
            self._calls.put(partial(done, result, failure))

        def done(result: T | None, failure: BaseException | None) -> None:
            self._threads -= 1
            then(result)
            if isinstance(failure, errors.EXPECTED):
                self._fail(errors.explained(failure))
            elif isinstance(failure, Exception):  # a bug; the wardens end the agents
                raise failure

        self._threads += 1
        threading.Thread(target=run, daemon=True).start()

    def _end(self, reason: str, text: str, grace: float = 0) -> None:
        if not self._ending:
            self._ending = reason, text
        for one in self.slots.values():
            one.stop("the run ended", grace)

    def _fail(self, fault: BeadsError) -> None:
        if not self._halt.wait(0.1):  # Ctrl-C reaches git too
            self._fault = self._fault or fault
            self._end("fault", "The run has stopped for a fault.")

    @property
    def spent(self) -> Totals:
        return self._allowance.spent(self.slots.values())

    def _keep_to_caps(self) -> None:
        if self._ending and self._halt.is_set():  # a try may have begun just as the signal came
            self._end(*self._ending)
        elif self._allowance.seconds_left <= 0:
            self._end(
                "cap", f"The run has had its {tries.clock(self._orders.caps.time)}; see --time."
            )
            self._halt_all()
        elif used_up := self._allowance.used_up(self.slots.values()):
            self._end("cap", used_up, _SPENT_GRACE)

    def _look(self) -> bool:
        """Start what can be started. Returns whether the run is over."""
        shift = self._shift
        if self._syncs.is_due and not self._halt.is_set():
            self._syncs.sync(is_idle=not self._threads)
        for id in shift.recover():
            self._ledger.tell("recovered", "Saved what a killed run had left", id=id)
        in_hand = {one.place: one for one in self.slots.values() if one.place}
        for place in shift.tend([*in_hand]):
            in_hand[place].stop("somebody has ended its claim", _SPENT_GRACE)
        shift.clear_the_way()
        outlook = shift.outlook()
        self._land(outlook)
        held_back = "" if self._ending else self._held_back(outlook)
        if not (self._ending or held_back):
            self._fill_slots(outlook)
        if self._threads:
            return False
        return bool(self._ending) or self._is_over(outlook, held_back)

    def _held_back(self, outlook: Outlook) -> str:
        """Why no work is started just now; or ""."""
        if self._allowance.is_paused:
            return f"the agent's limit, until {times.format_local(self._paused_until)}"
        if self._suspicion.is_strong:
            return "the tries under way, as several issues have failed alike"
        if not self._room(outlook):
            return "you to judge the reviews; see --max-reviews"
        if len(self._follow_ups) >= self._orders.caps.follow_ups:
            return "you to look at the issues that its agents have filed; see --follow-ups"
        return ""

    def _room(self, outlook: Outlook) -> float:
        return max(0, self._orders.room(self._shift, outlook) - len(self.slots))

    def _fill_slots(self, outlook: Outlook) -> None:
        orders, claiming = self._orders, sum(not one.place for one in self.slots.values())
        free = [slot for slot in range(1, orders.jobs + 1) if slot not in self.slots]
        free = free[: int(max(0, min(outlook.ready - claiming, self._room(outlook))))]
        for slot in free:
            if (share := self._allowance.share(self.slots.values())) == 0:
                break
            self.slots[slot] = one = Try(self._shift, orders, slot, share, self._ledger.warn)
            self._waits_for = self.status = ""
            claimed = partial(self._calls.put, partial(self._syncs.note_claim, time.monotonic()))
            work = partial(one.run, claimed, partial(self._started, one))
            self._aside(work, partial(self._ended, one))

    def _started(self, one: Try) -> None:
        """In the try's thread."""
        assert one.place
        issue, number = one.place.issue, len(one.place.tries) + 1
        self._ledger.tell("started", issue.title, id=issue.id, slot=one.slot, number=number)
        is_new = (times.instant(issue.created_at) or 0) > self._began_at
        if is_new and issue.created_by == self._shift.actor:
            self._calls.put(partial(self._follow_ups.add, issue.id))

    def _ended(self, one: Try, verdict: Verdict | None) -> None:
        del self.slots[one.slot]
        self._syncs.note_change()
        self._allowance.charge(one)
        cost = one.watch and one.watch.cost
        if not (verdict and (place := one.place)):
            return
        facts = {"id": place.issue.id, "slot": one.slot, "cost": cost, "log": cost and place.log}
        self._ledger.touched.append(place.issue.uid)
        self._ledger.tell(verdict.outcome, verdict.text, **facts, last=verdict.is_last)
        self._suspicion.note(verdict, place)
        if verdict.fault:
            self._fail(verdict.fault)
        elif verdict.pauses:
            self._pause(one.agent.resets_at)
        elif verdict.outcome in tries.COUNTED:
            self._allowance.note_no_limit()

    @property
    def _paused_until(self) -> int:
        return int(self._allowance.paused_until * times.SECOND)

    def _pause(self, until: float | None) -> None:
        if self._allowance.pause(until):
            said = f"Until {times.format_local(self._paused_until)}"
            self._ledger.tell("paused", said, until=times.format_utc(self._paused_until))
        if self._allowance.paused_until - time.time() > self._allowance.seconds_left:
            self._ending = self._ending or (
                "cap",
                "The agent's limit outlasts the run; see --time.",
            )

    def _land(self, outlook: Outlook) -> None:
        if self._is_landing or self._halt.is_set():
            return
        in_hand = {one.place.issue.id: one for one in self.slots.values() if one.place}
        approved = outlook.approved if self._lands else []
        if ids := self._lander.choose(approved, in_hand):
            self.status = f"landing {some(ids)}"
            self._is_landing, land = True, partial(self._lander.land, ids)
            self._aside(partial(patiently, land, self._halt, self._ledger.warn), self._landed)

    def _landed(self, results: list[Landing] | None) -> None:
        self._is_landing, self._lands, self.status = False, results is not None, ""
        self._syncs.is_current = False

    def _is_over(self, outlook: Outlook, held_back: str) -> bool:
        """With nothing running here."""
        if self._suspicion.is_strong:
            self._judge_suspicion()
            return False
        is_paused = self._allowance.is_paused and (outlook.ready or outlook.under_way)
        if is_paused or self._orders.watches or (outlook.under_way and not held_back):
            others = outlook.under_way and f"work in others' hands: {some(outlook.under_way)}"
            self._wait_for(held_back or others or "work to become ready")
            return False
        if not self._syncs.is_current:
            self._syncs.sync(is_idle=True)
            return self._syncs.is_current and self._look()
        if self._suspicion.is_all_there_was:
            self._judge_suspicion()
        if held_back and outlook.ready:
            self._end("cap", f"More work waits for {held_back}.")
        return True

    def _wait_for(self, what: str) -> None:
        if what != self._waits_for:
            self._ledger.tell("waiting", f"For {what}")
        self._waits_for, self.status = what, f"waiting for {what}"

    def _judge_suspicion(self) -> None:
        last, blamed = self._suspicion.last, self._suspicion.tries
        assert last
        self._suspicion.clear()
        cause = f"{count(len({*blamed.values()}), 'issue')} in a row failed alike. {last.text}"
        if last.sign == CHECK:
            cause = self._shift.failure_of_default(next(iter(blamed.values())))
        if cause:
            self._shift.excuse(blamed)
            self._fail(BeadsError(cause, NO_BLAME))

    def _finish(self) -> Summary:
        shift, worktrees = self._shift, []
        try:
            worktrees = shift.sweep(last=True)
            if not self._syncs.is_current or self._ending:
                shift.sync()
        except BeadsError as error:
            self._ledger.warn(f"the run's last changes were not sent: {error.message}")
        reason, text = self._ending or ("done", "Nothing more is ready.")
        ledger, outlook = self._ledger, shift.outlook()
        waiting = shift.waiting([*ledger.touched, *outlook.reviews])
        for one in (one for one in waiting if one["id"] in ledger.held):
            one["why"] += f". It waits, as {ledger.held[one['id']]}"
        return Summary(
            event="ended",
            reason="fault" if self._fault else reason,
            text=text,
            landed=ledger.landed,
            waiting=waiting,
            ready=outlook.ready,
            blocked=outlook.blocked,
            passed_over=shift.passed_over(),
            worktrees=worktrees,
            cost=self.spent,
            error=self._fault.data() if self._fault else None,
        )
