"""Claude Code, by the types of its Agent SDK."""

from __future__ import annotations

from collections.abc import Sequence

from gitbeads.hosts.unattended.common import Agent, total
from gitbeads.hosts.values import as_object, as_text, objects_in, text_in, words_in
from gitbeads.model.types import Document

_FAULTS = (
    *("authentication_failed", "oauth_org_not_allowed", "account_on_hold", "billing_error"),
    *("verification_required", "model_not_found", "cloud_credential_error"),
)
_READ = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_READ_BY_MODEL = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


class Claude(Agent):
    unset = ("CLAUDECODE", "CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE")
    how_to_allow = "--permission-mode acceptEdits"
    tells_money_last = True

    def __init__(self, words: Sequence[str]) -> None:
        super().__init__(words)
        #: By message, each of which comes once for every part of it.
        self._usage: dict[str, Document] = {}

    def command(self, budget: float | None) -> list[str]:
        words = ["claude", "-p", "--output-format", "stream-json", "--verbose"]
        if budget is not None and not any(w.startswith("--max-budget-usd") for w in self.words):
            words += ["--max-budget-usd", f"{max(budget, 0.01):.2f}"]
        return words + self.words

    def read(self, event: Document) -> None:
        if event.get("type") == "assistant":
            self._message(event)
        elif event.get("type") == "rate_limit_event":
            info = as_object(event.get("rate_limit_info"))
            goes_on = info.get("isUsingOverage") or str(info.get("overageStatus")).startswith(
                "allow"
            )
            is_met = info.get("status") == "rejected" and not goes_on
            self.limit = "it has met its usage limit" if is_met else ""
            self.resets_at = total(info.get("resetsAt")) if is_met else None
        elif event.get("type") == "result":
            self._result(event)

    def _message(self, event: Document) -> None:
        message = as_object(event.get("message"))
        self.has_ended = False  # a task in the background can start another turn
        if event.get("error") in _FAULTS:
            self.fault = text_in(message.get("content")) or event["error"]
        elif event.get("error") in ("rate_limit", "overloaded"):
            self.limit = text_in(message.get("content")) or event["error"]
        elif not event.get("error"):
            self.limit = self.fault = ""
            self._usage[as_text(message.get("id"))] = as_object(message.get("usage"))
            used = self._usage.values()
            read = [one.get(name) for one in used for name in _READ]
            self.set_tokens(read, [one.get("output_tokens") for one in used])

    def _result(self, event: Document) -> None:
        """Each has the totals so far, with those of subagents; after a crash, zeros."""
        self.has_ended = True
        if models := objects_in([*as_object(event.get("modelUsage")).values()]):
            read = [one.get(name) for one in models for name in _READ_BY_MODEL]
            self.set_tokens(read, [one.get("outputTokens") for one in models])
        if (usd := total(event.get("total_cost_usd"))) or not self.input_tokens:
            self.usd = usd
        self.is_out_of_budget = event.get("subtype") == "error_max_budget_usd"
        if event.get("is_error") or event.get("subtype") != "success":
            said = "; ".join(words_in(event.get("errors"))) or as_text(event.get("result"))
            self.error = said or as_text(event.get("subtype"))
        else:
            self.error = self.limit = self.fault = ""
        if event.get("startup_failure_reason"):
            self.fault = self.error
        for denial in objects_in(event.get("permission_denials")):
            tool, given = as_text(denial.get("tool_name")), as_object(denial.get("tool_input"))
            self.denials.append(f"{tool} {as_text(given.get('command') or given.get('file_path'))}")
            self.may_not_edit |= tool in ("Edit", "MultiEdit", "Write")
