"""Claude Code, by its hooks reference and the types of its Agent SDK."""

from __future__ import annotations

import os

from gitbeads.api.conversations import McpCall, Speaker, chosen_session
from gitbeads.hosts import payload
from gitbeads.hosts.payload import Payload, answer_to
from gitbeads.hosts.transcript import Reader, remember
from gitbeads.hosts.values import as_object, as_text, as_word, number_after, objects_in, text_in
from gitbeads.model import events, wrappers
from gitbeads.model.events import Event
from gitbeads.model.types import Document

_REFUSED = ("The user doesn't want to proceed", "The user doesn't want to take this action")
_NOTHING = "No response requested."
_REASON = "the user said:\n"
#: What the host itself puts beside a tool's result.
_NO_NOTE = ("Tool loaded.",)
#: Our commands whose answer is the same for every session.
_SESSIONLESS = ("ready", "list", "show", "search", "blocked", "related", "comments", "memories")
_QUOTED = r"""(?s:<<-?\s*['"]?(\w+).*?\n\s*\1\b|'[^']*'|"(?:[^"\\]|\\.)*")"""
_STARTS_COMMAND = r"(?:^|(?<=[;&|(\n]))\s*(?:(?:then|do|else|if|\w+=\S*) +)*"
_OUR_COMMAND = r"(?:git(?: -C \S+)? |git-)?beads(?![\w.-])(?P<words>(?: +[a-z]+(?![^\s;&|)]))*)"


class Transcript(Reader):
    def __init__(self) -> None:
        super().__init__()
        #: What the user typed during a turn, and the agent has not yet been given.
        self._queue: list[Event] = []
        #: The tool calls that have no result yet, in a few words, by id.
        self._calls: dict[str, str] = {}

    def read(self, entry: Document) -> list[Event]:
        kind = entry.get("type")
        content = as_object(entry.get("message")).get("content")
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        if entry.get("isSidechain") or entry.get("isMeta") or entry.get("isApiErrorMessage"):
            found = []
        elif kind == "queue-operation":
            found = self._queued(entry)
        elif kind == "attachment":
            found = _attached(as_object(entry.get("attachment")))
        elif kind == "assistant":
            found = self._of_agent(objects_in(blocks))
        else:
            found = self._of_user(entry, objects_in(blocks)) if kind == "user" else []
        self.is_waiting = bool(self._queue or self._calls)
        return found

    def _queued(self, entry: Document) -> list[Event]:
        """`remove` folds what waits into the turn. It does not say what, and there may be one for
        several messages, so the first gives all. What becomes a prompt leaves the queue then.
        """
        operation, text = entry.get("operation"), text_in(entry.get("content"))
        if operation == "enqueue":
            typed = wrappers.taken_apart(text, events.ASIDE)
            self._queue += [e for e in typed if e.kind == events.ASIDE and e.text[0] != "/"]
            return [event for event in typed if event.kind == events.RESULT]
        if operation in ("remove", "popAll"):  # with popAll, the user takes them back to edit
            waiting, self._queue = self._queue, []
            return waiting if operation == "remove" else []
        return []

    def unfinished(self) -> list[Event]:
        return self._queue

    def _of_agent(self, blocks: list[Document]) -> list[Event]:
        for block in blocks:
            if block.get("type") == "tool_use":
                given = as_object(block.get("input"))
                about = " ".join(as_text(given.get("command") or given.get("file_path")).split())
                step = f"{as_text(block.get('name'))} {about}\n{as_text(given.get('plan'))}"
                self._calls[as_text(block.get("id"))] = step.strip()
        said = _texts(blocks)
        return [Event(events.REMARK, said)] if said not in ("", _NOTHING) else []

    def _of_user(self, entry: Document, blocks: list[Document]) -> list[Event]:
        said, found, step = _texts(blocks), [], ""
        results = [block for block in blocks if block.get("type") == "tool_result"]
        for block in results:
            call, text = as_text(block.get("tool_use_id")), text_in(block.get("content"))
            step = self._calls.pop(call, "")
            if block.get("is_error") and text.startswith(_REFUSED):
                reason = text.partition(_REASON)[2].partition("\n\nNote: The user's next")[0]
                own = wrappers.taken_apart(reason)
                words = "\n".join(event.text for event in own if event.kind == events.PROMPT)
                found.append(Event(events.REFUSAL, words, step, call=call))
        if results:
            notes = wrappers.taken_apart("" if said in _NO_NOTE else said, events.APPROVAL)
            for note in notes:
                note.detail = step if note.kind == events.APPROVAL else ""
            return [*found, *notes]
        self._calls.clear()
        self._queue = [one for one in self._queue if one.text not in said]
        if not _is_from_person(entry):
            return _as_notices(said)
        found = wrappers.taken_apart(said)
        prompt = next((event.text for event in found if event.kind == events.PROMPT), "")
        parent = entry.get("parentUuid", "")  # the very first has null
        return [*found, *self._rewind("none" if parent is None else as_word(parent), prompt)]

    def _rewind(self, parent: str, prompt: str) -> list[Event]:
        """A prompt that follows the same entry as an earlier one takes its place."""
        if not (parent and prompt):
            return []
        mark = events.mark_of(prompt)
        earlier = as_text(self.kept.get(parent))
        remember(self.kept, parent, mark)
        return [Event(events.REWIND, call=earlier)] if earlier not in ("", mark) else []


def _texts(blocks: list[Document]) -> str:
    return "\n".join(as_text(b.get("text")) for b in blocks if b.get("type") == "text").strip()


def _is_from_person(entry: Document) -> bool:
    return as_object(entry.get("origin")).get("kind") in ("human", None)


def _as_notices(text: str) -> list[Event]:
    return wrappers.taken_apart(text, events.NOTICE)


def _attached(attachment: Document) -> list[Event]:
    if attachment.get("type") != "queued_command":
        return []
    text, is_prompt = (
        text_in(attachment.get("prompt")),
        attachment.get("commandMode") in ("prompt", None),
    )
    if is_prompt and _is_from_person(attachment) and not attachment.get("isMeta"):
        return wrappers.taken_apart(text, events.ASIDE)
    return _as_notices(text)


class Claude(Payload):
    name = "claude"
    kinds = payload.USUAL | {
        "PreToolUse": payload.BEFORE_TOOL,
        "PostToolUseFailure": payload.TOOL_FAILED,
        "PostCompact": payload.COMPACTED,
        "SubagentStop": payload.TURN_END,
    }
    project_variable = "CLAUDE_PROJECT_DIR"
    restarts = True

    @property
    def takes_context(self) -> bool:
        return super().takes_context or self.kind == payload.TOOL_FAILED

    reader = Transcript

    @classmethod
    def sender(cls, raw: Document) -> str:
        """Copilot CLI and Cursor run its hooks too."""
        return (
            "cursor" if "cursor_version" in raw else "copilot" if "timestamp" in raw else cls.name
        )

    @property
    def conversation(self) -> str:
        return f"{self.parent}/{self.agent}" if self.agent else self.parent

    @property
    def session(self) -> str:
        main = chosen_session() or self.parent
        return f"{main}/{self.agent}" if self.agent else main

    @property
    def sets_worktree(self) -> bool:
        has_moved = self.kind == payload.TOOL and self.tool in ("enterworktree", "exitworktree")
        return has_moved or super().sets_worktree

    def speaker(self) -> Speaker:
        speaker, entry = super().speaker(), os.environ.get("CLAUDE_CODE_ENTRYPOINT", "")
        speaker.is_scripted = (self.source or entry).startswith("sdk")
        return speaker

    def at_start(self) -> None:
        """Releases that do not name the session to their commands read this file."""
        if path := os.environ.get("CLAUDE_ENV_FILE"):
            try:
                with open(path, "a") as file:
                    file.write(f"export CLAUDE_CODE_SESSION_ID={_shell_word(self.parent)}\n")
            except OSError:
                pass

    def mcp_call(self) -> McpCall | None:
        """Its MCP servers keep the session that they started in, and subagents share them."""
        if not self.tool.startswith("mcp__"):
            return None
        return McpCall(self.tool.rpartition("__")[2], self.given, self.call)

    def before_tool(self) -> Document:
        """A subagent's commands have its parent's session, so ours are told their own."""
        command = self.command() if self.agent and self.tool == "bash" else ""
        if "beads" not in command and "bd " not in command:
            return {}
        if (changed := _in_session(command, _shell_word(self.session))) == command:
            return {}
        update = {"hookEventName": self.event, "updatedInput": self.given | {"command": changed}}
        return {"hookSpecificOutput": update}

    def events(self) -> list[Event]:
        if self.kind == payload.PROMPT and self.source not in ("", "user", "sdk"):
            return _as_notices(as_text(self.raw.get("prompt")))
        found = super().events()
        if job := as_text(as_object(self.result).get("backgroundTaskId")):
            for command in found:
                command.call = job  # as it is called when it ends
        return found

    def said(self) -> str:
        return super().said().removeprefix(_NOTHING)

    def outcome(self) -> str:
        result = as_object(self.result)
        if self.raw.get("is_interrupt") or result.get("interrupted"):
            return events.STOPPED
        if self.kind == payload.TOOL_FAILED:
            return events.STOPPED if "Command timed out" in self.failure()[:200] else events.FAILED
        runs_on = ("backgroundTaskId", "timedOutAfterMs", "backgroundedByUser")
        if self.given.get("run_in_background") or any(map(result.get, runs_on)):
            return events.BACKGROUND
        # It explains an exit code other than 0 that it takes for no error, such as grep's.
        return events.UNTOLD if result.get("returnCodeInterpretation") else events.SUCCEEDED

    def notes(self) -> list[Event]:
        given, result = self.given, as_object(self.result)
        if self.tool in ("taskcreate", "taskupdate") and result.get("success") is not False:
            name = given.get("taskId") or as_object(result.get("task")).get("id")
            name = name or number_after("#", self.output()) or given.get("subject")
            texts = [as_text(given.get(key)) for key in ("subject", "status", "description")]
            return [Event(events.TASKS, items=[[str(name), *texts]])]
        job = as_text(given.get("task_id") or given.get("shell_id"))
        if self.tool in ("taskstop", "killshell"):
            return [Event(events.RESULT, call=job, outcome=events.STOPPED)]
        task = as_object(result.get("task"))
        if self.tool == "taskoutput" and task.get("task_type") == "local_bash":
            outcome = wrappers.ENDINGS.get(as_text(task.get("status")), events.BACKGROUND)
            return [
                Event(events.RESULT, "", as_text(task.get("output")), call=job, outcome=outcome)
            ]
        if self.tool == "exitplanmode" and (plan := result.get("plan") or given.get("plan")):
            return [Event(events.PLAN, as_text(plan))]
        return super().notes()

    def answers(self, questions: list[Document]) -> list[Event]:
        result = as_object(self.result)
        by_text = {as_text(question.get("question")): question for question in questions}
        found = []
        for asked, answer in as_object(result.get("answers") or self.given.get("answers")).items():
            note = as_text(as_object(as_object(result.get("annotations")).get(asked)).get("notes"))
            words = text_in(answer) + (f". {note}" if note.strip() not in text_in(answer) else "")
            found.append(answer_to(by_text.get(asked, {"question": asked}), words))
        if typed := as_text(result.get("response")):
            found.append(Event(events.ANSWER, typed, "" if found else " ".join(by_text)))
        return [] if result.get("afkTimeoutMs") else found


def _shell_word(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"


def _in_session(command: str, session: str) -> str:
    """The user's permission rules see the changed command, and match it by its first words.

    So the session is an option after those. Only `bd`, and a command inside quotes, need a
    variable.
    """
    import re

    def named(found: re.Match[str]) -> str:
        words = found["words"]
        if words is None or next(iter(words.split()), "") in _SESSIONLESS:
            return found[0]
        return f"{found[0]} --session {session}"

    if "--session" in command or "BEADS_SESSION" in command:
        return command
    quoted = " ".join(found[0] for found in re.finditer(_QUOTED, command))
    is_bd = re.search(rf"{_STARTS_COMMAND}bd ", re.sub(_QUOTED, "''", command))
    if is_bd or re.search(r"\$\((?:git beads|bd) ", quoted):
        return f"export BEADS_SESSION={session}; {command}"
    return re.sub(f"{_QUOTED}|{_STARTS_COMMAND}{_OUR_COMMAND}", named, command)


HOST = Claude
