"""How much of an event is stored, and which events a log gives up when it is full."""

from __future__ import annotations

import re
from collections.abc import Callable

from gitbeads.model import events
from gitbeads.model.events import Event
from gitbeads.sessions import recordings
from gitbeads.sessions.budget import size
from gitbeads.sessions.story import handles, prose, shell, verdicts

#: The most characters of an event's text, by its kind.
_TEXT_CHARS = dict.fromkeys(
    (*events.OF_USER, events.RELAYED, events.PLAN, events.SUMMARY), 20_000
) | {
    events.TURN_END: 8000,
    events.REMARK: 4000,
    events.NOTICE: 8000,
    events.COMMAND: 800,
}
_OTHER_CHARS = 600
_OUTPUT_CHARS = 3000
_MOST_TODOS = 100
#: A text is cut to this many times its limit before it is searched for purged secrets.
_SEARCHED = 4
_CUT = "[…]"
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
#: The latest events are the last to go.
_LATEST = 100

Clean = Callable[[str], str]


def trimmed(event: Event, redact: Clean, drop_purged: Clean) -> Event:
    """`redact` sees a text whole, since a cut may part a secret from what gives it away."""

    def kept(text: str, most: int, cut: Callable[[str, int], str] = _ends) -> str:
        text = _COLOUR.sub("", text).encode(errors="replace").decode().strip()
        if len(text) > _SEARCHED * most:
            text = cut(redact(text), _SEARCHED * most)
        return cut(redact(drop_purged(text)), most)

    cut_text = _without_pasted if event.kind in events.OF_USER else _ends
    is_output = event.kind in (events.COMMAND, events.RESULT)
    return Event(
        event.kind,
        kept(event.text, _TEXT_CHARS.get(event.kind, _OTHER_CHARS), cut_text),
        kept(event.detail, _OUTPUT_CHARS, _telling_lines if is_output else _ends),
        purpose=kept(event.purpose, 200),
        outcome=event.outcome,
        call=event.call[:80],
        folder=kept(event.folder, _OTHER_CHARS),
        items=[
            [name[:80], kept(text, 300), status[:20], kept(description, 1000)]
            for name, text, status, description in event.items[:_MOST_TODOS]
        ],
        at=event.at,
    )


def keeps_output(command: Event, outcome: str) -> bool:
    """What a command merely showed is still on disk, and may be a file of secrets."""
    return outcome == events.FAILED or not shell.script(command.text[:4000]).shows_content


def _ends(text: str, most: int) -> str:
    """The start and the end, cut between words so that no part of a token is left."""
    if len(text) <= most:
        return text
    start, end = text[: most * 2 // 3], text[-most // 3 :]
    before = re.sub(r"\A[!-~]{1,300}", "", start[::-1])[::-1]
    return f"{before.rstrip()} {_CUT} {re.sub(r'^[!-~]{1,300}', '', end).lstrip()}"


def _inwards(count: int) -> list[int]:
    """The numbers of so many lines, from both ends towards the middle."""
    return sorted(range(count), key=lambda n: min(n, count - 1 - n))


def _chosen(lines: list[str], order: list[int], room: int) -> str:
    """As many lines as fit, taken in this order and shown in their own."""
    kept = set()
    for number in dict.fromkeys(order):
        if len(lines[number]) < room:
            kept.add(number)
            room -= len(lines[number]) + 1 + len(_CUT)
    shown = []
    for number, line in enumerate(lines):
        if number in kept:
            shown.append(line)
        elif number == 0 or number - 1 in kept:
            shown.append(_CUT)
    return "\n".join(shown)


def _without_pasted(text: str, most: int) -> str:
    """A message of the user's loses pasted lines first, wherever its sentences stand."""
    if len(text) <= most:
        return text
    found = prose.classified(text)
    lines = [_ends(line, 300 if is_pasted else most // 2) for line, is_pasted in found]
    inwards = _inwards(len(lines))
    own = [n for n in inwards if not found[n][1]]
    if sum(len(lines[n]) + 1 + len(_CUT) for n in own) > most:
        own = [*own[:10], *(n for n in own if prose.is_directive(lines[n])), *own]
    return _chosen(lines, [*own, *inwards[:40]], most)


def _telling_lines(output: str, most: int) -> str:
    """An output's ends, and the lines between them that say how things went."""
    if len(output) <= most:
        return output
    every = output.splitlines()
    if len(every) > 20_000:
        every = [*every[:10_000], *every[-10_000:]]
    lines = [_ends(line.rstrip(), 240) for line in every if line.strip()]
    numbers = range(len(lines))
    telling = [n for n in numbers if verdicts.is_telling(lines[n])]
    failures = [n for n in telling if verdicts.is_failure(lines[n])]
    named = [n for n in numbers if handles.is_handle(lines[n])]
    first = [*failures[-2:], *numbers[:1], *reversed(numbers[-3:]), *named[:3], *telling[:4]]
    inwards = _inwards(len(lines))
    return _chosen(lines, [*first, *reversed(telling[-15:]), *inwards[:100]], most)


def thinned(log: list[Event], most_bytes: int, most_events: int) -> list[Event]:
    """What later events have replaced goes first, and the user's words last; the oldest first."""
    worth: dict[Event, int] = {}
    later: set[tuple[str, str]] = set()
    for age, event in enumerate(reversed(log)):
        worth[event] = _worth(event, is_replaced=_subject(event) in later)
        if age < _LATEST and worth[event]:
            worth[event] += 3
        later.add(_subject(event))
    for event in [event for event in log if event.kind in events.OF_USER][:3]:
        worth[event] = 10
    # It stops at the first that does not fit. A failure or a to-do that was kept without the later
    # event that ended it would be a lie.
    kept: set[Event] = set()
    for event in sorted(worth, key=lambda event: -worth[event]):
        most_bytes -= size(recordings.as_line(event))
        if not worth[event] or most_bytes < 0 or len(kept) == most_events:
            break
        kept.add(event)
    return [event for event in log if event in kept]


def _subject(event: Event) -> tuple[str, str]:
    is_whole_state = event.kind in (events.TODOS, events.PLAN, events.SUMMARY)
    return event.kind, "" if is_whole_state else event.text


def _worth(event: Event, is_replaced: bool) -> int:
    kind = event.kind
    if kind == events.REWIND:
        return 10
    if kind in (*events.OF_USER, events.RELAYED):
        return 6 if prose.is_directive(event.text[:2000]) else 4
    if kind in (events.EDIT, events.TODOS):
        return 0 if is_replaced else 5
    if kind == events.TASKS:
        return 5
    if kind in (events.PLAN, events.SUMMARY):
        return 1 if is_replaced else 5
    # A check must not outlast a later command that changes what it says of the code.
    bears_on_checks = kind == events.COMMAND and shell.may_bear_on_checks(event.text)
    is_step = kind in (events.COMMAND, events.TOOL)
    if kind in (events.TURN_END, events.RESULT) or bears_on_checks:
        return 3
    if is_step and handles.is_made_in(event.detail):
        return 3
    if kind == events.READ:
        return 0 if is_replaced else 1
    return 2 if kind in (events.COMMAND, events.REMARK) else 1
