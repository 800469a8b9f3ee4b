"""Gemini CLI, by its source. It reports no money."""

from __future__ import annotations

from gitbeads.hosts.gemini import as_plain_text
from gitbeads.hosts.unattended.common import Agent
from gitbeads.hosts.values import as_object, as_text
from gitbeads.model.types import Document

#: With nobody to ask, it leaves out the tools that would need leave.
_DENIED = ("policy_violation", "tool_not_registered")


class Gemini(Agent):
    # A sign-in, its sandbox, its settings, and a folder that it does not trust.
    faults = (*Agent.faults, 41, 44, 52, 55)
    how_to_allow = "--approval-mode auto_edit"
    _tool = ""

    def command(self, budget: float | None) -> list[str]:
        return ["gemini", "--output-format", "stream-json", *self.words]

    def prompt(self, text: str) -> str:
        return as_plain_text(text)

    def read(self, event: Document) -> None:
        error = as_object(event.get("error"))
        if event.get("type") == "tool_use":
            self._tool = as_text(event.get("tool_name"))
        elif event.get("type") == "tool_result" and error.get("type") in _DENIED:
            self.denials.append(self._tool)
            self.may_not_edit |= self._tool in ("write_file", "replace")
        elif event.get("type") == "error" and event.get("severity") == "error":
            self.error = as_text(event.get("message"))
        elif event.get("type") == "result":
            self.has_ended, stats = True, as_object(event.get("stats"))
            self.set_tokens([stats.get("input_tokens")], [stats.get("output_tokens")])
            said = as_text(error.get("message")) or self.error or "it ended with an error"
            self.error = "" if event.get("status") == "success" else said
