"""bd's kinds of gate as ours."""

from __future__ import annotations

from gitbeads.errors import InvalidInput
from gitbeads.model.types import Document

_KINDS = ("human", "mail", "timer", "gh:run", "gh:pr", "bead")


def arguments(kind: str, name: str | None, timeout: str | None) -> Document:
    """The arguments of `add_gate`. A gate that bd would poll for is opened by its `name`."""
    if kind not in _KINDS:
        raise InvalidInput(
            f"there is no gate of type {kind!r}", f"Use one of: {', '.join(_KINDS)}."
        )
    if kind == "timer" and not timeout:
        raise InvalidInput("a timer gate has no timeout", "Give it one, such as 1h.")
    if kind == "timer":
        return {"until": f"+{timeout}"}
    return {"person": ""} if kind in ("human", "mail") else {"ci": name or kind}


def kind_of(details: Document) -> str:
    """What bd would call a gate with these details."""
    kinds = {"time": "timer", "person": "human", "merge": "gh:pr", "ci": "gh:run"}
    return kinds.get(str(details.get("awaits")), "human")
