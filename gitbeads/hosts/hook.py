"""Answering one hook. A host waits for it at each tool call, so it imports next to nothing."""

from __future__ import annotations

import sys

from gitbeads.api.conversations import Conversation, note_caller
from gitbeads.hosts import transcript
from gitbeads.hosts.payload import BEFORE_TOOL, COMPACT, END, START, TURN_END, Payload
from gitbeads.hosts.values import decoded
from gitbeads.model.events import Event
from gitbeads.model.types import Document

NAMES = ("claude", "codex", "gemini", "cursor", "copilot", "opencode", "antigravity")
_NO_DATA = "This project tracks its work with gitbeads. Run `git beads up` to get it."


def reply(host: str, scope: str | None) -> Document:
    """The answer to the event on standard input. `scope` is whose settings the hook is in."""
    try:
        return _answer(parse(host, standard_input()), f"{host} {scope or 'project'}")
    except Exception as error:  # whatever went wrong, the host must go on
        sys.stderr.write(f"warning: gitbeads skipped its hook: {error!a}\n")
        return {}


def standard_input() -> bytes:
    return b"" if sys.stdin.isatty() else sys.stdin.buffer.read()


def _payload_type(host: str) -> type[Payload]:
    if host not in NAMES:
        raise ValueError(f"there is no host called {host}")
    found: type[Payload] = __import__(f"gitbeads.hosts.{host}", fromlist=["HOST"]).HOST
    return found


def parse(host: str, data: bytes) -> Payload:
    raw = decoded(data)
    return _payload_type(_payload_type(host).sender(raw))(raw)


def _answer(payload: Payload, installation: str) -> Document:
    if not payload.kind:
        return {}
    if payload.kind == BEFORE_TOOL:
        if call := payload.mcp_call():
            note_caller(payload.project or payload.folder, call, payload.session)
        return payload.before_tool()
    conversation = Conversation(payload.speaker(), [payload.project, payload.folder])
    # A hook of the user's runs in every repository, and most do not use us.
    is_of_project = installation.endswith("project")
    if not conversation.has_tracker and not is_of_project:
        return {}
    if conversation.is_uninstalled:
        return payload.reply(_NO_DATA) if is_of_project and payload.kind == START else {}
    is_start = payload.kind == START
    conversation.settle_in(payload.folder, anew=payload.sets_worktree)
    end = transcript.length(payload.transcript) if payload.transcript else None
    conversation.record(
        payload.events,
        lambda host, position: _overhear(payload, host, position, end),
        is_start=is_start,
        is_end=payload.kind == END,
        owes_recap_for_summary=bool(payload.compaction_sign),
    )
    if payload.kind == TURN_END and not payload.agent:
        conversation.wait_until_recorded()  # whoever drives the agent may reset its files next
    if not conversation.has_tracker:
        return payload.reply(_NO_DATA) if is_start else {}
    context = _context(payload, conversation, installation)
    return payload.reply(context) if context else {}


def _overhear(payload: Payload, host: str, position: Document, end: int | None) -> list[Event]:
    """What is new in a transcript: this conversation's, or with a `host`, an earlier one's."""
    if host:
        return last_words(host, position)
    if payload.transcript and payload.transcript != position.get("path"):
        position.update(path=payload.transcript, start=0, seen=0, is_reread="path" in position)
    until = 0 if payload.transcript else payload.at
    return [*transcript.read(position, payload.reader(), end, until), *payload.repeated()]


def last_words(host: str, position: Document) -> list[Event]:
    """The rest of the transcript of a conversation that is over."""
    if host not in NAMES:
        return []
    reader = _payload_type(host).reader()
    found = [*transcript.read(position, reader, None), *reader.unfinished()]
    position["start"] = position.get("seen", 0)
    return found


def _context(payload: Payload, conversation: Conversation, installation: str) -> str:
    """Do what the event calls for. Returns what to add to the agent's context."""
    if payload.kind == COMPACT:
        conversation.before_compaction(owe_recap=bool(payload.agent) or not payload.restarts)
        return ""
    if payload.kind == END or (payload.kind == TURN_END and payload.agent):
        conversation.end()
        return ""
    if payload.kind == START:
        payload.at_start()
        if not payload.takes_context:
            conversation.owe_recap(payload.source)
            return ""
        if not conversation.is_first_to_start(installation, payload.source):
            return ""
        return conversation.recap(payload.quote, payload.source)
    conversation.touch(payload.touched(), is_edit=payload.is_edit)
    if not payload.takes_context:
        return ""
    if payload.compaction_sign and payload.transcript:
        searched = conversation.searched_to(transcript.length(payload.transcript))
        if transcript.holds(payload.transcript, searched, payload.compaction_sign):
            conversation.wait_until_recorded()
    return conversation.news(payload.quote)
