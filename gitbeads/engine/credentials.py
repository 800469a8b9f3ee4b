"""Finding and redacting credentials in text. docs/credentials.md says what is recognised."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator

from gitbeads.engine.scanning import names, phrases, private_keys, tokens
from gitbeads.engine.scanning.text import DOUBTFUL, SURE, Finding, Text

REDACTED = "[redacted]"
#: No text is shorter that both gives a secret away and holds it.
_SHORTEST = 8
_SECRET_VARIABLE = r"(?i)(KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?|_PASS|_PAT)$"


def found_in(text: str) -> list[str]:
    """The secrets themselves, each once, in the order in which they stand."""
    return list(dict.fromkeys(text[start:end] for start, end in _spans(_findings(text), SURE)))


def is_in(text: str) -> bool:
    return any(sureness == SURE for _, _, sureness in _findings(text))


def found_in_code(text: str) -> list[str]:
    """By their shape or value alone, since code is full of things that are named a password."""
    known = [one for one in of_environment() if len(one) >= 2 * _SHORTEST and one in text]
    shaped = (one for rules in (private_keys, tokens) for one in rules.findings(Text(text)))
    return list(dict.fromkeys([*known, *(text[start:end] for start, end in _spans(shaped, SURE))]))


def redact(text: str) -> str:
    """Without the secrets, and without what only may be one."""
    # Taking one out can bring another within a rule's reach.
    while (redacted := _without(text, _spans(_findings(text), DOUBTFUL))) != text:
        text = redacted
    return text


def redact_output(text: str) -> str:
    """`redact`, for what a program has printed, which had our environment."""
    for secret in of_environment():
        text = text.replace(secret, REDACTED)
    return redact(text)


def of_environment() -> list[str]:
    """The values of the variables that are named as secrets, the longest first."""
    named = (value for name, value in os.environ.items() if re.search(_SECRET_VARIABLE, name))
    found = (one for one in named if len(one) >= _SHORTEST and not one.startswith(("/", "~")))
    return sorted((one for one in found if not one.isalpha() or len(one) >= 20), key=len)[::-1]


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
