"""Finding and redacting credentials in text. docs/credentials.md says what is recognised."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from gitbeads.engine.context import Context
from gitbeads.engine.scanning import names, phrases, private_keys, tokens
from gitbeads.engine.scanning.text import DOUBTFUL, SURE, Finding, Text
from gitbeads.git.repo import Repo
from gitbeads.model.types import Value

REDACTED = "[redacted]"
#: How much of one written text is searched.
_CHECKED_CHARS = 100_000
#: No text is shorter that both gives a secret away and holds it.
_SHORTEST = 8


def found_in(repo: Repo, text: str) -> list[str]:
    """The secrets themselves, each once, in the order in which they stand."""
    return list(dict.fromkeys(text[start:end] for start, end in _spans(_findings(text), SURE)))


def is_in(repo: Repo, text: str) -> bool:
    return any(sureness == SURE for _, _, sureness in _findings(text))


def redact(repo: Repo, text: str) -> str:
    """Without the secrets, and without what only may be one."""
    # Taking one out can bring another within a rule's reach.
    while (redacted := _without(text, _spans(_findings(text), DOUBTFUL))) != text:
        text = redacted
    return text


def without_private_keys(text: str) -> str:
    return _without(text, _spans(private_keys.findings(Text(text)), SURE))


def hold_back_for(context: Context, name: str, written: Value) -> str:
    """If what is being written seems to hold one: stop background pushes, and return a warning."""
    if not any(is_in(context.repo, text[:_CHECKED_CHARS]) for text in _texts(written)):
        return ""
    from gitbeads.engine import background

    background.hold_back(context, True)
    return (
        f"{name} now holds what looks like a credential. If it is one, pipe it to `git beads purge "
        "--yes` before you sync. Until then, nothing is pushed in the background"
    )


def _texts(value: Value) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif isinstance(value, str):
        yield value


def _findings(whole: str) -> Iterator[Finding]:
    if len(whole) >= _SHORTEST:
        text = Text(whole)
        for rules in (private_keys, names, phrases, tokens):
            yield from rules.findings(text)


def _spans(findings: Iterable[Finding], least: int) -> list[tuple[int, int]]:
    """Of those that are sure enough, in order. Those that overlap are joined."""
    spans: list[tuple[int, int]] = []
    for start, end, _ in sorted(found for found in findings if found[2] >= least):
        if spans and start < spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans


def _without(text: str, spans: list[tuple[int, int]]) -> str:
    kept, position = [], 0
    for start, end in spans:
        kept.append(text[position:start])
        position = end
    return REDACTED.join([*kept, text[position:]])
