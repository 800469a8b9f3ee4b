"""A run on the screen: a line for each event, and on a terminal a live line for each slot."""

from __future__ import annotations

import os
import shutil
import sys
import threading
import time
from collections.abc import Iterator

from gitbeads.cli import output
from gitbeads.cli.style import Style
from gitbeads.model import tries
from gitbeads.model.text import count, one_line, to_json
from gitbeads.model.types import Document
from gitbeads.running.ledger import Summary
from gitbeads.running.runner import Runner

_LOOKS = dict.fromkeys(("landed", tries.HANDED_IN), "green")
_LOOKS |= dict.fromkeys((*tries.FAILURES, "sent back"), "red")
_LOOKS |= dict.fromkeys(("warning", "paused", tries.ASKED), "yellow")
_NAMED = 20


class Display:
    """Any thread may call `event`."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._style = Style(1)
        self._is_live = self._style.terminal and not as_json and os.environ.get("TERM") != "dumb"
        self._lock = threading.Lock()
        self._is_running = False
        self._live: list[str] = []

    def __enter__(self) -> None:
        self._is_running = True

    def __exit__(self, *_: object) -> None:
        self._is_running = False
        self._draw([], [])

    def event(self, event: Document) -> None:
        if not self._is_running:  # so that a dry run prints one document
            output.warn(event["text"])
        elif self._as_json:
            self._draw([to_json(event, ascii_only=True)])
        else:
            self._draw([*_event(self._style, event)])

    def tick(self, runner: Runner) -> None:
        if self._is_live:
            width, height = shutil.get_terminal_size()
            lines = [*_slots(runner)][-max(1, height - 2) :]
            self._draw([], [self._style(one_line(line, width - 1), "dim") for line in lines])

    def _draw(self, new: list[str], live: list[str] | None = None) -> None:
        with self._lock:
            # Up to the first live line, and clear from there. No live line may wrap.
            text = f"\x1b[{len(self._live)}F\x1b[J" if self._live else ""
            self._live = self._live if live is None else live
            text += "".join(f"{line}\n" for line in new)
            text += "".join(f"\x1b[?7l{line}\x1b[?7h\n" for line in self._live)
            self.flush(text)

    def flush(self, text: str = "") -> None:
        """A terminal or a reader that has gone must not cost the work in hand."""
        try:
            output.write_now(sys.stdout, text)
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def _event(style: Style, event: Document) -> Iterator[str]:
    first, _, rest = event["text"].partition("\n")
    kind = event["event"] + (f" (try {event['number']})" if event.get("number", 1) > 1 else "")
    cost = f" [{tries.in_words(event['cost'])}]" if event.get("cost") else ""
    name = f" {style(event['id'], 'cyan')}" if "id" in event else ""
    look = _LOOKS.get(event["event"], "")
    clock = time.strftime("%H:%M:%S")
    yield f"{clock} {style(kind, look)}{name}{style(cost, 'dim')}: {style(first)}"
    yield from style.block(rest, " " * 9) if rest else ()
    if event["event"] in tries.FAILURES and event.get("log"):
        yield " " * 9 + style(f"Its output is in {event['log']}", "dim")
    if event.get("last"):
        yield " " * 9 + style("It goes to the inbox.", "yellow")


def _slots(runner: Runner) -> Iterator[str]:
    for slot, one in sorted(runner.slots.items()):
        took = tries.clock(time.monotonic() - one.began)
        if not one.place:
            yield f"[{slot}] {one.step}"
            continue
        issue, number = one.place.issue, len(one.place.tries) + 1
        usd = f", ${one.agent.usd:.2f}" if one.agent.usd else ""
        yield f"[{slot}] {issue.id} try {number}, {one.step}, {took}{usd}: {issue.title}"
    spent = runner.spent
    parts = [runner.status, tries.in_words(spent) if spent["tries"] else "", "Ctrl-C stops"]
    yield "; ".join(filter(None, parts))


def summary(style: Style, ended: Summary) -> Iterator[str]:
    yield style(ended.text, "bold")
    if ended.landed:
        yield f"Landed {count(len(ended.landed), 'issue')}: {style(', '.join(ended.landed))}"
    if ended.waiting:
        yield "Waiting:"
    for one in ended.waiting:
        yield f"  {style(one['id'], 'cyan')} {style(one['title'])}"
        yield f"    {style(one['why'])}"
    if ended.ready or ended.blocked:
        yield f"Left in the backlog: {ended.ready:,} ready, and {ended.blocked:,} blocked."
    yield from map(style, ended.passed_over)
    if ended.worktrees:
        yield "These worktrees stay, as they are locked or have what has not landed:"
        yield from (f"  {style(folder)}" for folder in ended.worktrees[:_NAMED])
    if more := ended.worktrees[_NAMED:]:
        yield f"  ... and {len(more):,} more; `git worktree list` has all"
    yield (
        f"Spent: {tries.in_words(ended.cost)}." if ended.cost["tries"] else "No agent was started."
    )


def plan(style: Style, found: Document) -> Iterator[str]:
    yield f"The agent would be: {style(found['command'])}"
    yield f"The check would be: {style(found['check'] or 'none')}"
    if found["approved"]:
        yield f"This approved work would land: {style(', '.join(found['approved']))}"
    wave = 0
    for issue in found["issues"]:
        if issue["wave"] != wave:
            wave = issue["wave"]
            yield style("At once:" if wave == 1 else "Once that has landed:", "bold")
        yield f"  {style(issue['id'], 'cyan')} {style(issue['title'])}"
    if found["room"] is not None and found["room"] < len(found["issues"]):
        yield f"Only {found['room']} would start before reviews are judged; see --max-reviews."
    if not wave:
        yield "Nothing is ready for a run."
    yield from map(style, found["passed_over"])
    for issue in found["issues"]:
        yield from ("", style(f"The prompt for {issue['id']}:", "bold"))
        yield from style.block(issue["prompt"])
