"""A hook's input, in the shape that most hosts share. Each host's file says where it differs.

Whatever is missing or malformed is left out. This is on the path of every event, so it and the
hosts' files import next to nothing, not even `re`.
"""

from __future__ import annotations

import os
import time

from gitbeads.api.conversations import McpCall, Speaker, chosen_session
from gitbeads.hosts.transcript import Reader
from gitbeads.hosts.values import as_object, as_text, as_word, objects_in, outcome_of, text_in
from gitbeads.model import events, wrappers
from gitbeads.model.events import Event
from gitbeads.model.types import Document, Value

#: Our names for what hosts tell us.
START, COMPACT, COMPACTED, END = "start", "compact", "compacted", "end"
PROMPT, BEFORE_TOOL, TOOL, TOOL_FAILED = "prompt", "before tool", "tool", "tool failed"
REMARK, TURN_END = "remark", "turn end"
#: The events that most hosts call as Claude Code does.
USUAL = {
    "SessionStart": START,
    "PreCompact": COMPACT,
    "SessionEnd": END,
    "UserPromptSubmit": PROMPT,
    "PostToolUse": TOOL,
    "Stop": TURN_END,
}

#: Tools by their names in lower case. No two hosts use one name for different things.
_SHELLS = ("bash", "shell", "powershell", "run_shell_command", "exec_command", "run_command")
_EDITORS = (
    *("edit", "write", "multiedit", "notebookedit", "replace", "write_file", "create", "delete"),
    *("edit_file", "write_to_file", "replace_file_content", "multi_replace_file_content"),
    *("apply_patch", "patch"),
)
_READERS = ("read", "read_file", "view", "view_file")
_TODO_LISTS = ("todowrite", "write_todos", "update_plan", "update_todo")
_QUESTIONS = ("askuserquestion", "ask_user", "request_user_input", "question")
#: Those whose use tells a successor nothing.
_CHORES = (
    *("grep", "glob", "ls", "list", "rg", "grep_search", "list_directory", "list_dir"),
    *("find_by_name", "toolsearch", "tasklist", "taskget", "todoread", "enterplanmode"),
    *("write_stdin", "report_intent"),
)
_PATH_KEYS = (
    "file_path",
    "filePath",
    "notebook_path",
    "path",
    "Path",
    "TargetFile",
    "AbsolutePath",
)
_FOLDER_KEYS = ("workdir", "dir_path", "working_directory", "cwd", "Cwd")
_PURPOSE_KEYS = ("description", "title", "query", "url", "skill", "name", "message", "prompt")
_PATCHED = ("*** Update File: ", "*** Add File: ", "*** Delete File: ", "*** Move to: ")


class Payload:
    name = ""
    #: The host's name for each event, and ours.
    kinds = USUAL
    #: The variable that names the project's folder, wherever the agent's shell is.
    project_variable = ""
    #: Whether the commands that it runs know the conversation's id; None if only some do.
    names_session: bool | None = True
    #: Whether it starts the session again after a compaction.
    restarts = False
    #: If it does not even tell of one: what a compaction leaves in its transcript.
    compaction_sign = b""
    reader = Reader
    #: What starts a quoted line of the recap.
    quote = ">"

    @classmethod
    def sender(cls, raw: Document) -> str:
        """The host that really sent this. Some run the hooks of another."""
        return cls.name

    def __init__(self, raw: Document) -> None:
        self.raw = raw
        #: When it came, in microseconds.
        self.at = time.time_ns() // 1000
        self.event = as_word(raw.get("hook_event_name"))
        self.kind = self.kinds.get(self.event, "")
        self.source = as_word(raw.get("source"))
        #: The project's folder, and the one that the agent's shell is in.
        self.project = os.environ.get(self.project_variable, "")
        self.folder = as_word(raw.get("cwd"))
        #: The host's id for the main conversation, and for a subagent of it.
        self.parent = as_word(raw.get("session_id"))
        self.agent = as_word(raw.get("agent_id"))
        self.transcript = "" if self.agent else as_word(raw.get("transcript_path"))
        self.tool = as_word(raw.get("tool_name")).lower()
        self.call = as_word(raw.get("tool_use_id"))
        self.given = as_object(raw.get("tool_input"))
        self.result = raw.get("tool_response")

    @property
    def conversation(self) -> str:
        return self.agent or self.parent

    @property
    def session(self) -> str:
        """The session that the agent's own commands belong to; "" for the worktree's."""
        return chosen_session() or ("" if self.names_session is False else self.conversation)

    def speaker(self) -> Speaker:
        speaker = Speaker(self.name, self.conversation, self.session)
        speaker.is_subagent = bool(self.agent)
        speaker.parent = self.parent if self.agent else ""
        speaker.may_lack_session = self.names_session is None and not chosen_session()
        return speaker

    @property
    def sets_worktree(self) -> bool:
        """Whether the conversation's worktree is now the one that the shell is in."""
        return self.kind == START and self.source != "compact"

    @property
    def takes_context(self) -> bool:
        return self.kind in (START, PROMPT, TOOL)

    def reply(self, context: str) -> Document:
        return {"hookSpecificOutput": {"hookEventName": self.event, "additionalContext": context}}

    def at_start(self) -> None:
        """What the host needs done when a session starts."""

    def before_tool(self) -> Document:
        return {}

    def mcp_call(self) -> McpCall | None:
        return None

    def touched(self) -> list[str]:
        """The files that a tool read or changed, as absolute paths."""
        if self.kind != TOOL or self.tool not in (*_EDITORS, *_READERS) or self.failure():
            return []
        named = [as_text(self.given.get(key)) for key in _PATH_KEYS]
        if not (paths := [path for path in named if path][:1]):
            texts = map(as_text, [*self.given.values(), self.raw.get("tool_input")])
            lines = (line for text in texts for line in text.splitlines())
            paths = [line.partition(": ")[2].strip() for line in lines if line.startswith(_PATCHED)]
        return [os.path.abspath(os.path.join(self.folder, p)) for p in paths if "\0" not in p]

    @property
    def is_edit(self) -> bool:
        """Whether the files that it `touched` were changed."""
        return self.tool not in _READERS

    def events(self) -> list[Event]:
        if self.kind == PROMPT:
            attachments = objects_in(self.raw.get("attachments"))
            attached = (
                as_word(one.get("file_path")) for one in attachments if one.get("type") == "file"
            )
            own = wrappers.taken_apart(as_text(self.raw.get("prompt")))
            return [*own, *(wrappers.shown(path) for path in attached if path)]
        if self.kind == COMPACT and (wish := as_text(self.raw.get("custom_instructions")).strip()):
            return [Event(events.PROMPT, f"/compact {wish}", purpose=events.TO_HOST)]
        if self.kind in (REMARK, TURN_END):
            return [Event(events.REMARK if self.kind == REMARK else events.TURN_END, self.said())]
        if self.kind == COMPACTED and (summary := as_text(self.raw.get("compact_summary"))):
            return [Event(events.SUMMARY, summary)]
        if self.kind not in (TOOL, TOOL_FAILED):
            return []
        if self.tool in _SHELLS:
            return self._command()
        if paths := self.touched():
            kind = events.READ if self.tool in _READERS else events.EDIT
            return [Event(kind, path) for path in paths]
        if self.kind == TOOL and (notes := self.notes()):
            return notes
        is_chore = self.tool in _CHORES or "beads__" in self.tool  # ours only repeat what we keep
        return [] if is_chore and not self.failure() else [self._other_tool()]

    def repeated(self) -> list[Event]:
        """What the host says with every event, so that it is news only once."""
        return []

    def said(self) -> str:
        return as_text(self.raw.get("last_assistant_message"))

    def failure(self) -> str:
        """Why a tool failed, if it did."""
        error = self.raw.get("error") or as_object(self.result).get("error")
        if not error and self.kind != TOOL_FAILED:
            return ""
        return text_in(error) or self.output() or "It failed."

    def output(self) -> str:
        return text_in(self.result)

    def outcome(self) -> str:
        """What the host says of a command."""
        return outcome_of(as_object(self.result).get("exit_code"))

    def command(self) -> str:
        command = self.given.get("command") or self.given.get("cmd")
        return " ".join(map(str, command)) if isinstance(command, list) else as_text(command)

    def _command(self) -> list[Event]:
        output = self.output() or self.failure()
        purpose = as_text(self.given.get("description"))
        ran = Event(events.COMMAND, self.command(), output, purpose=purpose, call=self.call)
        named = (as_word(self.given.get(key)) for key in _FOLDER_KEYS)
        ran.outcome, ran.folder = (
            self.outcome(),
            os.path.join(self.folder, next(filter(None, named), "")),
        )
        return [ran] if ran.text else []

    def _other_tool(self) -> Event:
        purposes = (as_text(self.given.get(key)) for key in _PURPOSE_KEYS)
        name, purpose = as_word(self.raw.get("tool_name")), next(filter(None, purposes), "")
        gave = self.failure() or self.output()
        return Event(events.TOOL, name or self.tool, gave, purpose=purpose, call=self.call)

    def notes(self) -> list[Event]:
        """To-do lists, plans and answers."""
        if self.tool in _TODO_LISTS:
            listed = self.given.get("todos", self.given.get("plan"))
            return [Event(events.TODOS, items=todos_in(listed))]
        questions = objects_in(self.given.get("questions")) or [self.given]
        if self.tool in _QUESTIONS:
            return self.answers(questions)
        # Programs that wrap a host ask through an MCP tool of their own.
        if self.tool.rpartition("__")[2] in _QUESTIONS and self.output():
            return [Event(events.RELAYED, self.output(), _asked(questions))]
        return []

    def answers(self, questions: list[Document]) -> list[Event]:
        return [Event(events.ANSWER, self.output(), _asked(questions))] if self.output() else []


def _asked(questions: list[Document]) -> str:
    return " ".join(as_text(question.get("question")) for question in questions)


def answer_to(question: Document, answer: str) -> Event:
    """A chosen option's label means little without what the agent said of it."""
    asked = " ".join(as_text(question.get("question")).split())
    meanings = [
        f"({label}: {description})"
        for option in objects_in(question.get("options"))
        if (label := as_text(option.get("label"))) and label in answer
        if (description := as_text(option.get("description")))
    ]
    return Event(events.ANSWER, answer, "\n".join([asked, *meanings]))


def todos_in(given: Value) -> list[list[str]]:
    """A list of objects, or a Markdown checklist."""
    if isinstance(given, str):
        boxes = (line.strip().lstrip("-* ") for line in given.splitlines())
        states = {"[ ]": "pending", "[x]": "completed", "[X]": "completed", "[/]": "in_progress"}
        given = [{"content": b[3:], "status": states[b[:3]]} for b in boxes if b[:3] in states]
    items = []
    for number, todo in enumerate(objects_in(given)):
        text = as_text(todo.get("content") or todo.get("description") or todo.get("step"))
        items.append([str(number), text, as_text(todo.get("status")), ""])
    return items
