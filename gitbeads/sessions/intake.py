"""What of the events that come in is stored: each once, and none with a secret."""

from __future__ import annotations

import os

from gitbeads.engine import credentials
from gitbeads.git.repo import Repo
from gitbeads.model import events
from gitbeads.model.events import Event
from gitbeads.sessions import purging

#: The kinds of event that a hook and a transcript may both tell of, by who is speaking.
_SPEAKERS = dict.fromkeys((*events.OF_USER, events.NOTICE), "user") | dict.fromkeys(
    events.OF_AGENT, "agent"
)


def new_events(
    repo: Repo, log: list[Event], heard: list[Event], told: list[Event], is_reread: bool
) -> list[Event]:
    """Of what a transcript had and then what a hook told. `is_reread` is of the transcript."""
    heard, told = _cleaned(repo, heard, told, log), _cleaned(repo, told, [], log)
    new = _not_yet_known(heard, log, told, is_reread)
    return new if _is_repeat(told, [*log[-20:], *new]) else [*new, *told]


def _cleaned(repo: Repo, found: list[Event], told: list[Event], log: list[Event]) -> list[Event]:
    """Without credentials and purged secrets, and cut to size. The others may hold a command
    that one of these is the result of.
    """
    if not found:
        return []
    from gitbeads.sessions import trimming
    from gitbeads.sessions.story import shell

    secrets = purging.purged(repo)

    def drop_purged(text: str) -> str:
        for secret in secrets:
            text = secret.removed_from(text)
        return text

    def redact(text: str) -> str:
        return credentials.redact(text)

    commands = {e.call: e for e in (*log, *told, *found) if e.kind == events.COMMAND and e.call}
    used = {event.call for event in (*log, *told) if event.call}
    kept = []
    for event in found:
        if event.kind == events.REFUSAL and event.call in used:
            continue  # the tool did run, so these words are its own and not the user's
        if event.kind in (events.EDIT, events.READ):
            event.text = repo.relative(event.text)
        command = commands.get(event.call) if event.kind == events.RESULT else event
        if command is None:
            continue
        if event.kind == events.COMMAND or event.folder:
            folder = shell.script(command.text[:4000]).folder_from(event.folder)
            event.folder = repo.relative(os.path.join(folder, ".")).removesuffix(".").rstrip("/")
        if command.kind == events.COMMAND and not trimming.keeps_output(command, event.outcome):
            event.detail = ""
        kept.append(trimming.trimmed(event, redact, drop_purged))
    return kept


def _gist(event: Event) -> tuple[str, str]:
    """Equal for a hook's and a transcript's account of the same thing."""
    words = "".join(event.text[:2000].split())[:300]
    if not words or event.kind == events.COMMAND:
        return event.kind, f"{event.call} {event.outcome}"
    return _SPEAKERS.get(event.kind, event.kind), words


def _not_yet_known(
    heard: list[Event], log: list[Event], told: list[Event], is_reread: bool
) -> list[Event]:
    """A transcript repeats the prompts that a hook gave, perhaps much later. What else it has
    is a repeat only of something in the same turn, unless it is being read again.
    """
    if not heard:
        return []
    start = max((n for n, event in enumerate(log) if event.kind == events.PROMPT), default=0)
    turn = log[start:]
    if any(event.kind == events.TURN_END for event in turn):
        turn = [event for event in turn if event.kind not in events.OF_USER]
    ever, lately = ({*map(_gist, (*some, *told))} for some in (log, turn))
    lately |= ever if is_reread else set()
    # On a full disk, a log may have grown although the place in the transcript was not saved.
    stored = {(event.at, _gist(event)) for event in log[-200:]}
    new = []
    for event in (event for event in heard if (event.at, _gist(event)) not in stored):
        is_of_turn = event.kind not in (events.PROMPT, events.SUMMARY, events.PLAN) or event.call
        if _gist(event) not in (lately if is_of_turn else ever):
            new.append(event)
            lately.add(_gist(event))
            if is_of_turn or event.kind != events.PROMPT:
                ever.add(_gist(event))
    return new


def _is_repeat(told: list[Event], before: list[Event]) -> bool:
    """The user's hook and the project's tell the same; and a transcript may have told it first."""
    last = [event for event in before if event.kind != events.REWIND][-len(told) :]
    if len(told) == 1 and told[0].kind in (events.PROMPT, events.SUMMARY):
        # A prompt that is sent again with a change may begin as it did.
        is_alike = [*map(_gist, last)] == [_gist(told[0])]
        return is_alike and told[0].text.split() == last[0].text.split()
    return [e.stored() | {"at": 0} for e in last] == [e.stored() | {"at": 0} for e in told]
