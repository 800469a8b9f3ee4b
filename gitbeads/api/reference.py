"""The reference of the Python API, as Markdown. It is made from the signatures and docstrings."""

from __future__ import annotations

import inspect
import re
import sys
from collections.abc import Iterator
from typing import is_typeddict

from gitbeads import errors
from gitbeads.api import results
from gitbeads.api.portfolio import Portfolio
from gitbeads.api.tracker import Tracker
from gitbeads.model.schema import FIELDS

_OPENING = """\
# The Python API

Every command is built on this API. It consists of the names that `gitbeads` exports; the modules
under it are internal. [The quick start](start.md#python) has an example.

A date is such as `2027-03-01`, `yesterday` or `-2h`, and a lease such as `30m`. A `limit` of 0
or None is no limit. Other pages describe [queries](steering.md), [plans](plans.md),
[trailers](teams.md#commits) and [the settings](start.md#settings).

This page is written by `contrib/dev docs`."""


def _prose(thing: object) -> str:
    return inspect.cleandoc(thing.__doc__ or "")


def _signature(name: str, member: object) -> str:
    if not callable(member):
        return name
    spelled = re.sub(r"(: |-> )['\"]([^'\"]*)['\"]", r"\1\2", str(inspect.signature(member)))
    spelled = re.sub(r"types\.|\bself(, (/, )?)?", "", spelled)
    return name + re.sub(r"<function \S+ at \w+>", "...", spelled)


def _members(owner: type) -> Iterator[str]:
    for name in vars(owner):
        if not name.startswith("_") and (text := _prose(member := getattr(owner, name))):
            yield f"**`{_signature(name, member)}`**\n\n{text}"


def _keys(kind: type) -> str:
    owners = reversed(kind.__mro__)
    names = dict.fromkeys(name for owner in owners for name in inspect.get_annotations(owner))
    return ", ".join(f"`{name}`" for name in names if not name.startswith("_"))


def markdown() -> str:
    parts = [_OPENING, "## Tracker", f"**`{_signature('Tracker', Tracker)}`**", _prose(Tracker)]
    parts += _members(Tracker)
    for subject in Tracker.__bases__:
        parts += [f"## {re.sub('(?<=.)(?=[A-Z])', ' ', subject.__name__).capitalize()}"]
        parts += [_prose(sys.modules[subject.__module__]), *_members(subject)]
    parts += ["## Portfolio", f"**`{_signature('Portfolio', Portfolio)}`**", _prose(Portfolio)]
    fields = ", ".join(f"`{name}`" for name in ("uid", *FIELDS))
    parts += ["## Issue", _prose(results.Issue), f"It has the attributes {fields}, and these."]
    parts += [
        f"**`{name}`** {_prose(member)}".strip()
        for name, member in vars(results.Issue).items()
        if isinstance(member, property)
    ]
    for kind in (results.Shift, results.Workplace):
        parts += [f"## {kind.__name__}", _prose(kind), *_members(kind)]
    parts += ["## Types of arguments and results", "| Type | Is | With | |\n|---|---|---|---|"]
    for name in sorted(results.__all__):
        if keys := _keys(kind := getattr(results, name)):
            what = "A dict" if is_typeddict(kind) else "An object"
            said = " ".join(_prose(kind).split())
            said = "" if said.startswith(f"{name}(") else said  # Python's own, for lack of ours
            parts[-1] += f"\n| `{name}` | {what} | {keys} | {said} |"
    parts += ["## Errors", "They are in `gitbeads.errors`, and each has a `message` and a `hint`."]
    parts += ["| Error | Its `code` in JSON |\n|---|---|"]
    for name, kind in vars(errors).items():
        if isinstance(kind, type) and issubclass(kind, errors.BeadsError):
            parts[-1] += f"\n| `{name}` | `{kind.code}` |"
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    sys.stdout.buffer.write(markdown().encode())
