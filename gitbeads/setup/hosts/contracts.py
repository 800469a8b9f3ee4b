"""Each agent host's hook contract, as its own documentation, source or published types give it.

This is on the path of every recorded event, so it imports next to nothing.
"""

from __future__ import annotations

from gitbeads.model.types import Document

#: Our names for what hosts tell us.
START, COMPACT, END = "start", "compact", "end"
PROMPT, BEFORE_TOOL, TOOL, TOOL_FAILED = "prompt", "before tool", "tool", "tool failed"
FILE_EDITED, TURN_END = "file edited", "turn end"


class Host:
    def __init__(
        self,
        title: str,
        settings: str,
        servers: str,
        events: dict[str, str],
        *,
        home: tuple[str, str, str],
        shares_session: bool = False,
        restarts: bool = False,
        flat: str = "",
        timeout: int = 30,
        quote: str = ">",
        advice: str = "",
    ) -> None:
        self.title = title
        #: Its hooks, under the project.
        self.settings = settings
        #: Where a project lists its MCP servers.
        self.servers = servers
        #: The host's name for each event, and ours.
        self.events = events
        #: For the user's own hooks: the variable that names a folder, that folder's usual place
        #: under the home folder, and the file in it.
        self.home = home
        #: Whether the commands that it runs know the session's id. If not, hooks must not use it.
        self.shares_session = shares_session
        #: Whether it starts the session again after a compaction.
        self.restarts = restarts
        #: Where hooks are listed directly, with no groups: the key of context in a reply.
        self.flat = flat
        #: The `timeout` of a hook, in the host's unit.
        self.timeout = timeout
        #: What starts a quoted line of the recap.
        self.quote = quote
        self.advice = advice

    def hook(self, event: str, command: str) -> Document:
        # Codex allows the end of a session three seconds.
        timeout = 3 if self.events[event] == END and self is HOSTS["codex"] else self.timeout
        if self.flat:
            return {"command": command, "timeout": timeout}
        # With no matcher it runs for every source, the start after a compaction among them.
        only = {"matcher": "Bash|mcp__.*beads.*"} if self.events[event] == BEFORE_TOOL else {}
        return only | {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}

    def reply(self, event: str, context: str) -> Document:
        if self.flat:
            return {self.flat: context}
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}}

    def takes_context(self, kind: str) -> bool:
        return kind in (START, TOOL) or (kind == PROMPT and not self.flat)


_USUAL = {
    "SessionStart": START,
    "PreCompact": COMPACT,
    "SessionEnd": END,
    "UserPromptSubmit": PROMPT,
    "PostToolUse": TOOL,
    "Stop": TURN_END,
}
HOSTS = {
    "claude": Host(
        "Claude Code",
        ".claude/settings.json",
        ".mcp.json",
        _USUAL | {"PostToolUseFailure": TOOL_FAILED, "PreToolUse": BEFORE_TOOL},
        home=("CLAUDE_CONFIG_DIR", ".claude", "settings.json"),
        shares_session=True,
        restarts=True,
        advice="Its sandbox protects git's config and hooks, so run `git beads up` outside it.",
    ),
    "codex": Host(
        "Codex",
        ".codex/hooks.json",
        ".codex/config.toml",
        _USUAL | {"SubagentStart": START},
        home=("CODEX_HOME", ".codex", "hooks.json"),
        shares_session=True,
        restarts=True,
        advice="Codex runs a hook only once you have trusted it, with /hooks. Its sandbox keeps "
        ".git read-only, so for commands to change issues, start it with `--add-dir .git`, or use "
        "the MCP server (--mcp), which runs outside the sandbox.",
    ),
    "gemini": Host(
        "Gemini CLI",
        ".gemini/settings.json",
        ".gemini/settings.json",
        {"SessionStart": START, "PreCompress": COMPACT, "SessionEnd": END}
        | {"BeforeAgent": PROMPT, "AfterTool": TOOL, "AfterAgent": TURN_END},
        home=("GEMINI_CLI_HOME", "", ".gemini/settings.json"),
        timeout=30_000,
        quote="|",  # it would turn > into &gt;
    ),
    "cursor": Host(
        "Cursor",
        ".cursor/hooks.json",
        ".cursor/mcp.json",
        {"sessionStart": START, "preCompact": COMPACT, "sessionEnd": END}
        | {"beforeSubmitPrompt": PROMPT, "afterFileEdit": FILE_EDITED, "postToolUse": TOOL}
        | {"postToolUseFailure": TOOL_FAILED, "afterAgentResponse": TURN_END, "stop": TURN_END},
        home=("", ".cursor", "hooks.json"),
        flat="additional_context",
    ),
    # Under these names, it sends the same fields as the first two do.
    "copilot": Host(
        "Copilot CLI",
        ".github/hooks/gitbeads.json",
        ".mcp.json",
        _USUAL | {"PostToolUseFailure": TOOL_FAILED},
        home=("COPILOT_HOME", ".copilot", "hooks/gitbeads.json"),
        shares_session=True,
        flat="additionalContext",
    ),
    # It has no hooks. Our plugin sends these events.
    "opencode": Host(
        "OpenCode",
        ".opencode/plugins/gitbeads.js",
        "opencode.json",
        _USUAL,
        home=("XDG_CONFIG_HOME", ".config", "opencode/plugins/gitbeads.js"),
        restarts=True,
        flat="context",
    ),
}
