"""One try: set up, run the agent, and judge what it left by the tracker, git and the check."""

from __future__ import annotations

import os
import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from gitbeads import errors
from gitbeads.errors import BeadsError, GitFailed, WouldLoseData
from gitbeads.model import tries
from gitbeads.model.text import count, one_line, some
from gitbeads.running import watching
from gitbeads.running.orders import Orders
from gitbeads.running.syncing import patiently
from gitbeads.running.watching import Watch

if TYPE_CHECKING:
    from gitbeads import Saved, Shift, Workplace

T = TypeVar("T")

#: Tries that fail and change nothing, after which there are no more.
_UNCHANGED = 2
#: So many tries that were overtaken use up none of an issue's.
_FREE = 5
#: The `sign` of a failed check, and of an agent that did nothing.
CHECK, NOTHING = "check", "nothing"
NO_BLAME = "No issue is blamed for that. Mend it, and run again."


@dataclass
class Verdict:
    outcome: str
    text: str
    #: Failures with one sign may have one cause, which is not in their issues.
    sign: str = ""
    #: What has to stop the run; and whether it has to pause.
    fault: BeadsError | None = None
    pauses: bool = False
    is_last: bool = False


class Try:
    """It runs in a thread of its own. The runner reads its attributes, and calls `stop`."""

    def __init__(
        self,
        shift: Shift,
        orders: Orders,
        slot: int,
        budget: float | None,
        warn: Callable[[str], None],
    ) -> None:
        self._warn = warn
        self._shift = shift
        self._orders = orders
        self._stop = threading.Event()
        self._stop_at = float("inf")
        self._why_stopped = ""
        self.slot = slot
        #: The most dollars that its agent is told to spend.
        self.budget = budget
        self.agent = orders.agent()
        self.began = time.monotonic()
        self.step = "claiming"
        #: Work that has conflicted starts only with this, or it could lose the next race too.
        self.turn = threading.Event()
        self.place: Workplace | None = None
        self.watch: Watch | None = None

    def stop(self, why: str, grace: float = 0) -> None:
        """End its agent, or start none. Work that the agent has finished is still judged."""
        if not self._why_stopped:
            self._why_stopped = why
        self._stop_at = min(self._stop_at, time.monotonic() + grace)
        self._stop.set()
        self.turn.set()

    def run(self, claimed: Callable[[], None], started: Callable[[], None]) -> Verdict | None:
        """None if there was nothing to take."""
        if not (place := self._patiently(self._shift.take)):
            return None
        self.place = place
        claimed()
        try:
            verdict = self._verdict(place, started)
            verdict.text = place.redacted(verdict.text)
            if verdict.fault:
                verdict.fault.message = place.redacted(verdict.fault.message)
            if verdict.outcome != tries.HANDED_IN:
                self.step = "putting back"
                self._cap(place, verdict)
                excused = verdict.fault is not None
                place.put_back(verdict.outcome, verdict.text, last=verdict.is_last, excused=excused)
            return verdict
        finally:
            place.close()

    def _patiently(self, work: Callable[[], T]) -> T:
        return patiently(work, self._stop, self._warn)

    def _verdict(self, place: Workplace, started: Callable[[], None]) -> Verdict:
        try:
            if used_up := self._used_up(place, []):
                said = f"It is still not done after {used_up}. {place.rejection}".strip()
                return Verdict(tries.GIVEN_UP, said, is_last=True)
            if place.has_conflicted:
                self.step = "waiting for its turn"
                self.turn.wait()
            if self._stop.is_set():
                return self._stopped()
            started()
            return self._work(place)
        except KeyboardInterrupt:
            return self._stopped()
        except WouldLoseData as error:
            place.ask(said := f"The run cannot go on: {error.message}. {error.hint} Then answer.")
            return Verdict(tries.ASKED, said)
        except errors.EXPECTED as error:
            failure = errors.explained(error)
            if self._stop.wait(0.1):  # Ctrl-C reaches git too
                with suppress(*errors.EXPECTED):
                    place.save()
                return self._stopped()
            if isinstance(failure, GitFailed):
                return Verdict(tries.FAILED, failure.message, self._sign(failure.message))
            return Verdict(tries.STOPPED, failure.message, fault=failure)

    def _stopped(self) -> Verdict:
        return Verdict(tries.STOPPED, f"It was stopped, as {self._why_stopped or 'the run ended'}")

    def _work(self, place: Workplace) -> Verdict:
        self.step = "setting up"
        self._patiently(place.open)
        if place.set_up(self.slot) and place.is_fresh and (failure := place.set_up(self.slot)):
            return _fault(f"{failure}\nThat is on the default branch's own files.")
        if self._stop.is_set():
            return self._stopped()
        caps, agent = self._orders.caps, self.agent
        env = {k: v for k, v in place.environment(self.slot).items() if k not in agent.unset}
        prompt = agent.prompt(place.prompt())
        allowed = caps.issue_time - _seconds(place)
        watch = Watch(agent, place, caps.idle, allowed, lambda: time.monotonic() >= self._stop_at)
        self.step, self.watch = "working", watch
        watch.run(agent.command(self.budget), env, prompt)
        self.step = "saving"
        saved = self._patiently(partial(place.save, was_cut_off=watch.code != 0))
        if verdict := self._held_up(place, saved) or self._excused(place, watch, saved):
            return verdict
        failure, sign = self._failure(place, watch, saved)
        if failure:
            return self._failed(place, saved, failure, sign)
        with suppress(errors.RemoteUnreachable):
            self._shift.sync(push=False)
        if verdict := self._held_up(place, saved) or self._overtaken(place):
            return verdict
        return Verdict(tries.HANDED_IN, place.hand_in(self._denied(), approve=self._orders.lands))

    def _overtaken(self, place: Workplace) -> Verdict | None:
        if not place.is_overtaken():
            return None
        return Verdict(tries.OVERTAKEN, "The issue got a change, a comment or an answer meanwhile")

    def _denied(self) -> str:
        denied = one_line(some([*dict.fromkeys(self.agent.denials)]), 1000)
        return denied and f"Its host had denied it: {denied}"

    def _held_up(self, place: Workplace, saved: Saved) -> Verdict | None:
        """By what the tracker says. A question that was asked costs no try."""
        standing = place.standing()
        if standing == "gone":
            return Verdict(tries.STOPPED, "It was closed, deleted or taken by somebody else")
        if saved.question:
            place.ask(said := f"{saved.question} Then answer this.")
            return Verdict(tries.ASKED, said)
        if standing == "asked":
            return Verdict(tries.ASKED, "It waits for an answer")
        is_split = any(one.status != "closed" for one in place.children())
        if standing != "ours" or is_split:
            how = "It waits for something else"
            how = "Its status or its assignee was changed" if standing == "put back" else how
            return Verdict(tries.PUT_ASIDE, how)
        return None

    def _excused(self, place: Workplace, watch: Watch, saved: Saved) -> Verdict | None:
        """For an end that is no fault of the issue's."""
        agent = self.agent
        if watch.cut_off == watching.STOPPED:
            return self._stopped()
        # These two can also be one issue's doing, which must not stop every run.
        is_general = not (saved.has_changed or place.was_excused)
        if agent.fault or (is_general and watch.code in agent.faults):
            return _fault(f"the agent cannot work: {agent.fault or self._crash(watch)}")
        if agent.limit:
            return Verdict(tries.STOPPED, f"The agent has to wait: {agent.limit}", pauses=True)
        if agent.is_out_of_budget and self.budget:
            return Verdict(tries.STOPPED, "It has spent its share of the run's money")
        is_allowed = any(word.startswith(agent.how_to_allow.split(" ")[0]) for word in agent.words)
        if agent.may_not_edit and is_general and not (saved.has_work or is_allowed):
            return _fault(
                f"the host lets the agent edit no file; it denied {one_line(some(agent.denials))}",
                f"Allow that in the host's settings, or add `-- {agent.how_to_allow}`.",
            )
        return None

    def _crash(self, watch: Watch) -> str:
        """How the agent went wrong, if it did."""
        caps, agent = self._orders.caps, self.agent
        if watch.cut_off == watching.IDLE:
            what = f"it was silent for {tries.clock(caps.idle)}, and changed no file"
        elif watch.cut_off == watching.OVERTIME:
            what = f"it has used up the {tries.clock(caps.issue_time)} that an issue may take"
        elif agent.error:
            return agent.error[:1000]
        elif watch.code:
            what = f"{os.path.basename(agent.command(None)[0])} exited with {watch.code}"
        else:
            return ""
        return "\n".join([what, *agent.complaints])[:2000]

    def _failure(self, place: Workplace, watch: Watch, saved: Saved) -> tuple[str, str]:
        """Why the work cannot be handed in, and the sign of that; or nothing."""
        # Half-done work may well pass the check, so a crash is never taken for an end.
        if crash := self._crash(watch):
            is_alone = saved.has_changed or self.agent.output_tokens
            return f"The agent failed: {crash}", "" if is_alone else self._sign(crash)
        if reason := place.why_given_up():
            return f"The agent gave up: {reason}", ""
        if saved.obstacle:
            return f"The agent ended, but {saved.obstacle}", ""
        if not (saved.has_work or place.children()):  # which may have been all there was to do
            return "The agent ended, but its branch has no changes", NOTHING
        if saved.refusal:
            return f"The work is done, but {saved.refusal}", "push"
        self.step = "checking"
        if failure := place.check(self.slot):
            return f"The agent ended, but {failure}", CHECK
        return "", ""

    def _failed(self, place: Workplace, saved: Saved, failure: str, sign: str) -> Verdict:
        is_missing = sign == CHECK and re.search(r"exit code 12[67]\b", failure.partition("\n")[0])
        cause = self._shift.failure_of_default(place.issue.id) if is_missing else ""
        if "command not found" in cause:
            return _fault(cause)
        if sign == CHECK and "BEADS_ISSUE" in self._shift.check:  # which no other issue would meet
            sign = ""
        failure = f"{failure}\n{self._denied()}".strip()
        if self.agent.denials and not saved.has_changed:
            place.ask(f"{failure}\nAllow that, or say how to do without. Then it resumes.")
            return Verdict(tries.ASKED, failure)
        if not saved.has_changed and place.wait_for_answers():
            return Verdict(tries.ASKED, "It waits for an answer")
        if sign == NOTHING and (verdict := self._overtaken(place)):
            return verdict
        if sign == NOTHING and place.has_commented():
            sign = ""
        if saved.refusal and sign != "push":
            self._warn(saved.refusal)
        return Verdict(tries.FAILED if saved.has_changed else tries.UNCHANGED, failure, sign)

    def _sign(self, text: str) -> str:
        assert self.place
        return re.sub(r"\d+", "", text.replace(self.place.issue.id, ""))

    def _cap(self, place: Workplace, verdict: Verdict) -> None:
        if verdict.outcome in tries.FAILURES and not verdict.is_last:
            verdict.is_last = bool(self._used_up(place, [verdict.outcome]))

    def _used_up(self, place: Workplace, more: list[str]) -> str:
        """Which cap its issue has reached, with those further outcomes; or ""."""
        caps = self._orders.caps
        outcomes = [*(one["outcome"] for one in place.tries), *more]
        used = len(outcomes) - min(outcomes.count(tries.OVERTAKEN), _FREE)
        seconds = _seconds(place) + ((self.watch and self.watch.cost["seconds"]) or 0)
        if used >= caps.tries or outcomes.count(tries.UNCHANGED) >= _UNCHANGED:
            return count(len(outcomes), "try", "tries")
        return tries.clock(seconds) if seconds >= caps.issue_time else ""


def _seconds(place: Workplace) -> float:
    return tries.add_up(place.tries)["seconds"] or 0


def _fault(message: str, hint: str = NO_BLAME) -> Verdict:
    return Verdict(tries.STOPPED, f"The run stopped, as {message}", fault=BeadsError(message, hint))
