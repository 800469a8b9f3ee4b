"""Telling the user's own words from what hosts put around them, or send in their place."""

from __future__ import annotations

from gitbeads.model import events, tries
from gitbeads.model.events import Event

#: Tags around what a host adds to a prompt: how they start, and the rest in full. People write
#: tags of their own, so any other is theirs.
_WRAPPER_STARTS = ("system-", "system_", "ide_", "local-command-", "bash-", "command-", "hook_")
_WRAPPERS = (
    *("environment_context", "user_instructions", "turn_aborted", "user_shell_command", "reminder"),
    *("session_context", "additional_metadata", "user_settings_change", "attached_files"),
    *("current_datetime", "user-prompt-submit-hook", "skill"),
)
#: Tags around the user's words.
_FRAMES = ("user_request", "user_query")
#: How the tags end that hold a message from somebody who is not the user.
_MESSAGE_ENDS = ("-notification", "_notification", "-message", "_message")
_MESSAGES = ("channel", "tick", "scheduled-task", "hook_prompt", "codex_delegation")
#: How a prompt starts that the user had no part in.
_NOT_THE_USER = (
    "Stop hook feedback:",
    "Another Claude session sent a message",
    "[SYSTEM NOTIFICATION",
    "Caveat: The messages below were generated",
    "Base directory for this skill:",
)
_SUMMARY = "This session is being continued from a previous conversation"
_INTERRUPTION = "[Request interrupted by user"
#: Claude Code starts a cleared context with the plan that the user approved.
_PLAN = "Implement the following plan:"
_AFTER_PLAN = "If you need specific details from before exiting plan mode"
_PLAN_FEEDBACK = "User feedback on this plan:"
_FILES_START, _FILES_END = "--- Content from referenced files ---", "--- End of content ---"
_EDITOR_CONTEXT = ("# Context from my IDE setup", "# Files mentioned by the user")
_EDITOR_REQUEST = "## My request for Codex:"
#: What Claude Code calls the ends of a job in the background.
ENDINGS = {"completed": events.SUCCEEDED, "failed": events.FAILED, "killed": events.STOPPED}
#: Commands that only work the host, so their arguments ask nothing of the agent.
_CONTROLS = (
    *("/model", "/effort", "/config", "/theme", "/rename", "/resume", "/clear", "/login", "/mcp"),
    *("/plugin", "/export", "/fast", "/color", "/permissions", "/output-style", "/context"),
)


def taken_apart(prompt: str, kind: str = events.PROMPT) -> list[Event]:
    """The events in what a host calls a prompt. `kind` is for the user's own words."""
    own, blocks = _split(_without_context(prompt))
    named = dict(blocks)
    if "command-name" in named:
        command, arguments = named["command-name"].strip(), named.get("command-args", "").strip()
        is_request = arguments and command not in _CONTROLS
        return [Event(kind, f"{command} {arguments}")] if is_request else []
    messages = [event for tag, text in blocks if _is_message(tag) for event in _notice(text)]
    # A run's prompt quotes an issue, whose text has none of the user's authority.
    if _is_task(own) or own.startswith(tries.PROMPT):
        return []
    # What follows a message, even past its closing tag, is the host's or the sender's.
    if (messages and prompt.lstrip().startswith("<")) or own.startswith(_NOT_THE_USER):
        return messages or [Event(events.NOTICE, own)]
    if own.startswith(_SUMMARY):
        return [Event(events.SUMMARY, own.partition("\n")[2].strip() or own)]
    if own.startswith(_INTERRUPTION):
        own = own.partition("]")[2].strip()
    if own.startswith(_PLAN) and (_AFTER_PLAN in own or own.startswith(f"{_PLAN}\n\n#")):
        plan, _, rest = own.removeprefix(_PLAN).partition(_AFTER_PLAN)
        feedback = rest.partition(_PLAN_FEEDBACK)[2]
        return [Event(events.PLAN, plan), Event(kind, f"Implement the plan. {feedback}".strip())]
    paths = [path for tag, text in blocks for path in _files_in(tag, text, own)]
    return [*([Event(kind, own)] if own else []), *map(shown, paths), *messages]


def shown(path: str) -> Event:
    """A file that came with a prompt."""
    return Event(events.READ, path, purpose="the user pointed to it")


def _without_context(prompt: str) -> str:
    """Gemini CLI adds the files that a prompt names, and Codex what the user's editor shows."""
    if prompt.lstrip().startswith(_EDITOR_CONTEXT):
        prompt = prompt.rpartition(_EDITOR_REQUEST)[2]
    before, found, files = prompt.partition(_FILES_START)
    _, has_end, after = files.rpartition(_FILES_END)
    return before + after if found and has_end else before


def _is_task(text: str) -> bool:
    """Claude Code queues a note to itself, in JSON, of each job that it starts."""
    return text.startswith('{"task_id"') and text.endswith("}")


def _notice(message: str) -> list[Event]:
    """One that says that a command in the background has ended is its result too."""
    task, status = _field(message, "task-id"), _field(message, "status")
    notice = Event(events.NOTICE, _untagged(message))
    if not task or status not in ENDINGS:
        return [notice]
    ended = Event(events.RESULT, "", "It ended in the background.", call=task)
    ended.outcome = ENDINGS[status]
    return [ended, notice]


def _field(message: str, name: str) -> str:
    return message.partition(f"<{name}>")[2].partition(f"</{name}>")[0].strip()


def _is_message(tag: str) -> bool:
    is_other = tag.startswith(("command-", "commit", "error", "user"))
    return (tag.endswith(_MESSAGE_ENDS) and not is_other) or tag in _MESSAGES


def _is_the_hosts(tag: str) -> bool:
    is_prompt = tag in ("system-prompt", "system_prompt")  # people paste those to work on them
    return (tag.startswith(_WRAPPER_STARTS) and not is_prompt) or tag in (*_WRAPPERS, *_FRAMES)


def _split(prompt: str) -> tuple[str, list[tuple[str, str]]]:
    """What is outside the hosts' tags, and each tag with its content.

    A tag counts at the start of a line or right after another, but not in a block of code.
    """
    own, blocks = [], []
    unclosed: set[str] = set()
    position, in_code = 0, False
    while position < len(prompt):
        end = prompt.find("\n", position) + 1 or len(prompt)
        line = prompt[position : min(end, position + 200)].lstrip()
        in_code ^= line.startswith("```")
        name = _opened_by(line)
        tag = name.lower()
        close = -1
        if not in_code and name not in unclosed and (_is_the_hosts(tag) or _is_message(tag)):
            # A file that the user has selected may hold the closing tag itself.
            search = prompt.rfind if tag == "ide_selection" else prompt.find
            close = search(f"</{name}>", position)
        if close < 0:
            unclosed.add(name if not in_code else "")
            own.append(prompt[position:end])
            position = end
            continue
        content = prompt[position:close].partition(">")[2]
        if tag in _FRAMES:
            own.append(content)
        else:
            blocks.append((tag, content))
        position = close + len(name) + 3
    return "".join(own).strip(), blocks


def _opened_by(line: str) -> str:
    """The name of the tag that a line starts with, or ""."""
    words = line[1:].replace(">", " ").split() if line.startswith("<") else []
    return words[0] if words else ""


def _untagged(message: str) -> str:
    """A notification's fields, without those that only number it."""
    for field in ("task-id", "tool-use-id", "usage"):
        before, found, rest = message.partition(f"<{field}>")
        message = before + rest.partition(f"</{field}>")[2] if found else message
    for field in ("output-file", "status", "summary", "result"):
        message = message.replace(f"<{field}>", " ").replace(f"</{field}>", " ")
    return message.strip()


def _files_in(tag: str, text: str, own: str) -> list[str]:
    """The files that the user had selected, attached or open, which "this" may mean."""
    points = {"this", "here"} & {word.strip(".,:;?!") for word in own[:300].lower().split()}
    if tag == "ide_selection" or (tag == "ide_opened_file" and points):
        return [
            word.rstrip(":.") for word in text.strip().partition("\n")[0].split() if word[0] == "/"
        ]
    listed = text.splitlines()[:10] if "has attached these files" in text[:100] else []
    return [line.removeprefix("- ").strip() for line in listed if line.startswith("- /")]
