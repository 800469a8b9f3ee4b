"""Each agent host's hook contract, as its own documentation or schema gives it."""

from __future__ import annotations

from typing import NamedTuple

from gitbeads.model.types import Document

START, COMPACT, RESUME, END = "start", "compact", "resume", "end"


class Host(NamedTuple):
    title: str
    #: Its settings, under the project or the home folder.
    settings: str
    #: Where a project lists its MCP servers.
    servers: str
    #: The host's name for each event, and ours. RESUME is the first chance to speak after a
    #: compaction, on a host that starts no session then.
    events: dict[str, str]
    #: Whether the commands that it runs know the session's id. If not, its hooks must not use it.
    shares_session: bool = False
    #: The `timeout` of a hook, in the host's unit.
    timeout: int = 30
    #: Whether hooks are listed directly, with no groups.
    flat: bool = False

    def hook(self, command: str) -> Document:
        if self.flat:
            return {"command": command, "timeout": self.timeout}
        # With no matcher it runs for every source, the start after a compaction among them.
        return {"hooks": [{"type": "command", "command": command, "timeout": self.timeout}]}

    def reply(self, event: str, context: str) -> Document:
        if self.flat:
            return {"additional_context": context}
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}}


HOSTS = {
    "claude": Host(
        "Claude Code",
        ".claude/settings.json",
        ".mcp.json",
        {"SessionStart": START, "PreCompact": COMPACT, "SessionEnd": END},
        shares_session=True,
    ),
    "codex": Host(
        "Codex",
        ".codex/hooks.json",
        ".codex/config.toml",
        {"SessionStart": START, "PreCompact": COMPACT},
        shares_session=True,
    ),
    "gemini": Host(
        "Gemini CLI",
        ".gemini/settings.json",
        ".gemini/settings.json",
        {"SessionStart": START, "PreCompress": COMPACT, "BeforeAgent": RESUME},
        timeout=30_000,
    ),
    "cursor": Host(
        "Cursor",
        ".cursor/hooks.json",
        ".cursor/mcp.json",
        {"sessionStart": START, "preCompact": COMPACT, "postToolUse": RESUME},
        flat=True,
    ),
}
