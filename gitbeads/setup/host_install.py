"""Setting an agent host up, checking it, and undoing that."""

from __future__ import annotations

import os
import shlex
import shutil
import tomllib
from dataclasses import dataclass, field

from gitbeads.engine import blocks
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import FileError, InvalidInput
from gitbeads.git import state
from gitbeads.git.repo import read_text
from gitbeads.model.types import Document, Value
from gitbeads.sessions import recordings
from gitbeads.setup.host_settings import HOSTS
from gitbeads.setup.json_settings import SettingsFile

NAMES = (*HOSTS, "agents-md")
_OURS = "git beads hooks agent "
_PLUGIN_MARK = "// Written by `git beads setup opencode`."
_RECORDS = (
    "It records the conversation, to-dos, edited files and shell commands, with what looks like a "
    "credential redacted, and snapshots uncommitted work. All of that stays in this clone for 14 "
    "days. `git beads config set record.enabled false` turns it off."
)
_SLASH_PATH = ".claude/commands/beads.md"
_SLASH_COMMAND = """\
---
description: Get back to the work that gitbeads tracks
allowed-tools: Bash(git beads up)
---
!`git beads up`

That is the recap of this project's work, from gitbeads. Carry on from its next step.
"""
_INSTRUCTIONS = """\
## Tracking work

This project tracks work with gitbeads. Run `git beads up` when you start, and again whenever you
have lost your context: it says what you were doing, what comes next, and what already failed.

- Take work with `git beads claim --next`; finish it with `git beads close ID --reason TEXT`.
- Prove it where you can: add `--check 'TEST COMMAND'`. If the code is on a branch, do not close
  or merge it: commit, push the branch, run `git beads review request ID`, and take other work.
  Where nobody reviews, run `git beads close ID --when-merged`.
- Work that comes back has the reason. Claim it, mend it on its branch, push, and request again.
- Heed the news that comes with a tool's result or a command, or run `git beads news`. If your
  claim is lost or your issue closed, stop. If other work is in your files, keep your change small.
- If you are asked to review, read `git beads review diff ID`, and then `review approve ID` or
  `review reject ID REASON`. `git beads land` tests approved work, merges it and closes it.
- If only a person can decide, run `git beads ask ID TEXT --blocking`, and take other work.
- File what you find with `git beads create TITLE -d TEXT`, not in a to-do list.
- Leave a trail: `git beads checkpoint --next TEXT`, and `git beads attempt ID TEXT --failed`.
- Keep facts that last with `git beads remember TEXT`.
- Run `git beads sync` before you stop. Every command takes `--json`.
"""
_CODEX_SERVER = '[mcp_servers.{name}]\ncommand = "git"\nargs = ["beads", "mcp"]\n'


@dataclass
class HostReport:
    host: str
    #: Whether everything is in place now.
    installed: bool
    #: The files that were changed.
    changed: list[str] = field(default_factory=list)
    #: What the user should know, now that it is set up.
    advice: list[str] = field(default_factory=list)


class Installation:
    """One host's setup: for this project, or with `user` for all of the user's."""

    def __init__(
        self, space: Workspace, name: str, *, user: bool = False, mcp: bool = False
    ) -> None:
        if name not in NAMES:
            raise InvalidInput(
                f"there is no host called {name!r}", f"Use one of: {', '.join(NAMES)}."
            )
        if (user and mcp) or ((user or mcp) and name not in HOSTS):
            raise InvalidInput(
                "that cannot be set up in this way", "--mcp and agents-md are for one project."
            )
        root, self._hooks, self._slash = space.repo.worktree, "", _SLASH_PATH
        if user:
            variable, usual, self._hooks = HOSTS[name].home
            root = os.environ.get(variable) or os.path.expanduser(f"~/{usual}")
            self._slash = _SLASH_PATH.removeprefix(".claude/")
        elif name in HOSTS:
            self._hooks = HOSTS[name].hooks
        if root is None:
            raise InvalidInput(
                "a bare repository has no files to set up", "Use a clone, or --user."
            )
        self._space = space
        self._name = name
        self._user = user
        self._mcp = mcp
        self._root = root

    def _path(self, relative: str) -> str:
        return os.path.join(self._root, relative)

    def _file(self, relative: str) -> SettingsFile:
        return SettingsFile(self._path(relative), state.HOST_ORIGINALS.path(self._space.repo))

    def check(self) -> HostReport:
        if self._name not in HOSTS:
            return HostReport(self._name, blocks.has(self._path("AGENTS.md"), _INSTRUCTIONS))
        host = HOSTS[self._name]
        if self._name == "opencode":
            ok = read_text(self._path(self._hooks)) == self._plugin()
        else:
            ok = (file := self._file(self._hooks)).after(self._add_hooks) == file.data
        if self._name == "claude":
            ok &= os.path.exists(self._path(self._slash))
        if self._mcp and self._name == "codex":
            ok &= any(map(_is_our_server, self._codex_servers().values()))
        elif self._mcp:
            ok &= (servers := self._file(host.servers)).after(self._add_server) == servers.data
        return HostReport(self._name, ok)

    def install(self) -> HostReport:
        space, name = self._space, self._name
        if space.repo.is_stealthy and not self._user:
            raise InvalidInput(
                "that would leave a file in the working tree, and this clone is in stealth mode",
                "Set the host up for yourself instead, with --user.",
            )
        self.check()  # a file that cannot be read stops us before any is written
        if name not in HOSTS:
            return self._report(
                True, {"AGENTS.md": blocks.put(self._path("AGENTS.md"), _INSTRUCTIONS)}
            )
        host = HOSTS[name]
        if name == "opencode":
            done = {self._hooks: blocks.write(self._path(self._hooks), self._plugin())}
        else:
            done = {self._hooks: self._file(self._hooks).add(self._add_hooks)}
        if name == "claude" and not os.path.lexists(self._path(self._slash)):
            done[self._slash] = blocks.write(self._path(self._slash), _SLASH_COMMAND)
        elif name == "claude" and "git beads up" not in read_text(self._path(self._slash)):
            space.notify(f"{self._slash} is somebody else's, so /beads was not installed")
        if self._mcp and name == "codex":
            if (server := _server_name(servers := self._codex_servers())) not in servers:
                done[host.servers] = blocks.put(
                    self._path(host.servers), _CODEX_SERVER.format(name=server), blocks.COMMENTS
                )
        elif self._mcp and self._file(host.servers).add(self._add_server):
            done[host.servers] = True
        if not shutil.which("git-beads"):
            space.notify(f"git-beads is not on PATH, where {host.title} will look for it")
        report = self._report(True, done)
        report.advice = [_RECORDS] if recordings.is_on(space.repo) else []
        # In a linked worktree, git's files are in two places.
        folders = dict.fromkeys([space.repo.common_dir, space.repo.git_dir])
        add_dirs = " ".join(f"--add-dir {shlex.quote(folder)}" for folder in folders)
        report.advice += [host.advice.format(add_dirs=add_dirs)] if host.advice else []
        return report

    def is_outdated(self) -> bool:
        """Whether hooks of ours are there, but not all that this release has."""
        text = read_text(self._path(self._hooks))
        try:
            return (_OURS in text or _PLUGIN_MARK in text) and not self.check().installed
        except FileError:
            return False

    def _plugin(self) -> str:
        source = read_text(os.path.join(os.path.dirname(__file__), "opencode.js"))
        return source.replace("SCOPE", "user" if self._user else "project")

    def remove(self) -> HostReport:
        name = self._name
        if name not in HOSTS:
            return self._report(False, {"AGENTS.md": blocks.remove(self._path("AGENTS.md"))})
        host, done = HOSTS[name], {}
        if name == "claude" and read_text(self._path(self._slash)) == _SLASH_COMMAND:
            blocks.delete(self._path(self._slash), 1 if self._user else 2)
            done[self._slash] = True
        if name == "codex" and not self._user:
            done[host.servers] = blocks.remove(self._path(host.servers), blocks.COMMENTS)
        if name == "opencode":
            done[self._hooks] = _PLUGIN_MARK in read_text(self._path(self._hooks))
            if done[self._hooks]:
                blocks.delete(self._path(self._hooks), 2)
        for relative in {self._hooks, *([] if self._user else [host.servers])} - set(done):
            if "beads" in read_text(self._path(relative)):
                done[relative] = self._file(relative).remove(_remove_ours, host.required)
        return self._report(False, done)

    def _report(self, installed: bool, done: dict[str, bool]) -> HostReport:
        return HostReport(
            self._name, installed, sorted(self._path(p) for p, changed in done.items() if changed)
        )

    def _add_hooks(self, data: Document) -> None:
        host = HOSTS[self._name]
        # Without us installed, the hook must still succeed.
        command = f"{_OURS}{self._name} {'user' if self._user else 'project'} 2>/dev/null || true"
        for key, value in host.required.items():
            data.setdefault(key, value)
        for event in host.events:
            entries = data.setdefault(host.section, {}).setdefault(event, [])
            if command not in str(entries):
                entries[:] = [*_without_ours(entries), host.hook(event, command)]

    def _add_server(self, data: Document) -> None:
        server: Document = {"command": "git", "args": ["beads", "mcp"]}
        if self._name == "cursor":
            server = {
                "type": "stdio",
                "command": "git",
                "args": ["beads", "mcp", "-C", "${workspaceFolder}"],
            }
        elif self._name == "opencode":
            server = {"type": "local", "command": ["git", "beads", "mcp"]}
        servers = data.setdefault("mcp" if self._name == "opencode" else "mcpServers", {})
        servers.setdefault(_server_name(servers), server)

    def _codex_servers(self) -> Value:
        path = self._path(HOSTS["codex"].servers)
        try:
            return tomllib.loads(read_text(path)).get("mcp_servers", {})
        except tomllib.TOMLDecodeError as error:
            raise FileError(
                f"{path} is not TOML ({error}); it was left alone", "Mend it, and run this again."
            ) from None


def _server_name(servers: Document) -> str:
    """bd's own server goes by the name that we would use."""
    return "gitbeads" if "beads" in servers and not _is_our_server(servers["beads"]) else "beads"


def _is_our_server(server: Document) -> bool:
    command = server.get("command")
    words = command if isinstance(command, list) else [command, *server.get("args", [])]
    return words[:3] == ["git", "beads", "mcp"]


def _without_ours(entries: list[Document]) -> list[Document]:
    kept = []
    for entry in entries:
        inner = _without_ours(entry.get("hooks", []))
        if _OURS not in entry.get("command", "") and (inner or not entry.get("hooks")):
            kept.append(entry | {"hooks": inner} if inner else entry)
    return kept


def _remove_ours(data: Document) -> None:
    of_hooks = {host.section for host in HOSTS.values()}
    for section in (*of_hooks, "mcpServers", "mcp"):
        before = data.get(section, {})
        if section in of_hooks:
            after = {k: _without_ours(v) if _OURS in str(v) else v for k, v in before.items()}
            after = {key: value for key, value in after.items() if value or value == before[key]}
        else:
            after = {name: server for name, server in before.items() if not _is_our_server(server)}
        if after:
            data[section] = after
        elif before:
            del data[section]
