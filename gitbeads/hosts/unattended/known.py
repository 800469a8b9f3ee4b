"""The hosts that `run --host` can start."""

from __future__ import annotations

from gitbeads.hosts.unattended.claude import Claude
from gitbeads.hosts.unattended.codex import Codex
from gitbeads.hosts.unattended.common import Agent
from gitbeads.hosts.unattended.gemini import Gemini
from gitbeads.hosts.unattended.opencode import OpenCode

HOSTS: dict[str, type[Agent]] = {
    "claude": Claude,
    "codex": Codex,
    "gemini": Gemini,
    "opencode": OpenCode,
}
