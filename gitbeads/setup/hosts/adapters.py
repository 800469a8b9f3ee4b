"""A hook's input, from any host, as our own events. Whatever is missing or malformed is left out.

This is on the path of every recorded event, so it imports next to nothing, not even `re`.
"""

from __future__ import annotations

from gitbeads.engine import host_session
from gitbeads.model import events, quickjson
from gitbeads.model.events import Event
from gitbeads.model.types import Document, Value
from gitbeads.setup.hosts import contracts
from gitbeads.setup.hosts.contracts import HOSTS

#: Tools by their names in lower case. No two hosts use one name for different things.
_SHELLS = ("bash", "shell", "run_shell_command", "exec_command")
_EDITORS = ("edit", "write", "multiedit", "notebookedit", "replace", "write_file", "create")
_PATCHERS = ("apply_patch", "patch")
_READERS = ("read", "read_file", "view")
_TODO_LISTS = ("todowrite", "write_todos", "update_plan", "update_todo")
_QUESTIONS = ("askuserquestion", "ask_user", "request_user_input", "question")
_PATH_KEYS = ("file_path", "filePath", "notebook_path", "path")
#: What Gemini CLI puts around the output of a command.
_GEMINI_FRAME = ("<untrusted_context>", "</untrusted_context>", "Process Group PGID:")
_OUTPUT_KEYS = (
    "llmContent",
    "text_result_for_llm",
    "textResultForLlm",
    "output",
    "stdout",
    "stderr",
)
_PATCHED = ("*** Update File: ", "*** Add File: ", "*** Delete File: ", "*** Move to: ")


class Payload:
    def __init__(self, name: str, data: bytes) -> None:
        try:
            self._raw = raw = _object(quickjson.loads(data.decode(errors="replace")))
        except ValueError:
            self._raw = raw = {}
        # Copilot CLI runs Claude Code's hooks too, and dates its payloads.
        self.name = "copilot" if name == "claude" and "timestamp" in raw else name
        self.host = HOSTS[self.name]
        self.event = _word(raw.get("hook_event_name"))
        self.kind = self.host.events.get(self.event, "")
        # Gemini CLI says this before every request, whether or not it will compress.
        if self.event == "PreCompress" and raw.get("trigger") != "manual":
            self.kind = ""
        roots = raw.get("workspace_roots")
        self.folder = _word(roots[0] if isinstance(roots, list) and roots else raw.get("cwd"))
        self.source = _word(raw.get("source"))
        #: The host's id for the main conversation, and for a subagent of it.
        self.parent = _word(raw.get("conversation_id") or raw.get("session_id"))
        self.agent = _word(raw.get("agent_id"))
        self._tool = _word(raw.get("tool_name")).lower()
        self._given = _object(raw.get("tool_input"))
        self._result = raw.get("tool_response", raw.get("tool_result", raw.get("tool_output")))

    @property
    def conversation(self) -> str:
        if not self.agent:
            return self.parent
        return f"{self.parent}/{self.agent}" if self.name == "claude" else self.agent

    @property
    def session(self) -> str | None:
        """The session that the agent's own commands will belong to; None for the usual one."""
        if self.agent and self.name == "claude" and (chosen := host_session.chosen()):
            return f"{chosen}/{self.agent}"
        return host_session.chosen() or (self.conversation if self.host.shares_session else None)

    def with_session(self) -> Document:
        """Before a tool: tell our command or our MCP server whose call it is, where it cannot know.

        Claude Code's subagents share one id, and its MCP servers keep theirs after `/clear`.
        """
        command, session = _text(self._given.get("command")), self.session or ""
        if self._tool.startswith("mcp__") and session:
            changed = {"_session": session}
        elif self.agent and ("beads " in command or "bd " in command):
            quoted = "'" + session.replace("'", "'\\''") + "'"
            changed = {"command": f"export BEADS_SESSION={quoted}; {command}"}
        else:
            return {}
        update = {"hookEventName": self.event, "updatedInput": self._given | changed}
        return {"hookSpecificOutput": update}

    def touched(self) -> list[str]:
        """The files that a tool read or changed."""
        return self._paths() if self._tool in _READERS else self._edited()

    def events(self) -> list[Event]:
        raw = self._raw
        if self.kind == contracts.PROMPT:
            return [Event(events.PROMPT, _text(raw.get("prompt")))]
        if self.kind == contracts.TURN_END:
            said = (
                raw.get("last_assistant_message") or raw.get("prompt_response") or raw.get("text")
            )
            return [Event(events.TURN_END, _text(said))]
        if self._tool in _SHELLS and self.kind in (contracts.TOOL, contracts.TOOL_FAILED):
            return self._command()
        if edited := self._edited():
            return [Event(events.EDIT, path) for path in edited]
        return self._notes() if self.kind == contracts.TOOL else []

    def _paths(self) -> list[str]:
        return [path for key in _PATH_KEYS if (path := _text(self._given.get(key)))][:1]

    def _edited(self) -> list[str]:
        if self.kind == contracts.FILE_EDITED:
            return [_text(self._raw.get("file_path"))]
        if self.kind != contracts.TOOL or _object(self._result).get("error"):
            return []
        if self._tool in _PATCHERS:
            texts = [*self._given.values(), self._raw.get("tool_input")]
            lines = (line for text in texts for line in _text(text).splitlines())
            return [line.partition(": ")[2].strip() for line in lines if line.startswith(_PATCHED)]
        return self._paths() if self._tool in _EDITORS else []

    def _output(self) -> str:
        parts = _object(self._result)
        found = "\n".join(filter(None, (_text(parts.get(key)) for key in _OUTPUT_KEYS)))
        return found or _text(self._result)

    def _command(self) -> list[Event]:
        command = self._given.get("command") or self._given.get("cmd")
        command = " ".join(map(str, command)) if isinstance(command, list) else _text(command)
        failure = _text(self._raw.get("error") or self._raw.get("error_message"))
        said = failure or self._output()
        if self.name == "gemini":
            lines = said.replace("Output: ", "", 1).split("\n")
            said = "\n".join(line for line in lines if not line.startswith(_GEMINI_FRAME))
        found = Event(events.COMMAND, command, said, ok=self._passed())
        return [found] if command else []

    def _passed(self) -> bool | None:
        result, output = _object(self._result), self._output()
        if self._raw.get("is_interrupt") or result.get("interrupted"):
            return None
        if self.kind == contracts.TOOL_FAILED or result.get("error"):
            return False
        if self._given.get("run_in_background") or self._given.get("is_background"):
            return None
        code = result.get("exitCode", result.get("exit_code"))
        if self.name == "gemini":  # it names the code unless that is 0
            code = _number_after("\nExit Code: ", output[-400:]) or 0
        elif code is None and self.name != "claude":
            head = "\n" + output[:200].partition("Output:")[0]
            signs = (
                ("\nExit code: ", head),
                ("exited with code ", head),
                ("with exit code ", output[-80:]),
            )
            codes = (_number_after(sign, text) for sign, text in signs)
            code = next((number for number in codes if number is not None), None)
        return self.name == "claude" or (code == 0 if type(code) is int else None)

    def _notes(self) -> list[Event]:
        """To-do lists, plans and answers."""
        given, result = self._given, _object(self._result)
        if self._tool in _TODO_LISTS:
            return [Event(events.TODOS, items=_todos(given.get("todos", given.get("plan"))))]
        if self._tool in ("taskcreate", "taskupdate") and result.get("success") is not False:
            name = given.get("taskId") or _object(result.get("task")).get("id")
            name = name or _number_after("#", self._output()) or given.get("subject")
            item = (str(name), _text(given.get("subject")), _text(given.get("status")))
            return [Event(events.TASKS, items=[item])]
        if self._tool == "exitplanmode":
            return [Event(events.PLAN, _text(given.get("plan") or result.get("plan")))]
        if self._tool not in _QUESTIONS:
            return []
        answers = _object(result.get("answers") or given.get("answers"))
        if answers and all(isinstance(answer, str) for answer in answers.values()):
            return [Event(events.ANSWER, answer, question) for question, answer in answers.items()]
        listed = given.get("questions")
        asked = [
            _object(one).get("question")
            for one in (listed if isinstance(listed, list) else [given])
        ]
        return [Event(events.ANSWER, self._output(), " ".join(map(_text, asked)))]


def _todos(given: Value) -> list[tuple[str, str, str]]:
    """A list of objects, or a Markdown checklist."""
    if isinstance(given, str):
        boxes = (line.strip().lstrip("-* ") for line in given.splitlines())
        given = [{"content": box[3:]} for box in boxes if box.startswith("[ ]")]
    found = map(_object, given) if isinstance(given, list) else ()
    return [
        (
            str(n),
            _text(one.get("content") or one.get("description") or one.get("step")),
            _text(one.get("status")),
        )
        for n, one in enumerate(found)
    ]


def _number_after(sign: str, text: str) -> int | None:
    _, found, rest = text.rpartition(sign)
    digits = rest[: len(rest) - len(rest.lstrip("-0123456789"))]
    return (
        int(digits)
        if found and digits.lstrip("-").isdigit() and digits.count("-") < 2 and len(digits) < 12
        else None
    )


def _object(value: Value) -> Document:
    """Some hosts send an object as its JSON."""
    if isinstance(value, str) and value.startswith("{"):
        try:
            value = quickjson.loads(value)
        except ValueError:
            return {}
    return value if isinstance(value, dict) else {}


def _text(value: Value) -> str:
    return value if isinstance(value, str) else ""


def _word(value: Value) -> str:
    return value if isinstance(value, str) and value.isprintable() and len(value) < 4096 else ""
