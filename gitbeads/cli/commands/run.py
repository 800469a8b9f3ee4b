"""`run`: work through the backlog with agents."""

from __future__ import annotations

import os
import queue
import re
import shlex
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gitbeads.cli import output
from gitbeads.cli.app import App
from gitbeads.cli.options import FILTERS
from gitbeads.cli.spec import Argument, Filter, Option, Result, command
from gitbeads.cli.waiting import seconds
from gitbeads.errors import BeadsError, InvalidInput
from gitbeads.model import limits, times
from gitbeads.model.types import Document, Value

_MOST_JOBS = 64
#: One Ctrl-C comes twice: from the terminal, and from the `git` that has started us.
_ECHO_SECONDS = 0.5
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
#: Each is a field of `Caps`.
_CAPS = (
    Option("tries", metavar="N", help="The most tries for an issue; 3."),
    Option("idle", metavar="TIME", help="End an agent that is silent and changes nothing; 10m."),
    Option("issue_time", metavar="TIME", help="The most for all the tries of an issue; 2h."),
    Option("time", metavar="TIME", help="The most for the whole run; 12h."),
    Option("usd", "--max-usd", metavar="N", help="The most dollars for the whole run; 50."),
    Option("tokens", "--max-tokens", metavar="N", help="The most tokens for the whole run; 200M."),
    Option("reviews", "--max-reviews", metavar="N", help="The most reviews that may wait; 10."),
    Option("follow_ups", metavar="N", help="The most issues to take that its agents filed; 20."),
)


@command(
    Argument("agent_words", "COMMAND", many=True, required=False),
    Option("host", metavar="NAME", help="The agent: claude, codex, gemini or opencode."),
    Option("jobs", "-j", "--jobs", kind=int, help="How many agents work at once; 1."),
    Option("check", metavar="COMMAND", help="Test the work with this, and not check.command."),
    Option("no_check", kind=bool, help="Run no check, also with --land."),
    Option("setup", metavar="COMMAND", help="Prepare worktrees with this, and not worktree.setup."),
    Option("land", kind=bool, help="Land what passes, unless the project requires a review."),
    Option("watch", kind=bool, help="Keep waiting for work when there is none."),
    Option("dry_run", kind=bool, help="Show what would run, in which order, with which prompt."),
    Filter("ids", "--id", kind=list, metavar="ID", help="Only these issues."),
    *FILTERS,
    *_CAPS,
    Option("lease", metavar="TIME", help="How long a run that has died keeps its claims; 10m."),
)
def run(
    app: App,
    agent_words: list[str],
    host: str | None,
    jobs: int | None,
    check: str | None,
    no_check: bool,
    setup: str | None,
    land: bool,
    watch: bool,
    dry_run: bool,
    lease: str | None,
    **values: Value,
) -> Result:
    """Work through the backlog with agents.

    For each ready issue it makes a worktree, starts the agent with the brief on standard input,
    commits and checks what that left, pushes the branch, and asks for a review. After --host, the
    words that follow `--` are options of that host. A cap of `none` is no cap. With --json, each
    event is one object on a line of its own.

    Examples:
      git beads run --dry-run -- cat
      git beads run -j 4 --label docs --check true --land -- cat
    """
    from gitbeads.cli import run_display
    from gitbeads.running import orders
    from gitbeads.running.ledger import Ledger
    from gitbeads.running.runner import Runner

    if jobs is not None and not 1 <= jobs <= _MOST_JOBS:
        raise InvalidInput(f"a run cannot have {jobs} agents", f"Give -j from 1 to {_MOST_JOBS}.")
    if times.duration(lease := lease or limits.RUN_LEASE) < 3 * times.SECOND:
        raise InvalidInput(f"a lease of {lease} cannot be renewed in time", "Give 3s or more.")
    caps = {cap.name: _cap(cap, given) for cap in _CAPS if (given := values.pop(cap.name))}
    display = run_display.Display(app.json)
    ledger = Ledger(display.event)
    tracker = app.open(ledger.warn)
    agent = orders.choose_agent(host, agent_words, tracker.settings())
    shift = tracker.shift(
        check=check, no_check=no_check, setup=setup, lands=land, lease=lease, **values
    )
    told = orders.Orders(agent, jobs or 1, land, watch, orders.Caps(**caps))
    if dry_run:
        shift.sync(push=False)
        ledger.warn_of_unpushed(shift.unpushed())
        outlook = shift.outlook()
        plan: Document = {
            "command": shlex.join(agent().command(None)),
            "check": shift.check,
            "approved": outlook.approved if land else [],
            "room": None if (room := told.room(shift, outlook)) == float("inf") else int(room),
            "issues": output.plain(shift.rehearse()),
            "passed_over": shift.passed_over(),
        }
        return Result(plan, lambda style: run_display.plan(style, plan))
    orders.require_program(agent())
    runner = Runner(shift, told, ledger)
    with _interrupting(runner.interrupt), display:
        summary = runner.run(lambda: display.tick(runner))
    code = {"interrupted": 130, "fault": 1}.get(summary.reason, 0)
    result = Result(summary, lambda style: run_display.summary(style, summary), code)
    if summary.error and not app.json:
        output.show(result, False, [])
        display.flush()
        raise BeadsError(summary.error["message"], summary.error["hint"])
    return result


def _cap(option: Option, text: str) -> float:
    if text.lower() == "none":
        return float("inf")
    if option.metavar == "TIME":
        amount = seconds(text)
    else:
        found = re.fullmatch(r"(?ai)\$?(\d{1,15}(?:\.\d+)?)([km]?)", text.replace("_", ""))
        amount = float(found[1]) * {"k": 1e3, "m": 1e6}.get(found[2].lower(), 1) if found else 0
    if amount <= 0:
        raise InvalidInput(
            f"{option.flags[0]} cannot be {text!r}", "Give an amount above 0, or `none` for no cap."
        )
    return amount


@contextmanager
def _interrupting(interrupt: Callable[[], None]) -> Iterator[None]:
    """A second Ctrl-C ends us at once, which loses nothing either. `nohup` is heeded."""
    heard: list[float] = []
    signals: queue.SimpleQueue[int] = queue.SimpleQueue()

    def handle(number: int, _: object) -> None:
        if number == signal.SIGINT:
            heard.append(time.monotonic())
            if heard[-1] - heard[0] > _ECHO_SECONDS:
                os._exit(130)
        signals.put(number)

    def listen() -> None:
        """A handler must take no lock, which the code that it has interrupted may hold."""
        signals.get()
        interrupt()

    threading.Thread(target=listen, daemon=True).start()
    wanted = [n for n in _SIGNALS if n != signal.SIGHUP or signal.getsignal(n) != signal.SIG_IGN]
    before = {number: signal.signal(number, handle) for number in wanted}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


COMMAND = run
