"""`batch`, in bd's own grammar."""

from __future__ import annotations

import re

from gitbeads.api.tracker import Tracker
from gitbeads.bd.context import Context, change, ignored, option, said, switch
from gitbeads.cli.commands.batch import blaming
from gitbeads.cli.spec import Command, Group, Result
from gitbeads.errors import UsageError
from gitbeads.model import limits
from gitbeads.model.types import Document

_QUOTED = r'"((?>(?:[^"\\]|\\.)*))"'
#: Each operation: how it is written, and the fewest arguments that it takes.
_GRAMMAR = {
    "close": ("close ID [REASON...]", 1),
    "update": ("update ID KEY=VALUE...", 2),
    "create": ("create TYPE PRIORITY TITLE...", 3),
    "dep.add": ("dep add FROM TO [TYPE]", 2),
    "dep.remove": ("dep remove FROM TO", 2),
}
_KEYS = ("status", "priority", "title", "assignee")


@change(option("--file -f"), switch("--dry-run"), ignored("--message -m", str))
def batch(context: Context, file: str | None, dry_run: bool) -> Result:
    """Make many changes in one commit, or none."""
    steps = []
    text = context.read_text(file or "-", 2 * limits.IMPORT_LINE_BYTES)
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line and not line.startswith("#"):
            with blaming(number):
                steps.append((number, line, *_parse(line)))
    if dry_run:
        lines = [f"line {number}: {line}" for number, line, _, _ in steps]
        lines.append(f"{len(steps)} operations parsed (dry-run, nothing executed)")
        return said(lines, {"dry_run": True, "operations": len(steps)})

    def work() -> list[Document]:
        results = []
        for number, _, operation, words in steps:
            with blaming(number):
                target = _apply(context.tracker, operation, words)
            results.append({"line": number, "op": operation, "target": target})
        return results

    results = context.tracker.atomically(work)
    lines = [f"batch: {len(results)} operations committed"]
    lines += ["  line {line}: {op} {target}".format(**result) for result in results]
    return said(lines, {"operations": len(results), "status": "ok", "results": results})


def _parse(line: str) -> tuple[str, list[str]]:
    """Words part at blanks. Only double quotes group, and only `\\"` and `\\\\` are escapes."""
    if '"' in re.sub(_QUOTED, "", line):
        raise UsageError("unterminated quoted string", "Check its quotes.")
    operation, *words = [
        re.sub(_QUOTED, lambda quoted: re.sub(r'\\(["\\])', r"\1", quoted[1]), word[0])
        for word in re.finditer(rf'(?>(?:{_QUOTED}|[^ \t"])+)', line)
    ]
    if operation == "dep" and words:
        operation += "." + {"rm": "remove"}.get(word := words.pop(0), word)
    if operation not in _GRAMMAR:
        raise UsageError(
            f"unsupported batch command {operation.replace('.', ' ')!r}",
            "Use close, update, create, dep add or dep remove; `git beads batch` takes more.",
        )
    usage, fewest = _GRAMMAR[operation]
    if len(words) < fewest:
        raise UsageError("an argument is missing", f"Write it like `{usage}`.")
    for pair in words[1:] if operation == "update" else ():
        if "=" not in pair or pair.partition("=")[0].strip() not in _KEYS:
            raise UsageError(f"cannot update {pair!r}", f"Use KEY=VALUE with: {', '.join(_KEYS)}.")
    return operation, words


def _apply(tracker: Tracker, operation: str, words: list[str]) -> str:
    first, *rest = words
    if operation == "close":
        return tracker.close(first, " ".join(rest) or "Closed").id
    if operation == "update":
        given: Document = {key.strip(): value for key, value in (p.split("=", 1) for p in rest)}
        return tracker.update(first, **given).id
    if operation == "create":
        return tracker.create(" ".join(rest[1:]), issue_type=first, priority=rest[0]).id
    if operation == "dep.add":
        edge = tracker.add_dependency(first, *rest[:2])
    else:
        edge = tracker.remove_dependency(first, rest[0])[0]
    return "{issue_id}->{depends_on_id}".format(**edge)


COMMANDS: dict[str, Command | Group] = {"batch": batch}
