"""OpenCode, by the types of its SDK and the source of its `run`. No event tells of its end."""

from __future__ import annotations

from gitbeads.hosts.unattended.common import Agent, total
from gitbeads.hosts.values import as_object, as_text
from gitbeads.model.types import Document


class OpenCode(Agent):
    def command(self, budget: float | None) -> list[str]:
        return ["opencode", "run", "--format", "json", *self.words]

    def read(self, event: Document) -> None:
        part = as_object(event.get("part"))
        if event.get("type") == "step_finish":
            tokens = as_object(part.get("tokens"))
            cached = as_object(tokens.get("cache")).values()
            self.set_tokens(
                [self.input_tokens, tokens.get("input"), *cached],
                [self.output_tokens, tokens.get("output"), tokens.get("reasoning")],
            )
            # It gives 0 for a model whose price it does not know.
            self.usd = total(self.usd, part.get("cost")) or None
        elif event.get("type") == "tool_use":
            if "rejected permission" in as_text(as_object(part.get("state")).get("error")):
                self.denials.append(as_text(part.get("tool")))
        elif event.get("type") == "error":
            error = as_object(event.get("error"))
            data = as_object(error.get("data"))
            status = f" ({data['statusCode']})" if "statusCode" in data else ""
            self.error = (as_text(data.get("message")) or as_text(error.get("name"))) + status
            if error.get("name") == "ProviderAuthError":
                self.fault = self.error
