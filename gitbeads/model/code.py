"""The map by which a record names some code. refs_spec.md lists its keys."""

from __future__ import annotations

from gitbeads.model.ids import is_oid
from gitbeads.model.types import Document

#: The first is the usual one.
LANDING_METHODS = ("merge", "squash", "rebase")
#: How the outcome of a gate begins, once its code has landed.
REACHED = "The code has reached "
_TYPES = {"branch": str, "committed": int, "patch": str, "undoing": str, "borrowed": bool}
_LISTS = ("pushed_as", "commits", "patches")


def code_of(details: Document) -> Document:
    """The part of a map that names code, less what a remote has sent in the wrong shape."""
    code = {key: details[key] for key in ("tip", "base") if is_oid(details.get(key))}
    code |= {key: details[key] for key, kind in _TYPES.items() if type(details.get(key)) is kind}
    return code | {
        key: [*map(str, details[key])] for key in _LISTS if isinstance(details.get(key), list)
    }


def branches_of(code: Document) -> list[str]:
    """The names that its branch goes by."""
    return [name for name in (code.get("branch"), *code.get("pushed_as", ())) if name]


def includes(code: Document, commit: object) -> bool:
    """Whether a commit is among those that it lists."""
    return any(line.startswith(f"{str(commit)[:12]} ") for line in code.get("commits", ()))


def subjects(code: Document) -> set[str]:
    return {line.partition(" ")[2] for line in code.get("commits", ())}
