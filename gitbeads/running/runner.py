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
from gitbeads.errors import BeadsError, RemoteUnreachable
from gitbeads.model import times, tries
from gitbeads.model.text import count, some
from gitbeads.running.lander import Lander
from gitbeads.running.ledger import Ledger, Summary, tokens
from gitbeads.running.orders import Orders
from gitbeads.running.patience import patiently
from gitbeads.running.suspicion import Suspicion
from gitbeads.running.trying import CHECK, NO_BLAME, Try, Verdict

if TYPE_CHECKING:
    from gitbeads import Landing, Outlook, Shift, Totals

T = TypeVar("T")

_TICK_SECONDS = 0.5
#: Between two syncs. The wait starts at the first and grows while nothing happens.
_SOONEST_SYNC, _LATEST_SYNC = 1.0, 10.0
#: Where a host does not say when its limit ends, the pause starts at the first and doubles.
_FIRST_PAUSE, _LONGEST_PAUSE = 60, 3600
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
        self._began, self._began_at = time.monotonic(), times.now()
        self._halt = threading.Event()
        #: Why it is ending, once it is: the reason, and that in words.
        self._ending: tuple[str, str] | None = None
        self._fault: BeadsError | None = None
        self._lands = orders.lands
        self._is_landing = False
        self._threads = 0
        #: A guess at the dollars of the tries that ended before their host could name them.
        self._unpriced = 0.0
        self._follow_ups: set[str] = set()
        self._paused_until, self._next_pause = 0.0, _FIRST_PAUSE
        self._next_sync, self._sync_gap = 0.0, _SOONEST_SYNC
        #: Whether it has synced since anything last happened.
        self._is_current = False
        self._changed_at = 0.0
        self._waits_for = ""
        self.slots: dict[int, Try] = {}
        #: What goes on beside the slots.
        self.status = ""

    def interrupt(self) -> None:
        """For a signal handler."""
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
        self._shift.sync(code=True)  # a remote that is away from the start is most likely wrong
        self._next_sync, self._is_current = time.monotonic() + _SOONEST_SYNC, True
        self._shift.sweep()
        if branch := self._shift.unpushed():
            self._ledger.warn(f"your {branch} has commits that are not pushed, which no agent gets")
        next_look = 0.0
        while True:
            has_news = self._take_calls(0 if not next_look else _TICK_SECONDS)
            self._keep_to_caps()
            if has_news or time.monotonic() >= next_look:
                next_look = time.monotonic() + _SOONEST_SYNC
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
        if not self._halt.is_set():  # Ctrl-C reaches git too
            self._fault = self._fault or fault
            self._end("fault", "The run has stopped for a fault.")

    @property
    def spent(self) -> Totals:
        running = [one.watch.cost for one in self.slots.values() if one.watch]
        return tries.add_up([*self._ledger.costs, *running])

    def _keep_to_caps(self) -> None:
        caps, spent = self._orders.caps, self.spent
        if self._ending and self._halt.is_set():  # a try may have begun just as the signal came
            self._end(*self._ending)
        elif time.monotonic() - self._began >= caps.time:
            self._end("cap", f"The run has had its {tries.clock(caps.time)}; see --time.")
            self._halt_all()
        elif (spent["usd"] or 0) + self._unpriced >= caps.usd:
            self._end(
                "cap", f"The run has spent its ${caps.usd:,.2f}; see --max-usd.", _SPENT_GRACE
            )
        elif tokens(spent) >= caps.tokens:
            said = f"The run has used its {caps.tokens:,.0f} tokens; see --max-tokens."
            self._end("cap", said, _SPENT_GRACE)

    def _look(self) -> bool:
        """Start what can be started. Returns whether the run is over."""
        shift = self._shift
        if time.monotonic() >= self._next_sync and not self._halt.is_set():
            self._sync()
        for id in shift.recover():
            self._ledger.tell("recovered", "Saved what a killed run had left", id=id)
        in_hand = {one.place: one for one in self.slots.values() if one.place}
        for place in shift.tend([*in_hand]):
            in_hand[place].stop("somebody has ended its claim", _SPENT_GRACE)
        outlook = shift.outlook()
        self._land(outlook)
        held_back = "" if self._ending else self._held_back(outlook)
        if not (self._ending or held_back):
            self._fill_slots(outlook)
        if self._threads:
            return False
        return bool(self._ending) or self._is_over(outlook, held_back)

    def _sync(self) -> None:
        try:
            self._shift.sync(code=not self.slots)
            self._is_current = True
            if not self._threads:  # somebody else may have merged work of ours
                self._shift.sweep()
        except RemoteUnreachable as error:
            self._ledger.warn(f"{error.message.rstrip('.')}. The run keeps trying")
        self._next_sync = time.monotonic() + self._sync_gap
        self._sync_gap = min(self._sync_gap * 1.5, _LATEST_SYNC)

    def _note_sync(self, began: float) -> None:
        """A claim or a landing has synced, which takes along all that was changed before it."""
        if began > self._changed_at:
            self._next_sync = time.monotonic() + self._sync_gap

    def _note_change(self) -> None:
        """Others are to hear of it soon."""
        self._changed_at = time.monotonic()
        self._is_current, self._sync_gap = False, _SOONEST_SYNC
        self._next_sync = min(self._next_sync, time.monotonic() + _SOONEST_SYNC)

    def _held_back(self, outlook: Outlook) -> str:
        """Why no work is started just now; or ""."""
        if time.time() < self._paused_until:
            return f"the agent's limit, until {times.format_local(int(self._paused_until * 1e6))}"
        if self._suspicion.is_strong:
            return "the tries under way, as several issues have failed alike"
        if not self._room(outlook):
            return f"a verdict on the {count(len(outlook.reviews), 'review')} (see --max-reviews)"
        if len(self._follow_ups) >= self._orders.caps.follow_ups:
            filed = count(len(self._follow_ups), "issue")
            return f"a person, as it has taken {filed} that its agents filed (see --follow-ups)"
        return ""

    def _room(self, outlook: Outlook) -> float:
        """How many more tries may start, each of which may end in a review."""
        if self._orders.lands and not self._shift.needs_review:
            return float("inf")
        return max(0, self._orders.caps.reviews - len(outlook.reviews) - len(self.slots))

    def _fill_slots(self, outlook: Outlook) -> None:
        orders, claiming = self._orders, sum(not one.place for one in self.slots.values())
        free = [slot for slot in range(1, orders.jobs + 1) if slot not in self.slots]
        free = free[: int(max(0, min(outlook.ready - claiming, self._room(outlook))))]
        for slot in free:
            self.slots[slot] = one = Try(
                self._shift, orders, slot, self._share(), self._ledger.warn
            )
            self._waits_for = self.status = ""
            wake = partial(self._calls.put, partial(self._note_sync, time.monotonic()))
            self._aside(
                partial(one.run, wake, partial(self._started, one)), partial(self._ended, one)
            )

    def _share(self) -> float | None:
        """Of the money that is left and not promised, for one more agent."""
        if (cap := self._orders.caps.usd) == float("inf"):
            return None
        promised = sum(one.budget or 0 for one in self.slots.values())
        left = cap - (tries.add_up(self._ledger.costs)["usd"] or 0) - self._unpriced - promised
        return max(left, 0) / (self._orders.jobs - len(self.slots))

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
        self._note_change()
        cost = one.watch and one.watch.cost
        self._ledger.costs += [cost] if cost else []
        if cost and cost["usd"] is None and one.agent.tells_money_last:
            self._unpriced += self._ledger.guess_usd(cost)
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
            self._next_pause = _FIRST_PAUSE

    def _pause(self, until: float | None) -> None:
        if not until or until <= time.time():
            if time.time() < self._paused_until:  # another slot has met the same limit
                return
            until = time.time() + self._next_pause
            self._next_pause = min(self._next_pause * 2, _LONGEST_PAUSE)
        self._paused_until = min(max(self._paused_until, until), time.time() + 366 * 86400)
        at = int(self._paused_until * times.SECOND)
        self._ledger.tell("paused", f"Until {times.format_local(at)}", until=times.format_utc(at))
        if self._paused_until - time.time() > self._orders.caps.time - (
            time.monotonic() - self._began
        ):
            self._ending = "cap", "The agent's limit lasts longer than the run may; see --time."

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
        self._is_current = False

    def _is_over(self, outlook: Outlook, held_back: str) -> bool:
        """With nothing running here."""
        if self._suspicion.is_strong:
            self._judge_suspicion()
            return False
        is_paused = time.time() < self._paused_until and outlook.ready
        if is_paused or self._orders.watches or (outlook.under_way and not held_back):
            others = outlook.under_way and f"work under way elsewhere: {some(outlook.under_way)}"
            self._wait_for(held_back or others or "work to become ready")
            return False
        if not self._is_current:
            self._sync()
            return self._is_current and self._look()
        if self._suspicion.is_all_there_was:
            self._judge_suspicion()
        if held_back and outlook.ready:
            self._ledger.touched += outlook.reviews
            self._end("cap", f"The run has ended, as more work has to wait for {held_back}.")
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
            if not self._is_current or self._ending:
                shift.sync()
        except BeadsError as error:
            self._ledger.warn(f"the run's last changes were not sent: {error.message}")
        reason, text = self._ending or ("done", "Nothing more is ready.")
        ledger = self._ledger
        return Summary(
            event="ended",
            reason="fault" if self._fault else reason,
            text=text,
            landed=ledger.landed,
            waiting=shift.waiting(ledger.touched),
            passed_over=shift.passed_over(),
            worktrees=worktrees,
            cost=self.spent,
            error=self._fault.data() if self._fault else None,
        )
