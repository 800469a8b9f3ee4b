"""`hooks agent`. It runs for each of an agent's tool calls, so it loads no other command."""

from __future__ import annotations

import sys

from gitbeads.api.hooks import answer_host
from gitbeads.model.types import Document


def reply(host: str, scope: str | None) -> Document:
    try:
        data = b"" if sys.stdin.isatty() else sys.stdin.buffer.read()
        return answer_host(host, scope or "project", data)
    except Exception as error:  # whatever went wrong, the host must go on
        sys.stderr.write(f"warning: gitbeads skipped its hook: {error!a}\n")
        return {}
