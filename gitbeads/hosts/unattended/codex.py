"""Codex, by the types of its SDK. It reports no money."""

from __future__ import annotations

from gitbeads.hosts.unattended.common import Agent
from gitbeads.hosts.values import as_object, as_text
from gitbeads.model.types import Document

_CHOOSE_SANDBOX = (
    "-s",
    "--sandbox",
    "--approve-for-me",
    "--dangerously-bypass-approvals",
    "--yolo",
)


class Codex(Agent):
    def command(self, budget: float | None) -> list[str]:
        """Its sandbox stays on. Without this one, it could not write to the worktree."""
        is_chosen = any(word.startswith(_CHOOSE_SANDBOX) for word in self.words)
        sandbox = [] if is_chosen else ["--sandbox", "workspace-write"]
        return ["codex", "exec", "--json", *sandbox, *self.words]

    def read(self, event: Document) -> None:
        if event.get("type") == "turn.completed":
            usage = as_object(event.get("usage"))
            self.set_tokens([usage.get("input_tokens")], [usage.get("output_tokens")])
            self.has_ended, self.error = True, ""
        elif event.get("type") == "turn.failed":
            self.has_ended = True
            self.error = as_text(as_object(event.get("error")).get("message")) or "its turn failed"
        elif event.get("type") == "error":  # which it may yet get over
            self.error = as_text(event.get("message"))
        elif as_object(event.get("item")).get("type") not in (None, "error"):
            self.error = ""
