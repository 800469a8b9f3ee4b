"""What an argument of the API means. It goes by the annotations, so no method can forget it.

A string where several values are taken is one value. A blank text or an empty filter is most often
a variable that was not set, so it is refused, and never read as "no condition".
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping

from gitbeads.errors import InvalidInput
from gitbeads.model.filters import FILTERS
from gitbeads.model.types import Document, Value

#: The texts that are prose, or that "" clears. Every other one names something.
_MAY_BE_BLANK = frozenset(
    {"text", "title", "reason", "note", "append_notes", "words", "value", "secret"}
    | {"parent", "person", "setup", "start", "stdin", "arguments"}
)
_LEAVE_OUT = "Give it a value, or leave it out. In a script, see that its variable is set."


def settled(
    method: Callable[..., object], arguments: tuple[Value, ...], options: Document
) -> tuple[list[Value], Document]:
    """The arguments of a call to a method, after `self`, as that method is to get them."""
    kinds, code = method.__annotations__, method.__code__
    names = code.co_varnames[1 : code.co_argcount]
    first = [_one(name, kinds[name], given) for name, given in zip(names, arguments, strict=False)]
    named = {
        name: _one(name, kinds[name], given) for name, given in options.items() if name in kinds
    }
    # An iterator would be spent by whoever looked at it first.
    rest = {
        name: list(given) if isinstance(given, Iterator) else given
        for name, given in options.items()
        if name not in kinds
    }
    return [*first, *arguments[len(names) :]], named | (
        _filters(rest) if "filters" in kinds else rest
    )


def _one(name: str, annotation: str, given: Value) -> Value:
    kind = annotation.removesuffix(" | None")
    if given is None and kind != annotation:
        return None
    if kind in ("str", "str | os.PathLike[str]"):
        return _text(name, given)
    if kind.endswith("Sequence[str]"):
        return [_text(name, value) for value in _several(name, given)]
    if kind == "Sequence[tuple[str, str]]":
        return _pairs(name, given)
    if kind == "bool" and given not in (True, False, None):
        raise _wrong_type(name, "True or False", given)
    if kind in ("int", "float") and type(given) not in (int, float):
        raise _wrong_type(name, "a number", given)
    if kind.startswith(("Mapping", "types.Filters")) and not (
        isinstance(given, Mapping) and all(isinstance(key, str) for key in given)
    ):
        raise _wrong_type(name, "a dict with texts as its keys", given)
    return _filters(given) if kind == "types.Filters" else given


def _text(name: str, given: Value) -> str:
    """A number, a path and a date stand for their texts."""
    if type(given) is int:
        return str(given)
    if isinstance(given, os.PathLike):
        given = os.fspath(given)
    elif hasattr(given, "isoformat"):
        given = given.isoformat()
    if not isinstance(given, str):
        raise _wrong_type(name, "one text", given)
    if not given.strip() and name not in _MAY_BE_BLANK:
        raise InvalidInput(f"an empty text was given as {name!r}", _LEAVE_OUT)
    return given


def _several(name: str, given: Value) -> list[Value]:
    if given is None:
        return []
    if isinstance(given, bytes | Mapping):
        raise _wrong_type(name, "a text or a list", given)
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _pairs(name: str, given: Value) -> list[tuple[str, str]]:
    found = _several(name, given)
    if isinstance(given, tuple) and len(given) == 2 and isinstance(given[0], str):
        found = [given]
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in found):
        raise _wrong_type(name, "pairs such as [('related', ID)]", given)
    return [(kind, _text(name, target)) for kind, target in found]


def _filters(given: Document) -> Document:
    """Only `ids` may be an empty list, which matches nothing."""
    found: Document = {}
    for name, value in given.items():
        if name not in FILTERS:
            raise TypeError(f"unexpected filter {name!r}")
        if value is None:
            continue
        if FILTERS[name].kind is bool:
            found[name] = _one(name, "bool", value)
            continue
        is_one = FILTERS[name].kind is str
        values = [value] if is_one else _several(name, value)
        if not (values or name == "ids") or not all(str(one).strip() for one in values):
            instead = (
                " For nobody's work, ask for what is unassigned." if name == "assignee" else ""
            )
            raise InvalidInput(f"the filter {name!r} is empty", _LEAVE_OUT + instead)
        texts = [_text(name, one) for one in values]
        found[name] = texts[0] if is_one else texts
    return found


def _wrong_type(name: str, wanted: str, given: Value) -> InvalidInput:
    return InvalidInput(f"{name} takes {wanted}, and not {given!r:.40}", "See docs/api.md.")
