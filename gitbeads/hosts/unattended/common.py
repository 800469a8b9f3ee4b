"""What one agent's output tells. Each host's file says where it differs from any command."""

from __future__ import annotations

import re
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from gitbeads.hosts.values import decoded
from gitbeads.model.types import Document, Value

# Hosts say most of this only in words. An agent may be working on rate limits or sign-ins itself,
# so the wider patterns are tried only on what a host has marked as its own error.
_LIMIT = (
    r"(hit|reached) your [\w -]{0,30}limit|usage limit (reached|exceeded)"
    r"|exhausted your (daily )?(quota|capacity)"
)
_LIMIT_IN_ERROR = (
    r"|\b(429|50[0234]|529)\b|rate.?limit|quota|too many requests|overloaded|high demand"
    r"|at capacity|stream disconnected|connection (error|failed)|fetch failed"
)
_FAULT = (
    r"not (logged|signed) in|(log|sign) ?in again|run /login|invalid api key|api key not valid"
    r"|out of credits|credit balance is too low|check your plan and billing details\.$"
)
_FAULT_IN_ERROR = r"|\b40[123]\b|unauthori[sz]ed|missing environment variable|model.{0,60}not found"
_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}
_LAST_LINES = 10


class Agent:
    """Any command. It may report on itself in lines of JSON, as docs/run.md says."""

    #: Variables that would make it take itself for part of another session.
    unset: tuple[str, ...] = ()
    #: Its exit codes for what every issue would meet.
    faults: tuple[int, ...] = (126, 127)
    #: How a user lets it edit files, if it cannot by default.
    how_to_allow = ""
    #: Whether it names its cost, but only in its result, which a crash leaves out.
    tells_money_last = False

    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self.input_tokens: int | None = None
        self.output_tokens: int | None = None
        self.usd: float | None = None
        #: Whether it has given its result, so that nothing is left but to exit.
        self.has_ended = False
        #: What it has reported as going wrong, whatever its exit code.
        self.error = ""
        #: What every issue would meet, such as a sign-in.
        self.fault = ""
        #: What says that it cannot be used for now; and until when, in seconds since 1970.
        self.limit = ""
        self.resets_at: float | None = None
        self.is_out_of_budget = False
        #: What it was not allowed to do, and whether that was to edit a file.
        self.denials: list[str] = []
        self.may_not_edit = False
        #: The last lines of its standard error; and of both streams.
        self.complaints: deque[str] = deque(maxlen=_LAST_LINES)
        self._last: deque[str] = deque(maxlen=3)

    @property
    def takes_budget(self) -> bool:
        return self.command(1) != self.command(None)

    def command(self, budget: float | None) -> list[str]:
        """`budget` is the most that it may spend, in dollars."""
        return self.words

    def prompt(self, text: str) -> str:
        return text

    def hear(self, line: bytes, is_error: bool) -> None:
        if not is_error and line.startswith(b"{") and (event := decoded(line)):
            self.read(event)
        elif text := line[-1000:].decode(errors="replace").strip():
            self._last.append(text)
            if is_error:
                self.complaints.append(text)

    def read(self, event: Document) -> None:
        if event.get("type") == "usage":
            self.set_tokens([event.get("input_tokens")], [event.get("output_tokens")])
            self.usd = total(event.get("usd"))
        elif event.get("type") == "limit":
            self.limit, self.resets_at = "it has met a limit", total(event.get("resets_at"))
            if self.resets_at and self.resets_at > 1e11:  # milliseconds
                self.resets_at /= 1000

    def set_tokens(self, read: Sequence[Value], written: Sequence[Value]) -> None:
        sums = (total(*read), total(*written))
        self.input_tokens, self.output_tokens = (None if n is None else int(n) for n in sums)

    def end(self, code: int | None) -> None:
        """Work out why it failed, if it did. `code` is None if we ended it."""
        if not (code or self.error):
            return
        said = self.error or "\n".join(self._last)
        fault, limit = _FAULT, _LIMIT
        if self.error:
            fault, limit = fault + _FAULT_IN_ERROR, limit + _LIMIT_IN_ERROR
        if not self.limit and re.search(fault, said, re.I | re.M):
            self.fault = self.fault or said
        elif not self.fault and (self.limit or re.search(limit, said, re.I)):
            self.limit = said or self.limit
            self.resets_at = self.resets_at or _reset_in(said)


def total(*values: Value) -> float | None:
    """The sum of those that are amounts; None if none is."""
    amounts = [one for one in values if type(one) in (int, float) and 0 <= one < 1e15]
    return sum(amounts) if amounts else None


def _reset_in(text: str) -> float | None:
    """From `retry in 1h 30m`, `again at [Jan 2nd, 2027] 3:51 PM` or `resets 3pm (Asia/Tokyo)`."""
    amount = r"(\d{1,9}(?:\.\d+)?) ?(ms|[dhms])[a-z]*"
    if found := re.search(
        rf"(?:again in|retry in|resets? (?:in|after)) ((?:{amount}[ ,]*)+)", text
    ):
        return time.time() + sum(
            float(n) * _UNITS[unit] for n, unit in re.findall(amount, found[1])
        )
    if found := re.search(r"again at (?:(\w{3} \d+)\w\w,? (\d{4}) )?(\d+:\d\d [AP]M)", text):
        day = f"{found[1]} {found[2]}" if found[1] else time.strftime("%b %d %Y")
        with suppress(ValueError):
            # It leaves the seconds out.
            return datetime.strptime(f"{day} {found[3]}", "%b %d %Y %I:%M %p").timestamp() + 60
    if found := re.search(r"resets (\d+)(:\d\d)?([ap]m) \(([\w/+-]+)\)", text):
        with suppress(ValueError, KeyError, OSError):
            now = datetime.now(ZoneInfo(found[4]))
            clock = datetime.strptime(f"{found[1]}{found[2] or ':00'}{found[3]}", "%I:%M%p")
            at = now.replace(hour=clock.hour, minute=clock.minute, second=0)
            # One that is just past has not been put off by a day.
            return (at + timedelta(days=at < now - timedelta(hours=1))).timestamp()
    return None
