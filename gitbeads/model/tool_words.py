"""Our own advice, for an agent that has the tools of the MCP server and no shell."""

from __future__ import annotations

_COMMAND = r"(?:([Rr])un )?`git beads ([^`]+)`"
#: By the first words of a command: the tool that does the same, with any argument that it needs.
_TOOLS = {
    "prime": "`recap` with `full`",
    "up --resume": "`resume` with the `session` {}",
    "init": "`sync`, or if there is no remote, have a person run `git beads init`",
    "wip restore": "`resume` with `files`",
    "list -a @me": "`search` with the `assignee` @me",
    "list": "`search`",
    "blocked": "`search`",
    "show": "`show` with the `id` {}",
    "conflicts": "`show`",
    "claim --next": "`claim` with no `id`",
    "dep remove": "`dep` with `remove`",
    "review request": "`review`",
    "reopen": "`update` with the `status` open",
    "forget": "`forget` with the `key` {}",
} | {
    name: f"`{name}`"
    for name in (
        *("ready", "search", "memories", "recall", "inbox", "answer", "ask", "close"),
        *("update", "checkpoint", "sync"),
    )
}
#: Advice that names an option.
_OPTIONS = {
    "add --force": "take it over with the tool `resume`",
    "--not-planned": "`not_planned`",
    "--duplicate-of": "`duplicate_of`",
    "--when-merged": "`when_merged`",
    "--append-notes": "`append_notes`",
    "--acceptance": "`acceptance_criteria`",
}


def tool_for(command: str) -> str | None:
    """`command` is what follows `git beads`. None if no tool does it."""
    for start, tool in _TOOLS.items():
        rest = command.removeprefix(start)
        if rest != command and rest[:1] in ("", " ") and (start == "prime" or "--" not in rest):
            return f"the tool {tool.format(rest.strip())}".strip()
    return None


def reworded(text: str) -> str:
    """With the tools in place of commands. A command that has no tool is left for a person."""
    import re

    def one(found: re.Match[str]) -> str:
        if not (tool := tool_for(found[2])):
            return f"{found[0]} (which is for a person)"
        return {"r": "use ", "R": "Use "}.get(found[1], "") + tool

    options = rf"(?<=[\s,])({'|'.join(_OPTIONS)})\b"
    return re.sub(options, lambda found: _OPTIONS[found[0]], re.sub(_COMMAND, one, text))
