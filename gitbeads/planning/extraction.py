"""A summary made of an issue's own sentences, with no model."""

from __future__ import annotations

import re
from collections.abc import Iterable

from gitbeads.model.schema import Issue

_DECIDED = re.compile(
    r"(?i)\b(decided|decision|chose|opted|went with|settled on|instead of|rather than"
    r"|root cause|caused by|fixed by|the fix|solution|resolution)\b"
)
_FAILED = re.compile(
    r"(?i)\b(tried|attempted|reverted|abandoned|ruled out|dead end|gave up"
    r"|(did not|didn.t) (work|help|fix))\b"
)
_SENTENCE = 160
_EACH = 2
_FAILURES = 3
#: Sentences are looked for this far into each text.
_READ = 20_000


def extract(issue: Issue) -> str:
    """What it was about, how it ended, what was decided and what failed: a line for each."""
    used = {issue.title}

    def pick(found: Iterable[str], most: int) -> str:
        fresh = [text for text in dict.fromkeys(found) if text not in used][:most]
        used.update(fresh)
        return " ".join(_clip(text) for text in fresh)

    told, design = _sentences(issue.description), _sentences(issue.design)
    # The last word on a matter counts most.
    written = [*(comment["text"] for comment in reversed(issue.comments)), issue.notes]
    later = [sentence for text in written for sentence in _sentences(text)]
    failed, worked = (
        [_flat(a["text"]) for a in reversed(issue.attempts) if a["failed"] is wanted]
        for wanted in (True, False)
    )
    about = pick(told, 1)
    ending = [_flat(issue.close_reason)] if issue.close_reason.strip() else []
    outcome = pick(ending + worked[:1], _EACH)
    dead_ends = pick([*failed, *filter(_FAILED.search, later + design + told)], _FAILURES)
    decisions = pick([*filter(_DECIDED.search, later + design + told), *design[:1]], _EACH)
    parts = {
        "About": about,
        "Outcome": outcome or pick(later, 1) or "Closed.",
        "Decided": decisions,
        "Failed": dead_ends,
    }
    return "\n".join(f"{heading}: {text}" for heading, text in parts.items() if text)


def _sentences(text: str) -> list[str]:
    """The prose of some Markdown. A short heading is kept as the start of what follows it."""
    prose = re.sub(r"(?s)```.*?(```|\Z)", "\n\n", text[:_READ].replace("\r\n", "\n"))
    prose = re.sub(r"(?m)^#+ (.*?):? ?$", r"\n\1:\n", prose.replace("**", ""))
    prose = re.sub(r"(?m)^[a-z]+_[a-z_]+: \S+$", "", prose)  # fields that tools put there
    found: list[str] = []
    heading = ""
    for block in re.split(r"\n[ \t]*\n|\n(?=[ \t]*(?:[-*|>]|\d+[.)]) )", prose):
        block = re.sub(r"^(?:[-*>]|\d+[.)]) (\[.\] )?", "", _flat(block))
        for sentence in re.split(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.) (?=[^a-z])", block):
            if sentence.endswith(":") and len(sentence) < 40:
                heading = sentence + " "
            elif not sentence.startswith("|") and any(char.isalpha() for char in sentence):
                found.append(heading + sentence)
                heading = ""
    return found


def _flat(text: str) -> str:
    return " ".join(text[:_READ].split())


def _clip(text: str) -> str:
    if len(text) > _SENTENCE:
        return text[:_SENTENCE].rsplit(" ", 1)[0] + "…"
    return text if text.endswith((".", "!", "?", "。")) else text.rstrip(":;,") + "."
