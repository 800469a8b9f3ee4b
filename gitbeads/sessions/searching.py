"""Searching what was recorded in this clone."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from gitbeads.engine.workspace import Workspace
from gitbeads.errors import InvalidInput
from gitbeads.git.repo import Repo
from gitbeads.index import forgiving, search
from gitbeads.model import events, times
from gitbeads.model.events import Event
from gitbeads.model.shapes import Recollection
from gitbeads.sessions import queue, recordings, succession
from gitbeads.sessions.recordings import Recording
from gitbeads.sessions.story import shell, verdicts, work

_MOST_WORDS = 32
#: A passage is the text around a match, up to this long.
_PASSAGE_CHARS = 700
_AGENTS = (*events.OF_AGENT, events.PLAN, events.TODOS, events.TASKS)


class _Said(NamedTuple):
    #: The greater, the sooner it is shown: talk before output, and then one's own and the latest.
    merit: tuple[bool, bool, int, int]
    recording: Recording
    event: Event
    text: str


def recall(space: Workspace, text: str, limit: int, whole: bool) -> list[Recollection]:
    """The best matches, in the order in which they were said."""
    space.require_present_clone()
    terms = [search.plain(term) for term, _ in search.terms(text)]
    if not 0 < len(terms) <= _MOST_WORDS:
        raise InvalidInput(
            f"recall takes 1 to {_MOST_WORDS} words to look for", "As in `git beads recall cookie`."
        )
    firsts: dict[tuple[str, str], _Said] = {}
    for one in sorted(_all_said(space), key=lambda one: one.merit, reverse=True):
        firsts.setdefault((one.event.kind, one.text), one)
    if not (said := list(firsts.values())):
        space.notify("this clone has recorded no conversation, so there is nothing to search")
    texts = [one.text for one in said]
    exact = forgiving.holding(texts, text)
    near = forgiving.among(texts, text, exact)
    found = [said[place] for place in (*exact, *near.rows)]
    if 0 < limit < len(found):
        space.notify(f"{len(found) - limit:,} more passages match; add a word, or raise the limit")
    if near.told:
        space.notify(near.told)
    return [
        _recollection(
            recording, event, message if whole else _passage(message, [*terms, *near.words])
        )
        for _, recording, event, message in sorted(
            found[: limit or None], key=lambda o: o.merit[-2:]
        )
    ]


def _all_said(space: Workspace) -> Iterator[_Said]:
    repo = _with_recordings(space)
    queue.wait(repo, patience=2)
    own = succession.own_recording(space, "")
    for recording in recordings.every(repo):
        is_own = own is not None and recording.conversation == own.conversation
        for place, event in enumerate(work.with_results(recordings.log_of(repo, recording))):
            text = _text_of(event)
            may_be_ours = event.kind == events.COMMAND and re.search("beads|bd", event.text)
            if text and not (may_be_ours and shell.script(event.text).reads_recordings):
                is_talk = event.kind in (*events.OF_USER, *_AGENTS)
                yield _Said((is_talk, is_own, event.at, place), recording, event, text)


def _with_recordings(space: Workspace) -> Repo:
    """The clone itself; or from a submodule or the like, the one that has the conversation."""
    repo, outer = space.repo, space.repo.enclosing()
    if outer is None or recordings.load(repo, space.session):
        return repo
    is_submodule = repo.git_dir.startswith(outer.common_dir + "/") and not recordings.every(repo)
    return outer if is_submodule or recordings.load(outer, space.session) else repo


def _text_of(event: Event) -> str:
    return "\n".join(filter(None, _pieces(event)))


def _pieces(event: Event) -> Iterator[str]:
    if event.kind == events.COMMAND:
        yield from (event.purpose, f"$ {event.text}", f"({verdicts.verdict(event)})", event.detail)
    elif event.kind in (events.ANSWER, events.RELAYED, events.REFUSAL, events.APPROVAL):
        yield from (event.text, event.detail and f"(To the agent's: {event.detail})")
    else:
        yield from (event.text, event.purpose, event.detail)
    for name, text, status, description in event.items:
        yield f"[{status or 'pending'}] {text or name} {description}".strip()


def _passage(text: str, terms: list[str]) -> str:
    """The stretch that has the most of the words."""
    if len(text) <= _PASSAGE_CHARS:
        return text
    starts = range(0, len(text), _PASSAGE_CHARS // 4)

    def merit(start: int) -> int:
        middle = search.plain(text[start : start + _PASSAGE_CHARS // 2])
        stretch = search.plain(text[start : start + _PASSAGE_CHARS * 3 // 4])
        return sum(2 * (term in stretch) + (term in middle) for term in terms)

    start = max(0, max(starts, key=merit) - _PASSAGE_CHARS // 8)
    end = start + _PASSAGE_CHARS
    return ("… " if start else "") + text[start:end].strip() + (" …" if end < len(text) else "")


def _recollection(recording: Recording, event: Event, text: str) -> Recollection:
    if recording.is_synced:
        who = "sync"
    elif event.kind in events.OF_USER:
        who = "agent" if recording.is_subagent else "user"
    elif event.kind == events.RELAYED and event.purpose == events.CALLED:
        who = "agent"
    elif event.kind in _AGENTS:
        who = "subagent" if recording.is_subagent else "agent"
    else:
        who = "host" if event.kind in (events.NOTICE, events.SUMMARY) else "tool"
    return {
        "at": times.format_utc(times.in_past(event.at)),
        "who": who,
        "kind": event.kind,
        "text": text,
        "session": recording.conversation,
        "host": recording.host,
    }
