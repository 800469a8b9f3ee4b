"""Private keys, which span lines, and of which a text may have only the start or the end."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.engine.scanning import values
from gitbeads.engine.scanning.text import SURE, Finding, Text, pattern

_MARK = r"-{4,5} ?(BEGIN|END) [A-Z0-9 ]{0,30}(?:PRIVATE KEY|Static key V1)[A-Z ]{0,10}-{4,5}"
#: Between two lines of a key there may be quotes, escapes, line numbers or a diff's signs.
_LINES = r"(?>(?:[^A-Za-z]{0,40}?(?:\\?[rn]\\?){0,2}[A-Za-z0-9+/=-]{16,}+)+)"
_HEADERS = r"(?:(?>(?:\s|\\n){1,40})[A-Z][\w-]{1,20}: [^\n\\]{0,200}+){0,5}"
_LAST_LINE = r"(?:(?:\r?\n|\\n)[A-Za-z0-9+/=]{1,15}+(?![^\r\n\\]))?"
#: Longer than the text of any key.
_LONGEST = 30_000


def findings(text: Text) -> Iterator[Finding]:
    if "----" in text.whole and ("PRIVATE KEY" in text.whole or "Static key" in text.whole):
        yield from _armoured(text.whole)
    for place in text.places_of("private-lines: "):  # PuTTY's form
        if lines := pattern(rf"\d+({_LINES}{_LAST_LINE})").match(text.whole, place + 15):
            yield lines.end() - len(lines[1].lstrip()), lines.end(), SURE


def _armoured(text: str) -> Iterator[Finding]:
    marks, done = list(pattern(_MARK).finditer(text)), 0
    for mark, following in zip(marks, [*marks[1:], None], strict=False):
        if mark.start() < done:
            continue
        if mark[1] == "END":
            before = text[max(done, mark.start() - _LONGEST) : mark.start()]
            # Backwards, the lines of a key look as they do forwards.
            lines = pattern(rf"\s*[A-Za-z0-9+/=]*+{_LINES}").match(before[::-1])
            if lines and _is_key(lines[0]):
                yield mark.start() - lines.end(), mark.end(), SURE
            done = mark.end()
            continue
        limit = following.start() if following else len(text)
        lines = pattern(_HEADERS + _LINES + _LAST_LINE).match(text, mark.end(), limit)
        is_whole = following and following[1] == "END" and limit - mark.end() < _LONGEST
        done = mark.end()
        if following and is_whole and _is_key(text[done:limit]):
            done = following.end()
            yield mark.start(), done, SURE
        elif lines and _is_key(lines[0]):
            done = lines.end()
            yield mark.start(), done, SURE


def _is_key(body: str) -> bool:
    """As against a manual's `MIIE...`, or words about keys."""
    runs = pattern(r"[A-Za-z0-9+/=-]{12,}").findall(body)
    if any(len(run) >= 40 and len(set(run)) > 2 for run in runs):
        return True
    is_mostly_runs = 2 * sum(map(len, runs)) > len(body.strip())
    return is_mostly_runs and not values.is_stand_in(body.strip())
